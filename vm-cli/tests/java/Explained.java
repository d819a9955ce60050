/** One method for each thing that an explanation can say. Tests name its lines. */
public class Explained {
    record Point(int x, int y) {}
    interface Shape { int corners(); }
    static class Polygon implements Shape { public int corners() { return 5; } }
    static class Pentagon extends Polygon {}
    static class Square implements Shape { public int corners() { return 4; } }
    static class Triangle implements Shape { public int corners() { return 3; } }
    static Object sink;

    static int busy(Shape shape, int i) {
        Point near = new Point(i, 1);
        Point far = new Point(i, 2);
        sink = far;
        return shape.corners() + twice(near.x) + outOfLine(i);
    }

    static int twice(int i) { return 2 * i; }
    static int outOfLine(int i) { return i + 1; }
    static int lookUp(int[] table, int i) { return table[i]; }
    static int choose(int key) { switch (key) { case 0: return 4; case 1: return 7; case 9: return 8; default: return 0; } }
    static int crowded(Shape shape) { return shape.corners(); }
    static int warm(int i) { return i; }
    static int cold(int i) { return i; }
    static int unused(int i) { return i; } // </script><img src=x onerror="document.title='forged'"><!--

    static void loopAdd(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] += b[i]; }
    static int loopSum(int[] a) { int sum = 0; for (int x : a) sum += x; return sum; }
    static void loopScale(float[] a) { for (int i = 0; i < a.length; i++) a[i] *= 0.5f; }
    static float loopFloatSum(float[] a) { float sum = 0; for (float x : a) sum += x; return sum; }
    static void loopStride(int[] a) { for (int i = 0; i < a.length; i += 2) a[i] += 3; }
    static void loopPrefix(int[] a) { for (int i = 1; i < a.length; i++) a[i] += a[i - 1]; }
    static void loopCall(int[] a) { for (int i = 0; i < a.length; i++) a[i] = outOfLine(a[i]); }

    public static void main(String[] args) {
        Shape[] shapes = {new Square(), new Triangle()};
        Shape[] crowd = {
            new Pentagon(), () -> 1, () -> 2, () -> 3, () -> 4, () -> 5, () -> 6, () -> 7, () -> 8, () -> 9, () -> 10};
        int[] a = new int[200], b = new int[200];
        float[] f = new float[200];
        long total = cold(1) + cold(2) + cold(3);
        for (int i = 0; i < 300; i++) total += warm(i);
        for (int i = 0; i < 20_000; i++) total += busy(shapes[0], i) + lookUp(a, i % 200) + choose(i & 1);
        for (int i = 0; i < 20_000; i++) total += busy(shapes[i & 1], i) + crowded(crowd[i % 11]) + choose(i % 2 * 9);
        try {
            lookUp(a, 207);
        } catch (ArrayIndexOutOfBoundsException e) {
            total++;
        }
        for (int i = 0; i < 2_000; i++) {
            loopAdd(a, b);
            loopScale(f);
            loopStride(a);
            loopPrefix(a);
            loopCall(a);
            total += loopSum(b) + (int) loopFloatSum(f);
        }
        System.out.println(total);
        if (args.length > 0 && args[0].equals("exit")) System.exit(Integer.parseInt(args[1]));
        if (args.length > 0) throw new IllegalStateException("on purpose");
    }
}
