package idioms;

import harness.Chosen;
import harness.Seeded;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/** Streams and Optional, for each element. */
public final class Functional extends Chosen {
    private final int[] numbers = new Seeded().ints(COUNT, 1000);
    private final List<Integer> boxed = Arrays.stream(numbers).boxed().toList();

    public Functional(String[] words) {
        super(words);
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "int-stream" -> () -> Arrays.stream(numbers).filter(x -> x % 3 != 0).map(x -> x * x).sum();
            case "object-stream" -> () -> boxed.stream().filter(x -> x > 100).map(x -> x + 1).mapToLong(x -> x).sum();
            case "grouping" -> () -> boxed.stream().collect(Collectors.groupingBy(x -> x & 15, Collectors.counting())).get(3);
            case "optional" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += Optional.of(boxed.get(i)).filter(x -> x > 100).map(x -> x * 2).orElse(1);
                return sum;
            };
            default -> null;
        };
    }
}
