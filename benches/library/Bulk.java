package library;

import harness.Chosen;
import harness.Seeded;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import java.util.function.LongSupplier;

/** Operations on whole arrays. */
public final class Bulk extends Chosen {
    private final int[] ints = new Seeded().ints(256, 1000);
    private final int[] sameInts = ints.clone();
    private final byte[] bytes = new byte[4096];
    private final byte[] sameBytes = new byte[4096];
    private final String[] names = new String[24];
    private final ByteBuffer direct = ByteBuffer.allocateDirect(4096);
    private Object kept;

    public Bulk(String[] words) {
        super(words);
        Arrays.setAll(names, Integer::toString);
    }

    private int keep(Object array) {
        kept = array;
        return 1;
    }

    private int copy(int length) {
        System.arraycopy(bytes, 3, sameBytes, 5, length);
        return sameBytes[6];
    }

    @Override
    protected LongSupplier choose(String name) {
        IntUnaryOperator work = switch (name) {
            case "equals" -> i -> Arrays.equals(ints, sameInts) ? 1 : 0;
            case "compare" -> i -> Arrays.compareUnsigned(bytes, 0, 9 + i % 64, sameBytes, 0, 80);
            case "hash" -> i -> Arrays.hashCode(ints);
            case "fill" -> i -> {
                Arrays.fill(bytes, 1, 500, (byte) i);
                return bytes[9];
            };
            case "copy-short" -> i -> copy(4 + i / 128);
            case "copy-long" -> i -> copy(4000);
            case "copy-of" -> i -> keep(Arrays.copyOf(ints, 100));
            case "copy-of-objects" -> i -> keep(Arrays.copyOf(names, 36));
            case "enum-values" -> i -> TimeUnit.values()[i & 3].ordinal();
            case "matrix" -> i -> keep(new int[3][4]);
            case "direct-buffer" -> i -> direct.put(0, bytes, 0, 64).getInt(8);
            default -> null;
        };
        return work == null ? null : () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) sum += work.applyAsInt(i);
            return sum;
        };
    }
}
