package costs;

import harness.Benchmark;

/** One element of an array or of a linked list. The words are the shape and the number of elements. */
public final class Summing implements Benchmark {
    private record Node(int value, Node next) {}

    private final int[] array;
    private Node head;

    public Summing(String[] words) {
        array = new int[Integer.parseInt(words[1])];
        for (int i = 0; i < array.length; i++) {
            array[i] = i;
            if (words[0].equals("list")) head = new Node(i, head);
        }
    }

    @Override
    public long runOnce() {
        long sum = 0;
        if (head == null) for (int value : array) sum += value;
        for (Node node = head; node != null; node = node.next) sum += node.value;
        return sum;
    }

    @Override
    public int operations() {
        return array.length;
    }
}
