// Checks what keeps a class loaded (an instance, a frame, a stack trace, a subclass), that hot classes and hidden
// classes go once nothing does, and that shared code which inlined them lets go and stays right.
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

public class Unloading {
    public static class Plugin implements IntUnaryOperator {
        static final int[] TABLE = {3, 5, 7, 11};

        public int applyAsInt(int x) {
            if (x < 0) throw new IllegalArgumentException("negative");
            return TABLE[x & 3] + "text".length();
        }

        public static boolean collectInside(WeakReference<?> loader) {
            System.gc();
            return loader.get() != null;
        }
    }

    public static class Child extends Plugin {}

    static class Isolated extends ClassLoader {
        Isolated(ClassLoader parent) { super(parent); }
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static byte[] plugin, child;
    static WeakReference<Object> watched;
    static Object kept;

    static byte[] bytesOf(String name) throws Exception {
        try (var in = Unloading.class.getResourceAsStream("Unloading$" + name + ".class")) { return in.readAllBytes(); }
    }

    static Class<?> fresh() {
        Class<?> type = new Isolated(Unloading.class.getClassLoader()).define(plugin);
        watched = new WeakReference<>(type.getClassLoader());
        return type;
    }

    static IntUnaryOperator make(Class<?> type) throws Exception { return (IntUnaryOperator) type.getConstructor().newInstance(); }

    static long heat(IntUnaryOperator operator, int calls) {
        long sum = 0;
        for (int i = 0; i < calls; i++) sum += operator.applyAsInt(i);
        return sum;
    }

    static boolean isGone(int attempts) {
        for (int i = 0; i < attempts && watched.get() != null; i++) System.gc();
        return watched.get() == null;
    }

    static void report(String holder) {
        boolean stays = !isGone(2);
        String use = kept instanceof Throwable t ? t.getStackTrace()[0].getMethodName() : "" + heat((IntUnaryOperator) kept, 8);
        kept = null;
        System.out.println(holder + " keeps it: " + stays + ", usable: " + use);
    }

    static void keepTrace() throws Exception {
        try { make(fresh()).applyAsInt(-1); } catch (IllegalArgumentException e) { kept = e; }
    }

    static void keepSubclass() throws Exception { kept = make(new Isolated(fresh().getClassLoader()).define(child)); }

    static long heatHidden() throws Exception {
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(plugin, true).lookupClass();
        watched = new WeakReference<>(hidden);
        return heat(make(hidden), 100_000);
    }

    public static void main(String[] args) throws Exception {
        plugin = bytesOf("Plugin");
        child = bytesOf("Child");
        kept = make(fresh());
        report("an instance");
        System.out.println("then gone: " + isGone(20));
        keepTrace();
        report("a stack trace");
        System.out.println("then gone: " + isGone(20));
        keepSubclass();
        report("a subclass");
        System.out.println("then gone: " + isGone(20));
        System.out.println("a frame keeps it: " + fresh().getMethod("collectInside", WeakReference.class).invoke(null, watched));
        for (int round = 0; round < 3; round++) System.out.println("hot " + heat(make(fresh()), 100_000) + ", gone: " + isGone(20));
        System.out.println("hidden " + heatHidden() + ", gone: " + isGone(20));

        List<WeakReference<Object>> all = new ArrayList<>();
        long sum = 0;
        for (int i = 0; i < 300; i++) {
            sum += heat(make(fresh()), 300);
            all.add(watched);
            if (i % 100 == 0) System.gc();
        }
        isGone(20);
        System.out.println(sum + ", left: " + all.stream().filter(loader -> loader.get() != null).count());
    }
}
