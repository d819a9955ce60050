package dispatch;

import harness.Benchmark;
import harness.Seeded;
import java.util.Arrays;

/**
 * A site that warms up on three receivers and is then timed on one of them ("narrowing"), so that no guess fails. The
 * twin ("clean") sees only that one.
 */
public final class NarrowingMix implements Benchmark {
    private final ChangingMix.Coder[] kinds = {new ChangingMix.Coder0(), new ChangingMix.Coder1(), new ChangingMix.Coder2()};
    private final ChangingMix.Coder[] coders = new ChangingMix.Coder[10_000];
    private final byte[] data = new byte[Seeded.opaque(8)];

    public NarrowingMix(String[] words) {
        Seeded random = new Seeded();
        for (int i = 0; i < coders.length; i++) coders[i] = kinds[random.nextInt(kinds.length)];
        if (words[0].equals("clean")) afterWarmUp();
    }

    @Override
    public void afterWarmUp() {
        Arrays.fill(coders, kinds[2]);
    }

    @Override
    public long runOnce() {
        long sum = 0;
        for (ChangingMix.Coder coder : coders) sum += coder.work(data);
        return sum;
    }

    @Override
    public int operations() {
        return coders.length;
    }
}
