/** Prints the name of its VM; given an argument, has a child from {@code java.home} do so instead. */
public class Fork {
    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            System.out.println(System.getProperty("java.vm.name"));
            return;
        }
        String java = System.getProperty("java.home").concat("/bin/java");
        ProcessBuilder child = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "Fork");
        System.exit(child.inheritIO().start().waitFor());
    }
}
