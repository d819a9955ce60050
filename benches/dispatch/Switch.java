package dispatch;

/** Static methods, chosen by a switch on an id. */
public final class Switch extends Population {
    static int work0(byte[] data) { return data.length + 1; }
    static int work1(byte[] data) { return data.length + 2; }
    static int work2(byte[] data) { return data.length + 3; }
    static int work3(byte[] data) { return data.length + 4; }
    static int work4(byte[] data) { return data.length + 5; }
    static int work5(byte[] data) { return data.length + 6; }
    static int work6(byte[] data) { return data.length + 7; }
    static int work7(byte[] data) { return data.length + 8; }

    static final class Holder {
        final int id;
        final byte[] data;

        Holder(int id, byte[] data) {
            this.id = id;
            this.data = data;
        }

        int outOfLine() {
            return switch (id) {
                case 0 -> work0(data);
                case 1 -> work1(data);
                case 2 -> work2(data);
                case 3 -> work3(data);
                case 4 -> work4(data);
                case 5 -> work5(data);
                case 6 -> work6(data);
                default -> work7(data);
            };
        }
    }

    private final Holder[] holders = new Holder[sequence.length];

    public Switch(String[] words) {
        super(words);
        Holder[] objects = new Holder[kinds.length];
        for (int i = 0; i < objects.length; i++) objects[i] = new Holder(kinds[i], data(i));
        for (int i = 0; i < holders.length; i++) holders[i] = objects[sequence[i]];
    }

    @Override
    long callEach() {
        long sum = 0;
        for (Holder holder : holders) sum += holder.outOfLine();
        return sum;
    }

    @Override
    long loopOverAll() {
        long sum = 0;
        for (Holder holder : holders) {
            sum += switch (holder.id) {
                case 0 -> work0(holder.data);
                case 1 -> work1(holder.data);
                case 2 -> work2(holder.data);
                case 3 -> work3(holder.data);
                case 4 -> work4(holder.data);
                case 5 -> work5(holder.data);
                case 6 -> work6(holder.data);
                default -> work7(holder.data);
            };
        }
        return sum;
    }
}
