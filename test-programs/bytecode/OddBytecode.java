import java.util.function.IntFunction;

/** Rules of the JVM that javac's output never depends on. Each case runs often enough to be compiled. */
public class OddBytecode {
    public interface Odd {
        boolean toBoolean(int x);
        byte toByte(int x);
        char toChar(int x);
        short toShort(int x);
        int throwNull(int x);
        int unlockOwnLock(int x);
        int unlockStranger(int x);
        int castToMissing(Object o);
        int loopBySwitch(int x);
        int hugeFrame(int x);
        int enterLoopSideways(int x);
    }

    static Odd build() throws Exception {
        ClassBuilder b = new ClassBuilder("OddBytecode$Odd");
        for (String type : new String[] {"Boolean Z", "Byte B", "Char C", "Short S"}) {
            b.emit(27, 172);
            b.method(1, "to" + type.split(" ")[0], "(I)" + type.split(" ")[1], 1, 2);
        }
        b.emit(0, 1, 191);
        b.method(1, "throwNull", "(I)I", 1, 2);
        b.emit(42, 195, 27, 172);
        b.method(0x21, "unlockOwnLock", "(I)I", 1, 2);
        b.emit(42, 195, 27, 172);
        b.method(1, "unlockStranger", "(I)I", 1, 2);
        b.emit(43);
        b.type(192, "Missing");
        b.type(193, "Missing");
        b.emit(172);
        b.method(1, "castToMissing", "(Ljava/lang/Object;)I", 1, 2);

        // Counts on the operand stack while a switch branches backwards: iconst_0; iconst_2, iadd, iinc, iload_1.
        b.emit(3, 5, 96, 132, 1, -1, 27, 171);
        b.word(-6); b.word(1); b.word(0); b.word(17);
        b.emit(172);
        b.method(1, "loopBySwitch", "(I)I", 2, 2);

        b.emit(27);
        b.local(54, 5000);
        b.increment(5000, 300);
        b.local(21, 5000);
        b.emit(172);
        b.method(1, "hugeFrame", "(I)I", 1, 5001);

        // x &= 63; if (x < 0) goto head; goto side; head: x -= 4; side: if (x > 0) goto head; return x;
        b.emit(27, 16, 63, 126, 60, 27, 155, 0, 6, 167, 0, 6, 132, 1, -4, 27, 157, -1, -4, 27, 172);
        b.method(1, "enterLoopSideways", "(I)I", 2, 2);
        return (Odd) b.instance();
    }

    static void show(String name, IntFunction<Object> body) {
        String last = null;
        for (int round = 0; round < 300; round++) {
            String outcome;
            try {
                outcome = String.valueOf(body.apply(0x12348086));
            } catch (RuntimeException | LinkageError e) {
                outcome = e.getClass().getName();
            }
            if (!outcome.equals(last)) System.out.println(name + ": " + outcome);
            last = outcome;
        }
    }

    static long spread(int a, long b, Object c, double d, int e, long f, String g, float h) {
        return a + 3 * b + c.toString().length() + (long) d + 5 * e + 7 * f + g.length() + (long) h;
    }

    interface Spread { long of(int a, long b, Object c, double d, int e, long f, String g, float h); }

    static class SlowToStart {
        static int seen;
        static { for (int i = 0; i < 2000; i++) seen += next(); }
        static int next() { return new SlowToStart().hashCode() * 0 + (seen & 1) + 1; }
    }

    public static void main(String[] args) throws Exception {
        Odd odd = build();
        show("boolean", x -> odd.toBoolean(x) + " " + odd.toBoolean(x + 1));
        show("byte", x -> odd.toByte(x) + 0);
        show("char", x -> odd.toChar(x) + 0);
        show("short", x -> odd.toShort(x) + 0);
        show("throw null", odd::throwNull);
        show("return without the lock", odd::unlockOwnLock);
        show("unlock without the lock", odd::unlockStranger);
        show("null needs no class", x -> odd.castToMissing(null));
        show("an object does", x -> odd.castToMissing(odd));
        show("backward switch", x -> odd.loopBySwitch(1000));
        show("huge frame", odd::hugeFrame);
        show("only the side entry of a loop is used", odd::enterLoopSideways);
        Spread spread = OddBytecode::spread;
        show("stack arguments", x -> spread.of(x, 2, "three", 4.5, 5, 6, "seven", 8.5f));
        show("and an appendix", x -> x + "/" + (x + 1L) + "/" + x / 2.0 + "/" + (char) (x & 63 | 64) + "/" + -x);
        show("links during initialization", x -> SlowToStart.seen);
    }
}
