package kernels;

import harness.Benchmark;
import harness.Seeded;

/** One long hot method that mixes sixteen live values, more than there are registers. */
public final class LargeMethod implements Benchmark {
    private final int[] input = new Seeded().ints(1024, Integer.MAX_VALUE);

    private static int rotate(int value, int distance) {
        return value << distance | value >>> -distance;
    }

    @Override
    public long runOnce() {
        int[] input = this.input;
        int x0 = input[0], x1 = input[1], x2 = input[2], x3 = input[3];
        int x4 = input[4], x5 = input[5], x6 = input[6], x7 = input[7];
        int x8 = input[8], x9 = input[9], x10 = input[10], x11 = input[11];
        int x12 = input[12], x13 = input[13], x14 = input[14], x15 = input[15];
        for (int block = 0; block < 2_000; block++) {
            x0 += x4; x12 = rotate(x12 ^ x0, 16); x8 += x12; x4 = rotate(x4 ^ x8, 7);
            x1 += x5; x13 = rotate(x13 ^ x1, 16); x9 += x13; x5 = rotate(x5 ^ x9, 7);
            x2 += x6; x14 = rotate(x14 ^ x2, 16); x10 += x14; x6 = rotate(x6 ^ x10, 7);
            x3 += x7; x15 = rotate(x15 ^ x3, 16); x11 += x15; x7 = rotate(x7 ^ x11, 7);
            if ((x0 & 7) == 0) x5 ^= input[x9 & 1023];
            else x12 += input[block & 1023];

            x0 += x5; x15 = rotate(x15 ^ x0, 16); x10 += x15; x5 = rotate(x5 ^ x10, 7);
            x1 += x6; x12 = rotate(x12 ^ x1, 16); x11 += x12; x6 = rotate(x6 ^ x11, 7);
            x2 += x7; x13 = rotate(x13 ^ x2, 16); x8 += x13; x7 = rotate(x7 ^ x8, 7);
            x3 += x4; x14 = rotate(x14 ^ x3, 16); x9 += x14; x4 = rotate(x4 ^ x9, 7);
            if ((x0 & 7) == 0) x5 ^= input[x9 & 1023];
            else x12 += input[block & 1023];

            x0 += x4; x12 = rotate(x12 ^ x0, 15); x8 += x12; x4 = rotate(x4 ^ x8, 8);
            x1 += x5; x13 = rotate(x13 ^ x1, 15); x9 += x13; x5 = rotate(x5 ^ x9, 8);
            x2 += x6; x14 = rotate(x14 ^ x2, 15); x10 += x14; x6 = rotate(x6 ^ x10, 8);
            x3 += x7; x15 = rotate(x15 ^ x3, 15); x11 += x15; x7 = rotate(x7 ^ x11, 8);
            if ((x1 & 7) == 0) x6 ^= input[x10 & 1023];
            else x13 += input[block & 1023];

            x0 += x5; x15 = rotate(x15 ^ x0, 15); x10 += x15; x5 = rotate(x5 ^ x10, 8);
            x1 += x6; x12 = rotate(x12 ^ x1, 15); x11 += x12; x6 = rotate(x6 ^ x11, 8);
            x2 += x7; x13 = rotate(x13 ^ x2, 15); x8 += x13; x7 = rotate(x7 ^ x8, 8);
            x3 += x4; x14 = rotate(x14 ^ x3, 15); x9 += x14; x4 = rotate(x4 ^ x9, 8);
            if ((x1 & 7) == 0) x6 ^= input[x10 & 1023];
            else x13 += input[block & 1023];

            x0 += x4; x12 = rotate(x12 ^ x0, 14); x8 += x12; x4 = rotate(x4 ^ x8, 9);
            x1 += x5; x13 = rotate(x13 ^ x1, 14); x9 += x13; x5 = rotate(x5 ^ x9, 9);
            x2 += x6; x14 = rotate(x14 ^ x2, 14); x10 += x14; x6 = rotate(x6 ^ x10, 9);
            x3 += x7; x15 = rotate(x15 ^ x3, 14); x11 += x15; x7 = rotate(x7 ^ x11, 9);
            if ((x2 & 7) == 0) x7 ^= input[x11 & 1023];
            else x14 += input[block & 1023];

            x0 += x5; x15 = rotate(x15 ^ x0, 14); x10 += x15; x5 = rotate(x5 ^ x10, 9);
            x1 += x6; x12 = rotate(x12 ^ x1, 14); x11 += x12; x6 = rotate(x6 ^ x11, 9);
            x2 += x7; x13 = rotate(x13 ^ x2, 14); x8 += x13; x7 = rotate(x7 ^ x8, 9);
            x3 += x4; x14 = rotate(x14 ^ x3, 14); x9 += x14; x4 = rotate(x4 ^ x9, 9);
            if ((x2 & 7) == 0) x7 ^= input[x11 & 1023];
            else x14 += input[block & 1023];
        }
        return (long) (x0 ^ x1 ^ x2 ^ x3 ^ x4 ^ x5 ^ x6 ^ x7) << 32 ^ (x8 ^ x9 ^ x10 ^ x11 ^ x12 ^ x13 ^ x14 ^ x15);
    }
}
