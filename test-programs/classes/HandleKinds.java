import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/** Direct method handles of every reference kind, and the lookups that fail. */
public class HandleKinds {
    interface Greeter {
        String name();

        default String greet() { return "hello " + name(); }

        private String whisper() { return "psst " + name(); }

        static String make() { return "made"; }
    }

    static abstract class Base implements Greeter {
        static long counter;
        final int fixed = 5;
        double weight;

        String kind() { return "base"; }

        final String sealed() { return "final"; }
    }

    static class Child extends Base {
        public String name() { return "child"; }

        String kind() { return "child"; }

        static MethodHandles.Lookup lookup() { return MethodHandles.lookup(); }
    }

    static class Loud extends Child {
        public String greet() { return "HELLO"; }
    }

    interface Action {
        Object run() throws Throwable;
    }

    static void show(String what, Action action) {
        try {
            System.out.println(what + ": " + action.run());
        } catch (Throwable e) {
            System.out.println(what + ": " + (e + (e.getCause() == null ? "" : " <- " + e.getCause())).replaceAll("@(0x)?[0-9a-f]+", "@id"));
        }
    }

    static void call(String what, MethodHandle handle) throws Throwable {
        Object[] receivers = {new Child(), new Loud()};
        String[] results = new String[2];
        for (int i = 0; i < 20_000; i++) results[i % 2] = (String) handle.invoke(receivers[i % 2]);
        System.out.println(what + ": " + Arrays.toString(results) + ", " + MethodHandles.lookup().revealDirect(handle));
        show(what + " on null", () -> {
            try {
                return handle.invoke(null);
            } catch (NullPointerException e) {
                return "refused";
            }
        });
    }

    public static void main(String[] args) throws Throwable {
        var lookup = MethodHandles.lookup();
        var text = methodType(String.class);
        call("virtual", lookup.findVirtual(Base.class, "kind", text));
        call("final", lookup.findVirtual(Base.class, "sealed", text));
        call("interface", lookup.findVirtual(Greeter.class, "name", text));
        call("inherited abstract", lookup.findVirtual(Base.class, "name", text));
        call("inherited default", lookup.findVirtual(Child.class, "greet", text));
        call("private in interface", lookup.findVirtual(Greeter.class, "whisper", text));
        call("unreflected", lookup.unreflect(Greeter.class.getMethod("greet")));
        show("special", () -> Child.lookup().findSpecial(Base.class, "kind", text, Child.class).invoke(new Loud()));
        show("special default", () -> Child.lookup().findSpecial(Base.class, "greet", text, Child.class).invoke(new Loud()));
        show("Object through interface", () -> lookup.findVirtual(Comparable.class, "toString", text).invoke("abc"));
        show("static in interface", () -> lookup.findStatic(Greeter.class, "make", text).invoke());
        show("array clone", () -> ((int[]) MethodHandles.publicLookup().findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[3])).length);
        show("constructor", () -> ((Child) lookup.findConstructor(Loud.class, methodType(void.class)).invoke()).greet());
        show("abstract constructor", () -> lookup.findConstructor(Base.class, methodType(void.class)).invoke());
        show("fields", () -> {
            Child child = new Child();
            lookup.findSetter(Child.class, "weight", double.class).invoke(child, 2);
            lookup.findStaticSetter(Child.class, "counter", long.class).invoke(7);
            VarHandle counter = lookup.findStaticVarHandle(Base.class, "counter", long.class);
            return lookup.unreflectGetter(Base.class.getDeclaredField("weight")).invoke(child) + " " + counter.getAndAdd(1L) + " " + Base.counter;
        });
        show("no method", () -> lookup.findVirtual(Child.class, "kind", methodType(int.class)));
        show("no constructor", () -> lookup.findConstructor(Child.class, methodType(void.class, int.class)));
        show("no field", () -> lookup.findGetter(Child.class, "weight", int.class));
        show("not static", () -> lookup.findStatic(Child.class, "kind", text));
        show("not virtual", () -> lookup.findVirtual(Child.class, "lookup", methodType(MethodHandles.Lookup.class)));
        show("static field", () -> lookup.findGetter(Base.class, "counter", long.class));
        show("final field", () -> lookup.findSetter(Base.class, "fixed", int.class));
        show("no access", () -> lookup.findVirtual(String.class, "isLatin1", methodType(boolean.class)));
        show("initializer", () -> lookup.findStatic(Integer.class, "<clinit>", methodType(void.class)));
        show("polymorphic by reflection", () -> MethodHandle.class.getMethod("invokeExact", Object[].class).invoke(MethodHandles.zero(int.class), (Object) new Object[0]));

        var site = new MutableCallSite(MethodHandles.constant(int.class, 1));
        MethodHandle invoker = site.dynamicInvoker();
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            if (i == 90_000) site.setTarget(MethodHandles.constant(int.class, 1000));
            sum += (int) invoker.invokeExact();
        }
        System.out.println("call site: " + sum);
    }
}
