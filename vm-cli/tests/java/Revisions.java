import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Each scenario runs until the VM's own log, which is the first argument, shows what it waits for. */
public class Revisions {
    interface Step { int next(int x); }
    static final class Add implements Step { public int next(int x) { return x + 1; } }
    static final class Twice implements Step { public int next(int x) { return x * 2; } }
    static final class Flip implements Step { public int next(int x) { return ~x; } }

    static final Step[] STEPS = {new Add(), new Twice(), new Flip()};
    static volatile boolean isDone;
    static volatile int firstStep;

    static int fold(Step step) {
        int sum = 0;
        for (int i = 0; i < 100; i++) sum += step.next(i);
        return sum;
    }

    static int adding() { return fold(STEPS[0]); }
    static int doubling() { return fold(STEPS[1]); }

    static void callers() {
        while (!isDone) check(adding() == 5050 && doubling() == 9900);
    }

    /** One endless frame, whose receivers are of three classes and then of one. No branch shows the change. */
    static void narrowing() {
        int[] results = {6, 10, -6};
        for (long i = 0; !isDone; i++) {
            int at = Math.max((int) (i % 3), firstStep);
            check(STEPS[at].next(5) == results[at]);
        }
    }

    static void check(boolean holds) {
        if (!holds) throw new AssertionError();
    }

    static void awaitLine(String log, String[] words) {
        try {
            for (int found = 0; found < words.length; Thread.sleep(50)) {
                String text = Files.readString(Path.of(log));
                // Only once tier 2 has compiled for all three, however long that takes.
                if (text.contains("\"caller\":\"Revisions::narrowing\"")) firstStep = 2;
                for (found = 0; found < words.length && text.contains(words[found]); ) found++;
            }
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        } finally {
            isDone = true;
        }
    }

    public static void main(String[] args) {
        new Thread(() -> awaitLine(args[0], args[2].split(";"))).start();
        if (args[1].equals("callers")) callers();
        else narrowing();
    }
}
