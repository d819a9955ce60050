// vm-options: --sync-compile
/** A merge of a new object with another, whose own allocation is removed only in a later round. */
public class OneObjectTwoNames {
    static final class Holder {
        int size, choice;
    }

    static final class Cell {
        int value;

        Cell(int value) { this.value = value; }
    }

    static Cell pick(int choice, Cell other) {
        return choice != 0 ? new Cell(1) : other;
    }

    static int identityAfterTrap(int x) {
        Holder holder = new Holder();
        Cell cell = new Cell(x);
        Object[] shelf = new Object[holder.size + 1];
        shelf[0] = cell;
        Cell picked = pick(holder.choice, cell);
        cell.value = 42;
        return x == -5 ? (picked == cell ? 1000 : 0) + picked.value : 0;
    }

    public static void main(String[] args) {
        Cell other = new Cell(0);
        for (int i = 0; i < 3000; i++) pick(i % 10, other);
        for (int i = 0; i < 40_000; i++) {
            identityAfterTrap(i);
            for (int j = 0; j < 5; j++) pick((i + j) % 10, other);
        }
        System.out.println(identityAfterTrap(-5));
    }
}
