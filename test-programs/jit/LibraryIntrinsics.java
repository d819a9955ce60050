import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Library methods that the VM does in its own way, at the edges of their ranges, and often enough to be compiled. */
public class LibraryIntrinsics {
    interface Trial {
        long run(int round) throws Exception;
    }

    static final Random RANDOM = new Random(5);
    static final int[] INTS = {0, 1, -1, 77, -77, Integer.MAX_VALUE, Integer.MIN_VALUE};
    static final long[] LONGS = {0, 1, -1, 1L << 32, -(1L << 32) + 5, Long.MAX_VALUE, Long.MIN_VALUE};
    static final double[] DOUBLES = {
        0.0, -0.0, 1, -7, 0.1, 1e9 + 7, -1e22, 0x1p53, 1e300, 3e-310, Double.NaN, Double.NEGATIVE_INFINITY, Math.PI
    };
    static final boolean[] FLAGS = {true, false, true};
    static final double[] PAIR = {-0.0, 2.5};
    static final char[] NOTHING = {};
    static final String[] WORDS = {"a", null, "bc"};
    static final String[] ALPHABETS = {"ab\u00e9", "ab\u0161", "\u0100\u0001\u0101"};
    static Object kept;

    static void show(String name, int rounds, Trial trial) {
        long hash = 0;
        for (int round = 0; round < rounds; round++) {
            try {
                hash = hash * 31 + trial.run(round);
            } catch (Exception e) {
                hash = hash * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + hash);
    }

    static String text(int longest) {
        String alphabet = ALPHABETS[RANDOM.nextInt(3)];
        char[] chars = new char[RANDOM.nextInt(longest)];
        for (int i = 0; i < chars.length; i++) chars[i] = alphabet.charAt(RANDOM.nextInt(3));
        return new String(chars);
    }

    static byte[] bytes(int longest) {
        byte[] bytes = new byte[RANDOM.nextInt(longest)];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static long searches(int round) {
        String text = text(70), needle = text(5);
        int start = RANDOM.nextInt(80) - 5;
        long found = text.indexOf(needle) + 100L * text.indexOf(needle, start);
        found = found * 100 + new StringBuilder(200).append(text).indexOf(needle, start);
        return found * 100 + text.indexOf(ALPHABETS[round % 3].charAt(round % 2 * 2), start);
    }

    static long comparisons(int round) {
        String common = text(round % 5 == 0 ? 300 : 90), first = common + text(3), second = common + text(3);
        return first.compareTo(second) * 7L + (first.equals(second) ? 1 : 0) + new StringBuilder(second).compareTo(new StringBuilder(first));
    }

    static long conversions(int round) {
        StringBuilder builder = new StringBuilder(text(30)).append(text(40)).append((char) round);
        builder.setCharAt(0, (char) (round * 77));
        String text = builder.reverse().toString();
        char[] chars = new char[50];
        text.getChars(RANDOM.nextInt(4), text.length(), chars, RANDOM.nextInt(6) - 1);
        return Arrays.hashCode(chars) + text.charAt(round % 20) + text.hashCode();
    }

    static long mismatches(int round) {
        byte[] first = bytes(round % 5 == 0 ? 600 : 90), second = first.clone();
        if (round % 3 > 0) second[RANDOM.nextInt(second.length)] ^= 0x40;
        long[] longs = new long[first.length / 8];
        ByteBuffer.wrap(first).asLongBuffer().get(longs);
        long[] others = new long[longs.length];
        ByteBuffer.wrap(second).asLongBuffer().get(others);
        double[] nans = {1, 2, Double.NaN, 4}, oddNans = {1, 2, Double.longBitsToDouble(-1), round & 4};
        long found = Arrays.mismatch(first, 1, first.length, second, 1, second.length);
        return (found * 1000 + Arrays.mismatch(longs, others)) * 10 + Arrays.mismatch(nans, oddNans);
    }

    static long copies(int round) {
        byte[] bytes = bytes(400);
        int length = RANDOM.nextInt(bytes.length), room = bytes.length - length;
        System.arraycopy(bytes, RANDOM.nextInt(room + 1), bytes, RANDOM.nextInt(room + 1), length);
        return Arrays.hashCode(bytes) + Arrays.hashCode(Arrays.copyOfRange(bytes, round % 40, length + 40));
    }

    static long buffers(ByteBuffer direct, int round) {
        byte[] bytes = bytes(200), back = new byte[bytes.length];
        direct.put(round % 7, bytes).put(3, direct, round % 7, bytes.length).get(3, back);
        return Arrays.hashCode(back) + direct.slice(round % 4, bytes.length).mismatch(ByteBuffer.wrap(bytes));
    }

    static long checksum(Checksum checksum, int round) {
        byte[] bytes = bytes(round % 100 == 0 ? 12_000 : 100);
        checksum.update(round);
        checksum.update(bytes, round % 5, bytes.length - round % 9);
        return checksum.getValue();
    }

    static long ciphers(int round) throws Exception {
        SecretKeySpec key = new SecretKeySpec(Arrays.copyOf(bytes(64), 16 + round % 3 * 8), "AES");
        Cipher cipher = Cipher.getInstance(round % 2 == 0 ? "AES/GCM/NoPadding" : "AES/CBC/PKCS5Padding");
        byte[] start = Arrays.copyOf(bytes(64), 16), plain = bytes(300);
        var parameters = round % 2 == 0 ? new GCMParameterSpec(128, start) : new IvParameterSpec(start);
        cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
        byte[] secret = cipher.doFinal(plain);
        cipher.init(Cipher.DECRYPT_MODE, key, parameters);
        return Arrays.hashCode(secret) * 31L + Arrays.hashCode(cipher.doFinal(secret));
    }

    static long products(int round) {
        BigInteger first = new BigInteger(RANDOM.nextInt(900), RANDOM), second = new BigInteger(1 + round % 700, RANDOM);
        if (round % 8 == 0) first = BigInteger.ONE.shiftLeft(round).subtract(BigInteger.ONE);
        BigInteger power = first.modPow(BigInteger.valueOf(round), second.setBit(0));
        return first.multiply(second).hashCode() * 31L + first.multiply(first).hashCode() + power.hashCode();
    }

    static long integers(int round) {
        int a = INTS[round % 7], b = INTS[round / 7 % 7];
        long x = LONGS[round % 7], y = LONGS[round / 7 % 7];
        long narrow = Math.min(a, b) * 3L + Math.max(a, b) * 5L + Math.abs(a) + (Math.abs(b) < 0 ? 1 : 0);
        long clamped = INTS[Math.max(0, Math.min(a, 6))] + (Math.max(b, 1) > 1 ? 2 : 0) + (Math.min(x, -1) < -1 ? 4 : 0);
        return narrow + clamped + Math.min(x, y) * 7 + Math.max(x, y) * 9 + Math.abs(x) + Math.multiplyHigh(x, y) * 11;
    }

    static long floats(int round) {
        double x = DOUBLES[round % 13], y = DOUBLES[round / 13 % 13];
        long wide = Double.hashCode(x % y) * 3L + Double.hashCode(Math.pow(x, 2)) + Double.hashCode(Math.fma(x, y, -0.1));
        float a = (float) x, b = (float) y;
        return wide + Float.hashCode(a % b) * 5L + Float.hashCode(Math.abs(a)) + Float.hashCode(Math.fma(a, b, -0.1f));
    }

    static long clones(int round) {
        TimeUnit[] units = TimeUnit.values();
        units[round % 3] = null;
        boolean[] flags = FLAGS.clone();
        flags[round & 1] ^= true;
        Object[] words = WORDS.clone();
        words[1] = round % 1000 == 999 ? (Object) round : "d";
        kept = words;
        int[] fresh = {round, 2};
        int[] copy = fresh.clone();
        fresh[0] = -1;
        long sum = units[3 + round % 4].ordinal() + TimeUnit.values()[round % 3].ordinal() + copy[0] + fresh[0];
        return sum + Arrays.hashCode(flags) + Arrays.hashCode(PAIR.clone()) + NOTHING.clone().length + Arrays.hashCode(words);
    }

    static long tables(int round) {
        long[][] table = new long[3][round & 3];
        String[][][] cube = new String[2][2][];
        kept = new byte[0][round & 1];
        int[][] signed = new int[2][round % 1000 == 999 ? -1 : 1];
        table[round % 3][0] = round;
        return Arrays.deepHashCode(table) + Arrays.deepHashCode(cube) + signed[1][0] + (table[0] == table[1] ? 1 : 0);
    }

    static long reflection(int round) {
        Object[] things = {INTS, WORDS, NOTHING, "text", null};
        Class<?>[] classes = {int.class, Runnable.class, String[].class, Object.class, Integer.class};
        long modifiers = classes[round % 5].getModifiers() + Trial.class.getModifiers();
        return modifiers + String.valueOf(classes[round % 5].getSuperclass()).length() + Array.getLength(things[round / 5 % 5]);
    }

    public static void main(String[] args) throws Exception {
        show("searches", 8000, LibraryIntrinsics::searches);
        show("comparisons", 8000, LibraryIntrinsics::comparisons);
        show("conversions", 8000, LibraryIntrinsics::conversions);
        show("mismatches", 8000, LibraryIntrinsics::mismatches);
        show("copies", 8000, LibraryIntrinsics::copies);
        ByteBuffer direct = ByteBuffer.allocateDirect(256);
        show("buffers", 2000, round -> buffers(direct, round));
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            show(checksum.getClass().getSimpleName(), 1000, round -> checksum(checksum, round));
        }
        for (String name : new String[] {"SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            show(name, 200, round -> Arrays.hashCode(digest.digest(bytes(300))));
        }
        show("ciphers", 120, LibraryIntrinsics::ciphers);
        show("products", 1400, LibraryIntrinsics::products);
        show("integers", 20_000, LibraryIntrinsics::integers);
        show("floats", 20_000, LibraryIntrinsics::floats);
        show("clones", 20_000, LibraryIntrinsics::clones);
        show("tables", 20_000, LibraryIntrinsics::tables);
        show("reflection", 8000, LibraryIntrinsics::reflection);
    }
}
