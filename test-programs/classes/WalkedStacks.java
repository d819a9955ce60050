import java.lang.StackWalker.Option;
import java.lang.StackWalker.StackFrame;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.function.Supplier;

/** StackWalker across batches, inside another walk, and past reflection and method handles. */
public class WalkedStacks {
    static final StackWalker WALKER = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);

    static <T> T descend(int depth, Supplier<T> bottom) {
        return depth == 0 ? bottom.get() : descend(depth - 1, bottom);
    }

    static class Callee {
        static Class<?> caller() { return WALKER.getCallerClass(); }

        static List<String> names(StackWalker walker) {
            return walker.walk(frames -> frames.map(StackFrame::getMethodName).toList());
        }
    }

    static long ownFrames() {
        return WALKER.walk(frames -> frames.filter(frame -> frame.getMethodName().equals("descend")).count());
    }

    public static void main(String[] args) throws Throwable {
        for (int depth : new int[] {0, 3, 7, 40, 1500}) System.out.println(depth + ": " + descend(depth, WalkedStacks::ownFrames));
        long nested = descend(50, () -> WALKER.walk(frames -> frames.mapToLong(frame -> descend(2, WalkedStacks::ownFrames)).sum()));
        System.out.println("nested: " + nested);
        descend(1, () -> WALKER.walk(frames -> frames.toList())).forEach(frame ->
            System.out.println(frame + " " + frame.getDeclaringClass() + " " + frame.getDescriptor() + " " + frame.getMethodType() + " at " + frame.getByteCodeIndex()));

        System.out.println(Callee.caller() + ", " + Callee.class.getDeclaredMethod("caller").invoke(null) + ", "
            + MethodHandles.lookup().findStatic(Callee.class, "caller", MethodType.methodType(Class.class)).invoke());
        var names = Callee.class.getDeclaredMethod("names", StackWalker.class);
        System.out.println(names.invoke(null, WALKER));
        System.out.println(names.invoke(null, StackWalker.getInstance(Option.SHOW_REFLECT_FRAMES)));
        System.out.println(descend(0, () -> Callee.names(StackWalker.getInstance(Option.SHOW_HIDDEN_FRAMES))));
        System.out.println(((MethodHandles.Lookup) MethodHandles.class.getMethod("lookup").invoke(null)).lookupClass());
    }
}
