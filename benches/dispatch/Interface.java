package dispatch;

/** A call through an interface. */
public final class Interface extends Population {
    interface Coder {
        int work(byte[] data);
    }

    static final class Coder0 implements Coder { @Override public int work(byte[] data) { return data.length + 1; } }
    static final class Coder1 implements Coder { @Override public int work(byte[] data) { return data.length + 2; } }
    static final class Coder2 implements Coder { @Override public int work(byte[] data) { return data.length + 3; } }
    static final class Coder3 implements Coder { @Override public int work(byte[] data) { return data.length + 4; } }
    static final class Coder4 implements Coder { @Override public int work(byte[] data) { return data.length + 5; } }
    static final class Coder5 implements Coder { @Override public int work(byte[] data) { return data.length + 6; } }
    static final class Coder6 implements Coder { @Override public int work(byte[] data) { return data.length + 7; } }
    static final class Coder7 implements Coder { @Override public int work(byte[] data) { return data.length + 8; } }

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

    public Interface(String[] words) throws ReflectiveOperationException {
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
