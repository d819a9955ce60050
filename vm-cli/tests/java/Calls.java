/** Each scenario gives one method, named after it, a history that forces a decision on the optimizer. */
public class Calls {
    static final int ENOUGH = 300_000;

    interface Shape { int corners(); }
    static class Triangle implements Shape { public int corners() { return 3; } }
    static class Square implements Shape { public int corners() { return 4; } }

    abstract static class Animal { abstract int legs(); }
    static class Dog extends Animal { int legs() { return 4; } }
    static class Bird extends Animal { int legs() { return 2; } }

    /** Loads by name: code that said `new Bird()` would have the verifier load it early. */
    @SuppressWarnings("unchecked")
    static <T> T load(String name) throws Exception {
        return (T) Class.forName("Calls$".concat(name)).getDeclaredConstructor().newInstance();
    }

    static int onlyInterface(Shape shape) { return shape.corners(); }
    static int onlyClass(Animal animal) { return animal.legs(); }
    static int guarded(Shape shape) { return shape.corners(); }
    static int caller(int n) { return callee(n) + 1; }

    static int callee(int n) {
        return (n ^ n >>> 3) * 5 + (n ^ n >>> 7) * 9 + (n & 15);
    }

    /** Halfway through, with this frame on the stack, a second kind of animal arrives. */
    static long arrivalInLoop(Animal[] box) throws Exception {
        long legs = 0;
        for (int i = 0; i < 2 * ENOUGH; i++) {
            outOfLineStep(box, i);
            legs += box[0].legs();
        }
        return legs;
    }

    static void outOfLineStep(Animal[] box, int i) throws Exception {
        if (i == ENOUGH) box[0] = load("Bird");
    }

    static long longLoop(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += i % 7;
        return sum;
    }

    static long callGuarded(Shape common, Shape everyFourth) {
        long sum = 0;
        for (int i = 0; i < ENOUGH; i++) sum += guarded(i % 4 == 0 ? everyFourth : common);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        long sum = 0;
        Shape triangle = load("Triangle");
        switch (args[0]) {
            case "hierarchy" -> {
                Animal dog = load("Dog");
                for (int i = 0; i < ENOUGH; i++) sum += onlyInterface(triangle) + onlyClass(dog);
                sum += onlyInterface(load("Square")) + onlyClass(load("Bird"));
            }
            case "arrival" -> sum = arrivalInLoop(new Animal[] {load("Dog")});
            case "monomorphic" -> {
                load("Square");
                sum = callGuarded(triangle, triangle);
            }
            case "bimorphic" -> sum = callGuarded(triangle, load("Square"));
            case "trap" -> {
                Shape square = load("Square");
                sum = callGuarded(triangle, triangle) + callGuarded(square, triangle);
            }
            case "loop" -> sum = longLoop(7 * ENOUGH);
            case "threshold" -> {
                for (int i = 0; i < ENOUGH; i++) sum += caller(i & 1);
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println(sum);
    }
}
