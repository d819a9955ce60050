import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Loaders that threads use at once: who holds which lock, and that each name gives one class. */
public class ParallelLoading {
    static final int THREADS = 4;

    public static class Root {}
    public static class A extends Root {}
    public static class B extends Root {}
    public static class C extends Root {}
    public static class D extends Root {}

    public static class Client implements Callable<Object> {
        static int initializations;

        static {
            Thread.yield();
            initializations++;
        }

        public Object call() {
            Runnable linked = () -> new A();
            linked.run();
            return List.of(new B().getClass(), linked.getClass(), "x" + initializations);
        }
    }

    static byte[] read(String name) {
        try (InputStream in = ParallelLoading.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    static class Parallel extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        final CyclicBarrier together;
        final AtomicInteger definitions = new AtomicInteger();

        Parallel(CyclicBarrier together) {
            super(null);
            this.together = together;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            try {
                if (together != null && !name.endsWith("Root")) together.await(30, TimeUnit.SECONDS);
            } catch (Exception e) {
                throw new ClassNotFoundException(name, e);
            }
            definitions.incrementAndGet();
            byte[] bytes = read(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** Takes no lock itself, so the VM has to. */
    static class Serial extends ClassLoader {
        final Set<Boolean> heldLock = ConcurrentHashMap.newKeySet();

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            heldLock.add(Thread.holdsLock(this));
            if (!name.startsWith("ParallelLoading")) return Class.forName(name);
            byte[] bytes = read(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    interface Task {
        Object run(int thread) throws Exception;
    }

    static Set<Object> race(Task task) throws Exception {
        var pool = Executors.newFixedThreadPool(THREADS);
        var start = new CyclicBarrier(THREADS);
        List<Callable<Object>> tasks = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int thread = i;
            tasks.add(() -> {
                start.await();
                return task.run(thread);
            });
        }
        Set<Object> results = ConcurrentHashMap.newKeySet();
        try {
            for (var result : pool.invokeAll(tasks)) results.add(result.get());
        } finally {
            pool.shutdown();
        }
        return results;
    }

    static Object runClient(ClassLoader loader) throws Exception {
        return ((Callable<?>) Class.forName("ParallelLoading$Client", true, loader).getConstructor().newInstance()).call();
    }

    public static void main(String[] args) throws Exception {
        var meeting = new Parallel(new CyclicBarrier(THREADS));
        var roots = race(thread -> Class.forName("ParallelLoading$" + "ABCD".charAt(thread), true, meeting).getSuperclass());
        System.out.println("four classes at once: " + roots.size() + " superclass, " + meeting.definitions + " definitions");

        int disagreements = 0;
        Set<Boolean> heldLock = ConcurrentHashMap.newKeySet();
        for (int round = 0; round < 40; round++) {
            var parallel = new Parallel(null);
            var serial = new Serial();
            disagreements += race(thread -> runClient(parallel)).size() - 1;
            disagreements += race(thread -> runClient(serial)).size() - 1;
            heldLock.addAll(serial.heldLock);
        }
        System.out.println("disagreements: " + disagreements + ", serial loader was locked: " + heldLock);
    }
}
