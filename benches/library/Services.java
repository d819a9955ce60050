package library;

import harness.Chosen;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;
import java.util.function.LongSupplier;

/** Small things that libraries ask of the VM. */
public final class Services extends Chosen {
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private final ThreadLocal<String> local = ThreadLocal.withInitial(() -> "local");
    private final AtomicLong counter = new AtomicLong();
    private final byte[] bytes = new byte[COUNT + 4];
    private final Object[] things = {new int[3], new String[4], "text", 7};
    private final WeakReference<Object> weak = new WeakReference<>(things);

    public Services(String[] words) {
        super(words);
    }

    @Override
    protected LongSupplier choose(String name) {
        IntUnaryOperator work = switch (name) {
            case "clock" -> i -> System.nanoTime() == System.currentTimeMillis() ? 1 : 0;
            case "thread-local" -> i -> local.get().length();
            case "atomic" -> i -> counter.incrementAndGet() > 0 ? 1 : 0;
            case "var-handle" -> i -> (int) INTS.get(bytes, i);
            case "weak-reference" -> i -> weak.get() == null ? 0 : 1;
            case "identity-hash" -> i -> new Object().hashCode() >>> 31;
            case "array-length" -> i -> Array.getLength(things[i & 1]);
            case "class-queries" -> i -> {
                Class<?> type = things[i & 3].getClass();
                return type.getModifiers() + (type.getSuperclass() == Object.class ? 1 : 0);
            };
            case "notify" -> i -> {
                synchronized (things) {
                    things.notifyAll();
                    return Thread.holdsLock(things) ? 1 : 0;
                }
            };
            default -> null;
        };
        return work == null ? null : () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) sum += work.applyAsInt(i);
            return sum;
        };
    }
}
