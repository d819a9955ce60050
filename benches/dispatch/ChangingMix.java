package dispatch;

import harness.Benchmark;
import harness.Seeded;

/**
 * A site that warms up on two receivers and is then timed on two others ("changing"). The twin ("clean") sees only
 * the later pair.
 */
public final class ChangingMix implements Benchmark {
    abstract static class Coder {
        abstract int work(byte[] data);
    }

    static final class Coder0 extends Coder { @Override int work(byte[] data) { return data.length + 1; } }
    static final class Coder1 extends Coder { @Override int work(byte[] data) { return data.length + 2; } }
    static final class Coder2 extends Coder { @Override int work(byte[] data) { return data.length + 3; } }
    static final class Coder3 extends Coder { @Override int work(byte[] data) { return data.length + 4; } }

    private final Coder[] coders = new Coder[10_000];
    private final byte[] data = new byte[Seeded.opaque(8)];

    public ChangingMix(String[] words) {
        if (words[0].equals("changing")) fill(new Coder0(), new Coder1());
        else afterWarmUp();
    }

    @Override
    public void afterWarmUp() {
        fill(new Coder2(), new Coder3());
    }

    private void fill(Coder common, Coder rare) {
        Seeded random = new Seeded();
        for (int i = 0; i < coders.length; i++) coders[i] = random.nextInt(10) == 0 ? rare : common;
    }

    private int outOfLine(Coder coder) {
        return coder.work(data);
    }

    @Override
    public long runOnce() {
        long sum = 0;
        for (Coder coder : coders) sum += outOfLine(coder);
        return sum;
    }

    @Override
    public int operations() {
        return coders.length;
    }
}
