// vm-options: --sync-compile --dont-inline *::opaque*
// Objects that escape on some paths only: identity, contents, locks, caches and traces must be as if all were allocated.
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

public class PartialEscapes {
    record Point(int x, long y) {}
    static final class Cell { int value; byte small; Cell next; volatile int seen; }
    static final class Stop extends RuntimeException {
        final int code;
        Stop(int code) { super("stop"); this.code = code; }
    }

    static final Point ORIGIN = new Point(0, 0);
    static Object sink, other;
    static int effects;
    static int[] table = new int[8];

    static boolean rare(int i) { return (i & 255) == 77; }
    static void opaqueBump(Cell cell) { cell.value += 1000; sink = cell; }
    static boolean opaqueHolds(Object object) { return Thread.holdsLock(object); }

    static int changedByCallee(int i) {
        Cell cell = new Cell();
        cell.value = i;
        cell.small = (byte) (i * 3);
        effects++;
        if (rare(i)) opaqueBump(cell);
        return cell.value + cell.small + table[i & 7];
    }

    static int changedThroughAlias(int i) {
        Cell cell = new Cell();
        cell.value = i;
        if (rare(i)) sink = cell;
        if (sink instanceof Cell known) known.value++;
        return cell.value;
    }

    static int escapesTwice(int i) {
        Point point = new Point(i, -i);
        if (rare(i)) sink = point;
        effects++;
        if (i % 255 == 77) { other = point; return sink == other ? 1 : 2; }
        return point.x;
    }

    static int cycle(int i) {
        Cell a = new Cell(), b = new Cell();
        a.next = b; b.next = a; a.value = i; b.seen = 2 * i;
        if (rare(i)) { sink = a; Cell back = ((Cell) sink).next; return (back == b ? 1 : 0) + (back.next == a ? 2 : 0) + back.seen; }
        return a.next.next.value + b.seen;
    }

    static int mergedButStillNamed(int i) {
        Cell a = new Cell(), b = new Cell(), either = (i & 1) == 0 ? a : b;
        either.value = i;
        return a.value - 2 * b.value + (either == a ? 5 : 0);
    }

    static int mergedWithConstant(int i) {
        Point point = i % 3 == 0 ? ORIGIN : i % 3 == 1 ? new Point(i, 1) : new Point(2, i);
        if (rare(i)) return point == ORIGIN ? -1 : -2;
        return point.x + (int) point.y;
    }

    static int carried(int i) {
        Point sum = (i & 1) == 0 ? ORIGIN : new Point(1, 1), previous = sum;
        for (int k = 0; k < i % 9; k++) {
            previous = sum;
            sum = new Point(sum.x + k, previous.y * 3 + 1);
            if (rare(i + k)) sink = sum;
        }
        return sum.x + (int) previous.y + (rare(i) && sum == previous ? 100 : 0);
    }

    static int carriedAndRarelyKept(int i) {
        Point sum = ORIGIN;
        for (int k = 0; k < i % 9; k++) {
            sum = new Point(sum.x + k, sum.y + i);
            if (rare(i + k)) sink = sum;
        }
        return rare(i + i % 9 - 1) ? (sum == sink ? 7 : 8) : sum.x + (int) sum.y;
    }

    static int chained(int i) {
        Cell head = new Cell();
        for (int k = 0; k < i % 5; k++) { Cell cell = new Cell(); cell.next = head; cell.value = k + head.value; head = cell; }
        int sum = 0;
        for (; head != null; head = head.next) sum += head.value;
        return sum;
    }

    static int heldInLoop(int i) {
        Object[] holder = {new Point(i, 0)};
        for (int k = 0; k < i % 6; k++) holder[0] = new Point(((Point) holder[0]).x + k, k);
        return ((Point) holder[0]).x;
    }

    static int lockedWhenItEscapes(int i) {
        Cell cell = new Cell();
        int held = 0;
        synchronized (cell) {
            synchronized (cell) {
                cell.value = i;
                if (rare(i)) { held += opaqueHolds(cell) ? 1 : 0; return held + cell.value; }
            }
            if (i == 29_999) held += opaqueHolds(cell) ? 10 : 0;
        }
        return held + (i == 29_999 && opaqueHolds(cell) ? 100 : 0);
    }

    static int lockedOnOnePath(int i) {
        Cell cell = new Cell();
        synchronized (cell) {
            if (rare(i)) sink = cell;
            effects++;
        }
        return sink != null && opaqueHolds(sink) ? 1 : 0;
    }

    static int buffer(int i) { return new StringBuffer().append('n').append(i).length(); }

