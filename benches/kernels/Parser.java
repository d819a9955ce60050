package kernels;

import harness.Benchmark;
import harness.Seeded;

/** A recursive-descent parser that folds a JSON document into a hash. */
public final class Parser implements Benchmark {
    private final Seeded random = new Seeded();
    private final String text;
    private int position;

    public Parser() {
        StringBuilder document = new StringBuilder("[0");
        while (document.length() < 30_000) generate(document.append(", "), 4);
        text = document.append(']').toString();
    }

    private void generate(StringBuilder out, int depth) {
        int kind = random.nextInt(depth == 0 ? 3 : 5);
        switch (kind) {
            case 0 -> out.append(random.nextInt(200_000) - 50_000);
            case 1 -> out.append("\"item \\\"").append(random.nextInt(1000)).append("\\\"\"");
            case 2 -> out.append(random.nextInt(2) == 0);
            default -> {
                out.append(kind == 3 ? '[' : '{');
                for (int left = 1 + random.nextInt(4); left > 0; left--) {
                    if (kind == 4) out.append("\"key").append(left).append("\": ");
                    generate(out, depth - 1);
                    if (left > 1) out.append(", ");
                }
                out.append(kind == 3 ? ']' : '}');
            }
        }
    }

    private char peek() {
        while (text.charAt(position) == ' ') position++;
        return text.charAt(position);
    }

    private boolean accept(char expected) {
        boolean found = peek() == expected;
        if (found) position++;
        return found;
    }

    private void expect(char expected) {
        if (!accept(expected)) throw new IllegalStateException("expected " + expected + " at " + position);
    }

    private long value() {
        return switch (peek()) {
            case '[' -> array();
            case '{' -> object();
            case '"' -> string();
            case 't' -> word("true");
            case 'f' -> word("false");
            default -> number();
        };
    }

    private long array() {
        expect('[');
        long hash = 1;
        do hash = 31 * hash + value();
        while (accept(','));
        expect(']');
        return hash;
    }

    private long object() {
        expect('{');
        long hash = 2;
        do {
            long key = string();
            expect(':');
            hash += key ^ value();
        } while (accept(','));
        expect('}');
        return hash;
    }

    private long string() {
        expect('"');
        long hash = 3;
        for (char c = text.charAt(position++); c != '"'; c = text.charAt(position++)) {
            hash = 31 * hash + (c == '\\' ? text.charAt(position++) : c);
        }
        return hash;
    }

    private long word(String word) {
        for (int i = 0; i < word.length(); i++) expect(word.charAt(i));
        return word.length();
    }

    private long number() {
        boolean negative = accept('-');
        long number = 0;
        for (char c = peek(); c >= '0' && c <= '9'; c = text.charAt(++position)) number = 10 * number + c - '0';
        return negative ? -number : number;
    }

    @Override
    public long runOnce() {
        position = 0;
        return value();
    }
}
