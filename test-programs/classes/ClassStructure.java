import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/** What reflection tells of nesting, records, annotations and hidden classes. */
public class ClassStructure {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE, ElementType.FIELD, ElementType.METHOD, ElementType.PARAMETER, ElementType.RECORD_COMPONENT, ElementType.TYPE_USE})
    @interface Tag {
        String value() default "d\u00e9faut";
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Numbers {
        int i() default 1;
        long j() default 2;
        float f() default 3;
        double d() default 4;
    }

    sealed interface Tree<T> permits Leaf, Fork {}

    @Tag("leaf")
    record Leaf<T>(@Tag("v") T value, int weight) implements Tree<T>, Serializable {
        Leaf {}
    }

    private static final class Fork<T> implements Tree<T>, Serializable {
        static final Object MARK = new Object();
        @Tag List<@Tag("element") String> names;

        @Numbers(i = -1, j = 1L << 40, f = 0.5f, d = 1e100)
        <E extends Exception> void visit(int depth, @Tag("p") T[] items) throws E, InterruptedException {}
    }

    static String sorted(Object[] items) {
        return items == null ? "null" : Arrays.stream(items).map(String::valueOf).sorted().toList().toString();
    }

    static void describe(Class<?> c) {
        System.out.println(c.getName() + " [" + Modifier.toString(c.getModifiers()) + "] simple=" + c.getSimpleName() + " super=" + c.getSuperclass()
            + " interfaces=" + Arrays.toString(c.getGenericInterfaces()) + " declaring=" + c.getDeclaringClass() + " enclosing=" + c.getEnclosingClass()
            + " in=" + c.getEnclosingMethod() + " host=" + c.getNestHost() + " permits=" + sorted(c.getPermittedSubclasses()) + " record=" + c.isRecord());
    }

    public static void main(String[] args) throws Throwable {
        class Local {}
        for (Class<?> c : List.of(Tree.class, Leaf.class, Fork.class, Fork[].class, Local.class, new Object() {}.getClass(), int.class, void.class, int[][].class)) describe(c);
        System.out.println(sorted(ClassStructure.class.getDeclaredClasses()));
        System.out.println(sorted(Local.class.getNestMembers()));
        for (var component : Leaf.class.getRecordComponents()) {
            System.out.println(component + " " + component.getGenericType() + " " + component.getAccessor() + " " + sorted(component.getAnnotations()) + " " + component.getAnnotatedType());
        }
        System.out.println(sorted(Leaf.class.getAnnotations()) + " " + sorted(Leaf.class.getDeclaredConstructors()[0].getParameters()));
        var names = Fork.class.getDeclaredField("names");
        System.out.println(names.toGenericString() + " " + names.getAnnotatedType());
        var visit = Fork.class.getDeclaredMethod("visit", int.class, Object[].class);
        Numbers numbers = visit.getAnnotation(Numbers.class);
        System.out.println(visit.toGenericString() + " " + Arrays.deepToString(visit.getParameterAnnotations()) + " " + visit.getAnnotatedParameterTypes()[1]);
        System.out.println(numbers.i() + " " + numbers.j() + " " + numbers.f() + " " + numbers.d());

        var weight = Leaf.class.getDeclaredField("weight");
        weight.setAccessible(true);
        try {
            weight.setInt(new Leaf<>("x", 1), 2);
        } catch (IllegalAccessException e) {
            System.out.println(e.getMessage());
        }

        System.out.println("serialVersionUID " + ObjectStreamClass.lookup(Fork.class).getSerialVersionUID());
        var buffer = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(buffer)) {
            out.writeObject(new Object[] {new Leaf<>("v", 3), new Fork<>(), (Supplier<String> & Serializable) () -> "lambda"});
        }
        Object[] copy = (Object[]) new ObjectInputStream(new ByteArrayInputStream(buffer.toByteArray())).readObject();
        System.out.println(copy[0] + " " + copy[1].getClass() + " " + ((Supplier<?>) copy[2]).get());

        byte[] bytes = ClassStructure.class.getResourceAsStream("Template.class").readAllBytes();
        for (ClassOption[] options : new ClassOption[][] {{}, {ClassOption.NESTMATE}}) {
            Class<?> hidden = MethodHandles.lookup().defineHiddenClassWithClassData(bytes, 21, true, options).lookupClass();
            System.out.println(hidden.getName().replaceAll("0x[0-9a-f]+", "N") + " hidden=" + hidden.isHidden() + " own nest=" + (hidden.getNestHost() == hidden)
                + " value=" + ((IntSupplier) hidden.getDeclaredConstructor().newInstance()).getAsInt());
            try {
                Class.forName(hidden.getName());
            } catch (ClassNotFoundException e) {
                System.out.println("not found by name");
            }
        }
    }
}

class Template implements IntSupplier {
    static int twice(int value) { return 2 * value; }

    public int getAsInt() {
        try {
            return twice(MethodHandles.classData(MethodHandles.lookup(), "_", int.class));
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }
}
