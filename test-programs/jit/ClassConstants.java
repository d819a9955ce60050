import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Random;
import java.util.function.LongSupplier;

/** Calls whose bodies differ by a constant read it from the class, until a class that has none arrives. */
public class ClassConstants {
    sealed interface Token {
        int kind();
        long weight(long base);
        int wide();
    }

    record Word() implements Token {
        public int kind() { return 0; }
        public long weight(long base) { return base - 32_768; }
        public int wide() { return 65_536; }
    }

    record Digit() implements Token {
        public int kind() { return -1; }
        public long weight(long base) { return base + 32_767; }
        public int wide() { return 1; }
    }

    record Space() implements Token {
        public int kind() { return 0; }
        public long weight(long base) { return base + 5; }
        public int wide() { return 2; }
    }

    record Late() implements Token {
        public int kind() { return 1; }
        public long weight(long base) { return base; }
        public int wide() { return 0; }
    }

    public static class Run implements LongSupplier {
        static int kind(Token token) { return token.kind(); }
        static long weight(Token token, long base) { return token.weight(base); }
        static int wide(Token token) { return token.wide(); }

        /** The loop is unrolled, so a trap in it has to work out the index of its own trip. */
        static long kinds(Token[] tokens) {
            long sum = 0;
            for (int i = 0; i < tokens.length; i++) sum = sum * 3 + tokens[i].kind();
            return sum;
        }

        private final int position;

        public Run(int position) {
            this.position = position;
        }

        public long getAsLong() {
            Token[] usual = {new Word(), new Digit(), new Space()}, tokens = new Token[200];
            Random random = new Random(position);
            for (int i = 0; i < tokens.length; i++) tokens[i] = usual[random.nextInt(usual.length)];
            long sum = 0;
            for (int round = 0; round < 300; round++) {
                if (round == 200) tokens[position] = new Late();
                sum = sum * 31 + kinds(tokens);
                for (Token token : tokens) sum = sum * 31 + kind(token) + weight(token, sum) + wide(token);
            }
            return sum;
        }
    }

    /** Each loader has classes of its own, so there come to be more tables than a class has room for. */
    public static void main(String[] args) throws Exception {
        URL[] path = {new File(System.getProperty("java.class.path")).toURI().toURL()};
        for (int position = 100; position < 116; position++) {
            Class<?> run = new URLClassLoader(path, null).loadClass(Run.class.getName());
            System.out.println(((LongSupplier) run.getConstructor(int.class).newInstance(position)).getAsLong());
        }
    }
}
