package dispatch;

/** Static methods, chosen by a chain of tests of an id. */
public final class IfElse extends Population {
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
            return id == 0 ? work0(data)
                    : id == 1 ? work1(data)
                    : id == 2 ? work2(data)
                    : id == 3 ? work3(data)
                    : id == 4 ? work4(data)
                    : id == 5 ? work5(data)
                    : id == 6 ? work6(data)
                    : work7(data);
        }
    }

    private final Holder[] holders = new Holder[sequence.length];

    public IfElse(String[] words) {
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
            sum += holder.id == 0 ? work0(holder.data)
                    : holder.id == 1 ? work1(holder.data)
                    : holder.id == 2 ? work2(holder.data)
                    : holder.id == 3 ? work3(holder.data)
                    : holder.id == 4 ? work4(holder.data)
                    : holder.id == 5 ? work5(holder.data)
                    : holder.id == 6 ? work6(holder.data)
                    : work7(holder.data);
        }
        return sum;
    }
}
