// vm-options: -Xmx160m
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Threads swap trees through one old table, so that young collections have much to copy and to share out. */
public class ThreadsAndSurvivors {
    static final class Tree {
        final Tree left, right;
        final int hash = System.identityHashCode(this);
        final WeakReference<Tree> toLeft;

        Tree(int depth) {
            left = depth == 0 ? null : new Tree(depth - 1);
            right = depth == 0 ? null : new Tree(depth - 1);
            toLeft = depth == 3 ? new WeakReference<>(left) : null;
        }

        int check() {
            if (hash != System.identityHashCode(this)) throw new AssertionError("the hash changed");
            if (toLeft != null && toLeft.get() != left) throw new AssertionError("a weak reference lost a live object");
            return left == null ? 1 : 1 + left.check() + right.check();
        }
    }

    static final int THREADS = 4, SWAPS = 6000;

    public static void main(String[] args) throws Exception {
        var table = new AtomicReferenceArray<Tree>(4096);
        long[] nodes = new long[THREADS];
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < THREADS; index++) {
            int own = index;
            threads.add(new Thread(() -> {
                for (int swap = 0; swap < SWAPS; swap++) {
                    Tree fresh = new Tree(6);
                    synchronized (fresh) {
                        Tree old = table.getAndSet((swap * 31 + own * 1009) % table.length(), fresh);
                        if (old != null) nodes[own] += old.check();
                    }
                }
            }));
        }
        threads.forEach(Thread::start);
        long total = 0;
        for (int index = 0; index < THREADS; index++) {
            threads.get(index).join();
            total += nodes[index];
        }
        for (int index = 0; index < table.length(); index++) total += table.get(index).check();
        System.out.println("every node was seen once: " + (total == 127L * THREADS * SWAPS));

        // Threads that run out of memory together each get their error, and the heap works afterwards.
        int[] survived = new int[THREADS];
        var started = new CountDownLatch(1);
        threads.clear();
        for (int index = 0; index < THREADS; index++) {
            int own = index;
            threads.add(new Thread(() -> {
                try {
                    started.await();
                    for (Object[] chain = null; ; ) chain = new Object[] {chain, new long[500 << own]};
                } catch (OutOfMemoryError expected) {
                    survived[own]++;
                } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                }
            }));
        }
        threads.forEach(Thread::start);
        started.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println(Arrays.toString(survived) + " " + new Tree(12).check() + " " + table.get(0).check());
    }
}
