import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/** Converts prices at a rate that is kept in a call site, so that compiled code may treat it as a constant. */
public class Prices {
    static final MutableCallSite RATE = new MutableCallSite(MethodHandles.constant(int.class, 100));
    static final MethodHandle GET_RATE = RATE.dynamicInvoker();

    static void setRate(int rate) { RATE.setTarget(MethodHandles.constant(int.class, rate)); }

    static long convert(int[] prices) throws Throwable {
        long total = 0;
        for (int price : prices) total += price * (int) GET_RATE.invokeExact();
        return total;
    }

    public static void main(String[] args) throws Throwable {
        int[] prices = new java.util.Random(1).ints(1_000, 1, 1000).toArray();
        long total = 0;
        for (int batch = 0; batch < 100_000; batch++) {
            if (batch % 100 == 0) setRate(100 + batch % 7);
            total += convert(prices);
        }
        System.out.println(total);
    }
}
