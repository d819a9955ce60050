package dispatch;

/** A call on one of two constants, chosen by a flag. */
public final class Constants extends Population {
    abstract static class Coder {
        abstract int work(byte[] data);
    }

    static final class Coder0 extends Coder { @Override int work(byte[] data) { return data.length + 1; } }
    static final class Coder1 extends Coder { @Override int work(byte[] data) { return data.length + 2; } }

    static final Coder FIRST = new Coder0();
    static final Coder SECOND = new Coder1();

    static final class Holder {
        final boolean isFirst;
        final byte[] data;

        Holder(boolean isFirst, byte[] data) {
            this.isFirst = isFirst;
            this.data = data;
        }

        int outOfLine() {
            return (isFirst ? FIRST : SECOND).work(data);
        }
    }

    private final Holder[] holders = new Holder[sequence.length];

    public Constants(String[] words) {
        super(words);
        Holder[] objects = new Holder[kinds.length];
        for (int i = 0; i < objects.length; i++) objects[i] = new Holder(kinds[i] == 0, data(i));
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
            sum += (holder.isFirst ? FIRST : SECOND).work(holder.data);
        }
        return sum;
    }
}
