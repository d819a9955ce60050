import java.io.File;

/** Prints what the launcher told it. */
public class Echo {
    public static void main(String[] args) {
        for (String arg : args) System.out.println("arg [".concat(arg).concat("]"));
        for (String name : new String[] {"a", "b", "sun.java.command", "jdk.module.main"}) {
            System.out.println(name.concat(" = ").concat(String.valueOf(System.getProperty(name))));
        }
        String[] classPath = System.getProperty("java.class.path").split(File.pathSeparator);
        java.util.Arrays.sort(classPath);
        System.out.println(java.util.Arrays.toString(classPath));
        System.out.println(Echo.class.desiredAssertionStatus());
        System.out.println(java.util.BitSet.class.desiredAssertionStatus());
        System.out.println(String.class.getModule().isOpen("java.lang", Echo.class.getModule()));
    }
}
