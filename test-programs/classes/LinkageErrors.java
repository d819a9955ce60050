import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;

/** Runs code that was compiled against each Old class with the matching New class in its place. */
public class LinkageErrors {
    static class Evolving extends ClassLoader {
        Evolving() {
            super("evolving", null);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (name.equals("OldRemoved")) throw new ClassNotFoundException(name);
            byte[] bytes = read(name.replace("Old", "New"));
            if (bytes == null) bytes = read(name);
            if (bytes == null) throw new ClassNotFoundException(name);
            String text = new String(bytes, StandardCharsets.ISO_8859_1).replace("New", "Old");
            return defineClass(name, text.getBytes(StandardCharsets.ISO_8859_1), 0, bytes.length);
        }

        static byte[] read(String name) {
            try (InputStream in = LinkageErrors.class.getResourceAsStream(name + ".class")) {
                return in == null ? null : in.readAllBytes();
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        var run = new Evolving().loadClass("LinkageCases").getDeclaredMethod("run", int.class);
        run.setAccessible(true);
        for (int which = 0; which < 30; which++) {
            String first = null;
            for (int attempt = 0; attempt < 2; attempt++) {
                String outcome;
                try {
                    outcome = "returned " + run.invoke(null, which);
                } catch (InvocationTargetException e) {
                    outcome = e.getCause() + (e.getCause().getCause() == null ? "" : " <- " + e.getCause().getCause());
                }
                outcome = outcome.replaceAll("@(0x)?[0-9a-f]+", "@id");
                if (!outcome.equals(first)) System.out.println(which + (attempt == 0 ? ": " : " again: ") + outcome);
                first = outcome;
            }
        }
    }
}

class LinkageCases {
    static Object run(int which) {
        switch (which) {
            case 0: return new OldRemoved();
            case 1: return new OldMembers().goneField;
            case 2: return new OldMembers().goneMethod(1, new String[0]);
            case 3: return new OldMembers().nowStaticField;
            case 4: return OldMembers.nowInstanceField;
            case 5: return new OldMembers().nowStaticMethod();
            case 6: return OldMembers.nowInstanceMethod();
            case 7: return new OldMembers().nowPrivateField;
            case 8: return new OldMembers().nowPrivateMethod();
            case 9: return new OldMembers().nowFinalField = 3;
            case 10: return OldMembers.nowFinalStatic = 3;
            case 11: return new OldMembers(1L);
            case 12: return new OldNowAbstract();
            case 13: return OldNowInterface.make();
            case 14: return OldNowClass.make();
            case 15: return new ExtendsNowFinal();
            case 16: return new OverridesNowFinal();
            case 17: return new ExtendsNowInterface();
            case 18: return new ImplementsNowClass();
            case 19: return ((OldService) new OldLacksMethod()).serve();
            case 20: return ((OldBase) new OldLacksOverride()).work();
            case 21: return ((OldService) new OldLeftService()).serve();
            case 22: return new HasBothDefaults().side();
            case 23: return new ExtendsNowSealed();
            case 24: return new OldCycleA();
            case 25: return FailingInitializer.value;
            case 26: return ChildOfFailing.own;
            case 27: return new CallsNowAbstract().work();
            case 28: return OldCallsHider.call(new HidesMethod());
            default: return (Runnable) OldMembers::goneTarget;
        }
    }
}

class OldRemoved {}

class OldMembers {
    int goneField, nowStaticField, nowPrivateField, nowFinalField;
    static int nowInstanceField, nowFinalStatic;
    OldMembers() {}
    OldMembers(long gone) {}
    long goneMethod(int a, String[] b) { return 0; }
    int nowStaticMethod() { return 0; }
    static int nowInstanceMethod() { return 0; }
    int nowPrivateMethod() { return 0; }
    static void goneTarget() {}
}

class NewMembers {
    static int nowStaticField;
    int nowInstanceField;
    private int nowPrivateField;
    final int nowFinalField = hashCode();
    static final int nowFinalStatic = "".length();
    static int nowStaticMethod() { return 0; }
    int nowInstanceMethod() { return 0; }
    private int nowPrivateMethod() { return 0; }
}

class OldNowAbstract {}
abstract class NewNowAbstract {}

class OldNowInterface { static int make() { return 0; } }
interface NewNowInterface { static int make() { return 0; } }
class ExtendsNowInterface extends OldNowInterface {}

interface OldNowClass { static int make() { return 0; } }
class NewNowClass { static int make() { return 0; } }
class ImplementsNowClass implements OldNowClass {}

class OldNowFinal {}
final class NewNowFinal {}
class ExtendsNowFinal extends OldNowFinal {}

class OldFinalMethod { void step(int by) {} }
class NewFinalMethod { final void step(int by) {} }
class OverridesNowFinal extends OldFinalMethod { void step(int by) {} }

interface OldService { default int serve() { return 0; } }
interface NewService { int serve(); }
class OldLacksMethod implements OldService {}
class OldLeftService implements OldService { public int serve() { return 0; } }
class NewLeftService { public int serve() { return 0; } }

class OldBase { int work() { return 0; } }
abstract class NewBase { abstract int work(); }
class OldLacksOverride extends OldBase {}
class CallsNowAbstract extends OldBase { int work() { return super.work(); } }

interface OldLeft { default int side() { return 0; } }
interface OldRight {}
interface NewRight { default int side() { return 1; } }
class HasBothDefaults implements OldLeft, OldRight {}

class OldNowSealed {}
sealed class NewNowSealed permits NewOnlyChild {}
final class NewOnlyChild extends NewNowSealed {}
class ExtendsNowSealed extends OldNowSealed {}

class OldCycleA extends OldCycleB {}
class OldCycleB {}
class NewCycleB extends NewCycleA {}
class NewCycleA extends OldCycleB {}

interface OldHider {}
interface NewHider { int hide(); }
class HidesMethod implements OldHider { int hide() { return 0; } }
class OldCallsHider { static int call(OldHider hider) { return 0; } }
class NewCallsHider { static int call(NewHider hider) { return hider.hide(); } }

class FailingInitializer { static int value = Integer.parseInt("seven"); }
class ChildOfFailing extends FailingInitializer { static int own = 1; }
