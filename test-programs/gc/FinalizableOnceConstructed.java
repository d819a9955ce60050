import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.concurrent.atomic.AtomicInteger;

/** An object can be finalized only once Object's constructor has run on it, or if it is a clone. */
public class FinalizableOnceConstructed {
    static final AtomicInteger FINALIZED = new AtomicInteger();
    static final RuntimeException REFUSED = new RuntimeException();
    static Object sink;

    static int checked(int value) {
        if (value < 0) throw REFUSED;
        return value;
    }

    static class Guarded {
        Guarded(int value) {
            this(checked(value), value == 1);
        }

        private Guarded(int value, boolean failsLate) {
            if (failsLate) throw REFUSED;
        }
    }

    static class Mortal extends Guarded {
        Mortal(int value) { super(value); }

        @Override protected void finalize() { FINALIZED.incrementAndGet(); }
    }

    static class Copied implements Cloneable, Serializable {
        @Override protected void finalize() { FINALIZED.incrementAndGet(); }

        Object copy() throws Exception { return clone(); }
    }

    interface Maker { Object make() throws Exception; }

    static void count(String name, int times, int expected, Maker maker) throws Exception {
        for (int i = 0; i < times; i++) {
            try {
                sink = maker.make();
            } catch (RuntimeException e) {
                if (e != REFUSED) throw e;
            }
        }
        sink = null;
        for (int round = 0; round < 2 || FINALIZED.get() < expected && round < 50; round++) {
            System.gc();
            System.runFinalization();
        }
        System.out.println(name + ": " + FINALIZED.getAndSet(0));
    }

    public static void main(String[] args) throws Exception {
        // The shared constructors are compiled before they meet a finalizer.
        count("no finalizer", 200_000, 0, () -> new Guarded(0));
        count("constructed", 20_000, 20_000, () -> new Mortal(0));
        count("argument throws", 100, 0, () -> new Mortal(checked(-1)));
        count("throws before Object's constructor", 20_000, 0, () -> new Mortal(-1));
        count("throws after it", 100, 100, () -> new Mortal(1));
        count("reflection", 100, 100, () -> Mortal.class.getDeclaredConstructor(int.class).newInstance(0));
        count("cloned", 100, 200, () -> new Copied().copy());
        count("deserialized", 10, 20, () -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            new ObjectOutputStream(bytes).writeObject(new Copied());
            return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
        });
    }
}
