package harness;

import java.util.Arrays;

/** Data for the programs, and calls that no compiler sees through: Rung is told to inline nothing of this class. */
public abstract class Inputs {
    private static final int SIZE = 512;
    private static final long[] EDGES = {0, 1, -1, 127, -128, 255, 32767, -32768, 65535, Integer.MIN_VALUE, Integer.MAX_VALUE,
        Long.MIN_VALUE, Long.MAX_VALUE};
    private static final double[] ODDITIES = {Double.NaN, 0.0, -0.0, 1 / 0.0, -1 / 0.0, 0x1p31, -0x1p63, 1e-45, 4.9e-324};

    private static final byte[] BYTES = new byte[SIZE];
    private static final char[] CHARS = new char[SIZE];
    private static final short[] SHORTS = new short[SIZE];
    private static final int[] INTS = new int[SIZE];
    private static final long[] LONGS = new long[SIZE];
    private static final float[] FLOATS = new float[SIZE];
    private static final double[] DOUBLES = new double[SIZE];
    private static final String NARROW, WIDE;

    /** What was last given to {@link #keep}. */
    public static Object kept;

    static {
        char[] letters = new char[SIZE];
        long random = 1;
        for (int i = 0; i < SIZE; i++) {
            random = random * 6364136223846793005L + 1442695040888963407L;
            int draw = (int) (random >>> 40);
            long value = draw % 5 == 0 ? EDGES[draw / 5 % EDGES.length] : draw % 5 == 1 ? draw % 19 - 9 : random ^ random >>> 29;
            BYTES[i] = (byte) value;
            CHARS[i] = (char) value;
            SHORTS[i] = (short) value;
            INTS[i] = (int) value;
            LONGS[i] = value;
            DOUBLES[i] = draw % 23 == 0 ? ODDITIES[draw / 23 % ODDITIES.length] : (short) value / 7.0;
            FLOATS[i] = (float) DOUBLES[i];
            letters[i] = draw % 61 == 0 ? '\u00e9' : (char) ('a' + draw % (i % 64 < 32 ? 3 : 26));
        }
        NARROW = new String(letters);
        // The low byte of the first is a narrow letter.
        WIDE = NARROW.replace('d', '\u0161').replace('\u00e9', '\u20ac');
    }

    /** From 0 to 259: mostly under 100, and often next to a multiple of a vector's width. */
    public static int length(int x) {
        int draw = x * 0x9e3779b1 >>> 8;
        return switch (draw & 7) {
            case 0, 1 -> (draw >> 3) % 10;
            case 2, 3 -> (4 << (draw >> 3) % 7) + (draw >> 9) % 5 - 1;
            default -> (draw >> 3) % 100;
        };
    }

    private static int start(int x) { return x >>> 13 & 127; }

    public static byte[] bytes(int n, int x) { return Arrays.copyOfRange(BYTES, start(x), start(x) + n); }
    public static char[] chars(int n, int x) { return Arrays.copyOfRange(CHARS, start(x), start(x) + n); }
    public static short[] shorts(int n, int x) { return Arrays.copyOfRange(SHORTS, start(x), start(x) + n); }
    public static int[] ints(int n, int x) { return Arrays.copyOfRange(INTS, start(x), start(x) + n); }
    public static long[] longs(int n, int x) { return Arrays.copyOfRange(LONGS, start(x), start(x) + n); }
    public static float[] floats(int n, int x) { return Arrays.copyOfRange(FLOATS, start(x), start(x) + n); }
    public static double[] doubles(int n, int x) { return Arrays.copyOfRange(DOUBLES, start(x), start(x) + n); }
    public static String text(int n, int x, boolean wide) { return (wide ? WIDE : NARROW).substring(start(x), start(x) + n); }

    public static int sum(byte[] a) { return Arrays.hashCode(a); }
    public static int sum(char[] a) { return Arrays.hashCode(a); }
    public static int sum(short[] a) { return Arrays.hashCode(a); }
    public static int sum(int[] a) { return Arrays.hashCode(a); }
    public static int sum(float[] a) { return Arrays.hashCode(a); }
    public static int sum(double[] a) { return Arrays.hashCode(a); }

    /** The library's hash is the same for a value and its complement. */
    public static long sum(long[] a) {
        long sum = 1;
        for (long value : a) sum = sum * 31 + value;
        return sum;
    }

    public static void keep(Object object) { kept = object; }
    public static Object pass(Object object) { return object; }

    /** The class, message and place of an exception and of its causes. */
    public static long trace(Throwable e) {
        long sum = e.getClass().getName().hashCode() + String.valueOf(e.getMessage()).hashCode() + place(e);
        return e.getCause() == null ? sum : sum * 31 + trace(e.getCause());
    }

    /** The methods and lines of the program's own frames. */
    static long place(Throwable e) {
        long sum = 0;
        for (StackTraceElement frame : e.getStackTrace()) {
            if (frame.getClassName().contains(".Main")) {
                sum = sum * 31 + frame.getMethodName().hashCode() + frame.getLineNumber();
            }
        }
        return sum;
    }
}
