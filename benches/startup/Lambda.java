package startup;

import java.util.function.IntFunction;

/** One lambda, one record and one string concatenation: the three common uses of invokedynamic. */
public final class Lambda {
    record Point(int x, int y) {}

    public static void main(String[] args) {
        IntFunction<Point> onDiagonal = n -> new Point(n, n);
        Point point = onDiagonal.apply(args.length);
        System.out.println(point.toString() + " of " + args.length);
    }
}
