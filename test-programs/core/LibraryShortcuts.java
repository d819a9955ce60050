// Checks the library code that the VM replaces or looks through, hot and cold: products and modular powers of large
// integers, CRC-32, and the caller of a caller-sensitive method. Also that static helpers of a class that is still
// being initialized run hot, while another thread waits for the end of that.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.math.BigInteger;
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
