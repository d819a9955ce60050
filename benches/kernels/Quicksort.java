package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Sorts random ints: branches that no predictor can guess. */
public final class Quicksort implements Benchmark {
    private final int[] unsorted = new Seeded().ints(8_000, 1 << 30);

    private static void sort(int[] values, int low, int high) {
        while (low < high) {
            int pivot = values[(low + high) >>> 1];
            int i = low, j = high;
            while (i <= j) {
                while (values[i] < pivot) i++;
                while (values[j] > pivot) j--;
                if (i <= j) {
                    int value = values[i];
                    values[i++] = values[j];
                    values[j--] = value;
                }
            }
            sort(values, low, j);
            low = i;
        }
    }

    @Override
    public long runOnce() {
        int[] values = unsorted.clone();
        sort(values, 0, values.length - 1);
        long hash = 0;
        for (int value : values) hash = 31 * hash + value;
        return hash;
    }
}
