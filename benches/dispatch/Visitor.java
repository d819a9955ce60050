package dispatch;

import harness.Benchmark;
import harness.Seeded;

/** Double dispatch: four kinds of shape, each visited by three visitors. */
public final class Visitor implements Benchmark {
    interface Shape {
        int accept(Measure measure);
    }

    interface Measure {
        int of(Square square);
        int of(Box box);
        int of(Triangle triangle);
        int of(Line line);
    }

    record Square(int side) implements Shape { @Override public int accept(Measure m) { return m.of(this); } }
    record Box(int width, int height) implements Shape { @Override public int accept(Measure m) { return m.of(this); } }
    record Triangle(int leg) implements Shape { @Override public int accept(Measure m) { return m.of(this); } }
    record Line(int length) implements Shape { @Override public int accept(Measure m) { return m.of(this); } }

    static final class Area implements Measure {
        @Override public int of(Square square) { return square.side() * square.side(); }
        @Override public int of(Box box) { return box.width() * box.height(); }
        @Override public int of(Triangle triangle) { return triangle.leg() * triangle.leg() / 2; }
        @Override public int of(Line line) { return 0; }
    }

    static final class Width implements Measure {
        @Override public int of(Square square) { return square.side(); }
        @Override public int of(Box box) { return box.width(); }
        @Override public int of(Triangle triangle) { return triangle.leg(); }
        @Override public int of(Line line) { return line.length(); }
    }

    static final class Corners implements Measure {
        @Override public int of(Square square) { return 4; }
        @Override public int of(Box box) { return 4; }
        @Override public int of(Triangle triangle) { return 3; }
        @Override public int of(Line line) { return 2; }
    }

    private final Shape[] shapes = new Shape[4_000];
    private final Measure[] measures = {new Area(), new Width(), new Corners()};

    public Visitor() {
        Seeded random = new Seeded();
        for (int i = 0; i < shapes.length; i++) {
            int size = 1 + random.nextInt(50);
            shapes[i] = switch (random.nextInt(4)) {
                case 0 -> new Square(size);
                case 1 -> new Box(size, size + 3);
                case 2 -> new Triangle(size);
                default -> new Line(size);
            };
        }
    }

    @Override
    public long runOnce() {
        long sum = 0;
        for (Measure measure : measures) {
            for (Shape shape : shapes) sum += shape.accept(measure);
        }
        return sum;
    }

    @Override
    public int operations() {
        return shapes.length * measures.length;
    }
}
