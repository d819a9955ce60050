import java.security.*;
import java.util.PropertyPermission;

/** Permission checks see the domains on the stack and the context of doPrivileged, in compiled frames too. */
@SuppressWarnings("removal")
public class StackPermissions {
    static final Permission READ_HOME = new PropertyPermission("user.home", "read");
    static final Permission READ_VERSION = new PropertyPermission("java.version", "read");

    static boolean allowed(Permission permission) {
        try {
            AccessController.checkPermission(permission);
            return true;
        } catch (AccessControlException e) {
            return false;
        }
    }

    public static void main(String[] args) {
        System.out.println("by default " + allowed(READ_VERSION) + " " + allowed(READ_HOME));
        var nothing = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, new Permissions())});
        PrivilegedAction<Boolean> check = () -> allowed(READ_VERSION);
        int plain = 0, restricted = 0, nested = 0;
        for (int i = 0; i < 20_000; i++) {
            if (AccessController.doPrivileged(check)) plain++;
            if (AccessController.doPrivileged(check, nothing)) restricted++;
            PrivilegedAction<Boolean> escape = () -> AccessController.doPrivileged(check);
            if (AccessController.doPrivileged(escape, nothing)) nested++;
        }
        System.out.println(plain + " " + restricted + " " + nested);
    }
}
