import java.io.InputStream;

/** Loads one class twice, in loaders of their own, and keeps only the second loader. */
public class Plugins {
    public static class Plugin {
        static final long[] TABLE = new long[1_000_000];
    }

    static final class Loader extends ClassLoader {
        Loader start() throws Exception {
            try (InputStream in = Plugins.class.getResourceAsStream("Plugins$Plugin.class")) {
                byte[] bytes = in.readAllBytes();
                Class.forName(defineClass(null, bytes, 0, bytes.length).getName(), true, this);
            }
            return this;
        }
    }

    static Loader leaked;

    public static void main(String[] args) throws Exception {
        new Loader().start();
        leaked = new Loader().start();
    }
}
