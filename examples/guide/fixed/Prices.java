/** Converts prices at a rate that is kept in a field. */
public class Prices {
    static volatile int rate = 100;

    static void setRate(int rate) { Prices.rate = rate; }

    static long convert(int[] prices) {
        long total = 0;
        for (int price : prices) total += price * rate;
        return total;
    }

    public static void main(String[] args) {
        int[] prices = new java.util.Random(1).ints(1_000, 1, 1000).toArray();
        long total = 0;
        for (int batch = 0; batch < 100_000; batch++) {
            if (batch % 100 == 0) setRate(100 + batch % 7);
            total += convert(prices);
        }
        System.out.println(total);
    }
}
