import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Drives natives.c, whose library is the first argument, through every part of JNI. */
public class Natives {
    interface Named {
        default String name() { return "default"; }
    }

    static class Base implements Named {
        static String log = "fresh";
        boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;
        static volatile long counter = 40;

        Base(int i) { this.i = i; }
        String who() { return "base"; }
        private String secret() { return "base secret"; }
        byte asByte() { return -2; }
        char asChar() { return '\uffff'; }
        float asFloat() { return 1.5f; }
        static double half(long value) { return value / 2.0; }
        static void fail(String why) { throw new IllegalStateException(why); }

        @Override public String toString() { return "" + z + ' ' + b + ' ' + (int) c + ' ' + s + ' ' + i + ' ' + j + ' ' + f + ' ' + d + ' ' + l; }
    }

    static class Derived extends Base {
        Derived() { super(7); }
        @Override String who() { return "derived"; }
        @Override public String name() { return "overridden"; }
        String secret() { return "derived secret"; }
    }

    static class Lazy {
        static { System.out.println("Lazy is initialized"); }
    }

    static class Defined {
        @Override public String toString() { return "defined by " + getClass().getClassLoader().getName(); }
    }

    static native String wide(boolean z, byte b, char c, short s, int i, long j, Object l, float f1, double d1, float f2,
        double d2, float f3, double d3, float f4, double d4, float f5, double d5, Object nothing, int last);
    static String widened(boolean z, byte b, char c, short s, int i, long j, Object l, float f1, double d1, float f2,
        double d2, float f3, double d3, float f4, double d4, float f5, double d5, Object nothing, int last) {
        return Arrays.asList(z, b, (int) c, s, i, j, l, f1, d1, f2, d2, f3, d3, f4, d4, f5, d5, nothing, last).toString();
    }

    static native boolean truthy(int value);
    static native byte narrowByte(int value);
    static native char narrowChar(int value);
    static native short narrowShort(int value);
    static native float overloaded(float value);
    static native long overloaded(long[] values, String unused);
    native Object self_é();
    synchronized native boolean holdsLock();
    static native int registered(int value);
    static native int register(String name);
    static native void unregister();
    static native void missing(int value);
    static native void fields(Base target);
    static native Object[] calls(Base target);
    static native Object make(Class<?> type, boolean construct);
    static native Class<?> find(String name);
    static native void member(Class<?> type, String name, String descriptor, int kind);
    static native Object define(ClassLoader loader, byte[] bytes);
    static native Object[] reflect(Executable method, Field field);
    static native Object[] relatives(Class<?> type, Class<?> other, Object instance);
    static native Throwable caught();
    static native void raise(Class<?> type, String message);
    static native Object[] strings(String text);
    static native String region(String text, int start, int length);
    static native void arrays(int[] values);
    static native double[] copy(double[] values, int start, int length);
    static native void store(Object[] values, int index, Object value);
    static native long critical(byte[] from, byte[] to);
    static native boolean isPinned();
    static native void letGo();
    static native void pinUntilLetGo(byte[] array);
    static native void allocateWhilePinned(byte[] array, int count);
    static native String references();
    static native int churn(int count);
    static native ByteBuffer direct();
    static native long peek(ByteBuffer buffer);
    static native boolean monitor(Object lock);
    static native void unlock(Object lock);
    static native String attach();
    static native int recurse(int depth);

    static int recurseInJava(int depth) { return recurse(depth + 1); }
    static void collect() { System.gc(); }
    static Thread attached;
    static void onAttached() {
        try {
            attached.getName();
        } catch (NullPointerException expected) {
            attached = Thread.currentThread();
        }
    }

    interface Action { void run() throws Exception; }

    static void show(String what, Callable<Object> step) {
        try {
            Object result = step.call();
            System.out.println(what + ": " + (result instanceof Object[] all ? Arrays.deepToString(all) : result));
        } catch (Throwable thrown) {
            System.out.println(what + " throws " + thrown);
        }
    }

    static void fails(String what, Action step) {
        try {
            step.run();
            System.out.println(what + ": no exception");
        } catch (Throwable thrown) {
            System.out.println(what + " throws " + thrown.getClass().getName());
        }
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        signatures();
        members();
        data();
        threads();
    }

    static void signatures() {
        show("wide", () -> wide(true, (byte) -1, '\ufffe', (short) -3, -4, 1L << 40, "l", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, null, 11));
        show("narrow", () -> new Object[] {truthy(2), truthy(256), narrowByte(0x1ff), (int) narrowChar(-1), narrowShort(0x18000)});
        show("overloads", () -> overloaded(1.25f) + " " + overloaded(new long[] {1L << 33, 2}, ""));
        Natives instance = new Natives();
        show("receiver", () -> (instance.self_é() == instance) + " " + instance.holdsLock() + " " + Thread.holdsLock(instance));
        show("missing", () -> { missing(1); return null; });
        show("registered", () -> register("registered") + " " + registered(20));
        fails("register what is absent", () -> register("absent"));
        fails("register what is not native", () -> register("recurseInJava"));
        unregister();
        fails("unregistered", () -> registered(1));
        fails("recursion", () -> recurse(0));
    }

