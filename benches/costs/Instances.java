package costs;

import harness.Chosen;
import harness.Seeded;
import java.util.function.LongSupplier;

/** Making, testing, reading, writing and locking objects. */
public final class Instances extends Chosen {
    interface Marked {}
    static class Level1 { int a; Level1(int x) { a = x; } int a() { return a; } }
    static class Level2 extends Level1 { int b; Level2(int x) { super(x); b = x; } }
    static class Level3 extends Level2 implements Marked { int c; Level3(int x) { super(x); c = x; } }
    static class Level4 extends Level3 { int d; Level4(int x) { super(x); d = x; } }
    static class Level5 extends Level4 { int e; Level5(int x) { super(x); e = x; } }

    private final Object[] mixed = new Object[COUNT];
    private final Level1[] typed = new Level1[COUNT];
    private final int[] ints = new Seeded().ints(COUNT, 1 << 20);
    private final int[] copies = new int[COUNT];
    private final Object[] kept = new Object[COUNT];
    private final Integer[] boxes = new Integer[COUNT];
    private Object field;

    public Instances(String[] words) {
        super(words);
        for (int i = 0; i < COUNT; i++) {
            mixed[i] = typed[i] = i % 3 == 0 ? new Level1(i) : i % 3 == 1 ? new Level3(i) : new Level5(i);
        }
    }

    @Override
    protected LongSupplier choose(String name) {
        return switch (name) {
            case "new-1" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += ((Level1) (kept[i] = new Level1(i))).a;
                return sum;
            };
            case "new-3" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += ((Level3) (kept[i] = new Level3(i))).c;
                return sum;
            };
            case "new-5" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += ((Level5) (kept[i] = new Level5(i))).e;
                return sum;
            };
            case "new-5-local" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += new Level5(ints[i]).e;
                return sum;
            };
            case "new-array" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += ((int[]) (kept[i] = new int[ints[i] & 15])).length;
                return sum;
            };
            case "cast" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += ((Level1) mixed[i]).a;
                return sum;
            };
            case "instanceof-2" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += mixed[i] instanceof Level2 ? 1 : 0;
                return sum;
            };
            case "instanceof-5" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += mixed[i] instanceof Level5 ? 1 : 0;
                return sum;
            };
            case "instanceof-interface" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += mixed[i] instanceof Marked ? 1 : 0;
                return sum;
            };
            case "field" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += typed[i].a;
                return sum;
            };
            case "accessor" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += typed[i].a();
                return sum;
            };
            case "reference-store" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += ((Level1) (field = typed[i])).a;
                return sum;
            };
            case "int-array" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += copies[i] = ints[i] + 1;
                return sum;
            };
            case "object-array" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += (kept[i] = mixed[i]) == null ? 0 : 1;
                return sum;
            };
            case "box" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) sum += boxes[i] = ints[i];
                return sum;
            };
            case "box-local" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) {
                    Integer boxed = ints[i];
                    sum += boxed;
                }
                return sum;
            };
            case "lock" -> () -> {
                long sum = 0;
                for (int i = 0; i < COUNT; i++) {
                    synchronized (typed[i]) {
                        sum += i;
                    }
                }
                return sum;
            };
            default -> null;
        };
    }
}
