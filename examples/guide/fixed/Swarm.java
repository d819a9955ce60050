/** Moves particles in straight lines. Each keeps its position in fields of its own. */
public class Swarm {
    record Vec(double x, double y) {
        Vec plus(Vec other) { return new Vec(x + other.x, y + other.y); }
        Vec times(double factor) { return new Vec(x * factor, y * factor); }
    }

    static class Particle {
        private double x, y;
        final Vec velocity;

        Particle(Vec velocity) { this.velocity = velocity; }
        Vec position() { return new Vec(x, y); }
        void moveTo(Vec position) { x = position.x; y = position.y; }
    }

    static void step(Particle[] swarm, double time) {
        for (Particle p : swarm) {
            p.moveTo(p.position().plus(p.velocity.times(time)));
        }
    }

    public static void main(String[] args) {
        Particle[] swarm = new Particle[2_000];
        for (int i = 0; i < swarm.length; i++) swarm[i] = new Particle(new Vec(i, -i));
        for (int round = 0; round < 100_000; round++) step(swarm, 0.125);
        System.out.println(swarm[7].position().x());
    }
}