    static int boxes(int i) {
        Integer count = 0;
        Double half = 0.0;
        for (int k = 0; k < 40 + i % 50; k++) { count += 2; half += 0.5; }
        if (rare(i)) { sink = count; other = half; return (sink == Integer.valueOf(count) ? 1 : 0) + other.hashCode(); }
        return count + half.intValue();
    }

    static int smallArrays(int i) {
        byte[] bytes = {(byte) i, 2, (byte) (i >> 3)};
        boolean[] flags = {i > 9, true};
        if (rare(i)) return bytes[i % 3] + (flags[i % 2] ? 1 : 0);
        return bytes[0] + bytes[2] + bytes.length + (flags[0] ? 1 : 0);
    }

    static int trapAfterEscape(int i) {
        Cell cell = new Cell();
        cell.value = i;
        if (rare(i)) opaqueBump(cell);
        if (i == 117 * 256 + 77) return (cell == sink ? 1 : 0) + cell.value;
        return 0;
    }

    static void fail(int i) { if ((i & 1) == 1) throw new Stop(i); }

    static int traceOnRarePath(int i) {
        try {
            fail(i);
            return 0;
        } catch (Stop stop) {
            if (rare(i) || i == 29_999) {
                StackTraceElement[] trace = stop.getStackTrace();
                return stop.getMessage().length() + trace[0].getLineNumber() + 1000 * trace[1].getLineNumber() + trace.length;
            }
            return stop.code;
        }
    }

    static int failedChecks(int i) {
        Object[] things = {null, "text", i};
        try {
            return ((String) things[i % 3]).length() + table[i % 11] + 1 / (i % 7);
        } catch (NullPointerException | ArithmeticException e) {
            return rare(i) ? e.getStackTrace()[0].getLineNumber() + e.getMessage().length() + e.getSuppressed().length : -1;
        } catch (RuntimeException e) {
            return e.getMessage().hashCode() + (e.getCause() == null ? 1 : 0);
        }
    }

    static int weaklyHeld(int i) {
        WeakReference<Object> weak = new WeakReference<>(new Object());
        if (i % 10_000 == 9_999) { System.gc(); return weak.get() == null ? 1 : 0; }
        return 0;
    }

    static final List<Integer> NUMBERS = new ArrayList<>(List.of(3, 1, 4, 1, 5));

    static int iteratorAndLambda(int i) {
        int[] sum = {0};
        for (int number : NUMBERS) { Runnable add = () -> sum[0] += number * i; add.run(); if (rare(i + number)) sink = add; }
        return sum[0];
    }

    static Object opaqueStart(int i) { return i == 20_000 ? null : i == 25_000 ? "other" : ORIGIN; }

    static int carriedFromUnknown(int i) {
        Object start = opaqueStart(i), last = start;
        for (int k = 0; k < i % 7; k++) last = new Point(last instanceof Point point ? point.x + k : -1, k);
        return rare(i) ? (last == start ? 1 : 2) : last instanceof Point point ? point.x : 3;
    }

    static void check(String name, IntUnaryOperator test) {
        long digest = 0;
        sink = other = null;
        for (int i = 0; i < 30_000; i++) digest = digest * 31 + opaqueApply(test, i);
        System.out.println(name + " " + digest + " " + effects);
    }

    static int opaqueApply(IntUnaryOperator test, int i) { return test.applyAsInt(i); }

    public static void main(String[] args) {
        check("changedByCallee", PartialEscapes::changedByCallee);
        check("changedThroughAlias", PartialEscapes::changedThroughAlias);
        check("escapesTwice", PartialEscapes::escapesTwice);
        check("cycle", PartialEscapes::cycle);
        check("mergedButStillNamed", PartialEscapes::mergedButStillNamed);
        check("mergedWithConstant", PartialEscapes::mergedWithConstant);
        check("carried", PartialEscapes::carried);
        check("carriedAndRarelyKept", PartialEscapes::carriedAndRarelyKept);
        check("carriedFromUnknown", PartialEscapes::carriedFromUnknown);
        check("chained", PartialEscapes::chained);
        check("heldInLoop", PartialEscapes::heldInLoop);
        check("lockedWhenItEscapes", PartialEscapes::lockedWhenItEscapes);
        check("lockedOnOnePath", PartialEscapes::lockedOnOnePath);
        check("buffer", PartialEscapes::buffer);
        check("boxes", PartialEscapes::boxes);
        check("smallArrays", PartialEscapes::smallArrays);
        check("trapAfterEscape", PartialEscapes::trapAfterEscape);
        check("traceOnRarePath", PartialEscapes::traceOnRarePath);
        check("failedChecks", PartialEscapes::failedChecks);
        check("weaklyHeld", PartialEscapes::weaklyHeld);
        check("iteratorAndLambda", PartialEscapes::iteratorAndLambda);
    }
}
