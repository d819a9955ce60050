import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Fills the metadata area with classes that are each larger than the room that is kept free at its end. */
public class HugeClasses extends ClassLoader {
    static final int PADDING = 300 << 20;

    /** An empty class with one attribute that means nothing. */
    static byte[] classFile() {
        ByteBuffer file = ByteBuffer.allocate(64 + PADDING).putInt(0xCAFEBABE).putInt(61).putShort((short) 5);
        short utf8 = 1;
        for (String name : List.of("Huge", "java/lang/Object")) {
            file.put((byte) 1).putShort((short) name.length()).put(name.getBytes()).put((byte) 7).putShort(utf8);
            utf8 += 2;
        }
        for (int item : new int[] {0x21, 2, 4, 0, 0, 0, 1, 1}) file.putShort((short) item);
        return file.putInt(file.remaining() - 4).array();
    }

    static Class<?> define(byte[] file) {
        return new HugeClasses().defineClass(null, file, 0, file.length);
    }

    public static void main(String[] args) {
        byte[] file = classFile();
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) kept.add(define(file));
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage() + " after " + kept.size() + " classes");
        }
        kept.clear();
        System.out.println(define(file).getName());
    }
}
