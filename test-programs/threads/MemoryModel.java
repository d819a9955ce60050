import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Litmus tests: two threads race over the same fresh objects, and the outcomes that the model forbids are counted. */
public class MemoryModel {
    static final int BATCHES = 60, BATCH = 2000;
    /** How long a thread waits for the other to catch up. It does not wait for good, since cores may be few. */
    static final int SPINS = 200;

    static final class Frozen {
        final int[] values;

        Frozen(int value) {
            values = new int[] {value, value};
        }
    }

    static final class State {
        int a, b, first, second, third;
        volatile int x, y;
        volatile long wide;
        Frozen frozen;
        final byte[] bytes = new byte[2];
    }

    static final VarHandle A, B;

    static {
        try {
            A = MethodHandles.lookup().findVarHandle(State.class, "a", int.class);
            B = MethodHandles.lookup().findVarHandle(State.class, "b", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void act(State[] states, Consumer<State> actor, AtomicInteger mine, AtomicInteger theirs) {
        for (int i = 0; i < states.length; i++) {
            if (i % 16 == 0) {
                mine.set(i + 1);
                for (int spin = 0; spin < SPINS && theirs.get() <= i; spin++) Thread.onSpinWait();
            }
            actor.accept(states[i]);
        }
    }

    static void race(String name, Consumer<State> one, Consumer<State> other, Predicate<State> isForbidden)
            throws InterruptedException {
        int forbidden = 0;
        for (int batch = 0; batch < BATCHES; batch++) {
            State[] states = new State[BATCH];
            for (int i = 0; i < BATCH; i++) states[i] = new State();
            AtomicInteger left = new AtomicInteger(), right = new AtomicInteger();
            Thread thread = new Thread(() -> act(states, other, right, left));
            thread.start();
            while (right.get() == 0) Thread.yield();
            act(states, one, left, right);
            thread.join();
            for (State state : states) forbidden += isForbidden.test(state) ? 1 : 0;
        }
        System.out.println(name + ": " + forbidden + " forbidden");
    }

    public static void main(String[] args) throws InterruptedException {
        Predicate<State> neitherSaw = s -> s.first == 0 && s.second == 0;
        race("store buffering, volatile", s -> { s.x = 1; s.first = s.y; }, s -> { s.y = 1; s.second = s.x; }, neitherSaw);
        race("store buffering, fences",
                s -> { s.a = 1; VarHandle.fullFence(); s.first = s.b; },
                s -> { s.b = 1; VarHandle.fullFence(); s.second = s.a; },
                neitherSaw);
        race("store buffering, handles",
                s -> { A.setVolatile(s, 1); s.first = (int) B.getVolatile(s); },
                s -> { B.compareAndSet(s, 0, 1); s.second = (int) A.getVolatile(s); },
                neitherSaw);

        // The reader reads the data first too, which tempts a compiler to use that value again.
        Predicate<State> flagWithoutData = s -> s.second == 1 && s.third == 0;
        race("message, volatile",
                s -> { s.a = 1; s.x = 1; },
                s -> { s.first = s.a; s.second = s.x; s.third = s.a; },
                flagWithoutData);
        race("message, release and acquire",
                s -> { s.a = 1; B.setRelease(s, 1); },
                s -> { s.first = s.a; s.second = (int) B.getAcquire(s); s.third = s.a; },
                flagWithoutData);
        race("message, lock",
                s -> { s.a = 1; synchronized (s) { s.b = 1; } },
                s -> { s.first = s.a; synchronized (s) { s.second = s.b; } s.third = s.a; },
                flagWithoutData);

        race("final fields",
                s -> s.frozen = new Frozen(7),
                s -> { Frozen seen = s.frozen; s.first = seen == null ? 7 : seen.values[1]; },
                s -> s.first != 7);
        Consumer<State> increment = s -> { synchronized (s) { s.a++; } B.getAndAdd(s, 1); };
        race("lost update", increment, increment, s -> s.a != 2 || s.b != 2);
        race("word tearing", s -> s.bytes[0]++, s -> s.bytes[1]++, s -> s.bytes[0] + s.bytes[1] != 2);
        race("torn long", s -> s.wide = -1, s -> s.first = Long.bitCount(s.wide), s -> s.first % 64 != 0);
        race("hash and lock",
                s -> { synchronized (s) { s.first = s.hashCode(); } },
                s -> s.second = s.hashCode(),
                s -> s.first != s.second || s.first != s.hashCode());
    }
}
