package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Makes a key for each look-up in a cache; about one key in two hundred is kept. */
public final class RareEscape implements Benchmark {
    static final class Key {
        final int owner;
        final int index;

        Key(int owner, int index) {
            this.owner = owner;
            this.index = index;
        }

        boolean sameAs(Key other) {
            return owner == other.owner && index == other.index;
        }
    }

    private final int[] requests = new int[20_000];
    private Key cachedKey;
    private int cachedValue;

    public RareEscape() {
        Seeded random = new Seeded();
        for (int i = 1; i < requests.length; i++) {
            requests[i] = random.nextInt(200) == 0 ? random.nextInt(1 << 20) : requests[i - 1];
        }
    }

    private int lookUp(int owner, int index) {
        Key key = new Key(owner, index);
        if (!key.sameAs(cachedKey)) {
            cachedKey = key;
            cachedValue = owner * 31 + index;
        }
        return cachedValue;
    }

    @Override
    public long runOnce() {
        cachedKey = new Key(-1, -1);
        long sum = 0;
        for (int request : requests) sum += lookUp(request >> 10, request & 1023);
        return sum;
    }
}
