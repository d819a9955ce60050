package dispatch;

import harness.Benchmark;
import harness.Seeded;

/** The objects that a dispatch case calls, made from its three words: mix, order and place. */
abstract class Population implements Benchmark {
    private static final int OBJECTS = 10_000;
    /** More outcomes than a branch predictor can remember. */
    private static final int LONG_SEQUENCE = 250_000;

    /** Each receiver's weight in the mix. */
    final int[] weights;
    /** The receiver of each object, as an index into {@link #weights}. */
    final int[] kinds = new int[OBJECTS];
    /** The objects to call, in order. */
    final int[] sequence;
    private final boolean callIsInLoop;

    Population(String[] words) {
        weights = parseMix(words[0]);
        int total = 0;
        for (int weight : weights) total += weight;
        for (int i = 0; i < OBJECTS; i++) {
            for (int slot = i % total; slot >= weights[kinds[i]]; kinds[i]++) slot -= weights[kinds[i]];
        }
        sequence = new int[words[1].equals("long") ? LONG_SEQUENCE : OBJECTS];
        for (int i = 0; i < sequence.length; i++) sequence[i] = i % OBJECTS;
        switch (words[1]) {
            case "cyclic" -> {}
            case "shuffled" -> new Seeded().shuffle(kinds);
            case "long" -> new Seeded().shuffle(sequence);
            default -> throw new IllegalArgumentException("the order is shuffled, cyclic or long");
        }
        callIsInLoop = switch (words[2]) {
            case "loop" -> true;
            case "call" -> false;
            default -> throw new IllegalArgumentException("the place is call or loop");
        };
    }

    /** Reads weights such as {@code 18:1:1}, or {@code 8way} for equal shares. */
    private static int[] parseMix(String mix) {
        boolean equal = mix.endsWith("way");
        String[] parts = mix.split(equal ? "w" : ":");
        int[] weights = new int[equal ? Integer.parseInt(parts[0]) : parts.length];
        for (int i = 0; i < weights.length; i++) weights[i] = equal ? 1 : Integer.parseInt(parts[i]);
        return weights;
    }

    /** One coder for each weight. They are loaded by name, so that not even the verifier loads any other. */
    final Object[] loadCoders() throws ReflectiveOperationException {
        Object[] coders = new Object[weights.length];
        for (int i = 0; i < coders.length; i++) {
            String name = getClass().getName().concat("$Coder").concat(Integer.toString(i));
            coders[i] = Class.forName(name).getDeclaredConstructor().newInstance();
        }
        return coders;
    }

    static byte[] data(int object) {
        return new byte[1 + object % 8];
    }

    /** Calls a method named {@code outOfLine} on each object, which makes the call under test. */
    abstract long callEach();

    /** Makes the call under test directly in the loop. */
    abstract long loopOverAll();

    @Override
    public final long runOnce() {
        return callIsInLoop ? loopOverAll() : callEach();
    }

    @Override
    public final int operations() {
        return sequence.length;
    }
}
