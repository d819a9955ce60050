package scale;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/** The mean young pause of the same allocating loop beside 40 MB of old objects, and then beside ten times as much. */
public class OldGeneration {
    static final class Node {
        Node next;
        Object payload;

        Node(Node next) { this.next = next; }
    }

    static final int NODES_PER_MB = (1 << 20) / 16, ALLOCATIONS = 300_000_000;
    static final Node[] RECENT = new Node[4096];
    static Node old;

    /** The number of collections, and their milliseconds. */
    static long[] collections() {
        long[] totals = new long[2];
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            totals[0] += collector.getCollectionCount();
            totals[1] += collector.getCollectionTime();
        }
        return totals;
    }

    static void churn(int allocations) {
        for (int i = 0; i < allocations; i++) old.payload = RECENT[i % RECENT.length] = new Node(null);
    }

    public static void main(String[] args) {
        int nodes = 0;
        for (int megabytes : new int[] {40, 400}) {
            for (; nodes < megabytes * NODES_PER_MB; nodes++) old = new Node(old);
            System.gc();
            // Eden has grown for the building, and takes a while to shrink again.
            churn(ALLOCATIONS);
            long[] before = collections();
            churn(ALLOCATIONS);
            long[] after = collections();
            long count = after[0] - before[0];
            System.out.printf("%d MB old: %d pauses of %.0f us%n", megabytes, count, 1000.0 * (after[1] - before[1]) / count);
        }
    }
}
