import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;

/** Loops that run on vectors, at every length around a vector's, on extreme values and on arrays that overlap. */
public class Vectors {
    static final int SIZE = 160;
    static final int ROUNDS = 2500;
    static byte[] b1, b2;
    static short[] s1, s2;
    static char[] c1;
    static int[] i1, i2;
    static long[] l1, l2;
    static float[] f1, f2;
    static double[] d1, d2;

    interface Loop {
        long run(int n, int k);
    }

    static void addInts(int[] to, int at, int[] from, int n) {
        for (int i = 0; i < n; i++) to[at + i] += from[i] * 3;
    }

    static void copyBytes(byte[] to, int j, byte[] from, int i, int end) {
        while (i < end) to[j++] = (byte) (from[i++] ^ 0x5a);
    }

    static void scaleByElement(double[] to, double[] factors, int k, int n) {
        for (int i = 0; i < n; i++) to[i] += factors[k] * 0.5;
    }

    static Map<String, Loop> loops() {
        Map<String, Loop> all = new LinkedHashMap<>();
        all.put("fill", (n, k) -> { for (int i = 0; i < n; i++) { b1[i] = (byte) k; } return 0; });
        all.put("fill wide", (n, k) -> { for (int i = k; i <= n; i++) { l1[i] = k; d1[i] = -0.0; } return 0; });
        all.put("counter", (n, k) -> { for (int i = k; i < n; i++) { s1[i] = (short) (i * i - k); } return 0; });
        all.put("shorts", (n, k) -> { for (int i = 0; i < n; i++) { s1[i] = (short) (s1[i] * s2[i] + (s2[i] << 3) - k); } return 0; });
        all.put("shorts far", (n, k) -> { for (int i = 0; i < n; i++) { s1[i] = (short) ((s2[i] << 17) - s1[i]); } return 0; });
        all.put("average", (n, k) -> { for (int i = 0; i < n; i++) { b1[i] = (byte) (((b1[i] & 255) + b2[i]) >> 1); } return 0; });
        all.put("widen", (n, k) -> { for (int i = 0; i < n; i++) { l1[i] = (long) b1[i] + c1[i] + s1[i]; } return 0; });
        all.put("narrow", (n, k) -> { for (int i = 0; i < n; i++) { b1[i] = (byte) (l1[i] >> 60); c1[i] = (char) l2[i]; } return 0; });
        all.put("truncate", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = (byte) i2[i] + (char) i1[i] - (short) -i2[i]; } return 0; });
        all.put("shifts", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = i1[i] << i2[i] ^ i1[i] >> k ^ i2[i] >>> i1[i]; } return 0; });
        all.put("long shifts", (n, k) -> { for (int i = 0; i < n; i++) { l1[i] = l1[i] << i2[i] ^ l2[i] >> i1[i] ^ l2[i] >>> 9; } return 0; });
        all.put("rotate", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = i2[i] << 7 | i2[i] >>> 25; } return 0; });
        all.put("long product", (n, k) -> { for (int i = 0; i < n; i++) { l1[i] *= l2[i]; } return 0; });
        all.put("divide", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = i2[i] / 7; } return 0; });
        all.put("floats", (n, k) -> { for (int i = 0; i < n; i++) { f1[i] = -f1[i] / f2[i] + i1[i]; } return 0; });
        all.put("doubles", (n, k) -> { for (int i = 0; i < n; i++) { d1[i] = Math.sqrt(Math.abs(d2[i])) - Math.floor(d1[i]) * i1[i]; } return 0; });
        all.put("precision", (n, k) -> { for (int i = 0; i < n; i++) { f1[i] = (float) (d1[i] + f2[i]); } return 0; });
        all.put("float to int", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = (int) f1[i]; } return 0; });
        all.put("double to int", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = (int) d1[i]; } return 0; });
        all.put("clamp", (n, k) -> { for (int i = 0; i < n; i++) { int x = i1[i]; i1[i] = x < 0 ? 0 : x > 255 ? 255 : x; } return 0; });
        all.put("choose", (n, k) -> { for (int i = 0; i < n; i++) { long x = l1[i]; l1[i] = i1[i] >= i2[i] ? x : -x; } return 0; });
        all.put("choose by long", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = l1[i] != l2[i] ? k : 1; } return 0; });
        all.put("unordered", (n, k) -> { for (int i = 0; i < n; i++) { float x = f1[i], y = f2[i]; i1[i] = (x < y ? 1 : 0) + (!(x >= y) ? 2 : 0) + (x != y ? 4 : 0); } return 0; });
        all.put("sum", (n, k) -> { int sum = k; for (int i = 0; i < n; i++) { sum += i1[i]; sum -= b1[i]; } return sum; });
        all.put("dot", (n, k) -> { long sum = k; for (int i = 0; i < n; i++) { sum += (long) i1[i] * i2[i]; } return sum; });
        all.put("product", (n, k) -> { long product = k; for (int i = 0; i < n; i++) { product *= l1[i] | 1; } return product; });
        all.put("bits", (n, k) -> { int or = 0, and = -1; long xor = k; for (int i = 0; i < n; i++) { or |= 1 << i1[i]; and &= i2[i] | 0xffff; xor ^= l1[i]; } return or + and + xor; });
        all.put("extremes", (n, k) -> { int low = k; long high = k; for (int i = 0; i < n; i++) { low = Math.min(low, i1[i]); long x = l1[i]; if (x > high) high = x; } return low + high; });
        all.put("hash", (n, k) -> { int hash = k; for (int i = 0; i < n; i++) { hash = 31 * hash + (b1[i] & 255); } return hash; });
        all.put("hash of longs", (n, k) -> { int hash = k; for (int i = 0; i < n; i++) { hash = (int) (l1[i] >>> 17) - 1000003 * hash * -1; } return hash; });
        all.put("hash of halves", (n, k) -> { int hash = k; for (int i = 0; i < n; i++) { hash = hash * -77 + (int) (l1[i] >>> 32); } return hash; });
        all.put("multiple", (n, k) -> { long sum = 1, big = l1[k]; int small = k; for (int i = 0; i < n; i++) { sum += big; small += k; } return sum ^ small; });
        all.put("multiple and fill", (n, k) -> { long sum = 1; for (int i = k; i < n; i++) { sum += 3; s1[i] = 9; } return sum; });
        all.put("count", (n, k) -> { int count = 0; for (int i = 0; i < n; i++) { if (d1[i] > 0) count++; } return count; });
        all.put("place of maximum", (n, k) -> { int best = 0, at = -1; for (int i = 0; i < n; i++) { int x = i1[i]; if (x > best) { best = x; at = i; } } return at; });
        all.put("running sum", (n, k) -> { int sum = 0; for (int i = 0; i < n; i++) { sum += i1[i]; i2[i] = sum; } return sum; });
        all.put("prefix", (n, k) -> { for (int i = 1; i < n; i++) { i1[i] += i1[i - 1]; } return 0; });
        all.put("ahead", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = i1[i + 1] + i1[i + 9]; } return 0; });
        all.put("stores that meet", (n, k) -> { for (int i = 0; i < n; i++) { i1[i] = i; i1[i + k] = -i; } return 0; });
        all.put("overlap", (n, k) -> { addInts(i1, k, k % 3 == 0 ? i2 : i1, n); return 0; });
        all.put("overlap bytes", (n, k) -> { copyBytes(b1, k, n % 5 == 0 ? b2 : b1, 4, n); return 0; });
        all.put("fixed element", (n, k) -> { scaleByElement(d1, n % 2 == 0 ? d1 : d2, k, n); return 0; });
        return all;
    }

    static void makeData(Random random) {
        double[] odd = {Double.NaN, -0.0, Double.POSITIVE_INFINITY, -1e30, 2147483648.0, -2147483649.0, 2147483647.5, 0.5};
        long[] edges = {0, -1, 255, Integer.MIN_VALUE, Integer.MAX_VALUE, Long.MIN_VALUE, Long.MAX_VALUE};
        l1 = random.longs(SIZE).map(x -> x % 4 == 0 ? edges[Math.floorMod(x, edges.length)] : x).toArray();
        l2 = random.longs(SIZE).map(x -> x % 2 == 0 ? edges[Math.floorMod(x, edges.length)] : x).toArray();
        d1 = random.ints(SIZE).mapToDouble(x -> x % 3 == 0 ? odd[x >>> 29] : x / 1e3).toArray();
        d2 = random.ints(SIZE).mapToDouble(x -> x % 3 == 0 ? odd[x >>> 29] : x * 3.1).toArray();
        i1 = Arrays.stream(l1).mapToInt(x -> (int) x).toArray();
        i2 = Arrays.stream(l2).mapToInt(x -> (int) x).toArray();
        random.nextBytes(b1 = new byte[SIZE]);
        random.nextBytes(b2 = new byte[SIZE]);
        s1 = new short[SIZE];
        s2 = new short[SIZE];
        c1 = new char[SIZE];
        f1 = new float[SIZE];
        f2 = new float[SIZE];
        for (int i = 0; i < SIZE; i++) {
            s1[i] = (short) i1[i];
            s2[i] = (short) (i2[i] >> 9);
            c1[i] = (char) (i1[i] >> 13);
            f1[i] = (float) d1[i];
            f2[i] = (float) d2[i];
        }
    }

    static long digest() {
        int[] hashes = {Arrays.hashCode(b1), Arrays.hashCode(s1), Arrays.hashCode(c1), Arrays.hashCode(i1),
            Arrays.hashCode(i2), Arrays.hashCode(l1), Arrays.hashCode(f1), Arrays.hashCode(d1)};
        return Arrays.hashCode(hashes);
    }

    public static void main(String[] args) {
        loops().forEach((name, loop) -> {
            Random random = new Random(7);
            makeData(random);
            for (int round = 0; round < ROUNDS; round++) {
                loop.run(round % 16 == 0 ? 100 : 20, round % 40);
            }
            long hash = 0;
            for (int n = -1; n <= 110; n += n < 18 ? 1 : 7) {
                makeData(random);
                hash = 31 * hash + loop.run(n, random.nextInt(n % 2 == 0 ? 9 : 40)) + digest();
            }
            System.out.println(name + " " + hash);
        });
    }
}
