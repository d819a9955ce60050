package kernels;

import harness.Benchmark;
import harness.Seeded;
import java.util.Arrays;

/** Looks up more keys than a branch predictor can remember the ways of. */
public final class BinarySearch implements Benchmark {
    private final Seeded random = new Seeded();
    private final int[] table = random.ints(1024, 1 << 20);
    private final int[] keys = random.ints(20_000, 1 << 20);

    public BinarySearch() {
        Arrays.sort(table);
    }

    private int firstNotBelow(int key) {
        int low = 0;
        for (int high = table.length; low < high; ) {
            int middle = (low + high) >>> 1;
            if (table[middle] < key) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    @Override
    public long runOnce() {
        long sum = 0;
        for (int key : keys) sum += firstNotBelow(key);
        return sum;
    }

    @Override
    public int operations() {
        return keys.length;
    }
}
