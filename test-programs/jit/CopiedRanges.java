import java.util.Arrays;

/** A copy that has always been within its array clears nothing, and still pads with zeros when it first is not. */
public class CopiedRanges {
    static int copy(byte[] bytes, int from, int to) {
        return Arrays.hashCode(Arrays.copyOfRange(bytes, from, to));
    }

    public static void main(String[] args) {
        byte[] bytes = new byte[100];
        Arrays.fill(bytes, (byte) -1);
        int sum = 0;
        for (int i = 0; i < 400_000; i++) sum = sum * 31 + copy(bytes, i % 30, 30 + i % 71);
        System.out.println(sum);
        System.out.println(copy(bytes, 90, 180));
        try {
            copy(bytes, 101, 101);
        } catch (ArrayIndexOutOfBoundsException expected) {
            System.out.println(expected.getMessage());
        }
    }
}
