/** Casts and tests of types that have one class while the code is compiled, and a second one later, even mid-loop. */
public class SoleClasses {
    interface Marked {}

    abstract static class Base implements Marked {}

    static class First extends Base {}

    static class Late extends First {}

    static class Sibling extends Base {}

    static int classify(Object object) {
        return (object instanceof First ? 1 : 0) + (object instanceof Base ? 2 : 0) + (object instanceof Marked ? 4 : 0)
            + (object instanceof Cloneable ? 8 : 0);
    }

    static Object make(int round) {
        return round == 150_000 ? new Late() : round == 170_000 ? new Sibling() : round == 190_000 ? new int[0] : null;
    }

    public static void main(String[] args) {
        Object[] objects = {new First(), "text", 3, new First()};
        long hash = 0;
        for (int round = 0; round < 200_000; round++) {
            Object made = make(round);
            if (made != null) objects[round / 10_000 % 3] = made;
            hash = 31 * hash + classify(objects[round % objects.length]);
            if (round % 40_000 == 39_999) System.out.println(hash + " " + Base.class.isAssignableFrom(Sibling.class));
        }
    }
}
