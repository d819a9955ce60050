import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Class loading, invalidation, collection, unloading and lock inflation, racing each other. Each round has its own
 * copy of the classes, so that its compiled code makes the same guesses and loses them again.
 */
public class EverythingAtOnce {
    public static class Round implements LongSupplier {
        static final int WORKERS = 3, STEPS = 24_000;

        static class Animal {
            final int legs;

            Animal(int legs) { this.legs = legs; }

            int count() { return 4; }
        }

        static class Bird extends Animal {
            Bird() { super(2); }

            @Override int count() { return 2; }

            static Animal hatch() { return new Bird(); }
        }

        record Link(int number, Link next) {}

        static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
        static final MethodHandle VERSION = SITE.dynamicInvoker();

        volatile Animal animal = new Animal(4);
        volatile int publishedVersion;
        final AtomicLong mistakes = new AtomicLong();
        final Object lock = new Object();
        int steps;

        void work(int worker) throws Throwable {
            Link chain = new Link(-1, null);
            for (int i = 0; i < STEPS; i++) {
                Link fresh = new Link(i, i % 50 == 0 ? null : chain);
                synchronized (fresh) {
                    synchronized (lock) {
                        steps++;
                        // Waiting inflates the lock, and so does contention.
                        if (i % 8000 == 7999) lock.wait(1);
                    }
                    if (i == STEPS * 3 / 4 + worker) animal = Bird.hatch();
                    if (worker == 0 && i % 5000 == 4999) retarget(i);
                    if (worker == 1 && i % 10_000 == 9999) System.gc();
                    Animal seen = animal;
                    int atLeast = publishedVersion;
                    boolean isRight = seen.count() == seen.legs && (int) VERSION.invokeExact() >= atLeast;
                    if (!isRight || chain.number() != i - 1 || !Thread.holdsLock(fresh)) mistakes.incrementAndGet();
                }
                chain = fresh;
            }
        }

        void retarget(int version) {
            SITE.setTarget(MethodHandles.constant(int.class, version));
            MutableCallSite.syncAll(new MutableCallSite[] {SITE});
            publishedVersion = version;
        }

        /** Returns the number of wrong results and lost steps. */
        @Override public long getAsLong() {
            Thread[] threads = new Thread[WORKERS];
            for (int i = 0; i < WORKERS; i++) {
                int worker = i;
                threads[i] = new Thread(() -> {
                    try {
                        work(worker);
                    } catch (Throwable e) {
                        e.printStackTrace(System.out);
                    }
                });
                threads[i].start();
            }
            try {
                for (Thread thread : threads) thread.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            return mistakes.get() + Math.abs(WORKERS * STEPS - steps);
        }
    }

    static class Copier extends ClassLoader {
        @Override protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("EverythingAtOnce")) return super.loadClass(name, resolve);
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            try (InputStream in = getSystemResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 8;
        long mistakes = 0;
        for (int round = 0; round < rounds; round++) {
            Class<?> copy = new Copier().loadClass("EverythingAtOnce$Round");
            mistakes += ((LongSupplier) copy.getConstructor().newInstance()).getAsLong();
        }
        System.out.println(rounds + " rounds, " + mistakes + " mistakes");
    }
}
