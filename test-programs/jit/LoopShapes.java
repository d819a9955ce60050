/** Loops that are peeled, unswitched, unrolled and strip-mined, with counters at the ends of the ints. */
public class LoopShapes {
    static class Box {
        int value = 3;
    }

    interface Op {
        int apply(int x);
    }

    record Add(int amount) implements Op {
        public int apply(int x) { return x + amount; }
    }

    record Mix(int bits) implements Op {
        public int apply(int x) { return x * 31 ^ bits; }
    }

    static int up(int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) hash = hash * 31 + i;
        return hash;
    }

    static int upToAndIncluding(int from, int to, int most) {
        int hash = 0;
        for (int i = from; i <= to; i += 3) {
            hash = hash * 31 + i;
            if (--most == 0) break;
        }
        return hash;
    }

    static int down(int from, int to, int most) {
        int hash = 0;
        for (int i = from; i >= to; i -= 2) {
            hash = hash * 31 + i;
            if (--most == 0) return ~hash;
        }
        return hash;
    }

    static int column(int[] cells, int width, int column, int rows) {
        int hash = 0;
        for (int row = 0; row < rows; row++) hash = hash * 31 + cells[row * width + column];
        return hash;
    }

    static int nullIfEmpty(Box box, int n) {
        int hash = 0;
        for (int i = 0; i < n; i++) hash = hash * 31 + box.value;
        return hash;
    }

    static int separated(int n) {
        int hash = 0;
        boolean isFirst = true;
        for (int i = 0; i < n; i++) {
            if (!isFirst) hash = hash * 31 + ',';
            hash += i;
            isFirst = false;
        }
        return hash;
    }

    static int switched(Op op, Box box, boolean doubles, int n) {
        int hash = 0, last = -1;
        for (int i = 0; i < n; i++) {
            hash = op.apply(hash + i);
            if (box != null) hash += box.value;
            if (doubles) last = hash *= 2;
            if (hash == 12345) break;
        }
        return hash + last;
    }

    static int caught(int[] divisors, boolean negates) {
        int total = 0, i = 0;
        try {
            for (; i < divisors.length; i++) total += Math.floorDiv(negates ? -1000 : 1000, divisors[i]);
        } catch (ArithmeticException e) {
            return total + i;
        }
        return total;
    }

    static int digits(String text, int from, int to) {
        int number = 0;
        for (int i = from; i != to; i++) {
            char c = text.charAt(i);
            if (c >= '0' && c <= '9') number = 10 * number + c - '0';
            if (number < Integer.MIN_VALUE + 2 || number > 999) number = -number;
        }
        return number;
    }

    static int until(int from, int to, int most) {
        int hash = 0;
        for (int i = from; i != to; i++) {
            hash = hash * 31 + i;
            if (--most == 0) break;
        }
        return hash;
    }

    static long exercise(int round, int[] cells) {
        int n = round % 90;
        Box box = new Box();
        long hash = up(round, round + n) + upToAndIncluding(-n, n, 50) + down(n, -n, 70) + separated(n);
        hash += column(cells, round % 9, round % 5, n) + nullIfEmpty(n == 0 ? null : box, n);
        hash += digits("/09:81 7654321098", n % 5, n % 12 + 5);
        hash += until(round, round + n, 80);
        hash += switched(round % 2 == 0 ? new Add(round) : new Mix(n), round % 3 == 0 ? null : box, round % 5 < 2, n);
        return hash + caught(java.util.Arrays.copyOfRange(cells, n % 40, n % 40 + 30), round % 2 == 0);
    }

    public static void main(String[] args) {
        int[] cells = new int[1000];
        java.util.Arrays.setAll(cells, i -> i % 61 * 7);
        int max = Integer.MAX_VALUE, min = Integer.MIN_VALUE;
        for (int phase = 0; phase < 3; phase++) {
            long hash = 0;
            for (int round = 0; round < 6000; round++) hash = hash * 31 + exercise(round, cells);
            for (int n = 0; n < 9; n++) {
                hash = hash * 31 + up(max - n, max) + up(min, min + n) + up(max, min + n) + up(n, min);
                hash = hash * 31 + upToAndIncluding(max - 20, max - n, 40) + upToAndIncluding(min, min + n, 40);
                hash = hash * 31 + until(max - 3, min + n, 40) + until(n, 4, 40);
                hash = hash * 31 + down(min + 20, min + n, 40) + down(max, max - n, 40);
            }
            hash = hash * 31 + up(-70_000 * phase, 300_001 * phase) + down(200_000 * phase, -100_001, -1);
            try {
                hash += column(cells, phase == 0 ? 1 << 30 : -3, 40, 20);
            } catch (ArrayIndexOutOfBoundsException e) {
                System.out.println(e.getMessage());
            }
            try {
                hash += digits(phase == 2 ? null : "123", -phase, 4);
            } catch (StringIndexOutOfBoundsException | NullPointerException e) {
                System.out.println(e.getClass());
            }
            System.out.println(hash);
        }
    }
}
