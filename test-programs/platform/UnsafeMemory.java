import java.lang.reflect.Field;
import java.nio.*;
import java.util.*;
import sun.misc.Unsafe;

/** Raw memory, field offsets and constructor-less allocation. */
public class UnsafeMemory {
    static String shared = "static";
    long number = 7;

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long memory = unsafe.allocateMemory(8);
        unsafe.setMemory(memory, 8, (byte) 0x11);
        memory = unsafe.reallocateMemory(memory, 1 << 20);
        unsafe.putInt(memory + 8, 0x04030201);
        byte[] bytes = new byte[6];
        unsafe.copyMemory(null, memory + 6, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, 6);
        unsafe.freeMemory(memory);
        System.out.println(Arrays.toString(bytes) + " " + unsafe.arrayIndexScale(long[].class));

        ByteBuffer direct = ByteBuffer.allocateDirect(64);
        direct.asShortBuffer().put(new short[] {1, 2, 3, 4, 5, 6, 7, 8});
        int[] ints = new int[4];
        long[] longs = new long[2];
        direct.asIntBuffer().get(ints);
        direct.asLongBuffer().get(longs);
        System.out.printf("%x %x%n", ints[1], longs[1]);

        Field shared = UnsafeMemory.class.getDeclaredField("shared"), number = UnsafeMemory.class.getDeclaredField("number");
        System.out.println(unsafe.getObject(unsafe.staticFieldBase(shared), unsafe.staticFieldOffset(shared)));
        System.out.println(unsafe.getLong(new UnsafeMemory(), unsafe.objectFieldOffset(number)));
        System.out.println(((UnsafeMemory) unsafe.allocateInstance(UnsafeMemory.class)).number);
        for (Class<?> type : List.of(Runnable.class, Number.class, int[].class, int.class, Class.class)) {
            try {
                unsafe.allocateInstance(type);
            } catch (ReflectiveOperationException e) {
                System.out.println(type.getName() + ": " + e.getClass().getSimpleName());
            }
        }
        try {
            unsafe.allocateMemory(Long.MAX_VALUE / 2);
        } catch (OutOfMemoryError e) {
            System.out.println("too much");
        }
    }
}
