// Checks the library code that the VM replaces or looks through, hot and cold: products and modular powers of large
// integers, digests, fma, clone, superclasses, and the caller of a caller-sensitive method. Also that static helpers
// of a class that is still being initialized run hot, while another thread waits for the end of that.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.Random;
import java.util.zip.CRC32;

public class LibraryShortcuts {
    static class Stranger {
        static Class<?> whoAmI() { return MethodHandles.lookup().lookupClass(); }
        private static int secret() { return 1; }
    }

    static class Slow {
        static int count;
        static volatile Thread waiter;
        static final long SUM = build();
        final int value;

        Slow(int value) { this.value = value; }

        static int next() { return new Slow(++count).value; }

        static long build() {
            long sum = 0;
            for (int i = 0; i < 200_000; i++) {
                sum += next();
                if (i == 100_000) (waiter = new Thread(LibraryShortcuts::peek)).start();
            }
            return sum;
        }
    }

    interface Copyable extends Cloneable {}
    static class Plain { Object copy() throws CloneNotSupportedException { return clone(); } }
    static class Empty extends Plain implements Copyable {}
    static class Full extends Empty { long wide = 1L << 40; String text = "text"; byte last = 7; }

    static int peeked;

    static void peek() { peeked = Slow.next(); }

    static BigInteger number(int bits, int round, Random random) {
        return round % 3 == 0 ? BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE) : new BigInteger(bits, random).setBit(bits - 1);
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        long products = 0, powers = 0, checksums = 0;
        for (int round = 0; round < 600; round++) {
            BigInteger a = number(1 + random.nextInt(3000), round, random), b = number(1 + random.nextInt(3000), round, random);
            products = products * 31 + a.multiply(b).hashCode() + a.multiply(a).hashCode();
            BigInteger modulus = number(2 + random.nextInt(1100), round / 3, random).setBit(0);
            powers = powers * 31 + a.modPow(BigInteger.valueOf(random.nextInt(100)), modulus).hashCode();
            CRC32 crc = new CRC32();
            byte[] bytes = b.toByteArray();
            crc.update(round);
            crc.update(bytes, round % bytes.length, bytes.length - round % bytes.length);
            checksums = checksums * 31 + crc.getValue();
        }
        System.out.println(products + " " + powers + " " + checksums);

        MessageDigest sha256 = MessageDigest.getInstance("SHA-256"), sha224 = MessageDigest.getInstance("SHA-224");
        byte[] input = new byte[1000];
        random.nextBytes(input);
        for (int i = 0; i < 300; i++) { sha256.update(input, i, i * 2); sha224.update(sha256.digest()); }
        System.out.println(new BigInteger(sha224.digest()) + " " + Math.fma(0.1, 10, -1) + " " + Math.fma(0.1f, 10, -1) + " " + Math.fma(-0.0, 1, -0.0));
        Full full = new Full(), copy = full;
        for (int i = 0; i < 20_000; i++) synchronized (full) { full.hashCode(); copy = (Full) full.copy(); new Empty().copy(); }
        System.out.println((copy != full) + " " + copy.wide + " " + copy.text + " " + copy.last + " " + Thread.holdsLock(copy));
        try { new Plain().copy(); } catch (CloneNotSupportedException e) { System.out.println(e); }
        for (Class<?> type : new Class<?>[] {Full.class, Copyable.class, Object.class, int.class, int[].class, Full[][].class}) {
            System.out.println(type.getSuperclass() + " " + type.getModifiers());
        }

        Method secret = Stranger.class.getDeclaredMethod("secret"), lookup = MethodHandles.class.getMethod("lookup");
        int right = 0;
        for (int i = 0; i < 30_000; i++) {
            if (Stranger.whoAmI() == Stranger.class) right += (Integer) secret.invoke(null);
            if (((MethodHandles.Lookup) lookup.invoke(null)).lookupClass() == LibraryShortcuts.class) right++;
        }
        System.out.println(right + " " + Slow.SUM);
        Slow.waiter.join();
        System.out.println(peeked);
    }
}
