import java.lang.management.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** The thread bean finds deadlocks on monitors and on locks, and tells who holds and awaits what. */
public class DeadlockReport {
    static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();
    static final CountDownLatch ALL_HOLD_ONE = new CountDownLatch(4);

    static final class Left {}

    static final class Right {}

    public static void main(String[] args) throws Exception {
        System.out.println("at first " + Arrays.toString(BEAN.findDeadlockedThreads()));
        Object left = new Left(), right = new Right();
        ReentrantLock first = new ReentrantLock(), second = new ReentrantLock();
        List<Thread> threads = List.of(
                start("monitor-a", () -> both(left, right)), start("monitor-b", () -> both(right, left)),
                start("lock-a", () -> both(first, second)), start("lock-b", () -> both(second, first)));
        while (names(BEAN.findDeadlockedThreads()).size() < 4) Thread.sleep(5);
        System.out.println("all " + names(BEAN.findDeadlockedThreads()));
        System.out.println("monitors " + names(BEAN.findMonitorDeadlockedThreads()));
        for (ThreadInfo info : BEAN.getThreadInfo(threads.stream().mapToLong(Thread::getId).toArray(), true, true)) {
            System.out.println(info.getThreadName() + " " + info.getThreadState() + " on " + info.getLockInfo().getClassName()
                    + " of " + info.getLockOwnerName() + ", holds " + classes(info.getLockedMonitors())
                    + classes(info.getLockedSynchronizers())
                    + ", in both " + Arrays.stream(info.getStackTrace()).anyMatch(f -> f.getMethodName().equals("both")));
        }
        System.out.println("depth " + BEAN.getThreadInfo(threads.get(2).getId(), 2).getStackTrace().length);
        System.out.println("unknown " + BEAN.getThreadInfo(1 << 30));
        System.out.println("count " + (BEAN.getThreadCount() == BEAN.getAllThreadIds().length));
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void meet() {
        ALL_HOLD_ONE.countDown();
        while (ALL_HOLD_ONE.getCount() > 0) Thread.yield();
    }

    static void both(Object outer, Object inner) {
        synchronized (outer) {
            meet();
            synchronized (inner) {}
        }
    }

    static void both(ReentrantLock outer, ReentrantLock inner) {
        outer.lock();
        meet();
        inner.lock();
    }

    static List<String> names(long[] ids) {
        if (ids == null) return List.of();
        return Arrays.stream(BEAN.getThreadInfo(ids)).map(ThreadInfo::getThreadName).sorted().toList();
    }

    static List<String> classes(LockInfo[] locks) {
        return Arrays.stream(locks).map(LockInfo::getClassName).toList();
    }
}
