import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Runs seeded random methods that javac would never write: deep operand stacks that live across branches, calls and
 * collections, every stack shuffle, wide locals, subroutines, and exceptions in the middle of expressions.
 * Arguments: the first seed and the number of seeds.
 */
public class RandomBytecode {
    public interface Program {
        long run(int i, long j, float f, double d, Box box, int[] ints);
    }

    public interface Sized {
        int size(int extra);
    }

    /** What the programs call. Most of it is small enough to be inlined. */
    public static class Box implements Sized {
        public static long sum;
        public static boolean sZ; public static byte sB; public static char sC; public static short sS;
        public static int sI; public static volatile long sJ; public static float sF; public static double sD;
        public static Box sA;
        public static boolean[] aZ; public static byte[] aB; public static char[] aC; public static short[] aS;
        public static int[] aI; public static long[] aJ; public static float[] aF; public static double[] aD;
        public static Box[] aA;
        public boolean Z; public byte B; public char C; public short S;
        public volatile int I; public long J; public float F; public double D; public Box A;

        public Box(int i) { I = i; }
        public static void sink(int x) { sum = sum * 31 + x; }
        public static void sink(long x) { sum = sum * 33 + x; }
        public static void sink(float x) { sink(Float.floatToIntBits(x)); }
        public static void sink(double x) { sink(Double.doubleToLongBits(x)); }
        public static void sink(Box x) { sink(x == null ? -1 : x.I); }
        public static void caught(Throwable t) { sink(t.getClass().getName().length()); }
        public int get() { return I; }
        public void set(int i) { I = i; }
        public int size(int extra) { return I + extra; }
        public int plus(Box other) { return I + other.I; }
        public final int bump() { return ++I; }
        public int bumpThenRead(Box other) { I++; return other.I; }
        public Box shifted(int by) { return new Box(I + by); }
        public static Box same(Box box) { return box; }
        public static int element(int index) { return aI[index & 8]; }
        public static int quotient(int a, int b) { int c = a / b; return c * c + a; }
        public static int second(int a, int b) { return b; }
        public static byte low(long x) { return (byte) x; }
        public static double square(double x) { return x * x; }
        public static int larger(int a, int b) { return a > b ? a : b; }
        public static boolean isSmall(long x) { return x >= 0 && x < 100; }
        public static double clamp(double x, float low) { return x < low ? low : isSmall((long) x) ? x : 100; }
        public Box orElse(Box other) { return other == null || I > other.I ? this : other; }
        public void raise(int to) { if (to > I) I = to; }
        public static int checked(int x) {
            if (x == 7) throw new IllegalArgumentException();
            return x == 8 ? larger(x, sI) + aI[1] : x;
        }
        public static synchronized float half(float x) { return x / 2; }
        public synchronized long locked(long x) { return J += x; }
        public static long many(long a, int b, double c, Box d, float e, long f) {
            sink(c); sink(d); sink(e);
            return a - b + 3 * f;
        }
        public static int litter(int x) { return new int[x & 255].length; }
    }

    /** First used halfway through, when calls of {@link Box}'s methods have been bound. */
    public static class Crate extends Box {
        Crate(int i) { super(i); }
        @Override public int get() { return ~I; }
        @Override public int size(int extra) { return I - extra; }
        @Override public Box shifted(int by) { return null; }
        static Box of(int i) { return new Crate(i); }
    }

    public static void main(String[] args) throws Exception {
        int first = args.length > 0 ? Integer.parseInt(args[0]) : 0;
        int count = args.length > 1 ? Integer.parseInt(args[1]) : 40;
        List<Program> programs = new ArrayList<>();
        for (int seed = first; seed < first + count; seed++) programs.add((Program) new Generator(seed).instance());
        long[] sums = new long[count];
        for (boolean overridden : new boolean[] {false, true}) {
            for (int i = 0; i < count; i++) sums[i] = sums[i] * 7 + exercise(programs.get(i), overridden);
        }
        for (int i = 0; i < count; i++) System.out.println(first + i + " " + Long.toHexString(sums[i]));
    }

    static long exercise(Program program, boolean overridden) {
        Box.sum = Box.sJ = Box.sI = Box.sS = Box.sB = 0; Box.sC = 0; Box.sD = Box.sF = 0; Box.sZ = false;
        Box.aZ = new boolean[8]; Box.aB = new byte[8]; Box.aC = new char[8]; Box.aS = new short[8];
        Box.aI = new int[8]; Box.aJ = new long[8]; Box.aF = new float[8]; Box.aD = new double[8];
        Box.aA = overridden ? new Crate[8] : new Box[8];
        Random random = new Random(1);
        for (int round = 0; round < 120; round++) {
            Box.sA = new Box(round);
            Box box = overridden && round % 3 == 0 ? Crate.of(round) : new Box(-round);
            int i = round % 2 == 0 ? round / 2 - 9 : random.nextInt();
            Box.sink(program.run(i, random.nextLong() >> round, i / 3f, random.nextDouble() * i, box, Box.aI));
        }
        return Box.sum;
    }

