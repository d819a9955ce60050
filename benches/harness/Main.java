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
        Benchmark benchmark = create(Class.forName(args[1]), Arrays.copyOfRange(args, 2, args.length));
        fastestBatch(benchmark, benchmark.runOnce(), phaseNanos);
        benchmark.afterWarmUp();
        long checksum = benchmark.runOnce();
        double nanosPerCall = fastestBatch(benchmark, checksum, phaseNanos);
        System.out.println(checksum);
        System.out.println(Math.round(nanosPerCall * 1000 / benchmark.operations()));
    }

    private static Benchmark create(Class<?> type, String[] words) throws ReflectiveOperationException {
        if (words.length == 0) return (Benchmark) type.getConstructor().newInstance();
        return (Benchmark) type.getConstructor(String[].class).newInstance((Object) words);
    }

    /** Batches end by the clock, so an interpreter takes no longer over a case than a compiler. */
    private static double fastestBatch(Benchmark benchmark, long checksum, long phaseNanos) {
        double fastest = Double.MAX_VALUE;
        long phaseStart = System.nanoTime();
        do {
            long start = System.nanoTime();
            long calls = 0;
            long elapsed;
            do {
                if (benchmark.runOnce() != checksum) throw new IllegalStateException("the checksum changed");
                calls++;
                elapsed = System.nanoTime() - start;
            } while (elapsed < phaseNanos / BATCHES);
            fastest = Math.min(fastest, (double) elapsed / calls);
        } while (System.nanoTime() - phaseStart < phaseNanos);
        return fastest;
    }
}
