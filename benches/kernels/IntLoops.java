package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Prefix sums, a histogram, a maximum and a polynomial hash over arrays of ints. */
public final class IntLoops implements Benchmark {
    private final int[] values = new Seeded().ints(20_000, 1 << 16);
    private final int[] sums = new int[values.length];

    private static void prefixSums(int[] out, int[] x) {
        int sum = 0;
        for (int i = 0; i < x.length; i++) out[i] = sum += x[i];
    }

    private static int[] histogram(int[] x) {
        int[] counts = new int[256];
        for (int value : x) counts[value & 255]++;
        return counts;
    }

    private static int maximum(int[] x) {
        int maximum = Integer.MIN_VALUE;
        for (int value : x) maximum = Math.max(maximum, value);
        return maximum;
    }

    private static int hash(int[] x) {
        int hash = 1;
        for (int value : x) hash = 31 * hash + value;
        return hash;
    }

    @Override
    public long runOnce() {
        prefixSums(sums, values);
        return (long) hash(sums) + hash(histogram(sums)) + maximum(values);
    }
}
