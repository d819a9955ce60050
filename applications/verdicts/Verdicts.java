// Links, and so verifies, every class in the given jars without initializing it, and prints how each one fared.
// The class path has their dependencies.
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

public class Verdicts {
    /** Prefers its own jar, so that a class on the class path cannot stand in for the one under test. */
    static class JarFirst extends URLClassLoader {
        JarFirst(Path jar) throws Exception { super(new URL[] {jar.toUri().toURL()}); }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            boolean isOwn = !name.startsWith("java.") && findResource(name.replace('.', '/') + ".class") != null;
            return isOwn ? findClass(name) : super.loadClass(name, resolve);
        }
    }

    static String verdict(String name, ClassLoader loader) {
        try {
            Class.forName(name, false, loader).getFields();
            return "verified";
        } catch (LinkageError | ClassNotFoundException | SecurityException e) {
            return e.getClass().getSimpleName();
        }
    }

    public static void main(String[] jars) throws Exception {
        Map<String, Integer> totals = new TreeMap<>();
        for (String jar : jars) {
            try (ZipFile zip = new ZipFile(jar); JarFirst loader = new JarFirst(Path.of(jar))) {
                for (String entry : zip.stream().map(ZipEntry::getName).sorted().toList()) {
                    if (!entry.endsWith(".class") || entry.startsWith("META-INF/") || entry.equals("module-info.class")) continue;
                    String name = entry.substring(0, entry.length() - ".class".length()).replace('/', '.');
                    String verdict = verdict(name, loader);
                    totals.merge(verdict, 1, Integer::sum);
                    if (!verdict.equals("verified")) System.out.println(Path.of(jar).getFileName() + " " + name + " " + verdict);
                }
            }
        }
        System.out.println(jars.length + " jars: " + totals);
    }
}
