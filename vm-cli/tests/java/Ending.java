/** Gets a method compiled, and then ends in the way that its argument names. */
public class Ending {
    static int hot(int n) {
        return n * 31 + 7;
    }

    static sun.misc.Unsafe unsafe() throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        return (sun.misc.Unsafe) field.get(null);
    }

    static void readThroughStaleAddress() throws Exception {
        var unsafe = unsafe();
        Object[] holder = {new int[1]};
        long address = Integer.toUnsignedLong(unsafe.getInt(holder, unsafe.ARRAY_OBJECT_BASE_OFFSET)) << 3;
        System.gc();
        System.out.println(unsafe.getInt(address));
    }

    public static void main(String[] args) throws Exception {
        int sum = 0;
        for (int i = 0; i < 200_000; i++) sum += hot(i);
        System.out.println(sum);
        switch (args[0]) {
            case "exit" -> System.exit(7);
            case "halt" -> Runtime.getRuntime().halt(9);
            case "throw" -> throw new IllegalStateException("outer", new ArithmeticException("inner"));
            case "collect" -> System.gc();
            case "crash" -> unsafe().putLong(1L << 60, 0);
            case "stale" -> readThroughStaleAddress();
            default -> {}
        }
    }
}
