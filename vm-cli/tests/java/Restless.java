import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.LongUnaryOperator;

/** Keeps threads in every awkward place at once: deep stacks, throws, calls from native code, short-lived classes. */
public class Restless {
    public static class Passing implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 300_000; i++) x = x * 31 + (x >>> 7);
            return x;
        }
    }

    static long unload() throws Exception {
        long x = 1;
        try (InputStream in = Restless.class.getResourceAsStream("Restless$Passing.class")) {
            byte[] bytes = in.readAllBytes();
            for (int i = 0; i < 120; i++) {
                Class<?> type = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
                x = ((LongUnaryOperator) type.getConstructor().newInstance()).applyAsLong(x);
                if (i % 10 == 9) System.gc();
            }
        }
        return x;
    }

    static long descend(int depth) {
        return depth == 0 ? new Passing().applyAsLong(1) : descend(depth - 1) + 1;
    }

    static long deep() {
        long sum = 0;
        for (int i = 0; i < 150; i++) sum += descend(2000);
        return sum;
    }

    static int length(int[] array) {
        return array.length;
    }

    static long fail() {
        long sum = 0;
        for (int i = 0; i < 20_000; i++) {
            try {
                sum += length(i % 3 == 0 ? null : new int[i % 50]) / (i % 7) + (long) (i % 2.5);
            } catch (NullPointerException | ArithmeticException e) {
                sum++;
            }
        }
        return sum;
    }

    static long throughNative() {
        long[] sum = {0};
        for (int i = 0; i < 100; i++) sum[0] += StackWalker.getInstance().walk(frames -> new Passing().applyAsLong(2));
        return sum[0];
    }

    static long shortThreads() throws InterruptedException {
        long[] sum = {0};
        for (int i = 0; i < 150; i++) {
            Thread thread = new Thread(() -> sum[0] += new Passing().applyAsLong(3));
            thread.start();
            thread.join();
        }
        return sum[0];
    }

    static long systemCalls() throws Exception {
        Pipe pipe = Pipe.open();
        long sum = 0;
        for (int i = 0; i < 2000; i++) {
            sum += pipe.sink().write(ByteBuffer.allocate(4000)) + pipe.source().read(ByteBuffer.allocate(4000));
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        List<Callable<Long>> jobs = List.of(Restless::unload, Restless::deep, Restless::fail, Restless::throughNative,
                Restless::shortThreads, Restless::systemCalls);
        List<FutureTask<Long>> tasks = new ArrayList<>();
        for (Callable<Long> job : jobs) tasks.add(new FutureTask<>(job));
        for (FutureTask<Long> task : tasks) new Thread(task).start();
        for (FutureTask<Long> task : tasks) System.out.println(task.get());
    }
}
