package idioms;

import harness.Chosen;
import harness.Seeded;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.ToIntFunction;

/** Streams, Optional and sorting as a program has them: several callers give the same library code their own lambdas. */
public final class SharedLibrary extends Chosen {
    private static final int CALLERS = 5;

    private record Point(int x, int y) {}

    private final int[] numbers = new Seeded().ints(COUNT, 1000);
    private final List<Integer> boxed = Arrays.stream(numbers).boxed().toList();
    private final List<Point> points = boxed.stream().map(x -> new Point(x, x * 31 % 1000)).toList();

    public SharedLibrary(String[] words) {
        super(words);
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "streams" -> inTurn(
                () -> Arrays.stream(numbers).filter(x -> x % 3 != 0).map(x -> x * x).sum(),
                () -> Arrays.stream(numbers).map(x -> x + 7).map(x -> x ^ 5).filter(x -> x > 50).count(),
                () -> Arrays.stream(numbers).filter(x -> x < 900).map(x -> x >> 1).reduce(0, (a, b) -> a ^ b),
                () -> boxed.stream().filter(x -> x > 100).mapToLong(x -> x * 3L).sum(),
                () -> points.stream().filter(p -> p.x() > 20).filter(p -> p.y() > 20).mapToInt(Point::y).sum());
            case "optionals" -> inTurn(
                () -> sum(x -> Optional.of(x).filter(p -> p.x() > 100).map(Point::y).orElse(1)),
                () -> sum(x -> Optional.of(x).map(Point::x).filter(y -> y < 900).orElse(2)),
                () -> sum(x -> Optional.of(x).filter(p -> p.y() > 50).map(p -> p.x() + p.y()).orElse(3)),
                () -> sum(x -> Optional.of(x).map(p -> p.x() & 63).map(y -> y + 1).orElse(4)),
                () -> sum(x -> Optional.of(x).filter(p -> p.x() != p.y()).flatMap(p -> Optional.of(p.y())).orElse(5)));
            case "sorts" -> inTurn(
                () -> median(Comparator.comparingInt(Point::x)),
                () -> median(Comparator.comparingInt(Point::y).reversed()),
                () -> median((a, b) -> Integer.compare(a.x() + a.y(), b.x() + b.y())),
                () -> median(Comparator.<Point>comparingInt(p -> p.x() & 15).thenComparingInt(Point::y)),
                () -> median(Comparator.comparingLong(p -> (long) p.x() * p.y())));
            default -> null;
        };
    }

    private static LongSupplier inTurn(LongSupplier... callers) {
        return () -> {
            long sum = 0;
            for (LongSupplier caller : callers) sum += caller.getAsLong();
            return sum;
        };
    }

    private long sum(ToIntFunction<Point> function) {
        long sum = 0;
        for (Point point : points) sum += function.applyAsInt(point);
        return sum;
    }

    private long median(Comparator<Point> order) {
        List<Point> sorted = new ArrayList<>(points);
        sorted.sort(order);
        return sorted.get(COUNT / 2).x();
    }

    @Override
    public int operations() {
        return CALLERS * COUNT;
    }
}
