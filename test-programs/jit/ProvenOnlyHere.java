// Checks facts that hold in one place only: an array inside an immutable list is not constant, a primitive class is no
// Object, and an element has its array's class only below the test of that array. Then that a frame with a removed box
// runs its finally blocks when the stack overflows, and that a hot static initializer sees its own stores.
import java.util.List;

public class ProvenOnlyHere {
    static final int[] ONE = {1}, MANY = {1};
    static final List<int[]> SINGLE = List.of(ONE), SEVERAL = List.of(MANY, MANY, MANY);
    static final Object LOCK = new Object();
    static int entered, left;
    static long work;

    static final class Box { int[] data = new int[3]; }
    static final class Other { int junk = 0x7ffffff0; }

    static class Table {
        static final int[] SUMS = new int[256];
        static int count;
        static { for (int i = 0; i < 300_000; i++) { SUMS[i & 255] += i; count++; } }
    }

    static int fromLists() { return SINGLE.get(0)[0] + SEVERAL.get(1)[0]; }
    static boolean intIsObject() { return Object.class.isAssignableFrom(int.class); }

    static int afterLoad(Object[] array, int trips) {
        int sum = array[0] == null ? 1 : 0;
        for (int i = 0; i < trips; i++) sum += array instanceof Box[] ? ((Box[]) array)[0].data.length : 1;
        return sum;
    }

    static void put(Object[] array, Object value) { array[0] = value; }

    static int afterStore(Object value, int trips, int mask) {
        int sum = 0;
        for (int i = 0; i < trips; i++) {
            if ((i & mask) == 0) continue;
            Box[] array = new Box[1];
            put(array, value);
            sum += array[0].data.length;
        }
        return sum;
    }

    static int recurse(int depth, int limit) {
        Integer boxed = depth + 1000;
        entered++;
        for (int i = 0; i < 300; i++) work += i;
        int below;
        synchronized (LOCK) {
            try { below = depth >= limit ? 0 : recurse(depth + 1, limit) + 1; } finally { left++; }
        }
        return below + boxed;
    }

    public static void main(String[] args) throws Exception {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) sum += fromLists() + (intIsObject() ? 1000 : 0);
        Object[] boxes = new Box[] {new Box()}, objects = {new Box()};
        for (int i = 0; i < 50_000; i++) sum += afterLoad(i % 3 == 0 ? objects : boxes, 20) + afterStore(boxes[0], 20, 7);
        for (int i = 0; i < 30; i++) sum += recurse(0, 20);
        Thread.sleep(200);
        ONE[0] = MANY[0] = 2;
        System.out.println(sum + " " + fromLists() + " " + intIsObject());
        System.out.println(afterLoad(new Object[] {new Other()}, 20) + " " + afterStore(new Other(), 20, 0));
        try { recurse(0, Integer.MAX_VALUE); } catch (StackOverflowError e) { System.out.println("overflowed"); }
        System.out.println("finally blocks missed: " + (entered - left) + ", still locked: " + Thread.holdsLock(LOCK));
        System.out.println(Table.count + " " + Table.SUMS[255]);
    }
}
