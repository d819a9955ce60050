package library;

import harness.Chosen;
import harness.Seeded;
import java.math.BigInteger;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.function.LongSupplier;

/** Methods of Math and BigInteger. Results that may differ in their last bit are cut short. */
public final class Maths extends Chosen {
    private final Seeded random = new Seeded();
    private final double[] xs = random.doubles(COUNT);
    private final double[] ys = random.doubles(COUNT);
    private final int[] ints = random.ints(COUNT, 40_000);
    private final BigInteger modulus = new BigInteger(1024, new Random(random.nextLong())).setBit(1023).setBit(0);
    private final BigInteger base = modulus.shiftRight(7);

    public Maths(String[] words) {
        super(words);
    }

    private static long rough(double value) {
        return (long) (value * 1000);
    }

    @Override
    protected LongSupplier choose(String name) {
        IntToLongFunction work = switch (name) {
            case "min-max" -> i -> rough(Math.max(xs[i], ys[i]) - Math.min(xs[i], 0.5));
            case "abs-float" -> i -> rough(Math.abs((float) xs[i] - 0.5f));
            case "fma" -> i -> rough(Math.fma(xs[i], ys[i], 1));
            case "round" -> i -> Math.round(xs[i] * 100);
            case "pow" -> i -> rough(Math.pow(xs[i], ys[i]));
            case "square" -> i -> rough(Math.pow(xs[i], 2));
            case "atan2" -> i -> rough(Math.atan2(xs[i], ys[i]));
            case "floor-mod" -> i -> Math.floorMod(ints[i] - 20_000, 7);
            case "exact" -> i -> Math.addExact(Math.multiplyExact(ints[i], i), 7) + Math.multiplyExact((long) ints[i], 1L << 33);
            case "multiply-high" -> i -> Math.multiplyHigh(ints[i] * 0x9e3779b97f4a7c15L, 0xbf58476d1ce4e5b9L);
            case "big-mod-pow" -> i -> base.modPow(BigInteger.valueOf(65537), modulus).intValue();
            default -> null;
        };
        return work == null ? null : () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) sum += work.applyAsLong(i);
            return sum;
        };
    }
}
