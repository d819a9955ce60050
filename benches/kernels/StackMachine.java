package kernels;

import harness.Benchmark;
import harness.Seeded;

/** A bytecode interpreter, a switch in a loop, that counts Collatz steps with long arithmetic. */
public final class StackMachine implements Benchmark {
    private static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, DIVIDE = 5, REMAINDER = 6;
    private static final int JUMP = 7, JUMP_IF_ZERO = 8, HALT = 9;

    /** Variable 0 is the number, variable 1 counts the steps. */
    private final int[] program = {
        /*  0 */ LOAD, 0, PUSH, -1, ADD, JUMP_IF_ZERO, 42,
        /*  7 */ LOAD, 1, PUSH, 1, ADD, STORE, 1,
        /* 14 */ LOAD, 0, PUSH, 2, REMAINDER, JUMP_IF_ZERO, 33,
        /* 21 */ LOAD, 0, PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, 0, JUMP, 0,
        /* 33 */ LOAD, 0, PUSH, 2, DIVIDE, STORE, 0, JUMP, 0,
        /* 42 */ HALT,
    };
    private final int limit = Seeded.opaque(100);

    private static void execute(int[] code, long[] variables, long[] stack) {
        int pc = 0, top = -1;
        while (true) {
            switch (code[pc++]) {
                case PUSH -> stack[++top] = code[pc++];
                case LOAD -> stack[++top] = variables[code[pc++]];
                case STORE -> variables[code[pc++]] = stack[top--];
                case ADD -> stack[--top] += stack[top + 1];
                case MULTIPLY -> stack[--top] *= stack[top + 1];
                case DIVIDE -> stack[--top] /= stack[top + 1];
                case REMAINDER -> stack[--top] %= stack[top + 1];
                case JUMP -> pc = code[pc];
                case JUMP_IF_ZERO -> pc = stack[top--] == 0 ? code[pc] : pc + 1;
                default -> { return; }
            }
        }
    }

    @Override
    public long runOnce() {
        long[] variables = new long[2];
        long[] stack = new long[4];
        for (int start = 1; start <= limit; start++) {
            variables[0] = start;
            execute(program, variables, stack);
        }
        return variables[1];
    }
}
