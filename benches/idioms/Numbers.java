package idioms;

import harness.Chosen;
import harness.Seeded;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.zip.CRC32;

/** Large integers, checksums and library mathematics. */
public final class Numbers extends Chosen {
    private final BigInteger large = new BigInteger(1024, new Random(Seeded.opaque(1)));
    private final double[] doubles = new Seeded().doubles(COUNT);
    private final byte[] bytes = large.toByteArray();

    public Numbers(String[] words) {
        super(words);
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "big-multiply" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += large.multiply(large.add(BigInteger.valueOf(i))).bitLength();
                return sum;
            };
            case "big-decimal" -> () -> {
                BigDecimal sum = BigDecimal.ZERO;
                for (int i = 0; i < COUNT; i++) sum = sum.add(BigDecimal.valueOf(i, 2).multiply(BigDecimal.valueOf(107, 2)));
                return sum.longValue();
            };
            case "crc" -> () -> {
                CRC32 crc = new CRC32();
                for (int i = 0; i < COUNT; i++) crc.update(bytes);
                return crc.getValue();
            };
            case "math" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += Math.round(1000 * (Math.exp(doubles[i]) + Math.sqrt(doubles[i]) + Math.sin(doubles[i])));
                return sum;
            };
            default -> null;
        };
    }
}
