// vm-options: --dont-inline FlattenedChains::*
// Chains of tests that tier 2 turns into tables and selects: each way keeps its own answer, a receiver that no table
// has is still called, and a load that all ways share has only the class that all of them prove. Also tests of
// divisibility, floored remainders and exact products, at the ends of their ranges.
import java.util.Random;

public class FlattenedChains {
    interface Marked {}
    interface Coder { int small(int x); long large(long x); }
    static final class A implements Coder { public int small(int x) { return x + 1; } public long large(long x) { return x - 7; } }
    static final class B implements Coder, Marked { public int small(int x) { return x - 2; } public long large(long x) { return x + 8; } }
    static final class C implements Coder { public int small(int x) { return x; } public long large(long x) { return x + (1L << 40); } }
    static final class Late implements Coder, Marked { public int small(int x) { return -x; } public long large(long x) { return 5; } }

    static int small(Coder coder, int x) { return coder.small(x); }
    static long ofTwo(Coder coder, long x) { return coder.large(x); }
    static long ofThree(Coder coder, long x) { return coder.large(x); }
    static int byKey(int key) { return key == -1 ? 10 : key == 64 ? 20 : key == 7 ? 30 : 40; }
    static int multiples(int x) { return (x % 3 == 0 ? 1 : 0) + (x % -10 != 0 ? 2 : 0) + (x % 2147483647 == 0 ? 4 : 0); }
    static long floors(long x) { return Math.floorMod((int) x, 7) + Math.floorMod((int) x, 8) + Math.floorMod(x, 1L << 40 | 1); }
    static long exact(long x, long y) { try { return Math.multiplyExact(x, y); } catch (ArithmeticException e) { return -1; } }
    static int marks(Object object) { return object instanceof Marked ? 3 : object instanceof Cloneable ? 5 : 7; }

    static Class<?> classOfFirst(Object[] array) {
        Object first = array instanceof String[] ? ((String[]) array)[0] : array instanceof Long[] ? ((Long[]) array)[0] : array[0];
        return first.getClass();
    }

    public static void main(String[] args) throws Exception {
        Coder[] coders = {new A(), new B(), new C()};
        Object[][] arrays = {new String[] {"s"}, new Integer[] {1}, new Long[] {2L}};
        int[] keys = {-1, 64, 7, 0, 3, 1 << 30};
        Random random = new Random(1);
        long sum = 0, strings = 0;
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < 5_000; i++) {
                Coder coder = coders[random.nextInt(3)];
                sum = sum * 31 + small(coder, i) + ofTwo(coders[random.nextInt(2)], i) + ofThree(coder, i);
                sum += byKey(keys[random.nextInt(keys.length)]) + marks(i % 5 == 0 ? keys : coder);
                sum += multiples(random.nextInt()) + multiples(Integer.MIN_VALUE + i % 12) + multiples(Integer.MAX_VALUE - i % 12);
                sum += floors(random.nextLong()) + exact(random.nextInt(), -1L << 31);
                strings += classOfFirst(arrays[random.nextInt(3)]) == String.class ? 1 : 0;
            }
            Thread.sleep(2);
        }
        System.out.println(sum + " " + strings);
        System.out.println(small(new Late(), 9) + " " + ofTwo(new Late(), 9) + " " + marks(new Late()));
        System.out.println(exact(Long.MIN_VALUE, 1) + " " + exact(1L << 32, 1L << 31) + " " + floors(Long.MIN_VALUE));
    }
}
