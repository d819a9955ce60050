package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Counts escape steps over a grid: floating-point arithmetic in registers, with a hard exit. */
public final class Mandelbrot implements Benchmark {
    private final int size = Seeded.opaque(64);

    private static int steps(double real, double imaginary) {
        double x = 0, y = 0;
        int steps = 0;
        for (; steps < 80 && x * x + y * y <= 4; steps++) {
            double nextX = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = nextX;
        }
        return steps;
    }

    @Override
    public long runOnce() {
        long total = 0;
        for (int row = 0; row < size; row++) {
            for (int column = 0; column < size; column++) total += steps(3.0 * column / size - 2, 2.0 * row / size - 1);
        }
        return total;
    }
}
