// vm-options: -Xlog:disable
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Thousands of threads live at once, ended ones can still be unparked, and one that cannot start is an error. */
public class ManyThreads {
    public static void main(String[] args) throws Exception {
        int count = 2000;
        CountDownLatch ready = new CountDownLatch(count), go = new CountDownLatch(1);
        AtomicInteger done = new AtomicInteger();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(() -> {
                ready.countDown();
                try {
                    go.await();
                    done.incrementAndGet();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            });
            thread.start();
            threads.add(thread);
        }
        ready.await();
        System.gc();
        System.out.println("all have traces " + Thread.getAllStackTraces().keySet().containsAll(threads));
        go.countDown();
        for (Thread thread : threads) {
            threads.subList(0, 20).forEach(LockSupport::unpark);
            thread.join();
            LockSupport.unpark(thread);
        }
        Thread ended = threads.get(0);
        System.out.println(done + " " + ended.getState() + " " + ended.isAlive() + " " + ended.getStackTrace().length);

        Thread huge = new Thread(null, () -> {}, "huge", 1L << 60);
        try {
            huge.start();
            System.out.println("started");
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage().startsWith("unable to create native thread") + " " + huge.getState());
        }
    }
}
