import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.IntToLongFunction;

/** Prints the bytes that a call of each method allocates on average, once it is compiled. */
public class Escaping {
    record Point(long x, long y) {
        Point plus(Point other) { return new Point(x + other.x, y + other.y); }
    }

    static final int CALLS = 1 << 16;
    static final int[] TABLE = new int[16];
    static Object sink;

    static long rarelyEscapes(int i) {
        Point point = new Point(i, i + 1);
        if (i % 1024 == 0) sink = point;
        return point.x + TABLE[i & 15] + point.y;
    }

    static long carriedRoundLoop(int i) {
        Point sum = new Point(0, i);
        for (int k = 0; k < 8; k++) sum = sum.plus(new Point(k, 1));
        return sum.x + sum.y;
    }

    static Point start = new Point(1, 2);

    static long carriedFromField(int i) {
        Point sum = start;
        for (int k = 0; k < 8; k++) sum = sum.plus(new Point(k, i));
        return sum.x + sum.y;
    }

    static void checkEven(int i) { if (i % 2 == 1) throw new IllegalArgumentException("odd"); }

    static long caughtNearby(int i) {
        try {
            checkEven(i);
            return TABLE[i & 31];
        } catch (IllegalArgumentException | ArrayIndexOutOfBoundsException e) {
            return -1;
        }
    }

    static long lockedLocally(int i) {
        int[] cell = {i};
        synchronized (cell) { return ++cell[0]; }
    }

    static long alwaysEscapes(int i) {
        sink = new Point(i, i);
        return i;
    }

    static void measure(String name, IntToLongFunction method) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = 0;
        for (int round = 0; round < 3; round++) {
            before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < CALLS; i++) method.applyAsLong(i);
        }
        long bytes = threads.getCurrentThreadAllocatedBytes() - before;
        System.out.println(name + " " + (double) bytes / CALLS);
    }

    public static void main(String[] args) {
        measure("rarelyEscapes", Escaping::rarelyEscapes);
        measure("carriedRoundLoop", Escaping::carriedRoundLoop);
        measure("carriedFromField", Escaping::carriedFromField);
        measure("caughtNearby", Escaping::caughtNearby);
        measure("lockedLocally", Escaping::lockedLocally);
        measure("alwaysEscapes", Escaping::alwaysEscapes);
    }
}
