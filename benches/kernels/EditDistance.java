package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Dynamic programming over two strings, one row at a time. */
public final class EditDistance implements Benchmark {
    private final Seeded random = new Seeded();
    private final String first = randomText();
    private final String second = randomText();

    private String randomText() {
        char[] letters = new char[200];
        for (int i = 0; i < letters.length; i++) letters[i] = "acgt".charAt(random.nextInt(4));
        return new String(letters);
    }

    @Override
    public long runOnce() {
        int[] previous = new int[second.length() + 1];
        int[] current = new int[previous.length];
        for (int j = 0; j < previous.length; j++) previous[j] = j;
        for (int i = 1; i <= first.length(); i++) {
            current[0] = i;
            for (int j = 1; j < current.length; j++) {
                int replace = previous[j - 1] + (first.charAt(i - 1) == second.charAt(j - 1) ? 0 : 1);
                current[j] = Math.min(replace, Math.min(previous[j], current[j - 1]) + 1);
            }
            int[] done = current;
            current = previous;
            previous = done;
        }
        return previous[second.length()];
    }
}
