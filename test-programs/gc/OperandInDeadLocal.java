/** An operand that was also stored in a local, which is never read, follows its object through a collection. */
public class OperandInDeadLocal {
    static final class Box {
        int value;
    }

    static int valueOf(Box box, Object filler) {
        return box.value + (filler == null ? 1 : 0);
    }

    static int pass(Box[] boxes) {
        Box unread;
        return valueOf(unread = boxes[0], new long[100]);
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 30_000; i++) {
            Box[] boxes = {new Box()};
            boxes[0].value = i;
            sum += pass(boxes);
        }
        System.out.println(sum);
    }
}