    static void members() throws Exception {
        Base target = new Derived();
        show("fields", () -> { fields(target); fields(target); return target + " " + Base.counter + " " + Base.log; });
        show("calls", () -> calls(target));
        show("constructed", () -> make(Derived.class, true));
        show("allocated", () -> make(Derived.class, false));
        fails("interface", () -> make(Named.class, false));
        fails("abstract", () -> make(Number.class, false));
        show("found", () -> find("Natives$Lazy") + " " + find("[[I") + " " + find("[LNatives;"));
        show("not found", () -> find("no/Such"));
        fails("dotted", () -> find("java.lang.String"));
        fails("no method", () -> member(Base.class, "absent", "()V", 0));
        fails("static as instance", () -> member(Base.class, "half", "(J)D", 0));
        fails("instance as static", () -> member(Base.class, "who", "()Ljava/lang/String;", 1));
        fails("inherited constructor", () -> member(Derived.class, "<init>", "(I)V", 0));
        fails("inherited default", () -> member(Base.class, "name", "()Ljava/lang/String;", 0));
        fails("no field", () -> member(Base.class, "i", "J", 2));
        fails("inherited static field", () -> member(Derived.class, "counter", "J", 3));
        byte[] bytes = Natives.class.getResourceAsStream("Natives$Defined.class").readAllBytes();
        show("define", () -> define(new ClassLoader("mine", null) {}, bytes));
        fails("define truncated", () -> define(new ClassLoader() {}, Arrays.copyOf(bytes, 40)));
        show("reflect", () -> reflect(Base.class.getDeclaredMethod("who"), Base.class.getDeclaredField("d")));
        show("reflect", () -> reflect(Base.class.getDeclaredConstructor(int.class), Base.class.getDeclaredField("s")));
        show("relatives", () -> relatives(String.class, CharSequence.class, "x"));
        show("relatives", () -> relatives(Runnable.class, Object.class, null));
        show("relatives", () -> relatives(int[].class, long[].class, "x"));
        show("relatives", () -> relatives(int.class, int.class, 1));
        show("caught", () -> caught());
        show("raised", () -> { raise(java.io.IOException.class, "why"); return null; });
        show("raised", () -> { raise(Error.class, null); return null; });
    }

    static void data() {
        for (String text : new String[] {"", "plain", "\u00e9\0", "\u20ac\ud83d\ude00\ud800"}) {
            show("strings", () -> Arrays.stream(strings(text)).map(part -> part instanceof String ? part.equals(text) : part).toArray());
        }
        show("region", () -> region("abcdef", 2, 3));
        fails("bad region", () -> region("abcdef", 4, 3));
        int[] values = {1, 2, 3};
        show("arrays", () -> { arrays(values); return Arrays.toString(values); });
        show("copy", () -> Arrays.toString(copy(new double[] {1, 2, 3}, 1, 2)));
        fails("copy past the end", () -> copy(new double[3], 2, 2));
        fails("copy with overflow", () -> copy(new double[3], Integer.MAX_VALUE, 2));
        fails("negative length", () -> copy(new double[3], 0, -1));
        fails("wrong element", () -> store(new String[1], 0, 1));
        fails("wrong index", () -> store(new String[1], 1, ""));
        show("references", () -> references());
        show("churn", () -> churn(200_000));
        show("direct", () -> direct().get(2) + " " + direct().capacity() + " " + peek(ByteBuffer.allocateDirect(9).put(0, (byte) 5))
            + " " + peek(ByteBuffer.allocate(4)));
    }

    static volatile boolean done;
    static volatile Object garbage;

    /** Stops the world, which a critical section must not prevent. The first round links, which allocates. */
    @SuppressWarnings("removal")
    static void safepointWhilePinned() throws Exception {
        Thread pinner = new Thread(() -> pinUntilLetGo(new byte[1]));
        Thread sleeper = new Thread(java.util.concurrent.locks.LockSupport::park);
        sleeper.start();
        while (sleeper.getState() != Thread.State.WAITING) Thread.yield();
        for (int round = 0; round < 2; round++) {
            if (round == 1) pinner.start();
            while (isPinned() != (round == 1)) Thread.yield();
            sleeper.suspend();
            sleeper.resume();
            letGo();
        }
        sleeper.interrupt();
        pinner.join();
    }

    static void threads() throws Exception {
        Object lock = new Object();
        show("monitor", () -> monitor(lock) + " " + Thread.holdsLock(lock));
        fails("unowned monitor", () -> unlock(lock));
        show("attach", () -> attach() + " " + attached.getName() + " " + attached.isDaemon() + " " + attached.getState());
        show("left by a detached thread", () -> monitor(Natives.class));

        safepointWhilePinned();
        byte[] bytes = new byte[1];
        allocateWhilePinned(bytes, 5000);
        System.out.println("written through a critical pointer: " + bytes[0]);

        Thread allocator = new Thread(() -> {
            while (!done) garbage = new byte[4096];
        });
        allocator.start();
        long sum = 0;
        for (int round = 0; round < 300; round++) {
            byte[] from = new byte[50_000], to = new byte[from.length];
            Arrays.fill(from, (byte) round);
            sum += critical(from, to);
            if (!Arrays.equals(from, to)) throw new AssertionError("an array moved in a critical section");
        }
        done = true;
        allocator.join();
        System.out.println("critical: " + sum);
    }
}
