import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Definitions that must fail, and loaders that misbehave. */
public class BadDefinitions {
    static class Open extends ClassLoader {
        Open() { super("open", BadDefinitions.class.getClassLoader()); }

        Class<?> define(String name, byte[] bytes, int start, int length) { return defineClass(name, bytes, start, length); }

        Class<?> define(String name, byte[] bytes) { return define(name, bytes, 0, bytes.length); }

        Class<?> define(ByteBuffer bytes) { return defineClass(null, bytes, null); }
    }

    static byte[] bytes(String name, String... replacements) throws Exception {
        String text = new String(BadDefinitions.class.getResourceAsStream(name + ".class").readAllBytes(), StandardCharsets.ISO_8859_1);
        for (int i = 0; i < replacements.length; i += 2) text = text.replace(entry(replacements[i]), entry(replacements[i + 1]));
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }

    static String entry(String text) {
        return "\1\0" + (char) text.length() + text;
    }

    static void show(String what, Callable<?> action) {
        try {
            System.out.println(what + ": " + action.call());
        } catch (Throwable e) {
            Throwable shown = e instanceof java.lang.reflect.InvocationTargetException ? e.getCause() : e;
            System.out.println(what + ": " + shown.toString().replaceAll("(@|/)(0x)?[0-9a-f]{5,}", "$1id"));
        }
    }

    static Object run(byte[] bytes) throws Exception {
        var method = new Open().define(null, bytes).getDeclaredMethod("run");
        method.setAccessible(true);
        return method.invoke(null);
    }

    public static void main(String[] args) throws Exception {
        byte[] plain = bytes("Plain");
        show("wrong name", () -> new Open().define("p.Other", plain));
        show("no name", () -> new Open().define(null, plain));
        show("direct buffer", () -> new Open().define(ByteBuffer.allocateDirect(plain.length + 3).position(3).put(plain).position(3)));
        show("past the end", () -> new Open().define(null, plain, 4, plain.length).getName());
        show("negative length", () -> new Open().define(null, plain, 0, -1));
        show("null bytes", () -> new Open().define(null, null, 0, 1));
        show("java package", () -> new Open().define(null, bytes("Plain", "Plain", "java/lang/Plain")));
        show("truncated", () -> new Open().define("Plain", Arrays.copyOf(plain, 30)));
        show("empty", () -> new Open().define(null, new byte[0]));
        show("not a class", () -> new Open().define("Plain", "<html>not found</html>".getBytes()));
        show("trailing bytes", () -> new Open().define("Plain", Arrays.copyOf(plain, plain.length + 1)));
        show("package-private superclass", () -> new Open().define(null, bytes("Derived")));
        show("package-private interface", () -> new Open().define(null, bytes("Marked")));
        show("sealed interface", () -> new Open().define(null, bytes("Marked", "Marker", "java/lang/constant/ConstantDesc")));
        show("unexported superclass", () -> new Open().define(null, bytes("Derived", "Plain", "sun/net/www/MessageHeader")));
        show("unexported interface", () -> new Open().define(null, bytes("Marked", "Marker", "sun/nio/ch/DirectBuffer")));
        show("own superclass", () -> new Open().define(null, bytes("Derived", "Plain", "Derived")));
        show("package-private class", () -> run(bytes("Uses")));
        show("unexported class", () -> run(bytes("Uses", "Plain", "jdk/internal/misc/VM")));
        show("twice through a lookup", () -> MethodHandles.lookup().defineClass(bytes("Marker")));
        show("hidden inner class", () -> MethodHandles.lookup().defineHiddenClass(bytes("BadDefinitions$Open"), false).lookupClass().getDeclaringClass());
        show("foreign inner class", () -> new Open().define(null, bytes("BadDefinitions$Open")).getDeclaringClass());

        show("loader returns null", () -> Class.forName("p.Gone", false, new ClassLoader() {
            public Class<?> loadClass(String name) { return null; }
        }));
        show("loader returns another class", () -> Class.forName("p.Gone", false, new ClassLoader() {
            public Class<?> loadClass(String name) { return String.class; }
        }));
        show("loader throws", () -> Class.forName("p.Gone", false, new ClassLoader() {
            public Class<?> loadClass(String name) { throw new IllegalStateException(name); }
        }));
        show("loader recurses", () -> Class.forName("p.Gone", false, new ClassLoader() {
            public Class<?> loadClass(String name) throws ClassNotFoundException { return Class.forName(name + "", false, this); }
        }));
    }
}

class Plain {}

interface Marker {}

class Derived extends Plain {}

class Marked implements Marker {}

class Uses {
    static Object run() { return new Plain[0]; }
}
