package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Fibonacci numbers the slow way, and the eight queens with bit masks. */
public final class Recursion implements Benchmark {
    private final int n = Seeded.opaque(22);
    private final int allColumns = Seeded.opaque(0xff);

    private static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    private int queens(int columns, int rising, int falling) {
        if (columns == allColumns) return 1;
        int solutions = 0;
        for (int free = allColumns & ~(columns | rising | falling); free != 0; free &= free - 1) {
            int queen = free & -free;
            solutions += queens(columns | queen, (rising | queen) << 1, (falling | queen) >> 1);
        }
        return solutions;
    }

    @Override
    public long runOnce() {
        return 1000L * fibonacci(n) + queens(0, 0, 0);
    }
}
