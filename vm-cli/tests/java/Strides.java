/** Correct loops whose indexes would be out of bounds for values that the counter skips, or that a test keeps out. */
public class Strides {
    int[] field = new int[600];

    static int pairs(int[] a) {
        int sum = 0;
        for (int i = 0; i < a.length; i += 2) sum += a[i] * a[i + 1];
        return sum;
    }

    static int triplesDown(int[] a) {
        int sum = 0;
        for (int i = a.length - 1; i >= 0; i -= 3) sum += a[i] + a[i - 2];
        return sum;
    }

    static int neighbours(int[] a) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            if (i > 0) sum += a[i - 1];
            if (i + 1 == a.length) break;
            sum ^= a[i + 1];
        }
        return sum;
    }

    int reassigned() {
        int[] a = field;
        int sum = a.length;
        for (int i = 0; i < 400; i++) {
            a = field;
            sum += a[i];
        }
        return sum + a[0];
    }

    public static void main(String[] args) {
        Strides strides = new Strides();
        int[] a = strides.field;
        java.util.Arrays.setAll(a, i -> i % 7);
        long sum = 0;
        for (int round = 0; round < 1000; round++) sum += pairs(a) + triplesDown(a) + neighbours(a) + strides.reassigned();
        System.out.println(sum);
    }
}
