/** Each optimization at the edge of where it is right. Methods are warmed on tame input, then given the rest. */
public class OptimizerEdges {
    static final int WARM = 30_000;
    static final long[] EDGES = {
        0, 1, -1, 2, -2, 6, 7, -7, 8, -8, 1000, -1001, Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MIN_VALUE + 1,
        1L << 32, -(1L << 40) - 1, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1,
    };

    static long divisions(long x) {
        int i = (int) x;
        long ints = i / 2 + 3L * (i / 7) + 5L * (i / -8) + 7L * (i % 10) + 11L * (i % -16) + 13L * (i / Integer.MAX_VALUE)
                + 17L * (i / Integer.MIN_VALUE) + 19L * (i / -1) + 23L * ((i & 0xffff) % 8) + 29L * (i / (1 << 30));
        long longs = x / 3 + 3 * (x / 7) + 5 * (x / -1024) + 7 * (x % 1_000_000_007) + 11 * (x / Long.MAX_VALUE)
                + 13 * (x % (1L << 62)) + 17 * (x / Long.MIN_VALUE);
        return ints * 31 + longs;
    }

    static long ranges(long x) {
        int i = (int) x, low = i & 0x7fffffff;
        int flags = (low + 1 > low ? 1 : 0) | (low * 2 >= 0 ? 2 : 0) | (-i != i ? 4 : 0) | ((i >>> 1) + 1 > 0 ? 8 : 0)
                | (i % 5 >= 0 ? 16 : 0) | ((byte) i == (i & 0xff) ? 32 : 0) | (i - 1 < i ? 64 : 0);
        return flags + 128L * ((i << 5 | i >>> 27) ^ (i << 5 | i >>> 26)) + (x << 3 | x >>> -3);
    }

    static int steps;

    static void window(int[] a, int from, int to, int offset) {
        for (int i = from; i < to; i += 3) { steps++; a[i + offset] = i; }
    }

    static void backwards(int[] a, int from, int to) {
        for (int i = from; i >= to; i--) { steps++; a[40 - 2 * i] = i; }
    }

    static void letters(String text, int to) {
        for (int i = 0; i <= to; i++) steps += text.charAt(i);
    }

    static void attempt(String name, Runnable action) {
        steps = 0;
        try {
            action.run();
            System.out.println(name + " " + steps);
        } catch (IndexOutOfBoundsException e) {
            System.out.println(name + " " + steps + " " + e.getMessage());
        }
    }

    static final class Cell { byte small; long wide; Object inner; }

    /** The cells exist only in the frame state until the cold branch needs them. */
    static String rebuilt(int n, int coldAt) {
        Cell outer = new Cell(), inner = new Cell();
        int[] counts = new int[2];
        outer.inner = inner;
        for (int i = 0; i < n; i++) {
            outer.small += 77;
            inner.wide += (long) i << 33;
            counts[1] += i;
            if (i == coldAt) return outer.small + " " + inner.wide + " " + counts[1] + " " + (outer.inner == inner);
        }
        return null;
    }

    static int sparse(int key) {
        switch (key) {
            case 1: return 10;
            case 2: return 20;
            case 900: return 30;
            default: return key;
        }
    }

    public static void main(String[] args) {
        int[] array = new int[64];
        String text = "the quick brown fox jumps";
        long hash = 0;
        for (int i = 0; i < WARM; i++) {
            long edge = EDGES[i % EDGES.length];
            hash = hash * 31 + divisions(edge) + ranges(edge) + divisions(hash) + ranges(hash) + sparse(1 + i % 2);
            window(array, 0, 60, 2);
            backwards(array, 20, 0);
            letters(text, 20);
            rebuilt(10, -1);
        }
        System.out.println(hash);
        attempt("wrapping counter", () -> window(array, Integer.MAX_VALUE - 7, Integer.MAX_VALUE, Integer.MIN_VALUE + 8));
        attempt("past the end", () -> window(array, 0, 70, 2));
        attempt("no trips", () -> window(null, 5, 5, -9));
        attempt("falling index", () -> backwards(array, 20, -15));
        attempt("past the text", () -> letters(text, 25));
        System.out.println(rebuilt(10, 6));
        System.out.println(sparse(900) + " " + sparse(5));
    }
}
