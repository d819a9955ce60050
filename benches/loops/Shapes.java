package loops;

import harness.Chosen;
import harness.Seeded;
import java.util.function.LongSupplier;

/** One trip of a loop, for each shape that a loop optimization is after. */
public final class Shapes extends Chosen {
    private static final int WIDTH = 8;

    private static final class Scale {
        int factor = Seeded.opaque(3);
    }

    private final Seeded random = new Seeded();
    private final int[] a = random.ints(COUNT, 1 << 10);
    private final int[] b = new int[COUNT];
    private final byte[] from = new byte[COUNT];
    private final byte[] to = new byte[COUNT + 1];
    private final float[] floats = new float[COUNT];
    private final Scale scale = new Scale();
    private final String text;

    public Shapes(String[] words) {
        super(words);
        for (int i = 0; i < COUNT; i++) floats[i] = from[i] = (byte) (a[i] % 10 == 0 ? 'x' : '0' + a[i] % 10);
        text = new String(from, java.nio.charset.StandardCharsets.ISO_8859_1);
    }

    private static void outOfLineCopy(byte[] to, int j, byte[] from, int i, int end) {
        while (i < end) to[j++] = (byte) (from[i++] ^ 0x20);
    }

    private static void outOfLineFlagged(int[] to, int[] from, boolean negates) {
        for (int i = 0; i < to.length; i++) {
            if (negates) to[i] = -from[i];
            else to[i] += from[i] & 1;
        }
    }

    private static int outOfLineScaled(int[] values, int count, Scale scale) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += values[i] * scale.factor;
        return sum;
    }

    private static int outOfLineColumn(int[] cells, int width, int column, int rows) {
        int sum = 0;
        for (int row = 0; row < rows; row++) sum ^= cells[row * width + column];
        return sum;
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "bytes" -> () -> {
                outOfLineCopy(to, 1, from, 0, COUNT);
                return to[COUNT];
            };
            case "convert" -> () -> {
                for (int i = 0; i < COUNT; i++) b[i] = (int) (floats[i] * 1.5f);
                return b[COUNT / 2];
            };
            case "clamp" -> () -> {
                for (int i = 0; i < COUNT; i++) b[i] = Math.max(100, Math.min(a[i], 900));
                return b[COUNT / 2];
            };
            case "count" -> () -> {
                int count = 0;
                for (byte letter : from) if (letter == 'x') count++;
                return count;
            };
            case "flag" -> () -> {
                outOfLineFlagged(b, a, true);
                outOfLineFlagged(b, a, false);
                return b[COUNT / 2];
            };
            // Without trips there is no scale, so its null check cannot be made ahead of the loop.
            case "null-if-empty" -> () -> outOfLineScaled(a, 0, null) + outOfLineScaled(a, COUNT, scale);
            case "column" -> () -> {
                long sum = 0;
                for (int column = 0; column < WIDTH; column++) sum += outOfLineColumn(a, WIDTH, column, COUNT / WIDTH);
                return sum;
            };
            case "search" -> () -> {
                for (int i = 0; i < COUNT; i++) if (a[i] == scale.factor << 10 || a[i] < 0) return i;
                return -1;
            };
            case "digits" -> () -> {
                int sum = 0;
                for (int i = 0; i < COUNT; i++) {
                    char c = text.charAt(a[i] % COUNT);
                    if (c >= '0' && c <= '9') sum += c;
                }
                return sum;
            };
            default -> null;
        };
    }
}
