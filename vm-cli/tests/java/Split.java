import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.zip.Deflater;

/** Spends processor time in known places. Prints the milliseconds of it that the chosen work took. */
public class Split {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static double divisor = 1.0000001;
    static double sink;

    // Each division waits for the last, and none of these has a loop or, once inlined, a call: so no safepoint.
    static double step(double x) {
        return x / divisor / divisor / divisor / divisor / divisor / divisor / divisor / divisor + 1;
    }

    static double thrice(double x) {
        return step(step(step(x)));
    }

    static double once(double x) {
        return step(x);
    }

    static void divide() {
        double x = 1;
        for (int i = 0; i < 20_000; i++) {
            x = thrice(x);
            x = once(x);
        }
        sink = x;
    }

    static final byte[] BYTES = new byte[1 << 18], COPY = new byte[1 << 19];

    static void compress() {
        Deflater deflater = new Deflater();
        deflater.setInput(BYTES);
        deflater.finish();
        deflater.deflate(COPY);
        deflater.end();
    }

    static void copy() {
        for (int i = 0; i < 200; i++) System.arraycopy(BYTES, 0, COPY, i, BYTES.length);
    }

    static void raise() {
        for (int i = 0; i < 50_000; i++) sink = Math.pow(i + 0.5, divisor);
    }

    static long spend(long milliseconds, Runnable work) {
        long start = THREADS.getCurrentThreadCpuTime(), spent;
        do work.run(); while ((spent = (THREADS.getCurrentThreadCpuTime() - start) / 1_000_000) < milliseconds);
        return spent;
    }

    public static void main(String[] args) throws InterruptedException {
        switch (args[0]) {
            case "java" -> System.out.println(spend(1600, Split::divide));
            case "elsewhere" -> {
                new java.util.Random(1).nextBytes(BYTES);
                System.out.println(spend(300, Split::compress));
                System.out.println(spend(300, Split::copy));
                System.out.println(spend(300, Split::raise));
                System.out.println(spend(300, System::gc));
                Thread.sleep(500);
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