    /** Writes one program. A type is a descriptor's letter, with A for a box. */
    static class Generator extends ClassBuilder {
        static final String KINDS = "IJFDA", ELEMENTS = "IJFDABCSZ", BOX = "RandomBytecode$Box";
        static final int INTS = 8, COUNTERS = 30, RETURN_ADDRESS = 40;
        /** By kind: an argument, then locals of all three encodings. */
        static final int[][] LOCALS = {{1, 9, 10, 11, 300}, {2, 12, 14, 301}, {4, 16, 303}, {5, 17, 19, 304}, {7, 21, 306}};
        static final long[] EDGES = {0, 1, -1, 2, 3, 7, 8, 10, 31, 32, 63, 64, 255, -128, 1000, 65536, 1_000_003,
            Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE, 1L << 32};
        static final double[] FLOAT_EDGES = {0, -0.0, 0.5, -2.5, 1e10, -1e19, 1e300, Double.NaN, 1 / 0.0, Float.MIN_VALUE};
        /** Opcode of the call, name, arguments with the receiver, result. */
        static final String[] CALLS = {"182 get A I", "182 set AI V", "185 size AI I", "182 plus AA I", "182 bump A I",
            "182 bumpThenRead AA I", "182 shifted AI A", "184 same A A", "184 element I I", "184 quotient II I",
            "184 second II I", "184 low J B", "184 square D D", "184 larger II I", "184 half F F", "182 locked AJ J",
            "184 many JIDAFJ J", "184 litter I I", "184 isSmall J Z", "184 clamp DF D", "182 orElse AA A",
            "182 raise AI V", "184 checked I I"};

        final Random random;
        String stack = "";
        /** Operands below this belong to an enclosing construct. */
        int floor, nesting;

        Generator(int seed) {
            super("RandomBytecode$Program");
            random = new Random(seed * 0x9e3779b97f4a7c15L);
            for (char kind : KINDS.toCharArray()) {
                int[] locals = LOCALS[KINDS.indexOf(kind)];
                for (int i = 1; i < locals.length; i++) {
                    local(21 + KINDS.indexOf(kind), locals[0]);
                    local(54 + KINDS.indexOf(kind), locals[i]);
                }
            }
            for (int i = 0; i < 16; i++) statement();
            for (char kind : KINDS.toCharArray()) {
                for (int local : LOCALS[KINDS.indexOf(kind)]) {
                    if (random.nextBoolean()) continue;
                    local(21 + KINDS.indexOf(kind), local);
                    invoke(184, BOX, "sink", "(" + descriptor(kind) + ")V");
                }
            }
            emit(0x20, 0xad);
            method(1, "run", "(IJFDL" + BOX + ";[I)J", 100, 310);
        }

        static String descriptor(char type) { return type == 'A' ? "L" + BOX + ";" : "" + type; }
        static char kindOf(char type) { return "BCSZ".indexOf(type) < 0 ? type : 'I'; }
        static int slots(String kinds) { return kinds.length() + kinds.replaceAll("[^JD]", "").length(); }
        int below(int bound) { return random.nextInt(bound); }
        char any(String types) { return types.charAt(below(types.length())); }
        int anyLocal(char kind) { int[] locals = LOCALS[KINDS.indexOf(kind)]; return locals[below(locals.length)]; }
        char top() { return stack.length() > floor ? stack.charAt(stack.length() - 1) : any(KINDS); }
        void replace(int popped, String pushed) { stack = stack.substring(0, stack.length() - popped) + pushed; }

        /** Makes the stack end in these kinds, using what is there already if it can. */
        void need(String kinds) {
            int present = kinds.length();
            while (!stack.substring(floor).endsWith(kinds.substring(0, present))) present--;
            for (char kind : kinds.substring(present).toCharArray()) push(kind);
        }

        void statement() {
            int start = size();
            if (below(8) == 0) subroutine(); else region(4 + below(20));
            int end = size(), skip = branch(below(4) == 0 ? 200 : 167);
            handler(start, end, size());
            invoke(184, BOX, "caught", "(Ljava/lang/Throwable;)V");
            bind(skip);
        }

