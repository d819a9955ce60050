package loops;

import harness.Chosen;
import harness.Seeded;
import java.util.function.IntUnaryOperator;
import java.util.function.LongSupplier;

/** One trip of a loop whose body is what one of the other optimizations is after. */
public final class Bodies extends Chosen {
    private static final class Link {
        Link next;
        int value = Seeded.opaque(3);
    }

    private static final class Counters {
        int a, b, c;

        void add(int x) {
            a += x;
            b ^= x;
            c -= x;
        }
    }

    private record Plus(int k) implements IntUnaryOperator {
        @Override public int applyAsInt(int x) { return x + k; }
    }

    private record Times(int k) implements IntUnaryOperator {
        @Override public int applyAsInt(int x) { return x * k; }
    }

    private static final IntUnaryOperator[] CROWD = {
        new Plus(1), new Times(2), x -> x ^ 1, x -> x ^ 2, x -> x ^ 3, x -> x ^ 4, x -> x ^ 5, x -> x ^ 6, x -> x ^ 7, x -> x ^ 8};

    private final Seeded random = new Seeded();
    private final int[] a = random.ints(COUNT, 1 << 10);
    /** More than a branch predictor can remember. */
    private final int[] letters = random.ints(100 * COUNT, 128);
    private final Object[][] rows = {new CharSequence[COUNT / 2], new Comparable<?>[COUNT / 2]};
    private final Counters counters = new Counters();
    private final Link chain = new Link();
    private IntUnaryOperator first = CROWD[0];
    private IntUnaryOperator second = CROWD[1];
    private Object[] row;
    private int start;

    public Bodies(String[] words) {
        super(words);
        (chain.next = new Link()).next = new Link();
        java.util.Arrays.fill(rows[0], "");
        java.util.Arrays.fill(rows[1], 1);
        // Other callers of the helper give it other functions.
        for (int i = 0; i < 300; i++) apply(CROWD[i % CROWD.length], i);
    }

    private static int apply(IntUnaryOperator function, int x) {
        return function.applyAsInt(x);
    }

    private void outOfLineReverse() {
        for (int i = 0, j = row.length - 1; i < j; i++, j--) {
            Object swapped = row[i];
            row[i] = row[j];
            row[j] = swapped;
        }
    }

    private static void outOfLineNothing() {}

    private static int fold(int[] values, IntUnaryOperator function) {
        int sum = 0;
        for (int value : values) sum += function.applyAsInt(value);
        return sum;
    }

    private static int outOfLineFold(int[] values, IntUnaryOperator function) {
        int sum = 0;
        for (int value : values) sum += function.applyAsInt(value);
        return sum;
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "letters" -> () -> {
                int count = 0;
                start = (start + COUNT) % letters.length;
                for (int i = start; i < start + COUNT; i++) {
                    int c = letters[i];
                    if (c >= 'A' && c <= 'Z') count = count * 31 + c;
                }
                counters.a = count;
                return 0;
            };
            case "rare-call" -> () -> {
                int sum = 0;
                for (int value : a) {
                    if (value < 8) outOfLineNothing();
                    sum += value * chain.next.next.value + chain.next.value;
                }
                return sum;
            };
            case "reverse" -> () -> {
                for (Object[] next : rows) {
                    row = next;
                    outOfLineReverse();
                }
                return 0;
            };
            case "overwritten" -> () -> {
                for (int value : a) {
                    counters.add(value);
                    counters.add(value >> 1);
                    counters.add(value >> 2);
                }
                return 0;
            };
            case "either-function" -> () -> {
                int sum = 0;
                for (int value : a) sum += apply(value < 100 ? new Plus(value) : new Times(value), 3);
                return sum;
            };
            case "shared-fold" -> () -> fold(a, first) + fold(a, second);
            case "shared-large-fold" -> () -> outOfLineFold(a, first) + outOfLineFold(a, second);
            default -> null;
        };
    }
}
