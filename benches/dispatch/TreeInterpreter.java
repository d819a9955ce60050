package dispatch;

import harness.Benchmark;
import harness.Seeded;

/** Evaluates an expression tree whose nodes call each other through one abstract method. */
public final class TreeInterpreter implements Benchmark {
    abstract static class Node {
        abstract int evaluate(int[] variables);
    }

    static final class Literal extends Node {
        final int value;

        Literal(int value) { this.value = value; }

        @Override int evaluate(int[] variables) { return value; }
    }

    static final class Variable extends Node {
        final int index;

        Variable(int index) { this.index = index; }

        @Override int evaluate(int[] variables) { return variables[index]; }
    }

    abstract static class Binary extends Node {
        Node left;
        Node right;
    }

    static final class Add extends Binary {
        @Override int evaluate(int[] variables) { return left.evaluate(variables) + right.evaluate(variables); }
    }

    static final class Multiply extends Binary {
        @Override int evaluate(int[] variables) { return left.evaluate(variables) * right.evaluate(variables); }
    }

    static final class Xor extends Binary {
        @Override int evaluate(int[] variables) { return left.evaluate(variables) ^ right.evaluate(variables); }
    }

    static final class OrElse extends Binary {
        @Override int evaluate(int[] variables) {
            int value = left.evaluate(variables);
            return (value & 3) == 0 ? value : right.evaluate(variables);
        }
    }

    private static final int EVALUATIONS = 50;

    private final Seeded random = new Seeded();
    private final Node root = new Add();
    private final int[] variables = random.ints(4, 1000);

    public TreeInterpreter() {
        grow((Binary) root, 8);
    }

    private Node grow(Binary node, int depth) {
        node.left = randomNode(depth - 1);
        node.right = randomNode(depth - 1);
        return node;
    }

    private Node randomNode(int depth) {
        if (depth == 0) return random.nextInt(2) == 0 ? new Literal(random.nextInt(99)) : new Variable(random.nextInt(4));
        return grow(switch (random.nextInt(6)) {
            case 0 -> new Multiply();
            case 1 -> new Xor();
            case 2 -> new OrElse();
            default -> new Add();
        }, depth);
    }

    @Override
    public long runOnce() {
        long sum = 0;
        for (int i = 0; i < EVALUATIONS; i++) {
            variables[0] = i;
            sum += root.evaluate(variables);
        }
        return sum;
    }

    @Override
    public int operations() {
        return EVALUATIONS;
    }
}
