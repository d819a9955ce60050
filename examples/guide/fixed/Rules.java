import java.util.Random;
import java.util.function.IntUnaryOperator;

/** Scores readings by a list of rules, each of which has a loop of its own. */
public class Rules {
    interface Rule {
        int score(int[] readings);
    }

    static final Rule[] RULES = {
        a -> sum(a, r -> r & 1), a -> sum(a, r -> r >> 8), a -> sum(a, r -> r % 3), a -> sum(a, r -> r ^ 21),
        a -> sum(a, r -> Math.min(r, 90)), a -> sum(a, r -> Math.max(r, 10)), a -> sum(a, r -> r * 5),
        a -> sum(a, r -> r / 7), a -> sum(a, r -> r | 64), a -> sum(a, r -> r << 2),
        a -> sum(a, r -> Math.abs(r - 500)), a -> sum(a, r -> 1000 - r)};

    static int sum(int[] readings, IntUnaryOperator score) {
        int sum = 0;
        for (int reading : readings) sum += score.applyAsInt(reading);
        return sum;
    }

    static long total(int[] readings) {
        long total = 0;
        for (Rule rule : RULES) total += rule.score(readings);
        return total;
    }

    public static void main(String[] args) {
        int[] readings = new Random(1).ints(500, 0, 1000).toArray();
        long total = 0;
        for (int round = 0; round < 60_000; round++) total += total(readings);
        System.out.println(total);
    }
}