        /** Random steps that leave the stack as they found it. */
        void region(int steps) {
            int outer = floor;
            floor = stack.length();
            nesting++;
            for (int i = 0; i < steps; i++) step();
            while (stack.length() > floor) consume();
            nesting--;
            floor = outer;
        }

        void step() {
            if (stack.length() > 24 && stack.length() > floor) { consume(); return; }
            switch (below(nesting < 3 ? 24 : 20)) {
                case 0, 1, 2, 3, 4 -> push(any(KINDS));
                case 5, 6, 7, 8 -> arithmetic();
                case 9 -> convert();
                case 10, 11 -> shuffle();
                case 12, 13 -> { need("" + top()); consume(); }
                case 14 -> increment(anyLocal('I'), below(4) == 0 ? below(60000) - 30000 : below(9) - 4);
                case 15 -> field(any(ELEMENTS));
                case 16 -> element(any(ELEMENTS));
                case 17, 18 -> call(CALLS[below(CALLS.length)].split(" "));
                case 19 -> object();
                case 20, 21 -> conditional();
                case 22 -> loop();
                default -> choice();
            }
        }

        void push(char kind) {
            long edge = EDGES[below(EDGES.length)];
            double fraction = FLOAT_EDGES[below(FLOAT_EDGES.length)];
            int form = below(8);
            if (form > 2) local(21 + KINDS.indexOf(kind), anyLocal(kind));
            else if (kind == 'A' && below(12) == 0) emit(1);
            else if (kind == 'A') member(178, 9, BOX, "sA", descriptor('A'));
            else if (form == 0) emit(switch (kind) { case 'I' -> 2 + below(7); case 'J' -> 9 + below(2); case 'F' -> 11 + below(3); default -> 14 + below(2); });
            else if (kind == 'I') constant((int) edge);
            else if (kind == 'J') number(5, edge);
            else if (kind == 'F') number(4, Float.floatToIntBits((float) fraction));
            else number(6, Double.doubleToLongBits(fraction));
            stack += kind;
        }

        void consume() {
            char kind = top();
            int how = below(8);
            if (how == 0) emit(slots("" + kind) == 1 ? 87 : 88);
            else if (how < 5) local(54 + KINDS.indexOf(kind), anyLocal(kind));
            else invoke(184, BOX, "sink", "(" + descriptor(kind) + ")V");
            replace(1, "");
        }

        void arithmetic() {
            char kind = top() == 'A' ? 'I' : top();
            if (kind == 'A') kind = 'J';
            int offset = KINDS.indexOf(kind), op = below(offset < 2 ? 13 : 7);
            if (op == 5) { need("" + kind); emit(116 + offset); return; }
            if (op == 6 && kind != 'I') { need("" + kind + kind); compare(kind); return; }
            if (op == 6) op = 0;
            need("" + kind + (op >= 7 && op <= 9 ? 'I' : kind));
            emit(op < 5 ? 96 + 4 * op + offset : 120 + 2 * (op - 7) + offset);
            replace(1, "");
        }

        void compare(char kind) {
            emit(kind == 'J' ? 148 : (kind == 'F' ? 149 : 151) + below(2));
            replace(2, "I");
        }

        void convert() {
            int which = below(15);
            need("" + "IJFDI".charAt(which / 3));
            emit(133 + which);
            replace(1, "" + "JFDIFDIJDIJFIII".charAt(which));
        }

        /** The kinds that fill exactly so many slots, ending `skip` values below the top; null if none do. */
        String covering(int slots, int skip) {
            for (int from = stack.length() - skip; from >= floor; from--) {
                String kinds = stack.substring(from, stack.length() - skip);
                if (slots(kinds) == slots) return kinds;
            }
            return null;
        }

        void shuffle() {
            int which = below(7);
            String copied = covering(which == 6 ? 1 : 1 + which / 3, 0);
            String passed = copied == null ? null : covering(which == 6 ? 1 : which % 3, copied.length());
            if (passed == null) return;
            emit(89 + which);
            replace(copied.length() + passed.length(), copied + passed + (which == 6 ? "" : copied));
        }

        void field(char type) {
            int access = below(4);
            String operands = (access >= 2 ? "A" : "") + (access % 2 == 1 ? "" + kindOf(type) : "");
            need(operands);
            member(178 + access, 9, BOX, (access < 2 ? "s" : "") + type, descriptor(type));
            replace(operands.length(), access % 2 == 0 ? "" + kindOf(type) : "");
        }

