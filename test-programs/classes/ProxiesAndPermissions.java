// vm-options: -Djava.security.manager=allow
import java.io.IOException;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.function.IntBinaryOperator;

/** Dynamic proxies, and the stack as a security manager sees it. */
@SuppressWarnings("removal")
public class ProxiesAndPermissions {
    interface Store {
        long put(String key, double value) throws IOException;

        default String label() { return "store " + put0(); }

        private int put0() { return 1; }
    }

    static class Inspector extends SecurityManager {
        String context() { return Arrays.toString(getClassContext()); }
    }

    static void show(String what, Callable<?> action) {
        try {
            System.out.println(what + ": " + action.call());
        } catch (Exception e) {
            System.out.println(what + ": " + e.getClass().getName() + (e.getCause() == null ? "" : " <- " + e.getCause()));
        }
    }

    public static void main(String[] args) throws Exception {
        Store store = (Store) Proxy.newProxyInstance(Store.class.getClassLoader(), new Class<?>[] {Store.class, Runnable.class}, (proxy, method, arguments) -> {
            if (method.isDefault()) return InvocationHandler.invokeDefault(proxy, method, arguments);
            if (arguments == null) throw new IOException(method.getName());
            return switch ((String) arguments[0]) {
                case "null" -> null;
                case "int" -> (Object) 1;
                case "declared" -> throw new IOException("declared");
                default -> (Object) ((Double) arguments[1]).longValue();
            };
        });
        for (String key : new String[] {"fine", "null", "int", "declared"}) show(key, () -> store.put(key, 7.5));
        show("default", store::label);
        show("undeclared", store::hashCode);
        var max = MethodHandles.lookup().findStatic(Math.class, "max", MethodType.methodType(int.class, int.class, int.class));
        show("handle as interface", () -> MethodHandleProxies.asInterfaceInstance(IntBinaryOperator.class, max).applyAsInt(3, 9));

        // The boot loader now has a package that is in no file.
        Class<?> bootProxy = Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null).getClass();
        show("packages", () -> Arrays.stream(Package.getPackages()).map(Package::getName).filter(name -> name.equals("java.lang") || name.equals(bootProxy.getPackageName())).toList());

        var inspector = new Inspector();
        System.out.println(Inspector.class.getDeclaredMethod("context").invoke(inspector));
        System.setSecurityManager(inspector);
        show("allowed", () -> System.getProperty("java.specification.version"));
        show("denied", () -> System.getProperty("user.home"));
        var nothing = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
        show("restricted", () -> AccessController.doPrivileged((PrivilegedAction<String>) () -> System.getProperty("java.specification.version"), nothing));
        show("through reflection", () -> System.class.getMethod("getProperty", String.class).invoke(null, "user.home"));
        show("library's own privilege", () -> java.time.ZoneId.of("Europe/Paris").getRules().isFixedOffset());
    }
}
