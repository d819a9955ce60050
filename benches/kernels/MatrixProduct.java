package kernels;

import harness.Benchmark;
import harness.Seeded;

/** The textbook product of two matrices held as arrays of rows. */
public final class MatrixProduct implements Benchmark {
    private final int size = Seeded.opaque(56);
    private final double[][] a = new double[size][];
    private final double[][] b = new double[size][];
    private final double[][] product = new double[size][size];

    public MatrixProduct() {
        Seeded random = new Seeded();
        for (int i = 0; i < size; i++) {
            a[i] = random.doubles(size);
            b[i] = random.doubles(size);
        }
    }

    @Override
    public long runOnce() {
        long checksum = 0;
        for (int i = 0; i < size; i++) {
            for (int j = 0; j < size; j++) {
                double sum = 0;
                for (int k = 0; k < size; k++) sum += a[i][k] * b[k][j];
                product[i][j] = sum;
                checksum ^= Double.doubleToRawLongBits(sum);
            }
        }
        return checksum;
    }
}
