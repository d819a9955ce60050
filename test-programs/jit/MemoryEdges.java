// vm-options: --sync-compile --dont-inline *::opaque*
// Loads, stores and zeroing that look needless but for an alias, a rare call, a failing check or a failing copy.
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

public class MemoryEdges {
    static class Base { int count; }
    static final class Left extends Base {}
    static final class Right extends Base {}

    static final Left LEFT = new Left();
    static final Right RIGHT = new Right();
    static final Base[] BASES = {LEFT, RIGHT, new Base()};
    static final byte[] ONES = new byte[200];
    static final long[] LONGS = new long[90];
    static Object[] things = new String[] {"a", "b", "c"};
    static int[] shared = new int[4];
    static Object sink;
    static int stage;

    static void opaqueReset() { LEFT.count = -5; shared[1] = 9; }
    static void opaqueDirty(int n) { byte[] dirt = new byte[n]; Arrays.fill(dirt, (byte) -1); sink = dirt; }

    static int counterWithRareCall(int i) {
        Left left = LEFT;
        for (int k = 0; k < 12; k++) {
            left.count += k;
            if ((i + k) % 97 == 0) opaqueReset();
        }
        return left.count;
    }

    static int counterWithAlias(int i) {
        Base other = BASES[i % 3];
        for (int k = 0; k < i % 5; k++) { LEFT.count++; RIGHT.count += 2; other.count ^= k; }
        return LEFT.count + RIGHT.count;
    }

    static int loadThroughPhi(int i) {
        Base chosen;
        if (i % 4 != 0) { chosen = BASES[i % 3]; chosen.count = i; } else { chosen = i == 29_996 ? null : RIGHT; LEFT.count = 3; }
        return i == 29_996 ? -1 : chosen.count;
    }

    static int elementOnlyWhereChecked(int i) {
        int at = i % 1000 == 999 ? 1 << 28 : i & 3, sum = 0;
        if (at < 4) sum += shared[at]++;
        stage++;
        return at < 4 ? sum + shared[at] : sum;
    }

    static int quotientOnlyWhereChecked(int i) {
        int divisor = i % 50, sum = divisor == 0 ? 0 : i / divisor;
        stage++;
        return divisor == 0 ? sum : sum + i / divisor;
    }

    static int storeSeenByHandler(int i) {
        try {
            stage = 1;
            stage = 2 + shared[i < 29_000 ? 0 : i & 7];
        } catch (ArrayIndexOutOfBoundsException e) {
            return -stage;
        }
        return stage;
    }

    static int storeSeenThroughAlias(int i) {
        Base other = BASES[i % 3];
        other.count++;
        LEFT.count = i;
        int seen = other.count;
        LEFT.count = 0;
        return seen;
    }

    static int copyWritesOnlyItsTarget(int i) {
        int[] mine = new int[4 + i % 2], target = i % 2 == 0 ? mine : shared;
        mine[1] = i;
        System.arraycopy(new int[] {1, 2, 3}, 0, target, 0, 3);
        return mine[1] + shared[1]++;
    }

    static int tailOfCopyIsZero(int i) {
        opaqueDirty(300);
        return Arrays.hashCode(Arrays.copyOf(ONES, 170 + i % 70)) + Arrays.hashCode(opaqueGrown(i % 41, i % 23));
    }

    static long[] opaqueGrown(int used, int more) {
        long[] grown = new long[used + more];
        System.arraycopy(LONGS, 3, grown, 0, used);
        return grown;
    }

    static int failedCopyLeavesZeros(int i) {
        opaqueDirty(300);
        byte[] copy = new byte[100 + i % 9];
        try {
            System.arraycopy(ONES, i < 29_000 ? 0 : 150, copy, 0, 100);
        } catch (IndexOutOfBoundsException e) {
            stage++;
        }
        return Arrays.hashCode(copy);
    }

    static int elementOfAnotherArray(int i) {
        Object[] from = i % 5_000 == 4_999 ? new Object[] {1, 2, 3} : things;
        try {
            things[0] = things[1];
            things[1] = from[2];
            return 0;
        } catch (ArrayStoreException e) {
            return 1;
        }
    }

    static void check(String name, IntUnaryOperator test) {
        long digest = 0;
        for (int i = 0; i < 30_000; i++) digest = digest * 31 + opaqueApply(test, i);
        System.out.println(name + " " + digest + " " + stage);
    }

    static int opaqueApply(IntUnaryOperator test, int i) { return test.applyAsInt(i); }

    public static void main(String[] args) {
        Arrays.fill(ONES, (byte) 1);
        Arrays.fill(LONGS, 7);
        check("counterWithRareCall", MemoryEdges::counterWithRareCall);
        check("counterWithAlias", MemoryEdges::counterWithAlias);
        check("loadThroughPhi", MemoryEdges::loadThroughPhi);
        check("elementOnlyWhereChecked", MemoryEdges::elementOnlyWhereChecked);
        check("quotientOnlyWhereChecked", MemoryEdges::quotientOnlyWhereChecked);
        check("storeSeenByHandler", MemoryEdges::storeSeenByHandler);
        check("storeSeenThroughAlias", MemoryEdges::storeSeenThroughAlias);
        check("copyWritesOnlyItsTarget", MemoryEdges::copyWritesOnlyItsTarget);
        check("tailOfCopyIsZero", MemoryEdges::tailOfCopyIsZero);
        check("failedCopyLeavesZeros", MemoryEdges::failedCopyLeavesZeros);
        check("elementOfAnotherArray", MemoryEdges::elementOfAnotherArray);
    }
}
