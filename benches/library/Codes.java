package library;

import harness.Benchmark;
import harness.Seeded;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.function.LongSupplier;
import java.util.zip.Adler32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** A checksum, digest, cipher or encoding of 4 KB. A word that is none of the others names a digest. */
public final class Codes implements Benchmark {
    private final byte[] data = new byte[4096];
    private final LongSupplier work;

    public Codes(String[] words) throws GeneralSecurityException {
        Seeded random = new Seeded();
        for (int i = 0; i < data.length; i++) data[i] = (byte) random.nextInt(256);
        work = switch (words[0]) {
            case "crc32c" -> checksum(new CRC32C());
            case "adler" -> checksum(new Adler32());
            case "base64" -> () -> start(Base64.getEncoder().encode(data));
            case "aes" -> cipher(Cipher.getInstance("AES/CBC/NoPadding"));
            default -> digest(MessageDigest.getInstance(words[0]));
        };
    }

    private static long start(byte[] bytes) {
        return ByteBuffer.wrap(bytes).getLong();
    }

    private LongSupplier checksum(Checksum checksum) {
        return () -> {
            checksum.reset();
            checksum.update(data);
            return checksum.getValue();
        };
    }

    private LongSupplier digest(MessageDigest digest) {
        return () -> start(digest.digest(data));
    }

    private LongSupplier cipher(Cipher cipher) throws GeneralSecurityException {
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(data, 0, 16, "AES"), new IvParameterSpec(data, 16, 16));
        return () -> {
            try {
                return start(cipher.doFinal(data));
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        };
    }

    @Override
    public long runOnce() {
        return work.getAsLong();
    }
}
