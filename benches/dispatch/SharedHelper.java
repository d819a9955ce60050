package dispatch;

import harness.Benchmark;
import harness.Seeded;
import java.util.function.IntUnaryOperator;

/**
 * Four callers each pass their own function to one helper ("shared"), whose profile therefore sees them all. In the
 * twin ("clean") each caller has a copy of the helper to itself.
 */
public final class SharedHelper implements Benchmark {
    private final int[] values = new Seeded().ints(2_500, 1000);
    private final boolean shared;

    public SharedHelper(String[] words) {
        shared = words[0].equals("shared");
    }

    private static long sum(int[] values, IntUnaryOperator function) {
        long sum = 0;
        for (int value : values) sum += function.applyAsInt(value);
        return sum;
    }

    private static long sumA(int[] values, IntUnaryOperator function) {
        long sum = 0;
        for (int value : values) sum += function.applyAsInt(value);
        return sum;
    }

    private static long sumB(int[] values, IntUnaryOperator function) {
        long sum = 0;
        for (int value : values) sum += function.applyAsInt(value);
        return sum;
    }

    private static long sumC(int[] values, IntUnaryOperator function) {
        long sum = 0;
        for (int value : values) sum += function.applyAsInt(value);
        return sum;
    }

    private static long sumD(int[] values, IntUnaryOperator function) {
        long sum = 0;
        for (int value : values) sum += function.applyAsInt(value);
        return sum;
    }

    private long outOfLineA() {
        IntUnaryOperator function = value -> value + 1;
        return shared ? sum(values, function) : sumA(values, function);
    }

    private long outOfLineB() {
        IntUnaryOperator function = value -> value * 3;
        return shared ? sum(values, function) : sumB(values, function);
    }

    private long outOfLineC() {
        IntUnaryOperator function = value -> value ^ 0x55;
        return shared ? sum(values, function) : sumC(values, function);
    }

    private long outOfLineD() {
        IntUnaryOperator function = value -> value >> 2;
        return shared ? sum(values, function) : sumD(values, function);
    }

    @Override
    public long runOnce() {
        return outOfLineA() + outOfLineB() + outOfLineC() + outOfLineD();
    }

    @Override
    public int operations() {
        return 4 * values.length;
    }
}
