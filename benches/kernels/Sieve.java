package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Counts primes with the sieve of Eratosthenes: strided stores to a boolean array. */
public final class Sieve implements Benchmark {
    private final int limit = Seeded.opaque(50_000);

    @Override
    public long runOnce() {
        boolean[] composite = new boolean[limit];
        long primes = 0;
        for (int n = 2; n < limit; n++) {
            if (composite[n]) continue;
            primes++;
            for (int multiple = 2 * n; multiple < limit; multiple += n) composite[multiple] = true;
        }
        return primes;
    }
}
