import java.util.concurrent.locks.LockSupport;

/** Thread.stop ends a thread wherever it is and releases its locks; a suspended thread stands still. */
@SuppressWarnings({"deprecation", "removal"})
public class StopAndSuspend {
    static final Object LOCK = new Object();
    static volatile long steps;

    interface Body {
        void run() throws Exception;
    }

    public static void main(String[] args) throws Exception {
        stop("spinning", Thread.State.RUNNABLE, () -> {
            while (true) steps++;
        });
        stop("sleeping", Thread.State.TIMED_WAITING, () -> Thread.sleep(1_000_000));
        stop("waiting", Thread.State.WAITING, () -> LOCK.wait());
        stop("parked", Thread.State.WAITING, () -> {
            while (true) LockSupport.park();
        });

        Thread counter = new Thread(() -> {
            while (!Thread.interrupted()) steps++;
        });
        counter.start();
        awaitSteps();
        counter.suspend();
        // Suspension takes hold at the thread's next poll.
        long before;
        do {
            before = steps;
            Thread.sleep(50);
        } while (steps != before);
        counter.interrupt();
        counter.join(100);
        System.out.println("suspended thread is alive " + counter.isAlive());
        counter.resume();
        counter.join();
        suspendWaiter();
        try {
            Thread.currentThread().stop();
        } catch (ThreadDeath e) {
            System.out.println("stopped itself");
        }
    }

    /** It holds no lock when it is suspended, and so must not keep one. */
    static void suspendWaiter() throws InterruptedException {
        Thread waiter = new Thread(() -> {
            synchronized (LOCK) {
                try {
                    LOCK.wait();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        });
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        waiter.suspend();
        synchronized (LOCK) {
            LOCK.notify();
        }
        Thread.sleep(100);
        synchronized (LOCK) {
            System.out.println("a suspended waiter leaves the lock free");
        }
        waiter.resume();
        waiter.join();
    }

    static void awaitSteps() throws InterruptedException {
        for (long goal = steps + 3_000_000; steps < goal; ) Thread.sleep(1);
    }

    static void stop(String name, Thread.State state, Body body) throws Exception {
        Thread thread = new Thread(() -> {
            try {
                synchronized (LOCK) {
                    body.run();
                }
            } catch (Throwable e) {
                System.out.println(name + ": " + e + ", holds lock " + Thread.holdsLock(LOCK));
            }
        });
        thread.start();
        if (state == Thread.State.RUNNABLE) awaitSteps();
        while (thread.getState() != state) Thread.sleep(1);
        thread.stop();
        thread.join();
    }
}