        void element(char type) {
            boolean stores = random.nextBoolean();
            char kind = kindOf(type);
            if (stores) need("" + kind);
            if (type == 'I') local(25, INTS); else member(178, 9, BOX, "a" + type, "[" + descriptor(type));
            if (below(3) == 0) constant(below(10) - 1); else local(21, anyLocal('I'));
            if (below(8) > 0) emit(16, 7, 126);
            if (stores) emit(slots("" + kind) == 1 ? 93 : 94, 88);
            emit((stores ? 79 : 46) + ELEMENTS.indexOf(type == 'Z' ? 'B' : type));
            replace(stores ? 1 : 0, stores ? "" : "" + kind);
        }

        void call(String[] call) {
            int opcode = Integer.parseInt(call[0]);
            need(call[2]);
            StringBuilder parameters = new StringBuilder("(");
            for (char type : call[2].substring(opcode == 184 ? 0 : 1).toCharArray()) parameters.append(descriptor(type));
            char result = call[3].charAt(0);
            invoke(opcode, opcode == 185 ? "RandomBytecode$Sized" : BOX, call[1], parameters + ")" + descriptor(result));
            if (opcode == 185) emit(slots(call[2]), 0);
            replace(call[2].length(), result == 'V' ? "" : "" + kindOf(result));
        }

        void object() {
            int which = below(8);
            need(which < 3 ? "A" : "I");
            if (which == 0) type(192, below(6) == 0 ? "RandomBytecode$Crate" : BOX);
            else if (which == 1) type(193, random.nextBoolean() ? "RandomBytecode$Crate" : "RandomBytecode$Sized");
            else if (which == 2) { member(178, 9, BOX, "aI", "[I"); local(58, 41); local(25, 41); emit(194); local(25, 41); emit(195); }
            else if (which < 5) { type(187, BOX); emit(90, 95); invoke(183, BOX, "<init>", "(I)V"); }
            else {
                emit(16, 63, 126, 4, 100);
                if (which == 5) emit(188, 4 + below(8));
                else if (which == 6) type(189, BOX);
                else { emit(5); type(197, "[[[J"); emit(2); }
                emit(190);
            }
            replace(1, "" + "AIAAAIII".charAt(which));
        }

        void conditional() {
            char kind = top();
            boolean alone = "IA".indexOf(kind) >= 0 && random.nextBoolean();
            need(alone ? "" + kind : "" + kind + kind);
            if ("IA".indexOf(kind) < 0) { compare(kind); alone = true; }
            int otherwise = branch(kind == 'A' ? (alone ? 198 : 165) + below(2) : (alone ? 153 : 159) + below(6));
            replace(alone ? 1 : 2, "");
            region(below(5));
            if (random.nextBoolean()) { bind(otherwise); return; }
            char result = any(KINDS);
            push(result);
            int join = branch(167);
            replace(1, "");
            bind(otherwise);
            push(result);
            bind(join);
        }

        void loop() {
            int counter = COUNTERS + nesting;
            constant(2 + below(5));
            local(54, counter);
            int header = size();
            region(2 + below(10));
            increment(counter, -1);
            local(21, counter);
            if (random.nextBoolean()) { branchTo(157, header); return; }
            int exit = branch(158);
            branchTo(below(4) == 0 ? 200 : 167, header);
            bind(exit);
        }

        void choice() {
            need("I");
            emit(16, 15, 126, 6, 100);
            replace(1, "");
            int start = size(), cases = below(8), low = below(6) - 4;
            boolean isTable = cases > 0 && random.nextBoolean();
            emit(isTable ? 170 : 171);
            while (size() % 4 != 0) emit(0);
            List<Integer> offsets = new ArrayList<>(List.of(word(0)));
            if (isTable) { word(low); word(low + cases - 1); } else word(cases);
            for (int i = 0; i < cases; i++) {
                if (!isTable) word(low + 2 * i);
                offsets.add(word(0));
            }
            for (int offset : offsets) {
                patch(offset, 4, size() - start);
                region(below(3));
            }
        }

        void subroutine() {
            int first = branch(168);
            region(3);
            int second = branch(201), skip = branch(167);
            bind(first);
            bind(second);
            int address = random.nextBoolean() ? RETURN_ADDRESS : 308;
            local(58, address);
            region(6);
            local(169, address);
            bind(skip);
        }
    }
}

/** Assembles a class of version 49, which needs no stack maps, that implements one interface. */
class ClassBuilder extends ClassLoader {
    private final ByteArrayOutputStream pool = new ByteArrayOutputStream(), methods = new ByteArrayOutputStream();
    private final Map<String, Integer> constants = new HashMap<>();
    private final List<Integer> handlers = new ArrayList<>();
    private final byte[] code = new byte[65535];
    private final String implemented;
    private int size, poolCount = 1, methodCount;

