package harness;

import java.util.function.LongSupplier;

/** A class of small cases, of which the first word picks one. Each does {@link #COUNT} operations. */
public abstract class Chosen implements Benchmark {
    protected static final int COUNT = 1000;

    private final String name;
    private LongSupplier work;

    protected Chosen(String[] words) {
        name = words[0];
    }

    /** Returns null for a name that it does not know. */
    protected abstract LongSupplier choose(String name);

    @Override
    public final long runOnce() {
        if (work == null) work = choose(name);
        if (work == null) throw new IllegalArgumentException("no case is called " + name);
        return work.getAsLong();
    }

    @Override
    public int operations() {
        return COUNT;
    }
}
