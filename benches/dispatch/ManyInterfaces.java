package dispatch;

import harness.Benchmark;
import harness.Seeded;

/** Casts to, and calls through, the first, a middle and the last of twelve interfaces, on four classes. */
public final class ManyInterfaces implements Benchmark {
    interface Role0 { int play0(); }
    interface Role1 { default int play1() { return 1; } }
    interface Role2 { default int play2() { return 2; } }
    interface Role3 { default int play3() { return 3; } }
    interface Role4 { default int play4() { return 4; } }
    interface Role5 { default int play5() { return 5; } }
    interface Role6 { int play6(); }
    interface Role7 { default int play7() { return 7; } }
    interface Role8 { default int play8() { return 8; } }
    interface Role9 { default int play9() { return 9; } }
    interface Role10 { default int play10() { return 10; } }
    interface Role11 { int play11(); }

    abstract static class Actor
            implements Role0, Role1, Role2, Role3, Role4, Role5, Role6, Role7, Role8, Role9, Role10, Role11 {}

    static final class Actor0 extends Actor {
        @Override public int play0() { return 0; }
        @Override public int play6() { return 6; }
        @Override public int play11() { return 11; }
    }

    static final class Actor1 extends Actor {
        @Override public int play0() { return 20; }
        @Override public int play6() { return 26; }
        @Override public int play11() { return 31; }
    }

    static final class Actor2 extends Actor {
        @Override public int play0() { return 40; }
        @Override public int play6() { return 46; }
        @Override public int play11() { return 51; }
    }

    static final class Actor3 extends Actor {
        @Override public int play0() { return 60; }
        @Override public int play6() { return 66; }
        @Override public int play11() { return 71; }
    }

    private final Object[] actors = new Object[10_000];

    public ManyInterfaces() {
        Object[] kinds = {new Actor0(), new Actor1(), new Actor2(), new Actor3()};
        Seeded random = new Seeded();
        for (int i = 0; i < actors.length; i++) actors[i] = kinds[random.nextInt(kinds.length)];
    }

    private static int outOfLine(Object actor) {
        return ((Role0) actor).play0() + ((Role6) actor).play6() + ((Role11) actor).play11();
    }

    @Override
    public long runOnce() {
        long sum = 0;
        for (Object actor : actors) sum += outOfLine(actor);
        return sum;
    }

    @Override
    public int operations() {
        return actors.length;
    }
}
