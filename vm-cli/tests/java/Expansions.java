/** Library calls that the optimizer can spell out, each beside one that it cannot. */
public class Expansions {
    static final int[] SHORT = {1, 2, 3};
    static Object kept;

    static double known(int n) {
        kept = SHORT.clone();
        kept = new int[2][4];
        return Math.pow(Math.min(n, 9), 2);
    }

    static void unknown(int[] values) {
        kept = values.clone();
        kept = new int[values.length][4];
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) {
            known(i);
            unknown(SHORT);
        }
    }
}
