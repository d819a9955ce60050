import java.io.IOException;
import java.io.InputStream;
import java.util.Set;

/** Two loaders that define the same name must not pass values of that type to each other. */
public class LoaderConstraints {
    static class Defining extends ClassLoader {
        final Set<String> own;

        Defining(String name, ClassLoader parent, String... own) {
            super(name, parent);
            this.own = Set.of(own);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            return own.contains(name.replace("LoaderConstraints$", "")) ? define(name) : super.loadClass(name, resolve);
        }

        Class<?> define(String name) {
            try (InputStream in = LoaderConstraints.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    public static class Token {}

    public interface Consumer {
        void accept(Token token);
    }

    public static class Library {
        public static Token[] shared;

        public static Token find() { return null; }

        public void take(Token token) {}
    }

    public static class Calls implements Runnable {
        public void run() { Library.find(); }
    }

    public static class Reads implements Runnable {
        public void run() { Object ignored = Library.shared; }
    }

    public static class Overrides extends Library implements Runnable {
        public void take(Token token) {}

        public void run() {}
    }

    public static class Implements implements Consumer, Runnable {
        public void accept(Token token) {}

        public void run() {}
    }

    interface Step {
        void run() throws Exception;
    }

    static void attempt(String what, Step step) throws Exception {
        try {
            step.run();
            System.out.println(what + ": fine");
        } catch (LinkageError e) {
            System.out.println(what + ": " + e.toString().replaceAll("@(0x)?[0-9a-f]+", "@id").replace("LoaderConstraints$", ""));
        }
    }

    static Class<?> load(ClassLoader loader, String name) throws Exception {
        return Class.forName("LoaderConstraints$" + name, true, loader);
    }

    public static void main(String[] args) throws Exception {
        for (String client : new String[] {"Calls", "Reads", "Overrides", "Implements"}) {
            for (String order : new String[] {"before", "after", "shared"}) {
                var parent = new Defining("parent", null, "Token", "Library", "Consumer");
                var child = order.equals("shared") ? new Defining("child", parent, client) : new Defining("child", parent, client, "Token");
                Step loadTokens = () -> {
                    load(parent, "Token");
                    load(child, "Token");
                };
                if (order.equals("before")) loadTokens.run();
                attempt(client + " with tokens " + order, () -> {
                    ((Runnable) load(child, client).getConstructor().newInstance()).run();
                    System.out.println("linked");
                    loadTokens.run();
                });
            }
        }
        var twice = new Defining("twice", null, "Token");
        load(twice, "Token");
        attempt("defined twice", () -> twice.define("LoaderConstraints$Token"));
    }
}
