import java.util.Arrays;
import java.util.Comparator;
import java.util.function.IntSupplier;

/** Calls whose tests are skipped, merged or replaced by selects, and the cases in which that must not show. */
public class FlowingTypes {
    static final int WARM = 30_000;

    abstract static class Coder {
        int bias = 7;
        abstract int size(byte[] data);
        abstract long kind();
        abstract int mix(int x);
    }
    static final class A extends Coder { int size(byte[] data) { return data.length + 1; } long kind() { return 0; } int mix(int x) { return x * bias; } }
    static final class B extends Coder { int size(byte[] data) { return data.length; } long kind() { return 1; } int mix(int x) { return x ^ bias; } }
    static final class C extends Coder { int size(byte[] data) { return data.length + Integer.MAX_VALUE; } long kind() { return Long.MIN_VALUE; } int mix(int x) { return x - bias; } }
    static final class Late extends Coder { int size(byte[] data) { return -5; } long kind() { return 2; } int mix(int x) { return 99; } }

    static sealed abstract class Shape permits Round, Flat, Open { abstract int sides(); }
    static final class Round extends Shape { int sides() { return 0; } }
    static sealed class Flat extends Shape permits Square { int sides() { return 1; } }
    static final class Square extends Flat { int sides() { return 4; } }
    static non-sealed class Open extends Shape { int sides() { return 2; } }
    static final class Wider extends Open { int sides() { return 9; } }

    static final Coder FIRST = new A();
    static final Coder SECOND = new B();
    static final byte[] DATA = new byte[3];
    static int effects;

    static int size(Coder coder, byte[] data) { effects++; return coder.size(data); }
    static long kind(Coder coder) { return coder.kind(); }
    static int mix(Coder coder, int x) { return coder.mix(x); }
    static long twice(Coder coder, int x) { int mixed = coder.mix(x); effects += mixed; return mixed + coder.kind(); }
    static int either(int which, byte[] data) { return (which == 0 ? FIRST : which == 1 ? SECOND : null).size(data); }
    static synchronized int locked(boolean first, byte[] data) { return first ? data.length + 1 : data.length + 2; }
    static int sides(Shape shape) { return shape.sides(); }
    static int flatSides(Flat flat) { return flat.sides(); }

    static void attempt(String name, IntSupplier call) {
        int before = effects;
        try {
            System.out.println(name + " " + call.getAsInt() + " " + (effects - before));
        } catch (NullPointerException e) {
            System.out.println(name + " throws in " + e.getStackTrace()[0].getClassName() + " " + (effects - before));
        }
    }

    /** Each caller's sort may get copies of its own, and then meets the other's comparator. */
    static long sorts() {
        Integer[] values = new Integer[300];
        Comparator<Integer> up = (a, b) -> a - b, down = (a, b) -> b - a;
        long sum = 0;
        for (int round = 0; round < 400; round++) {
            for (int i = 0; i < values.length; i++) values[i] = (i * 7919 + round) % 1009;
            Arrays.sort(values, round < 390 ? up : down);
            sum = sum * 31 + values[7];
            for (int i = 0; i < values.length; i++) values[i] = (i * 7907 + round) % 1013;
            Arrays.sort(values, round < 395 ? down : up);
            sum = sum * 31 + values[7];
        }
        return sum;
    }

    public static void main(String[] args) {
        Coder[] coders = {FIRST, SECOND, new C()};
        Shape[] shapes = {new Round(), new Flat(), new Square(), new Open()};
        long sum = 0;
        for (int i = 0; i < WARM; i++) {
            Coder coder = coders[i * 5 % 7 % 3];
            sum += size(coder, DATA) + kind(coder) + mix(coder, i) + twice(coder, i);
            sum += either(i & 1, DATA) + locked(i % 2 == 0, DATA) + sides(shapes[i & 3]) + flatSides((Flat) shapes[1 + (i & 1)]);
        }
        System.out.println(sum + " " + effects);
        attempt("null data", () -> size(SECOND, null));
        attempt("late class without data", () -> size(new Late(), null));
        attempt("late kind", () -> (int) kind(new Late()));
        attempt("late mix", () -> mix(new Late(), 1));
        attempt("late twice", () -> (int) twice(new Late(), 1));
        attempt("neither", () -> either(2, DATA));
        attempt("either without data", () -> either(1, null));
        attempt("locked without data", () -> locked(false, null));
        attempt("beyond the seal", () -> sides(new Wider()));
        System.out.println(sorts());
    }
}
