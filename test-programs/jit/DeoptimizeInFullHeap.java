// vm-options: -Xmx8m --sync-compile --dont-inline *::work
// A frame whose objects were never allocated deoptimizes when the heap is full. Its handlers must still run, and its
// locks be released.
public class DeoptimizeInFullHeap {
    static final class Link { Link next; }

    static final Object LOCK = new Object();
    static Link hoard;
    static int entered, left;

    /** Returns how many links found room. */
    static int hoard() {
        int count = 0;
        try {
            for (;; count++) { Link link = new Link(); link.next = hoard; hoard = link; }
        } catch (OutOfMemoryError full) {
            return count;
        }
    }

    static long[] row() { return new long[16]; }

    static long work(int n) {
        long[][] local = {row(), row(), row(), row(), row(), row(), row(), row(), row(), row(), row(), row()};
        entered++;
        synchronized (LOCK) {
            try {
                if (n < 0) local[1][1] = 100;
                return local[0][0] + local[1][1];
            } finally {
                left++;
            }
        }
    }

    public static void main(String[] args) {
        for (int n = 0; n < 30_000; n++) work(n);
        Thread.holdsLock(LOCK);
        // After an error there may be a little room again.
        while (hoard() > 0) {}
        try {
            work(-1);
        } catch (OutOfMemoryError wasNotRemoved) {
            // Tiers that allocate the array fail before they enter.
        }
        hoard = null;
        System.out.println("finally ran each time: " + (entered == left));
        System.out.println("still locked: " + Thread.holdsLock(LOCK));
    }
}
