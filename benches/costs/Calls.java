package costs;

import harness.Chosen;
import harness.Seeded;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.function.IntUnaryOperator;
import java.util.function.LongSupplier;

/** One call of each kind, inlined and not. */
public final class Calls extends Chosen {
    interface Step {
        int next(int x);
        int outOfLineNext(int x);
    }

    static class Plain implements Step {
        public int next(int x) { return x * 3 + 1; }
        public int outOfLineNext(int x) { return x * 3 + 1; }
    }

    static class Other extends Plain {
        @Override public int next(int x) { return x; }
        @Override public int outOfLineNext(int x) { return x; }
    }

    private static final MethodHandle CONSTANT;
    private static final Method METHOD;

    static {
        try {
            METHOD = Calls.class.getDeclaredMethod("step", int.class);
            CONSTANT = MethodHandles.lookup().findStatic(Calls.class, "step", MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private final Plain plain = Seeded.opaque(1) == 1 ? new Plain() : null;
    private final Step other = new Other();
    private MethodHandle variable = CONSTANT;
    private IntUnaryOperator lambda = x -> x * 3 + 1;

    static int step(int x) { return x * 3 + 1; }
    static int outOfLineStep(int x) { return x * 3 + 1; }
    private int outOfLineOwn(int x) { return x * 3 + 1; }

    private static int through(MethodHandle handle, int x) {
        try {
            return (int) handle.invokeExact(x);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    private static int reflectively(int x) {
        try {
            return (Integer) METHOD.invoke(null, x);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    public Calls(String[] words) {
        super(words);
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "static" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = step(x);
                return x;
            };
            case "static-call" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = outOfLineStep(x);
                return x;
            };
            case "instance-call" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = outOfLineOwn(x);
                return x;
            };
            case "virtual" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = plain.next(x);
                return x;
            };
            case "virtual-call" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = plain.outOfLineNext(x);
                return x;
            };
            case "interface" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = other.next(x + i);
                return x;
            };
            case "interface-call" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = other.outOfLineNext(x + i);
                return x;
            };
            case "lambda" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = lambda.applyAsInt(x);
                return x;
            };
            case "constant-handle" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = through(CONSTANT, x);
                return x;
            };
            case "variable-handle" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = through(variable, x);
                return x;
            };
            case "reflection" -> () -> {
                int x = Seeded.opaque(1);
                for (int i = 0; i < COUNT; i++) x = reflectively(x);
                return x;
            };
            default -> null;
        };
    }
}
