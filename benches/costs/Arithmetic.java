package costs;

import harness.Chosen;
import harness.Seeded;
import java.util.function.LongSupplier;

/** One operation in a chain, each step waiting for the last. */
public final class Arithmetic extends Chosen {
    private final int[] ints = new Seeded().ints(COUNT, 30);
    private final long[] longs = new long[COUNT];
    private final float[] floats = new float[COUNT];
    private final double[] doubles = new double[COUNT];

    public Arithmetic(String[] words) {
        super(words);
        for (int i = 0; i < COUNT; i++) {
            longs[i] = ++ints[i];
            doubles[i] = floats[i] = 1 + ints[i] / 4096f;
        }
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "int-add" -> () -> {
                int x = 1;
                for (int i = 0; i < COUNT; i++) x = (x + ints[i]) ^ i;
                return x;
            };
            case "int-multiply" -> () -> {
                int x = 1;
                for (int i = 0; i < COUNT; i++) x = (x * ints[i]) ^ i;
                return x;
            };
            case "int-divide" -> () -> {
                int x = 1;
                for (int i = 0; i < COUNT; i++) x = (x + 1_000_000_007) / ints[i];
                return x;
            };
            case "int-shift" -> () -> {
                int x = 1;
                for (int i = 0; i < COUNT; i++) x = (x << ints[i]) ^ i;
                return x;
            };
            case "long-add" -> () -> {
                long x = 1;
                for (int i = 0; i < COUNT; i++) x = (x + longs[i]) ^ i;
                return x;
            };
            case "long-multiply" -> () -> {
                long x = 1;
                for (int i = 0; i < COUNT; i++) x = (x * longs[i]) ^ i;
                return x;
            };
            case "long-divide" -> () -> {
                long x = 1;
                for (int i = 0; i < COUNT; i++) x = (x + 1_000_000_007) / longs[i];
                return x;
            };
            case "long-shift" -> () -> {
                long x = 1;
                for (int i = 0; i < COUNT; i++) x = (x << longs[i]) ^ i;
                return x;
            };
            case "float-add" -> () -> {
                float x = 1;
                for (int i = 0; i < COUNT; i++) x = x + floats[i];
                return Double.doubleToLongBits(x);
            };
            case "float-multiply" -> () -> {
                float x = 1;
                for (int i = 0; i < COUNT; i++) x = x * floats[i];
                return Double.doubleToLongBits(x);
            };
            case "float-divide" -> () -> {
                float x = 1;
                for (int i = 0; i < COUNT; i++) x = floats[i] / x;
                return Double.doubleToLongBits(x);
            };
            case "double-add" -> () -> {
                double x = 1;
                for (int i = 0; i < COUNT; i++) x = x + doubles[i];
                return Double.doubleToLongBits(x);
            };
            case "double-multiply" -> () -> {
                double x = 1;
                for (int i = 0; i < COUNT; i++) x = x * doubles[i];
                return Double.doubleToLongBits(x);
            };
            case "double-divide" -> () -> {
                double x = 1;
                for (int i = 0; i < COUNT; i++) x = doubles[i] / x;
                return Double.doubleToLongBits(x);
            };
            default -> null;
        };
    }
}
