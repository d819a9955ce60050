package dispatch;

/** A call through an abstract class. */
public final class Abstract extends Population {
    abstract static class Coder {
        abstract int work(byte[] data);
    }

    static final class Coder0 extends Coder { @Override int work(byte[] data) { return data.length + 1; } }
    static final class Coder1 extends Coder { @Override int work(byte[] data) { return data.length + 2; } }
    static final class Coder2 extends Coder { @Override int work(byte[] data) { return data.length + 3; } }
    static final class Coder3 extends Coder { @Override int work(byte[] data) { return data.length + 4; } }
    static final class Coder4 extends Coder { @Override int work(byte[] data) { return data.length + 5; } }
    static final class Coder5 extends Coder { @Override int work(byte[] data) { return data.length + 6; } }
    static final class Coder6 extends Coder { @Override int work(byte[] data) { return data.length + 7; } }
    static final class Coder7 extends Coder { @Override int work(byte[] data) { return data.length + 8; } }

    static final class Holder {
        final Coder coder;
        final byte[] data;

        Holder(Coder coder, byte[] data) {
            this.coder = coder;
            this.data = data;
        }

        int outOfLine() {
            return coder.work(data);
        }
    }

    private final Holder[] holders = new Holder[sequence.length];

    public Abstract(String[] words) throws ReflectiveOperationException {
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
            sum += holder.coder.work(holder.data);
        }
        return sum;
    }
}
