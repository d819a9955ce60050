package library;

import harness.Chosen;
import harness.Seeded;
import java.nio.charset.StandardCharsets;
import java.util.function.LongSupplier;

/** Methods of String, on lines of about 60 characters. A second word {@code wide} takes them beyond Latin-1. */
public final class Strings extends Chosen {
    private final String[] lines = new String[COUNT];
    private final String[] copies = new String[COUNT];
    private final char rare;
    private final String needle;

    public Strings(String[] words) {
        super(words);
        char first = words.length > 1 ? '\u0430' : 'a';
        Seeded random = new Seeded();
        for (int i = 0; i < COUNT; i++) {
            char[] line = new char[20 + random.nextInt(80)];
            for (int j = 0; j < line.length; j++) line[j] = (char) (first + random.nextInt(20));
            lines[i] = new String(line);
            copies[i] = new String(line);
        }
        rare = (char) (first + 22);
        needle = lines[0].substring(5, 9);
    }

    private interface Work {
        int on(String line, String copy);
    }

    @Override
    protected LongSupplier choose(String name) {
        Work work = switch (name) {
            case "equals" -> (line, copy) -> line.equals(copy) ? 1 : 0;
            case "compare" -> (line, copy) -> line.compareTo(copy) + 1;
            case "find-char" -> (line, copy) -> line.indexOf(rare);
            case "find-string" -> (line, copy) -> line.indexOf(needle);
            case "starts-with" -> (line, copy) -> line.startsWith(copy) ? 1 : 0;
            case "fresh-hash" -> (line, copy) -> line.substring(1).hashCode();
            case "to-chars" -> (line, copy) -> line.toCharArray()[7];
            case "from-chars" -> (line, copy) -> new String(line.toCharArray()).charAt(7);
            case "latin1-bytes" -> (line, copy) -> line.getBytes(StandardCharsets.ISO_8859_1)[7];
            case "append" -> (line, copy) -> new StringBuilder().append(line).append(' ').append(copy).toString().length();
            case "intern" -> (line, copy) -> line.intern().length();
            default -> null;
        };
        return work == null ? null : () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) sum += work.on(lines[i], copies[i]);
            return sum;
        };
    }
}
