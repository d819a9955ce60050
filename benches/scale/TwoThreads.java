package scale;

/** The throughput of two threads that allocate and share nothing, over that of one. */
public class TwoThreads {
    record Node(Node next, int value) {}

    static class Worker extends Thread {
        final Node[] recent = new Node[1024];
        long sum;

        @Override public void run() {
            for (int batch = 0; batch < 500; batch++) sum += work(recent);
        }
    }

    static long work(Node[] recent) {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            Node old = recent[i & 1023];
            recent[i & 1023] = new Node(new Node(null, i), i * 31);
            if (old != null) sum += old.value() + old.next().value();
        }
        return sum;
    }

    static long nanosFor(int threads) throws InterruptedException {
        Worker[] workers = new Worker[threads];
        long start = System.nanoTime();
        for (int i = 0; i < threads; i++) (workers[i] = new Worker()).start();
        for (Worker worker : workers) worker.join();
        return System.nanoTime() - start;
    }

    public static void main(String[] args) throws InterruptedException {
        long one = Long.MAX_VALUE, two = Long.MAX_VALUE;
        for (int round = 0; round < 7; round++) {
            one = Math.min(one, nanosFor(1));
            two = Math.min(two, nanosFor(2));
        }
        System.out.printf("one thread %d ms, two threads %d ms: %.2f times the throughput%n", one / 1_000_000, two / 1_000_000, 2.0 * one / two);
    }
}
