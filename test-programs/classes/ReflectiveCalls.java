import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Conversions and errors of Method.invoke, Constructor.newInstance and Array. */
public class ReflectiveCalls {
    interface Named {
        default String name() { return "default"; }
    }

    static abstract class Shape implements Named {
        abstract int sides();

        private String secret() { return "shape"; }
    }

    static class Square extends Shape {
        Square() {}

        Square(short size) { throw new IllegalStateException("size " + size); }

        int sides() { return 4; }

        String secret() { return "square"; }
    }

    static boolean z(boolean x) { return x; }
    static byte b(byte x) { return x; }
    static char c(char x) { return x; }
    static short s(short x) { return x; }
    static int i(int x) { return x; }
    static long j(long x) { return x; }
    static float f(float x) { return x; }
    static double d(double x) { return x; }
    static String mixed(long a, String b, double c, int d, float e, long f, Object g, byte h) { return a + b + c + d + e + f + g + h; }

    static String outcome(Callable<?> action) {
        try {
            Object result = action.call();
            return result == null ? "null" : result.getClass().getSimpleName() + " " + Arrays.deepToString(new Object[] {result});
        } catch (Throwable e) {
            return e + (e.getCause() == null ? "" : " <- " + e.getCause());
        }
    }

    static void show(String what, Callable<?> action) {
        System.out.println(what + ": " + outcome(action));
    }

    public static void main(String[] args) throws Exception {
        Class<?>[] types = {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class};
        Object[] values = {true, (byte) -3, 'A', (short) -300, 16777217, (1L << 60) + 1, 1.5f, -2.25, "text", null};
        for (Class<?> type : types) {
            Method method = ReflectiveCalls.class.getDeclaredMethod(type.descriptorString().toLowerCase(), type);
            Object array = Array.newInstance(type, 1);
            for (Object value : values) {
                String called = outcome(() -> method.invoke(null, new Object[] {value}));
                String stored = outcome(() -> {
                    Array.set(array, 0, value);
                    return Array.get(array, 0);
                });
                System.out.println(type + " from " + value + ": " + called + (called.equals(stored) ? "" : ", but stored: " + stored));
            }
        }
        Method mixed = Arrays.stream(ReflectiveCalls.class.getDeclaredMethods()).filter(m -> m.getName().equals("mixed")).findAny().get();
        for (int round = 0; round < 40; round++) {
            Object result = mixed.invoke(null, round, "|", 2f, 'a', 3L, 4, null, (byte) 5);
            if (round % 13 == 0) System.out.println(result);
        }
        Method sides = Shape.class.getDeclaredMethod("sides");
        show("abstract", () -> sides.invoke(new Square()));
        show("default", () -> Named.class.getMethod("name").invoke(new Square()));
        show("private", () -> Shape.class.getDeclaredMethod("secret").invoke(new Square()));
        show("array receiver", () -> Object.class.getMethod("getClass").invoke(new int[0]));
        show("wrong receiver", () -> sides.invoke("text"));
        show("no receiver", () -> outcome(() -> sides.invoke(null)).split(":")[0]);
        show("extra argument", () -> sides.invoke(new Square(), 1));
        show("wrong class", () -> String.class.getMethod("concat", String.class).invoke("a", 1));
        show("throwing constructor", () -> Square.class.getDeclaredConstructor(short.class).newInstance((byte) 2));
        show("abstract class", () -> Shape.class.getDeclaredConstructor().newInstance());

        show("length of null", () -> Array.getLength(null));
        show("length of string", () -> Array.getLength("text"));
        show("past the end", () -> Array.get(new int[1], 1));
        show("negative index", () -> Array.getLong(new int[1], -1));
        show("widened read", () -> Array.getDouble(new char[] {'a'}, 0));
        show("narrowed read", () -> Array.getShort(new int[1], 0));
        show("primitive of objects", () -> Array.getInt(new Integer[] {1}, 0));
        show("wrong element", () -> { Array.set(new String[1], 0, 1); return null; });
        show("widened write", () -> { float[] a = new float[1]; Array.setLong(a, 0, 7L); return a; });
        show("narrowed write", () -> { Array.setDouble(new float[1], 0, 7); return null; });
        show("primitive into objects", () -> { Array.setInt(new Object[1], 0, 7); return null; });
        show("negative length", () -> Array.newInstance(int.class, -4));
        show("void array", () -> Array.newInstance(void.class, 1));
        show("matrix", () -> Array.newInstance(long[].class, 2, 1));
        show("no dimensions", () -> Array.newInstance(int.class, new int[0]));
        show("too many dimensions", () -> Array.newInstance(int[].class, new int[255]));
        show("negative inner length", () -> Array.newInstance(int.class, 0, -2));

        for (String name : new String[] {"[I", "[[Ljava.lang.String;", "int", "[V", "java/lang/String", "[Lno.Such;", "no.Such", "", "a..b", "Ljava.lang.String;"}) {
            show("forName " + name, () -> Class.forName(name));
            show("boot forName " + name, () -> Class.forName(name, false, null));
        }
    }
}
