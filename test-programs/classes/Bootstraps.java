import static java.lang.invoke.MethodType.methodType;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;

/** Dynamic constants, call sites and handle constants that javac never emits, and how their failures repeat. */
public class Bootstraps {
    static int calls;
    static final int FIXED = "".length();

    public static Object constant(Lookup lookup, String name, Class<?> type, Object... arguments) throws Throwable {
        calls++;
        return switch (name) {
            case "null" -> null;
            case "array" -> new int[] {1, 2};
            case "short" -> (short) -7;
            case "exception" -> throw new IOException("checked");
            case "error" -> throw new AssertionError("plain");
            case "linkage" -> throw new NoSuchFieldError("mine");
            default -> Arrays.deepToString(arguments);
        };
    }

    public static CallSite site(Lookup lookup, String name, MethodType type, Object... arguments) throws Throwable {
        Object value = constant(lookup, name, Object.class, arguments);
        return value == null ? null : new ConstantCallSite(MethodHandles.constant(value.getClass(), value).asType(methodType(Object.class)));
    }

    /** A class with one method, which returns what its one instruction pushes. */
    static class Builder {
        final ByteArrayOutputStream pool = new ByteArrayOutputStream();
        final List<int[]> bootstraps = new ArrayList<>();
        int count = 1;

        static void shorts(ByteArrayOutputStream out, int... values) {
            for (int value : values) out.writeBytes(new byte[] {(byte) (value >> 8), (byte) value});
        }

        int entry(int tag, int... values) {
            pool.write(tag);
            shorts(pool, values);
            return tag == 5 || tag == 6 ? (count += 2) - 2 : count++;
        }

        int text(String text) {
            pool.write(1);
            try {
                new DataOutputStream(pool).writeUTF(text);
            } catch (IOException e) {
                throw new AssertionError(e);
            }
            return count++;
        }

        int type(String name) { return entry(7, text(name)); }

        int member(int tag, String holder, String name, String type) { return entry(tag, type(holder), entry(12, text(name), text(type))); }

        int handle(int kind, int member) {
            pool.writeBytes(new byte[] {15, (byte) kind});
            shorts(pool, member);
            return count++;
        }

        int dynamic(int tag, String name, String type, int... arguments) {
            String rest = tag == 17 ? "Class;[Ljava/lang/Object;)Ljava/lang/Object;" : "invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";
            int method = member(10, "Bootstraps", tag == 17 ? "constant" : "site", "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/" + rest);
            int[] row = new int[arguments.length + 2];
            row[0] = handle(6, method);
            row[1] = arguments.length;
            System.arraycopy(arguments, 0, row, 2, arguments.length);
            int nameAndType = entry(12, text(name), text(type));
            bootstraps.add(row);
            return entry(tag, bootstraps.size() - 1, nameAndType);
        }

        int constant(String name, String type, int... arguments) { return dynamic(17, name, type, arguments); }

        byte[] build(String result, int opcode, int operand) {
            int returning = switch (result) { case "J" -> 173; case "D" -> 175; case "I", "S", "Z" -> 172; default -> 176; };
            byte[] code = Arrays.copyOf(new byte[] {(byte) opcode, (byte) (operand >> 8), (byte) operand}, opcode == 186 ? 6 : 4);
            code[code.length - 1] = (byte) returning;
            var body = new ByteArrayOutputStream();
            shorts(body, 0x21, type("Made"), type("java/lang/Object"), 0, 0, 1, 9, text("get"), text("()" + result), 1, text("Code"), 0, 12 + code.length, 2, 0, 0, code.length);
            body.writeBytes(code);
            shorts(body, 0, 0, 1, text("BootstrapMethods"), 0, 2 + 2 * bootstraps.stream().mapToInt(row -> row.length).sum(), bootstraps.size());
            bootstraps.forEach(row -> shorts(body, row));
            var file = new ByteArrayOutputStream();
            shorts(file, 0xCAFE, 0xBABE, 0, 61, count);
            file.writeBytes(pool.toByteArray());
            file.writeBytes(body.toByteArray());
            return file.toByteArray();
        }
    }

    static final String OBJECT = "Ljava/lang/Object;";

    static void run(String what, String result, int opcode, ToIntFunction<Builder> operand) throws Exception {
        var builder = new Builder();
        byte[] bytes = builder.build(result, opcode, operand.applyAsInt(builder));
        var get = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass().getMethod("get");
        List<String> outcomes = new ArrayList<>();
        calls = 0;
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                outcomes.add(Arrays.deepToString(new Object[] {get.invoke(null)}));
            } catch (InvocationTargetException e) {
                Throwable error = e.getCause();
                outcomes.add(error.getClass().getSimpleName() + (attempt > 0 || error.getCause() == null ? "" : " <- " + error.getCause().getClass().getSimpleName()));
            }
        }
        System.out.println(what + ": " + outcomes + " after " + calls + " calls");
    }

    static void load(String what, ToIntFunction<Builder> operand) throws Exception {
        run(what, OBJECT, 19, operand);
    }

    public static void main(String[] args) throws Exception {
        for (String name : List.of("none", "null", "array", "exception", "error", "linkage")) {
            load("constant " + name, b -> b.constant(name, OBJECT));
            run("site " + name, OBJECT, 186, b -> b.dynamic(18, name, "()" + OBJECT));
            load("argument " + name, b -> b.constant("outer", OBJECT, b.constant(name, OBJECT)));
        }
        for (String type : List.of("S", "I", "J", "D", "Z", "Ljava/lang/String;")) {
            run("short as " + type, type, "JD".contains(type) ? 20 : 19, b -> b.constant("short", type));
        }
        run("site of another type", "I", 186, b -> b.dynamic(18, "none", "()I"));
        load("every kind of argument", b -> b.constant("all", OBJECT, b.entry(3, -1, -2), b.entry(4, 0x3fc0, 0), b.entry(5, 1, 0, 0, 1), b.entry(6, 0x4004, 0, 0, 0),
            b.entry(8, b.text("text")), b.type("[[J"), b.entry(16, b.text("(IZ)V")), b.handle(8, b.member(10, "java/lang/Object", "<init>", "()V")), b.constant("short", "S")));
        load("own argument", b -> b.constant("self", OBJECT, 11));
        load("type of a missing class", b -> b.entry(16, b.text("(Lno/Such;)V")));
        load("type of a hidden package", b -> b.entry(16, b.text("(Ljdk/internal/misc/VM;)V")));
        load("getter", b -> b.handle(2, b.member(9, "Bootstraps", "calls", "I")));
        load("setter of a final field", b -> b.handle(4, b.member(9, "Bootstraps", "FIXED", "I")));
        load("missing field", b -> b.handle(1, b.member(9, "Bootstraps", "gone", "I")));
        load("missing method", b -> b.handle(5, b.member(10, "Bootstraps", "gone", "()V")));
        load("private method", b -> b.handle(5, b.member(10, "java/lang/String", "isLatin1", "()Z")));
        load("not static", b -> b.handle(6, b.member(10, "java/lang/String", "length", "()I")));
        load("interface as a class", b -> b.handle(6, b.member(10, "java/util/List", "of", "()Ljava/util/List;")));
        load("class as an interface", b -> b.handle(9, b.member(11, "java/lang/String", "length", "()I")));
        load("invoker", b -> b.handle(5, b.member(10, "java/lang/invoke/MethodHandle", "invokeExact", "(IJ)D")));
    }
}
