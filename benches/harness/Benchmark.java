package harness;

/** One case. Its class has a public constructor that takes the words after its name in cases.txt, if there are any. */
public interface Benchmark {
    /** Does the work and returns a checksum, the same on each call. The runner keeps this method out of line. */
    long runOnce();

    /** How many operations one call stands for; times are reported per operation. */
    default int operations() {
        return 1;
    }

    /** Called once, between warm-up and measurement. The checksum may change here. */
    default void afterWarmUp() {}
}
