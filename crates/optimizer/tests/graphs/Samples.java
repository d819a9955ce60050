/** Methods whose optimized graphs the tests beside this file look at. */
class Samples {
    int x;
    int y;
    volatile int flag;
    int[] data;
    Samples next;
    Object[] things;
    static Object sink;

    static native void opaque();

    static int constants(int a) { int four = 4; return (a + four * 2 - 8) * 1 + (a & 0); }
    static int repeatedProduct(int a, int b, boolean c) { int p = a * b; return c ? p + b * a : p; }
    static int productsInBothArms(int a, int b, boolean c) { if (c) { opaque(); return a * b; } return a * b + 1; }
    static int unusedResults(int a, int b) { int product = a * b; int quotient = a / b; return a; }
    static int unchangedInLoop(int a, int n) { for (int i = 0; i < n; i++) { int b = a; opaque(); a = b; } return a; }
    static int byTen(int a) { return a / 10; }

    int readTwice() { return x + y + x; }
    int readAfterStore(int v) { x = v; y = 1; return x; }
    int readAroundVolatile() { return x + flag + x; }
    int readAroundCall() { int before = x; opaque(); return before + x; }
    int readAroundAlias(Samples other) { int before = x; other.x = 1; return before + x; }
    int readAroundLock(Object lock) { int before = x; synchronized (lock) { return before + x; } }

    static int checkedTwice(Samples s) { return s.next.x + s.next.y; }
    static int checkedInOneArm(Samples s, boolean c) { int a = c ? s.x : 0; return a + s.y; }
    static int castAfterTest(Object o) { return o instanceof Samples ? ((Samples) o).x : 0; }
    static int castToAnother(Object o) { return o instanceof Shape ? ((One) o).area() : 0; }
    static int sum(int[] a) { int s = 0; for (int i = 0; i < a.length; i++) s += a[i]; return s; }
    static int sumDown(int[] a) { int s = 0; for (int i = a.length - 1; i >= 0; i--) s += a[i]; return s; }
    static int sumOneTooFar(int[] a) { int s = 0; for (int i = 0; i <= a.length; i++) s += a[i]; return s; }
    static int sumWindow(int[] a, int from, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[from + i]; return s; }
    static int gather(int[] a, int[] at) { int s = 0; for (int i : at) s += a[i]; return s; }

    static int invariant(Samples s, int n) { int t = 0; for (int i = 0; i < n; i++) t += s.x; return t; }
    static int written(Samples s, Samples o, int n) { int t = 0; for (int i = 0; i < n; i++) { t += s.x; o.x = i; } return t; }
    static int flagged(int[] a, boolean odd) { int s = 0; for (int x : a) { if (odd) s = s * 31 ^ x; else s ^= x; } return s; }
    static int hashOf(int[] a) { int s = 0; for (int x : a) s = s * 31 ^ x; return s; }
    static int column(int[] a, int n, int j) { int s = 0; for (int k = 0; k < n; k++) s += a[k * n + j]; return s; }
    static void addTo(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] += b[i]; }
    static void prefixSums(int[] a) { for (int i = 1; i < a.length; i++) a[i] += a[i - 1]; }
    static double total(double[] a) { double s = 0; for (double x : a) s += x; return s; }
    void spin() { while (flag == 0) {} }

    static final class Pair {
        final int first;
        final Object second;

        Pair(int first, Object second) { this.first = first; this.second = second; }
    }

    static int localObjects(int a) { Pair p = new Pair(a, new Pair(2, null)); opaque(); return p.first + ((Pair) p.second).first; }
    static int escapingObject(int a) { Pair p = new Pair(a, null); sink = p; return p.first; }
    static int localArray(int n) { int[] cell = {0}; for (int i = 0; i < n; i++) cell[0] += i; return cell[0]; }

    static int escapesInOneArm(int a) { Pair p = new Pair(a, null); if (a == 0) sink = p; opaque(); return 1; }
    static int mergedObjects(int a) { Pair p = a < 0 ? new Pair(1, null) : new Pair(a, null); opaque(); return p.first; }
    static int carriedObject(int n) { Pair p = new Pair(0, null); while (n-- > 0) p = new Pair(p.first + n, null); return p.first; }
    static int linkedObjects(int n) { Pair p = new Pair(0, null); while (n-- > 0) p = new Pair(n, p); sink = p; return 0; }

    int storedInBothArms(boolean c) { if (c) x = 1; else x = 2; return x; }
    int keptRoundLoop(int n) { for (int i = 0; i < n; i++) x += i; return 0; }
    int alsoReadRoundLoop(int n) { int s = 0; for (int i = 0; i < n; i++) s ^= x++; return s; }
    static int quotientInOneArm(int a, boolean c, double d) { int p = c ? (int) (a / d) : 0; return p + (int) (a / d); }
    static int sumAroundLoop(int a, int b, int n) { int t = a + b; for (int i = 0; i < n; i++) t *= 3; return t ^ (a + b); }
    static int productAroundLoop(int a, int b, int n) { int t = a * b; for (int i = 0; i < n; i++) t ^= i; return t ^ (a * b); }
    static int readAroundPrivate(int[] a, int n) { int[] mine = new int[n]; mine[0] = n; opaque(); a[0] = 1; return mine[0]; }
    static int readAroundShared(int[] a, int n) { int[] ours = new int[n]; ours[0] = n; sink = ours; opaque(); return ours[0]; }
    void overwritten(boolean c) { x = 1; if (c) x = 2; else x = 3; }
    void overwrittenAfterCheck(int[] a) { x = 1; x = a.length; }
    int overwrittenAfterRead(Samples o) { int seen = o.y; x = 1; seen += o.x; x = 2; return seen; }
    void swapInField(int i, int j) { things[i] = things[j]; }
    void storeInField(int i, Object o) { things[i] = o; }

    static boolean isSmall(int a) { return a < 10; }
    static void callsUnlessSmall(int a) { if (!isSmall(a)) opaque(); }
    static void testsFlag(int a) { if (isSmall(a)) opaque(); }
    static int branches(int a) { if (a < 0) { opaque(); return 1; } return 2; }
    static int catches() { try { opaque(); return 1; } catch (Failure failure) { return 2; } }
    static final class Failure extends RuntimeException {}

    abstract static class Shape { abstract int area(); }
    static class One extends Shape { int area() { return 1; } }
    static class AlsoOne extends One {}
    static class Two extends Shape { int area() { return 2; } }
    static class Three extends Shape { int area() { return 3; } }
    static int area(Shape shape) { return shape.area(); }
    static int areaOfFresh() { return area(new Two()); }

    static int areaOfEither(boolean c) { return (c ? new One() : (Shape) new Two()).area(); }
    static int areaTwice(Shape shape) { return shape.area() * shape.area(); }
    static int areaAfterTest(Shape shape) { return shape instanceof Two ? shape.area() : 0; }
    static int farApart(int a, boolean c) {
        if (c) opaque();
        a = (a * 31 ^ a >>> 7) + (a * 17 ^ a >>> 3) * (a ^ 5) + (a * 13 ^ a >>> 9) * (a ^ 6);
        if (c) opaque();
        return a;
    }

    interface Named { int name(); }
    static class OnlyNamed implements Named { public int name() { return 7; } }
    static int name(Named named) { return named.name(); }

    static int mix(int a) { for (int i = 0; i < 9; i++) a = (a * 31 ^ a >>> 7) + (a * 17 ^ a >>> 3) * (a ^ i); return a; }
    static int callsMix(int a) { return mix(a); }
    static int recursive(int n) { return n < 2 ? n : recursive(n - 1) + 1; }
}
