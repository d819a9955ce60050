package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Casts rays at spheres, with a new small vector for each intermediate result. */
public final class Geometry implements Benchmark {
    record Vector(double x, double y, double z) {
        Vector plus(Vector other) { return new Vector(x + other.x, y + other.y, z + other.z); }
        Vector minus(Vector other) { return new Vector(x - other.x, y - other.y, z - other.z); }
        Vector times(double factor) { return new Vector(x * factor, y * factor, z * factor); }
        double dot(Vector other) { return x * other.x + y * other.y + z * other.z; }
        Vector unit() { return times(1 / Math.sqrt(dot(this))); }
    }

    record Sphere(Vector centre, double radius) {
        /** The distance along the ray to the surface, or infinity. */
        double hit(Vector origin, Vector direction) {
            Vector toCentre = centre.minus(origin);
            double along = toCentre.dot(direction);
            double inside = radius * radius - toCentre.dot(toCentre) + along * along;
            return inside < 0 ? Double.POSITIVE_INFINITY : along - Math.sqrt(inside);
        }
    }

    private static final int PIXELS = 40;

    private final Sphere[] spheres = new Sphere[6];
    private final Vector eye = new Vector(0, 0, -4);
    private final Vector light = new Vector(1, 2, -3).unit();

    public Geometry() {
        Seeded random = new Seeded();
        for (int i = 0; i < spheres.length; i++) {
            spheres[i] = new Sphere(new Vector(4 * random.nextDouble() - 2, 4 * random.nextDouble() - 2, i), 0.9);
        }
    }

    private double brightness(Vector direction) {
        Sphere nearest = null;
        double distance = Double.POSITIVE_INFINITY;
        for (Sphere sphere : spheres) {
            double hit = sphere.hit(eye, direction);
            if (hit < distance) {
                distance = hit;
                nearest = sphere;
            }
        }
        return nearest == null ? 0 : eye.plus(direction.times(distance)).minus(nearest.centre()).unit().dot(light);
    }

    @Override
    public long runOnce() {
        double total = 0;
        for (int row = 0; row < PIXELS; row++) {
            for (int column = 0; column < PIXELS; column++) {
                total += brightness(new Vector((double) column / PIXELS - 0.5, (double) row / PIXELS - 0.5, 1).unit());
            }
        }
        return Double.doubleToLongBits(total);
    }
}
