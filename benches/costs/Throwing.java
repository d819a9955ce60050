package costs;

import harness.Chosen;
import java.util.function.LongSupplier;

/** Throwing an exception and catching it. */
public final class Throwing extends Chosen {
    private static final IllegalStateException READY = new IllegalStateException();

    private static int ready(int x) {
        if (x >= 0) throw READY;
        return x;
    }

    private static int outOfLineReady(int depth) { return depth == 0 ? ready(0) : outOfLineReady(depth - 1) + 1; }

    private static int fresh(int x) {
        if (x >= 0) throw new IllegalStateException("fresh");
        return x;
    }

    /** An exception that nothing keeps needs no trace. */
    private Exception kept;
    private final int[] table = new int[1];

    public Throwing(String[] words) {
        super(words);
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "local" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) {
                    try {
                        sum += ready(i);
                    } catch (IllegalStateException e) {
                        sum++;
                    }
                }
                return sum;
            };
            case "five-frames" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) {
                    try {
                        sum += outOfLineReady(4);
                    } catch (IllegalStateException e) {
                        sum++;
                    }
                }
                return sum;
            };
            case "with-trace" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) {
                    try {
                        sum += fresh(i);
                    } catch (IllegalStateException e) {
                        kept = e;
                        sum++;
                    }
                }
                return sum;
            };
            case "failed-check" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) {
                    try {
                        sum += table[i];
                    } catch (ArrayIndexOutOfBoundsException e) {
                        sum++;
                    }
                }
                return sum;
            };
            default -> null;
        };
    }
}
