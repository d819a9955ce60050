package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Five bodies under gravity. "naive" goes through the fields each time; "hoisted" keeps them in locals. */
public final class NBody implements Benchmark {
    static final class Body {
        double x, y, z, vx, vy, vz, mass;
    }

    private static final double STEP = 0.001;

    private final double[] start = new Seeded().doubles(20);
    private final boolean hoisted;

    public NBody(String[] words) {
        hoisted = words[0].equals("hoisted");
    }

    private static void attractNaively(Body[] bodies) {
        for (int i = 0; i < bodies.length; i++) {
            for (int j = i + 1; j < bodies.length; j++) {
                double dx = bodies[i].x - bodies[j].x, dy = bodies[i].y - bodies[j].y, dz = bodies[i].z - bodies[j].z;
                double squared = dx * dx + dy * dy + dz * dz;
                double pull = STEP / (squared * Math.sqrt(squared));
                bodies[i].vx -= dx * bodies[j].mass * pull;
                bodies[i].vy -= dy * bodies[j].mass * pull;
                bodies[i].vz -= dz * bodies[j].mass * pull;
                bodies[j].vx += dx * bodies[i].mass * pull;
                bodies[j].vy += dy * bodies[i].mass * pull;
                bodies[j].vz += dz * bodies[i].mass * pull;
            }
        }
    }

    private static void attractHoisted(Body[] bodies) {
        for (int i = 0; i < bodies.length; i++) {
            Body a = bodies[i];
            double x = a.x, y = a.y, z = a.z, vx = a.vx, vy = a.vy, vz = a.vz, mass = a.mass;
            for (int j = i + 1; j < bodies.length; j++) {
                Body b = bodies[j];
                double dx = x - b.x, dy = y - b.y, dz = z - b.z;
                double squared = dx * dx + dy * dy + dz * dz;
                double pull = STEP / (squared * Math.sqrt(squared));
                double onA = b.mass * pull, onB = mass * pull;
                vx -= dx * onA;
                vy -= dy * onA;
                vz -= dz * onA;
                b.vx += dx * onB;
                b.vy += dy * onB;
                b.vz += dz * onB;
            }
            a.vx = vx;
            a.vy = vy;
            a.vz = vz;
        }
    }

    @Override
    public long runOnce() {
        Body[] bodies = new Body[start.length / 4];
        for (int i = 0; i < bodies.length; i++) {
            Body body = bodies[i] = new Body();
            body.x = 10 * start[4 * i];
            body.y = 10 * start[4 * i + 1];
            body.z = 10 * start[4 * i + 2];
            body.mass = 1 + start[4 * i + 3];
        }
        for (int step = 0; step < 1_000; step++) {
            if (hoisted) attractHoisted(bodies);
            else attractNaively(bodies);
            for (Body body : bodies) {
                body.x += STEP * body.vx;
                body.y += STEP * body.vy;
                body.z += STEP * body.vz;
            }
        }
        return Double.doubleToLongBits(bodies[0].x + bodies[1].y + bodies[2].z);
    }
}
