package harness;

import java.io.File;
import java.io.IOException;

/**
 * Runs one case in turns with other processes, so that a slow spell of the machine falls on all alike:
 * {@code harness.Turns MILLISECONDS CLASS [WORD...]}. After that much warm-up it prints the checksum, and then the
 * kernel's id of its thread. For each byte of input it then prints the picoseconds per operation of one short batch.
 */
public final class Turns {
    /** In which caches and branch predictors recover from the other processes. */
    private static final long UNTIMED_NANOS = 1_000_000;
    private static final long TIMED_NANOS = 1_000_000;

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        long phaseNanos = Long.parseLong(args[0]) * 1_000_000 / 2;
        Benchmark benchmark = Main.create(args);
        String thread = new File("/proc/thread-self").getCanonicalFile().getName();
        Main.batch(benchmark, benchmark.runOnce(), phaseNanos);
        benchmark.afterWarmUp();
        long checksum = benchmark.runOnce();
        // In batches as short as those to come, so that their loop is warm too.
        for (long start = System.nanoTime(); System.nanoTime() - start < phaseNanos; ) {
            Main.batch(benchmark, checksum, TIMED_NANOS);
        }
        System.out.println(checksum);
        System.out.println(thread);
        while (System.in.read() >= 0) {
            Main.batch(benchmark, checksum, UNTIMED_NANOS);
            System.out.println(Main.picoseconds(benchmark, Main.batch(benchmark, checksum, TIMED_NANOS)));
        }
    }
}
