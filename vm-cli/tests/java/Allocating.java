import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** Prints the bytes that each case really allocates in 20,000 calls, once it is compiled. */
public class Allocating {
    record Point(int x, int y) {}

    static final int[] TABLE = {1, 2, 3, 4, 5, 6, 7, 8};
    static Object sink;

    interface Clean { int clean(int i); }
    interface Dirty { int dirty(int i); }

    // More classes than a call tests for.
    static final Clean[] CLEAN = {
        i -> 0, i -> 1, i -> 2, i -> 3, i -> 4, i -> 5, i -> 6, i -> 7, i -> 8, i -> 9, i -> 10, i -> 11};
    static final Dirty[] DIRTY = {
        i -> 0, i -> 1, i -> 2, i -> 3, i -> 4, i -> 5, i -> 6, i -> 7, i -> 8, i -> 9, i -> 10, i -> outOfLineStore(i)};

    static int outOfLineAdd(int i) { Point p = new Point(i, 1); return p.x + p.y; }
    static int outOfLineStore(int i) { sink = new Point(i, 1); return i; }
    static int outOfLineRelay(int i) { return outOfLineStore(i) + 1; }
    static int outOfLineRead(Point p) { return p.x; }
    static int outOfLineSeldom(int i) { return i * 3; }
    static int outOfLineSeldomStore(int i) { sink = new int[100]; return i; }

    static int caseRemoved(int i) { Point p = new Point(i, 2); return p.x * p.y; }
    static int caseBoxRemoved(int i) { Integer boxed = i + 1000; return boxed; }
    static int caseCleanCallee(int i) { return outOfLineAdd(i); }
    static int caseCleanColdCallee(int i) { return i % 1000 == 0 ? outOfLineSeldom(i) : i; }
    static int caseCleanReceivers(int i) { return CLEAN[i % 12].clean(i); }
    static int caseStub(int i) { return (int) Math.sin(i) + (int) System.nanoTime(); }
    static int caseArrayCopy(int i) { System.arraycopy(TABLE, 0, TABLE, 1, i & 7); return i; }

    static int caseStored(int i) { sink = new Point(i, 2); return i; }
    static int caseRarelyStored(int i) { Point p = new Point(i, 2); if (i % 100 == 0) sink = p; return p.x; }
    static int casePassed(int i) { return outOfLineRead(new Point(i, 2)); }
    static int caseCalleesCallee(int i) { return outOfLineRelay(i); }
    static int caseColdCallee(int i) { return i % 1000 == 0 ? outOfLineSeldomStore(i) : i; }
    static int caseOneReceiver(int i) { return DIRTY[i % 12].dirty(i); }
    static int caseBoxed(int i) { sink = i + 1000; return i; }
    static int caseConcatenated(int i) { return ("#" + i).length(); }
    static int caseCopied(int i) { sink = Arrays.copyOf(TABLE, 1 + (i & 7)); return i; }
    static int caseCloned(int i) { sink = TABLE.clone(); return i; }
    static int caseRows(int i) { sink = new int[1 + (i & 1)][2]; return i; }
    static int caseNative(int i) { sink = java.lang.reflect.Array.newInstance(i % 2 == 0 ? int.class : long.class, 3); return i; }
    static int caseThrown(int i) {
        try {
            return outOfLineRead(i % 10 == 0 ? null : ORIGIN);
        } catch (NullPointerException e) {
            sink = e;
            return 0;
        }
    }

    static final Point ORIGIN = new Point(0, 0);
    static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    static void measure(String name, IntUnaryOperator operation) {
        for (int i = 0; i < 200_000; i++) operation.applyAsInt(i);
        long before = THREADS.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 20_000; i++) operation.applyAsInt(i);
        long bytes = THREADS.getCurrentThreadAllocatedBytes() - before;
        System.out.println("case" + name + " " + bytes);
    }

    public static void main(String[] args) {
        THREADS.getCurrentThreadAllocatedBytes();
        measure("Removed", Allocating::caseRemoved);
        measure("BoxRemoved", Allocating::caseBoxRemoved);
        measure("CleanCallee", Allocating::caseCleanCallee);
        measure("CleanColdCallee", Allocating::caseCleanColdCallee);
        measure("CleanReceivers", Allocating::caseCleanReceivers);
        measure("Stub", Allocating::caseStub);
        measure("ArrayCopy", Allocating::caseArrayCopy);
        measure("Stored", Allocating::caseStored);
        measure("RarelyStored", Allocating::caseRarelyStored);
        measure("Passed", Allocating::casePassed);
        measure("CalleesCallee", Allocating::caseCalleesCallee);
        measure("ColdCallee", Allocating::caseColdCallee);
        measure("OneReceiver", Allocating::caseOneReceiver);
        measure("Boxed", Allocating::caseBoxed);
        measure("Concatenated", Allocating::caseConcatenated);
        measure("Copied", Allocating::caseCopied);
        measure("Cloned", Allocating::caseCloned);
        measure("Rows", Allocating::caseRows);
        measure("Native", Allocating::caseNative);
        measure("Thrown", Allocating::caseThrown);
    }
}
