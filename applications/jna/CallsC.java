import com.sun.jna.Callback;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import java.util.Arrays;
import java.util.Random;

/** Calls the C library through libffi, with callbacks on this thread and on one that C starts. */
public class CallsC {
    public interface Comparison extends Callback {
        int invoke(Pointer a, Pointer b);
    }

    public interface Start extends Callback {
        Pointer invoke(Pointer argument);
    }

    public interface C extends Library {
        void qsort(Pointer base, long count, long size, Comparison comparison);

        int snprintf(byte[] buffer, long size, String format, Object... arguments);

        int pthread_create(LongByReference thread, Pointer attributes, Start start, Pointer argument);

        int pthread_join(long thread, PointerByReference result);
    }

    static native double strtod(String text, Pointer end);

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        int[] numbers = new Random(1).ints(2000, 0, 100_000).toArray();
        var memory = new Memory(4L * numbers.length);
        memory.write(0, numbers, 0, numbers.length);
        c.qsort(memory, numbers.length, 4, (a, b) -> Integer.compare(a.getInt(0), b.getInt(0)));
        System.out.println(Arrays.toString(memory.getIntArray(0, 8)));

        byte[] text = new byte[64];
        c.snprintf(text, text.length, "%s %d %.2f", "sum", 42, 2.5);
        System.out.println(Native.toString(text));

        Start start = argument -> new Pointer(Pointer.nativeValue(argument) + (Thread.currentThread().getName().equals("main") ? 0 : 1));
        var thread = new LongByReference();
        var result = new PointerByReference();
        c.pthread_create(thread, null, start, new Pointer(41));
        c.pthread_join(thread.getValue(), result);
        java.lang.ref.Reference.reachabilityFence(start);
        System.out.println(Pointer.nativeValue(result.getValue()));

        Native.register("c");
        System.out.println(strtod("6.25e2", null));
    }
}
