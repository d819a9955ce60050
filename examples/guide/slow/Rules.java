import java.util.Random;

/** Scores readings by a list of rules. */
public class Rules {
    interface Rule {
        int score(int reading);
    }

    static final Rule[] RULES = {
        r -> r & 1, r -> r >> 8, r -> r % 3, r -> r ^ 21, r -> Math.min(r, 90), r -> Math.max(r, 10),
        r -> r * 5, r -> r / 7, r -> r | 64, r -> r << 2, r -> Math.abs(r - 500), r -> 1000 - r};

    static long total(int[] readings) {
        long total = 0;
        for (int reading : readings) {
            for (Rule rule : RULES) total += rule.score(reading);
        }
        return total;
    }

    public static void main(String[] args) {
        int[] readings = new Random(1).ints(500, 0, 1000).toArray();
        long total = 0;
        for (int round = 0; round < 60_000; round++) total += total(readings);
        System.out.println(total);
    }
}