    ClassBuilder(String implemented) {
        super(ClassBuilder.class.getClassLoader());
        this.implemented = implemented;
        emit(42);
        invoke(183, "java/lang/Object", "<init>", "()V");
        emit(177);
        method(1, "<init>", "()V", 1, 1);
    }

    private static void shorts(ByteArrayOutputStream out, int... values) {
        for (int value : values) { out.write(value >> 8); out.write(value); }
    }

    private int entry(int tag, int... halves) {
        Integer known = constants.putIfAbsent(tag + java.util.Arrays.toString(halves), poolCount);
        if (known != null) return known;
        pool.write(tag);
        shorts(pool, halves);
        poolCount += halves.length == 4 ? 2 : 1;
        return poolCount - (halves.length == 4 ? 2 : 1);
    }

    private int text(String text) {
        Integer known = constants.putIfAbsent("'" + text, poolCount);
        if (known != null) return known;
        pool.write(1);
        try { new DataOutputStream(pool).writeUTF(text); } catch (IOException e) { throw new AssertionError(e); }
        return poolCount++;
    }

    int size() { return size; }
    void emit(int... bytes) { for (int b : bytes) code[size++] = (byte) b; }
    void withOperand(int opcode, int operand) { emit(opcode, operand >> 8, operand); }
    int word(int value) { emit(value >> 24, value >> 16, value >> 8, value); return size - 4; }
    void patch(int at, int bytes, int value) { for (int i = 0; i < bytes; i++) code[at + i] = (byte) (value >> 8 * (bytes - 1 - i)); }
    void type(int opcode, String name) { withOperand(opcode, entry(7, text(name))); }
    void handler(int start, int end, int handler) { if (start < end) handlers.addAll(List.of(start, end, handler, 0)); }
    void invoke(int opcode, String owner, String name, String type) { member(opcode, opcode == 185 ? 11 : 10, owner, name, type); }

    void member(int opcode, int tag, String owner, String name, String type) {
        withOperand(opcode, entry(tag, entry(7, text(owner)), entry(12, text(name), text(type))));
    }

    void constant(int value) {
        if (value == (byte) value) emit(16, value);
        else if (value == (short) value) withOperand(17, value);
        else number(3, value);
    }

    void number(int tag, long bits) {
        int high = (int) (bits >> 32), low = (int) bits;
        int index = tag >= 5 ? entry(tag, high >> 16, high, low >> 16, low) : entry(tag, low >> 16, low);
        if (tag < 5 && index < 256 && index % 2 == 0) emit(18, index); else withOperand(tag < 5 ? 19 : 20, index);
    }

    /** A load, a store or {@code ret}, in its shortest form. */
    void local(int opcode, int index) {
        if (index > 255) { emit(196); withOperand(opcode, index); }
        else if (index > 3 || opcode == 169) emit(opcode, index);
        else emit((opcode < 54 ? 26 + 4 * (opcode - 21) : 59 + 4 * (opcode - 54)) + index);
    }

    void increment(int index, int delta) {
        if (index < 256 && delta == (byte) delta) emit(132, index, delta);
        else emit(196, 132, index >> 8, index, delta >> 8, delta);
    }

    int branch(int opcode) {
        int at = size;
        emit(opcode);
        size += opcode >= 200 ? 4 : 2;
        return at;
    }

    void branchTo(int opcode, int target) { aim(branch(opcode), target); }
    void bind(int branch) { aim(branch, size); }
    private void aim(int branch, int target) { patch(branch + 1, (code[branch] & 255) >= 200 ? 4 : 2, target - branch); }

    /** Ends a method with the code so far. */
    void method(int flags, String name, String type, int maxStack, int maxLocals) {
        int length = 12 + size + 2 * handlers.size();
        shorts(methods, flags, text(name), text(type), 1, text("Code"), length >> 16, length, maxStack, maxLocals, 0, size);
        methods.write(code, 0, size);
        shorts(methods, handlers.size() / 4);
        for (int value : handlers) shorts(methods, value);
        shorts(methods, 0);
        handlers.clear();
        size = 0;
        methodCount++;
    }

    Object instance() throws Exception {
        int self = entry(7, text("Generated")), parent = entry(7, text("java/lang/Object")), role = entry(7, text(implemented));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        shorts(out, 0xcafe, 0xbabe, 0, 49, poolCount);
        pool.writeTo(out);
        shorts(out, 0x21, self, parent, 1, role, 0, methodCount);
        methods.writeTo(out);
        shorts(out, 0);
        return defineClass("Generated", out.toByteArray(), 0, out.size()).getConstructor().newInstance();
    }
}
