package harness;

/** Runs the programs whose packages are named, and prints a line per test with a checksum for each phase. */
public abstract class Driver extends Inputs {
    private static final int PHASES = 4;
    private static final int[] EDGES = {0, 1, -1, 127, 128, 255, 32768, 65535, Integer.MIN_VALUE, Integer.MAX_VALUE};
    /** Stack traces are slow, so only this many are read for one test in one phase. */
    private static final int TRACES = 2;

    protected abstract int tests();

    /** How often the test is called in each phase. */
    protected abstract int calls(int test);

    /** Resets the program's static state for a phase. */
    protected abstract void enter(int phase);

    protected abstract long call(int test, int x);

    /** A checksum of the static state. */
    protected abstract long state();

    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) {
            Driver program = (Driver) Class.forName(name + ".Main").getConstructor().newInstance();
            System.out.print(program.report() + "end " + name + "\n");
            System.out.flush();
        }
    }

    private String report() {
        long[][] sums = new long[tests()][PHASES];
        for (int phase = 0; phase < PHASES; phase++) {
            for (int test = 0; test < sums.length; test++) {
                sums[test][phase] = run(test, phase);
            }
        }
        StringBuilder text = new StringBuilder();
        for (int test = 0; test < sums.length; test++) {
            text.append('t').append(test);
            for (long sum : sums[test]) {
                text.append(' ').append(Long.toHexString(sum));
            }
            text.append('\n');
        }
        return text.toString();
    }

    private long run(int test, int phase) {
        enter(phase);
        long sum = 0;
        int random = test * 1000 + phase;
        int traces = 0;
        for (int left = calls(test); left > 0; left--) {
            random = random * 1103515245 + 12345;
            int x = phase >= 2 && left % 8 == 0 ? EDGES[(random >>> 8) % EDGES.length] : random ^ random >>> 15;
            try {
                sum += call(test, x);
            } catch (RuntimeException | ExceptionInInitializerError | NoClassDefFoundError e) {
                sum += e.getClass().getName().hashCode() + (traces++ < TRACES ? origin(e) : 0);
            }
            sum = (sum ^ sum >>> 29) * 0x9e3779b97f4a7c15L;
        }
        return sum + state();
    }

    /** The message, and the lines of the program's own frames. */
    private static long origin(Throwable e) {
        boolean hasFixedMessage = e instanceof ArithmeticException || e instanceof IndexOutOfBoundsException;
        return (hasFixedMessage ? String.valueOf(e.getMessage()).hashCode() : 0) + place(e);
    }
}
