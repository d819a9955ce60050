import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;

/** Touching a mapped file past its new end is an InternalError, which may come a little later. */
public class ShrunkenMapping {
    static volatile long sink;

    static void sum(MappedByteBuffer buffer) {
        long sum = 0;
        for (int at = 0; at < buffer.capacity(); at += 8) sum += buffer.getLong(at);
        sink = sum;
    }

    static void attempt(String name, Runnable access) throws InterruptedException {
        try {
            access.run();
            Thread.sleep(1);
            System.out.println(name + " passed");
        } catch (InternalError e) {
            System.out.println(name + " faulted");
        }
    }

    public static void main(String[] args) throws Exception {
        Path file = Files.createTempFile("mapped", null);
        try (var channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MappedByteBuffer buffer = channel.map(FileChannel.MapMode.READ_WRITE, 0, 16384);
            for (int i = 0; i < 500; i++) sum(buffer);
            channel.truncate(8192);
            attempt("read inside", () -> sink = buffer.get(100));
            attempt("read", () -> sink = buffer.get(10_000));
            attempt("write", () -> buffer.putInt(10_000, 1));
            attempt("copy", () -> buffer.get(8000, new byte[1000]));
            attempt("swapping copy", () -> buffer.asIntBuffer().put(2000, new int[1000]));
            var handle = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            handle.setAccessible(true);
            var unsafe = (sun.misc.Unsafe) handle.get(null);
            long address = unsafe.getLong(buffer, unsafe.objectFieldOffset(java.nio.Buffer.class.getDeclaredField("address")));
            // HotSpot 17 crashes here.
            attempt("fill", () -> unsafe.setMemory(address + 8000, 1000, (byte) 1));
            unsafe.setMemory(address + 3, 5000, (byte) 7);
            System.out.println(buffer.get(2) + " " + buffer.get(3) + " " + buffer.get(5002) + " " + buffer.get(5003));
            attempt("write inside", () -> buffer.putInt(100, 1));
            try {
                while (true) sum(buffer);
            } catch (InternalError e) {
                System.out.println("hot loop faulted");
            }
        } finally {
            Files.delete(file);
        }
    }
}
