package dispatch;

/** The first receiver is picked out by hand with instanceof; the rest make a virtual call. */
public final class Peeled extends Population {
    abstract static class Coder {
        abstract int work(byte[] data);
    }

    static final class Coder0 extends Coder { @Override int work(byte[] data) { return data.length + 1; } }
    static final class Coder1 extends Coder { @Override int work(byte[] data) { return data.length + 2; } }
    static final class Coder2 extends Coder { @Override int work(byte[] data) { return data.length + 3; } }

    static final class Holder {
        final Coder coder;
        final byte[] data;

        Holder(Coder coder, byte[] data) {
            this.coder = coder;
            this.data = data;
        }

        int outOfLine() {
            return coder instanceof Coder0 first ? first.work(data) : coder.work(data);
        }
    }

    private final Holder[] holders = new Holder[sequence.length];

    public Peeled(String[] words) throws ReflectiveOperationException {
        super(words);
        Object[] coders = loadCoders();
        Holder[] objects = new Holder[kinds.length];
        for (int i = 0; i < objects.length; i++) objects[i] = new Holder((Coder) coders[kinds[i]], data(i));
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
            sum += holder.coder instanceof Coder0 first ? first.work(holder.data) : holder.coder.work(holder.data);
        }
        return sum;
    }
}
