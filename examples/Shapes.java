/** A small polymorphic program to watch the JIT on: {@code cargo xtask demo}. */
public class Shapes {
    public static void main(String[] args) {
        Shape[] shapes = new Shape[1_000];
        for (int i = 0; i < shapes.length; i++) shapes[i] = i % 10 < 7 ? new Circle(i) : new Square(i);
        Unit unit = new Hectares();
        System.out.println(Math.round(survey(shapes, unit)));

        // The compiled code has never met a triangle: it traps, and is compiled again.
        for (int i = 0; i < shapes.length; i += 10) shapes[i] = new Triangle(i);
        System.out.println(Math.round(survey(shapes, unit)));
    }

    static double survey(Shape[] shapes, Unit unit) {
        double sum = 0;
        for (int round = 0; round < 500; round++) sum += total(shapes, unit);
        return sum;
    }

    static double total(Shape[] shapes, Unit unit) {
        double total = 0;
        for (Shape shape : shapes) {
            double area = shape.area();
            total += unit.convert(area);
        }
        return total;
    }
}

interface Shape {
    double area();
}

interface Unit {
    double convert(double area);
}

record Circle(double radius) implements Shape {
    public double area() { return Math.PI * radius * radius; }
}

record Square(double side) implements Shape {
    public double area() { return side * side; }
}

record Triangle(double leg) implements Shape {
    public double area() { return leg * leg / 2; }
}

class Hectares implements Unit {
    public double convert(double area) { return area / 10_000; }
}
