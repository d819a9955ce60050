package idioms;

import harness.Chosen;
import harness.Seeded;
import java.nio.charset.StandardCharsets;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Building, searching and converting strings, for each word. */
public final class Text extends Chosen {
    private static final Pattern NUMBER = Pattern.compile("[a-z]+(\\d{2,})");

    private final int[] numbers = new Seeded().ints(COUNT, 100_000);
    private final String[] items = new String[COUNT];
    private final String joined;

    public Text(String[] words) {
        super(words);
        for (int i = 0; i < COUNT; i++) items[i] = "item" + numbers[i];
        joined = String.join(" ", items);
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "builder" -> () -> {
                StringBuilder text = new StringBuilder();
                for (int i = 0; i < COUNT; i++) text.append(items[i]).append(' ').append(numbers[i]);
                return text.toString().length();
            };
            case "concat" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += (items[i] + ":" + numbers[i]).length();
                return sum;
            };
            case "format" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += String.format("%s=%d", items[i], numbers[i]).length();
                return sum;
            };
            case "hash" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += items[i].substring(1).hashCode();
                return sum;
            };
            case "split" -> () -> joined.split(" ").length;
            case "parse" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += Integer.parseInt(items[i], 4, items[i].length(), 10);
                return sum;
            };
            case "utf8" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += new String(items[i].getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).length();
                return sum;
            };
            case "regex" -> () -> {
                long sum = 0;
                for (Matcher matcher = NUMBER.matcher(joined); matcher.find();) sum += matcher.group(1).length();
                return sum;
            };
            default -> null;
        };
    }
}
