import java.util.ArrayList;
import java.util.List;

/** Allocates known amounts, keeps some of them for a while, and ends as its argument says. */
public class Hoard {
    static class Point { int x, y; }
    static class Base { byte flag; }
    static class Entry extends Base {
        Point own = new Point();
        Point common;
        long[] data = new long[3];
        Entry next;
        long stamp;
    }

    static final List<Entry> ENTRIES = new ArrayList<>();
    static volatile Object sink;

    /** 400 MB in arrays of 1,016 bytes, and 160 MB in objects of 16, in a strict rhythm. */
    static void churn() {
        for (int i = 0; i < 400_000; i++) {
            sink = new byte[1000];
            for (int k = 0; k < 25; k++) sink = new Point();
        }
    }

    /** 20 arrays that are each far larger than the distance between samples. */
    static void large() {
        for (int i = 0; i < 20; i++) sink = new int[2_000_000];
    }

    /** 200,000 entries of 40 bytes, each with 16 and 40 more. */
    static void keep() {
        Point common = new Point();
        for (int i = 0; i < 200_000; i++) {
            Entry entry = new Entry();
            entry.common = common;
            ENTRIES.add(entry);
        }
    }

    public static void main(String[] args) {
        keep();
        char[] local = new char[2_000_000];
        System.gc();
        System.out.println(local.length);
        ENTRIES.clear();
        churn();
        large();
        sink = null;
        if (args[0].equals("exit")) System.exit(7);
        if (args[0].equals("throw")) throw new IllegalStateException("on purpose");
    }
}
