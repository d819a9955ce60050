package harness;

/** A xorshift generator whose seed no compiler can treat as a constant. */
public final class Seeded {
    private static volatile long seed = 0x2545F4914F6CDD1DL;

    private long state = seed;

    public long nextLong() {
        state ^= state << 13;
        state ^= state >>> 7;
        state ^= state << 17;
        return state;
    }

    public int nextInt(int bound) {
        return (int) ((nextLong() >>> 1) % bound);
    }

    public double nextDouble() {
        return (nextLong() >>> 11) * 0x1p-53;
    }

    public int[] ints(int count, int bound) {
        int[] values = new int[count];
        for (int i = 0; i < count; i++) values[i] = nextInt(bound);
        return values;
    }

    public double[] doubles(int count) {
        double[] values = new double[count];
        for (int i = 0; i < count; i++) values[i] = nextDouble();
        return values;
    }

    public void shuffle(int[] values) {
        for (int i = values.length - 1; i > 0; i--) {
            int j = nextInt(i + 1);
            int value = values[i];
            values[i] = values[j];
            values[j] = value;
        }
    }

    /** Returns {@code value} in a way that hides it from constant folding. */
    public static int opaque(int value) {
        return seed == 0 ? 0 : value;
    }
}
