// More interfaces than a class has bits for, and one whose InnerClasses entry does not call it an interface.
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

public class ManyInterfaces {
    interface Early {}
    interface Late {}
    static final class First implements Early {}
    static final class Second implements Early {}
    static final class Third implements Late {}
    static final class Fourth implements Early, Late {}

    static final class Definer extends ClassLoader {
        Class<?> defineInterface(String name) throws IOException {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(bytes);
            out.writeInt(0xcafebabe);
            out.writeInt(52);
            out.writeShort(6);
            for (String text : new String[] {name, "java/lang/Object", "InnerClasses"}) {
                out.writeByte(1);
                out.writeUTF(text);
            }
            out.write(new byte[] {7, 0, 1, 7, 0, 2});
            // Flags, this, super, no members, and one attribute that has this class as public and static.
            for (int word : new int[] {0x601, 4, 5, 0, 0, 0, 1, 3, 0, 10, 1, 4, 0, 1, 9}) out.writeShort(word);
            return defineClass(name, bytes.toByteArray(), 0, bytes.size());
        }
    }

    static int kinds(Object object) { return (object instanceof Early ? 1 : 0) + (object instanceof Late ? 2 : 0); }

    public static void main(String[] args) throws Exception {
        Object first = new First();
        Definer definer = new Definer();
        int interfaces = 0;
        for (int i = 0; i < 1500; i++) interfaces += definer.defineInterface("I" + i).isInterface() ? 1 : 0;
        Object[] objects = {first, new Second(), new Third(), new Fourth(), "none", new Late[0]};
        int[] counts = new int[4];
        for (int i = 0; i < 600_000; i++) counts[kinds(objects[i % objects.length])]++;
        System.out.println(interfaces + " " + java.util.Arrays.toString(counts));
    }
}
