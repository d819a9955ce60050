package scale;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** Nanoseconds for one operation on locks that are inflated or contended, and for waking another thread. */
public class Handoffs {
    interface Part { void run(int index, int operations) throws Exception; }

    static final Object LOCK = new Object();
    static final Thread[] THREADS = new Thread[8];
    static long counter;
    static volatile int turn;

    static void increment(int index, int operations) {
        for (int i = 0; i < operations; i++) {
            synchronized (LOCK) { counter++; }
        }
    }

    static void incrementInflated(int index, int operations) throws InterruptedException {
        synchronized (LOCK) { LOCK.wait(1); }
        increment(index, operations);
    }

    static void takeTurnsByNotify(int index, int operations) throws InterruptedException {
        for (int i = 0; i < operations; i++) {
            synchronized (LOCK) {
                while (turn != index) LOCK.wait();
                turn = 1 - index;
                LOCK.notify();
            }
        }
    }

    static void takeTurnsByPark(int index, int operations) {
        for (int i = 0; i < operations; i++) {
            while (turn != index) LockSupport.park();
            turn = 1 - index;
            LockSupport.unpark(THREADS[1 - index]);
        }
    }

    static void measure(String name, int threads, int operations, Part part) throws InterruptedException {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 3; round++) {
            turn = 0;
            for (int i = 0; i < threads; i++) {
                int index = i;
                THREADS[i] = new Thread(() -> {
                    try {
                        part.run(index, operations / threads);
                    } catch (Exception e) {
                        throw new AssertionError(e);
                    }
                });
            }
            long start = System.nanoTime();
            for (int i = 0; i < threads; i++) THREADS[i].start();
            for (int i = 0; i < threads; i++) THREADS[i].join();
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.printf("%-22s %8.1f ns%n", name, (double) best / operations);
    }

    public static void main(String[] args) throws InterruptedException {
        measure("inflated", 1, 4_000_000, Handoffs::incrementInflated);
        measure("contended by 2", 2, 2_000_000, Handoffs::increment);
        measure("contended by 8", 8, 2_000_000, Handoffs::increment);
        measure("wait and notify", 2, 6000, Handoffs::takeTurnsByNotify);
        measure("park and unpark", 2, 6000, Handoffs::takeTurnsByPark);
        ArrayBlockingQueue<Integer> queue = new ArrayBlockingQueue<>(16);
        measure("bounded queue", 4, 60_000, (index, operations) -> {
            for (int i = 0; i < operations; i++) {
                if (index % 2 == 0) queue.put(i); else queue.take();
            }
        });
    }
}
