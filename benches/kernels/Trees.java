package kernels;

import harness.Benchmark;
import harness.Seeded;

/** Builds and drops binary trees, while the last few stay alive in an old array. */
public final class Trees implements Benchmark {
    static final class Node {
        final Node left;
        final Node right;

        Node(Node left, Node right) {
            this.left = left;
            this.right = right;
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    private final int maxDepth = Seeded.opaque(12);
    private final Node[] recent = new Node[maxDepth + 1];

    private static Node build(int depth) {
        return depth == 0 ? new Node(null, null) : new Node(build(depth - 1), build(depth - 1));
    }

    @Override
    public long runOnce() {
        long nodes = 0;
        for (int depth = 4; depth <= maxDepth; depth += 4) {
            for (int i = 0; i < 1 << (maxDepth - depth); i++) {
                recent[depth] = build(depth);
                nodes += recent[depth].size();
            }
        }
        return nodes;
    }
}
