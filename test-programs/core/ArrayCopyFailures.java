import java.util.Arrays;

/** Each way in which System.arraycopy fails, with its message and with what it has copied by then. */
public class ArrayCopyFailures {
    public static void main(String[] args) {
        Object[] all = {null, "text", new int[2], new long[3], new String[] {"a", "b"}, new Object[] {"a", 1}, new Integer[2]};
        for (Object source : all) {
            for (Object target : all) copy(source, 0, target, 0, 2);
        }
        int[][] ranges = {{-1, 0, 1}, {0, -1, 1}, {0, 0, -1}, {3, 0, 0}, {0, 1, 2}, {1, 1, Integer.MAX_VALUE}, {2, 2, 0}};
        for (int[] range : ranges) {
            copy(new char[2], range[0], new char[2], range[1], range[2]);
            copy(new String[2], range[0], new Object[2], range[1], range[2]);
        }
        String[] partial = new String[4];
        copy(new Object[] {"a", null, 1, "d"}, 0, partial, 0, 4);
        System.out.println(Arrays.toString(partial));
    }

    static void copy(Object source, int from, Object target, int to, int length) {
        try {
            System.arraycopy(source, from, target, to, length);
            System.out.println("copied");
        } catch (RuntimeException e) {
            System.out.println(e);
        }
    }
}
