package scale;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntUnaryOperator;

/** Defines, heats and drops classes through throw-away loaders, and prints resident memory as it goes. */
public class ClassChurn {
    public static class Plugin implements IntUnaryOperator {
        static final int[] TABLE = {3, 5, 7, 11};

        public int applyAsInt(int x) { return TABLE[x & 3] + x; }
    }

    static class ThrowAway extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    /** Arguments: the number of classes, and the calls that each one gets. */
    public static void main(String[] args) throws Exception {
        int classes = Integer.parseInt(args[0]), calls = Integer.parseInt(args[1]);
        byte[] bytes = ClassChurn.class.getResourceAsStream("ClassChurn$Plugin.class").readAllBytes();
        long sum = 0;
        for (int made = 1; made <= classes; made++) {
            IntUnaryOperator plugin = (IntUnaryOperator) new ThrowAway().define(bytes).getConstructor().newInstance();
            for (int i = 0; i < calls; i++) sum += plugin.applyAsInt(i);
            if (made % Math.max(1, classes / 10) == 0) System.out.println(made + " classes, " + residentMemory());
        }
        System.out.println("checksum " + sum);
    }

    static String residentMemory() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("VmRSS")).findFirst().orElseThrow();
    }
}
