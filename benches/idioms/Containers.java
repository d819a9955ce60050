package idioms;

import harness.Chosen;
import harness.Seeded;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/** Maps, lists and sorting, for each element. */
public final class Containers extends Chosen {
    private record Point(int x, int y) {}

    private final int[] keys = new Seeded().ints(COUNT, 400);
    private final List<Point> points = new ArrayList<>();

    private long count(Map<Integer, Integer> counts) {
        for (int key : keys) counts.merge(key, 1, Integer::sum);
        long sum = 0;
        for (Map.Entry<Integer, Integer> entry : counts.entrySet()) sum += (long) entry.getKey() * entry.getValue();
        return sum;
    }

    public Containers(String[] words) {
        super(words);
        for (int i = 0; i < COUNT; i++) points.add(new Point(keys[i], i));
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "hash-map" -> () -> count(new HashMap<>());
            case "tree-map" -> () -> count(new TreeMap<>());
            case "concurrent-map" -> () -> count(new ConcurrentHashMap<>());
            case "record-keys" -> () -> {
                Map<Point, Integer> seen = new HashMap<>();
                for (int i = 0; i < COUNT; i++) seen.putIfAbsent(new Point(keys[i] & 15, keys[i] >> 4), i);
                return seen.size();
            };
            case "iterator" -> () -> {
                long sum = 0;
                for (Point point : points) sum += point.x();
                return sum;
            };
            case "deque" -> () -> {
                ArrayDeque<Point> queue = new ArrayDeque<>();
                for (int i = 0; i < COUNT; i++) {
                    queue.addLast(points.get(i));
                    if (keys[i] < 150) queue.pollFirst();
                }
                return queue.size();
            };
            case "sort-objects" -> () -> {
                List<Point> sorted = new ArrayList<>(points);
                sorted.sort(Comparator.comparingInt(Point::x).thenComparingInt(Point::y));
                return sorted.get(COUNT / 2).y();
            };
            case "sort-ints" -> () -> {
                int[] sorted = keys.clone();
                Arrays.sort(sorted);
                return sorted[COUNT / 2];
            };
            default -> null;
        };
    }
}
