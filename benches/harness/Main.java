package harness;

import java.util.Arrays;

/**
 * Runs one case: {@code harness.Main MILLISECONDS CLASS [WORD...]}. Half of the time is warm-up. Prints the checksum
 * and the picoseconds per operation of the fastest batch.
 */
public final class Main {
    private static final int BATCHES = 20;

    public static void main(String[] args) throws ReflectiveOperationException {
        long phaseNanos = Long.parseLong(args[0]) * 1_000_000 / 2;
        Benchmark benchmark = create(args);
        fastestBatch(benchmark, benchmark.runOnce(), phaseNanos);
        benchmark.afterWarmUp();
        long checksum = benchmark.runOnce();
        double nanosPerCall = fastestBatch(benchmark, checksum, phaseNanos);
        System.out.println(checksum);
        System.out.println(picoseconds(benchmark, nanosPerCall));
    }

    static Benchmark create(String[] args) throws ReflectiveOperationException {
        Class<?> type = Class.forName(args[1]);
        String[] words = Arrays.copyOfRange(args, 2, args.length);
        if (words.length == 0) return (Benchmark) type.getConstructor().newInstance();
        return (Benchmark) type.getConstructor(String[].class).newInstance((Object) words);
    }

    static long picoseconds(Benchmark benchmark, double nanosPerCall) {
        return Math.round(nanosPerCall * 1000 / benchmark.operations());
    }

    private static double fastestBatch(Benchmark benchmark, long checksum, long phaseNanos) {
        double fastest = Double.MAX_VALUE;
        long start = System.nanoTime();
        do {
            fastest = Math.min(fastest, batch(benchmark, checksum, phaseNanos / BATCHES));
        } while (System.nanoTime() - start < phaseNanos);
        return fastest;
    }

    /** The nanoseconds of a call. A batch ends by the clock, so an interpreter takes no longer than a compiler. */
    static double batch(Benchmark benchmark, long checksum, long nanos) {
        long start = System.nanoTime();
        long calls = 0;
        long elapsed;
        do {
            if (benchmark.runOnce() != checksum) throw new IllegalStateException("the checksum changed");
            calls++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < nanos);
        return (double) elapsed / calls;
    }
}
