import java.io.ByteArrayOutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** The string intrinsics, with one odd character at each position of strings around the vector sizes. */
public class StringLoops {
    static long digest;

    static void note(int value) {
        digest = digest * 1_000_003 + value;
    }

    static void noteAll(String text) {
        note(text.length());
        for (int i = 0; i < text.length(); i++) note(text.charAt(i));
    }

    static void exercise(char[] plain, int position, char odd) throws Exception {
        char[] chars = plain.clone();
        if (position < chars.length) chars[position] = odd;
        String usual = new String(plain);
        String text = new String(chars);
        noteAll(text);
        note(text.equals(usual) ? 1 : 0);
        note(text.equals(new String(chars)) ? 1 : 0);
        note(text.compareTo(usual));
        note(usual.compareTo(text));
        note(text.compareTo(usual.substring(0, position)));
        note(usual.substring(0, position).compareTo(text));
        for (int from = -1; from <= chars.length + 1; from += 3) note(text.indexOf(odd, from));

        int start = position / 2;
        char[] copy = new char[chars.length + 4];
        text.getChars(start, chars.length, copy, 2);
        note(Arrays.hashCode(copy));
        noteAll(new String(chars, start, chars.length - start));

        byte[] latin1 = text.getBytes(StandardCharsets.ISO_8859_1);
        noteAll(new String(latin1, 0, position, StandardCharsets.UTF_8));
        noteAll(new String(latin1, start, latin1.length - start, StandardCharsets.UTF_8));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (Writer writer = new OutputStreamWriter(bytes, StandardCharsets.UTF_8)) {
            writer.write(chars);
        }
        note(Arrays.hashCode(bytes.toByteArray()));
    }

    public static void main(String[] args) throws Exception {
        for (char odd : new char[] {0, '!', 0x7f, 0x80, 0xff, 0x100, 0x8061}) {
            for (int length = 0; length <= 50; length++) {
                char[] plain = new char[length];
                for (int i = 0; i < length; i++) plain[i] = (char) ('a' + i % 26);
                for (int position = 0; position <= length; position++) exercise(plain, position, odd);
            }
            System.out.println(Integer.toHexString(odd) + " " + Long.toHexString(digest));
        }
    }
}
