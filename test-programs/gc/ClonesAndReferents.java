import java.lang.ref.*;
import java.util.Arrays;

/** An array's clone has its elements but not its hash or lock, and refersTo sees the collector clear a referent. */
public class ClonesAndReferents {
    public static void main(String[] args) {
        int wrong = 0;
        for (int round = 0; round < 3000; round++) {
            int length = round % 500 == 499 ? 200_000 : round % 41;
            byte[] bytes = new byte[length];
            long[] longs = new long[length];
            String[] texts = new String[length % 1000];
            for (int i = 0; i < length; i++) longs[i] = bytes[i] = (byte) (i + round);
            Arrays.setAll(texts, Integer::toString);
            synchronized (texts) {
                String[] copy = texts.clone();
                if (Thread.holdsLock(copy) || copy == texts || !Arrays.equals(copy, texts)) wrong++;
            }
            if (!Arrays.equals(bytes.clone(), bytes) || !Arrays.equals(longs.clone(), longs)) wrong++;
        }
        int[] hashed = {1};
        int hash = hashed.hashCode();
        System.out.println("wrong " + wrong + ", hash copied " + (hashed.clone().hashCode() == hash && hashed.clone().hashCode() == hash));

        Object[] holder = {new Object()};
        Reference<Object> weak = new WeakReference<>(holder[0]), phantom = new PhantomReference<>(holder[0], null);
        System.out.println(weak.refersTo(holder[0]) + " " + phantom.refersTo(holder[0]) + " " + weak.refersTo(holder));
        int turns = 0;
        while (!weak.refersTo(null) || !phantom.refersTo(null)) {
            if (++turns == 300_000) {
                holder[0] = null;
                System.gc();
            }
        }
        System.out.println("cleared after " + turns + " " + holder[0]);
    }
}
