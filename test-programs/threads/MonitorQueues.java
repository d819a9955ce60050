import java.util.ArrayList;
import java.util.List;

/** Inflated locks: states of notified threads, reentry across a wait, and no wake-up lost among timeouts and interrupts. */
public class MonitorQueues {
    interface Action { void run() throws Exception; }

    static Thread start(Action action) {
        Thread thread = new Thread(() -> {
            try {
                action.run();
            } catch (Exception e) {
                e.printStackTrace(System.out);
            }
        });
        thread.start();
        return thread;
    }

    static void notifiedThreadsAreBlocked() throws Exception {
        Object lock = new Object();
        Action waitTwiceLocked = () -> {
            synchronized (lock) {
                synchronized (lock) { lock.wait(); }
                System.out.println("holds the lock once more: " + Thread.holdsLock(lock));
            }
        };
        List<Thread> threads = List.of(start(waitTwiceLocked), start(waitTwiceLocked));
        for (Thread thread : threads) while (thread.getState() != Thread.State.WAITING) Thread.yield();
        synchronized (lock) {
            lock.notify();
            System.gc();
            System.out.println(threads.stream().map(Thread::getState).sorted().toList());
            lock.notifyAll();
            System.out.println(threads.stream().map(Thread::getState).toList());
        }
        for (Thread thread : threads) thread.join();
    }

    /** A semaphore that wakes one thread for each permit, so a lost notification leaves a thread asleep for good. */
    static final class Permits {
        int free = 1, uses;

        synchronized void take(int timeout) {
            while (free == 0) {
                try {
                    wait(timeout);
                } catch (InterruptedException tryAgain) {}
            }
            free--;
        }

        synchronized void give() {
            uses++;
            free++;
            notify();
        }
    }

    static void noWakeUpIsLost() throws Exception {
        // More locks than a thread remembers.
        Permits[] all = new Permits[20];
        for (int i = 0; i < all.length; i++) all[i] = new Permits();
        List<Thread> threads = new ArrayList<>();
        for (int n = 0; n < 6; n++) {
            int timeout = n % 2;
            threads.add(start(() -> {
                for (int i = 0; i < 20_000; i++) {
                    Permits permits = all[i % 4 == 0 ? i / 4 % all.length : 0];
                    permits.take(timeout);
                    if (i % 500 == 0) Thread.yield();
                    permits.give();
                }
            }));
        }
        for (int i = 0; i < 100; i++) {
            threads.get(i % threads.size()).interrupt();
            if (i % 25 == 0) System.gc(); else Thread.sleep(1);
        }
        int uses = 0;
        for (Thread thread : threads) thread.join();
        for (Permits permits : all) uses += permits.uses;
        System.out.println(uses + " uses");
    }

    public static void main(String[] args) throws Exception {
        notifiedThreadsAreBlocked();
        noWakeUpIsLost();
    }
}
