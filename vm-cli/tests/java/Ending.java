/** Gets a method compiled, and then ends in the way that its argument names. */
public class Ending {
    static int hot(int n) {
        return n * 31 + 7;
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 200_000; i++) sum += hot(i);
        System.out.println(sum);
        switch (args[0]) {
            case "exit" -> System.exit(7);
            case "halt" -> Runtime.getRuntime().halt(9);
            case "throw" -> throw new IllegalStateException("outer", new ArithmeticException("inner"));
            case "collect" -> System.gc();
            default -> {}
        }
    }
}
