import java.io.*;
import java.util.*;
import java.util.concurrent.*;
import sun.misc.Signal;
import sun.misc.SignalHandler;

/** Signal handlers, child processes, and what a child VM does on SIGQUIT and SIGTERM. */
public class SignalsAndChildren {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
            System.out.println("ready");
            Thread.sleep(1_000_000);
        }
        BlockingQueue<Signal> seen = new LinkedBlockingQueue<>();
        Signal user = new Signal("USR1");
        SignalHandler handler = seen::add;
        System.out.println(user.getNumber() + " was default " + (Signal.handle(user, handler) == SignalHandler.SIG_DFL));
        Signal.raise(user);
        System.out.println(seen.take());
        kill("USR1", ProcessHandle.current().pid());
        System.out.println(seen.take());
        System.out.println("was ours " + (Signal.handle(user, SignalHandler.SIG_IGN) == handler));
        for (String name : List.of("KILL", "QUIT", "NOPE")) {
            try {
                Signal.handle(new Signal(name), handler);
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }

        // A child must not inherit an ignored SIGPIPE.
        System.out.println("SIGPIPE status " + new ProcessBuilder("sh", "-c", "kill -PIPE $$").start().waitFor());
        Process sorter = new ProcessBuilder("sort").start();
        try (OutputStream input = sorter.getOutputStream()) {
            input.write("b\na\n".getBytes());
        }
        System.out.println(sorter.inputReader().lines().toList() + " " + sorter.onExit().get().exitValue());

        String java = System.getProperty("java.home") + "/bin/java";
        Process child = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "SignalsAndChildren", "child")
                .redirectError(ProcessBuilder.Redirect.INHERIT).start();
        BufferedReader output = child.inputReader();
        System.out.println(output.readLine());
        kill("QUIT", child.pid());
        while (!output.readLine().startsWith("\tat SignalsAndChildren.main(SignalsAndChildren.java:")) {}
        System.out.println("the dump shows main");
        kill("TERM", child.pid());
        System.out.println(output.lines().filter(line -> line.equals("hook ran")).toList() + " " + child.waitFor());
    }

    static void kill(String signal, long pid) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid).start().waitFor();
    }
}
