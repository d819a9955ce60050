package kernels;

import harness.Benchmark;
import harness.Seeded;

/** A scaled sum, a three-point stencil and a dot product over arrays of doubles. */
public final class FloatLoops implements Benchmark {
    private final Seeded random = new Seeded();
    private final double[] a = random.doubles(4_000);
    private final double[] b = random.doubles(a.length);
    private final double[] scaled = new double[a.length];
    private final double[] smoothed = new double[a.length];

    private static void scaledSum(double[] out, double factor, double[] x, double[] y) {
        for (int i = 0; i < out.length; i++) out[i] = factor * x[i] + y[i];
    }

    private static void smooth(double[] out, double[] x) {
        for (int i = 1; i < x.length - 1; i++) out[i] = 0.25 * x[i - 1] + 0.5 * x[i] + 0.25 * x[i + 1];
    }

    private static double dot(double[] x, double[] y) {
        double sum = 0;
        for (int i = 0; i < x.length; i++) sum += x[i] * y[i];
        return sum;
    }

    @Override
    public long runOnce() {
        double total = 0;
        for (int round = 1; round <= 8; round++) {
            scaledSum(scaled, round, a, b);
            smooth(smoothed, scaled);
            total += dot(smoothed, a);
        }
        return Double.doubleToLongBits(total);
    }
}
