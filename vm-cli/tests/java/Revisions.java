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

    /** One endless frame, whose receivers are of three classes and then of one. */
    static void narrowing() {
        Step[] steps = STEPS.clone();
        for (long i = 0; !isDone; i++) {
            if (i == 3_000_000) steps[0] = steps[1] = steps[2];
            int at = (int) (i % 3);
            check(steps[at].next(5) == (i >= 3_000_000 || at == 2 ? -6 : at == 0 ? 6 : 10));
        }
    }

    static void check(boolean holds) {
        if (!holds) throw new AssertionError();
    }

    static void awaitLine(String log, String[] words) {
        try {
            for (int found = 0; found < words.length; Thread.sleep(50)) {
                String text = Files.readString(Path.of(log));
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
