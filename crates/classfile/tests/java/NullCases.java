import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;

/** Each case fails at its last instruction that checks for null. Prints each one's name and message. */
public class NullCases {
    static NullCases shared;
    static int[][] rows = new int[3][];
    static int one = 1;
    NullCases next, self = this;
    long wide;
    int zero;
    Object[] objects = new Object[400];

    static NullCases none(String a, Object[] b, StringBuilder c, List<String> d, long e, Integer f) { return null; }
    static int index() { return 0; }
    void take(long a, double[][] b) {}

    void caseParameter(String s, int i, long l, int[] a) { s.length(); }
    void caseParameterAfterLong(String s, int i, long l, int[] a) { i = a.length; }
    static void caseStaticParameter(String s, int i, long l, int[] a) { a[i] = 1; }
    void caseAssignedParameter(String s, int i, long l, int[] a) { s = null; s.length(); }
    void caseAssignedOnOnePath(String s, int i, long l, int[] a) { if (i > 0) s = ""; s.length(); }
    void caseAssignedLater(String s, int i, long l, int[] a) { while (i < 9) { s.length(); s = ""; } }
    void caseInHandler(String s, int i, long l, int[] a) { s = null; try { i /= i; } catch (Exception e) { s.length(); } }
    void caseLocal(String s, int i, long l, int[] a) { List<String> list = null; list.add(s); }
    void caseReadField(String s, int i, long l, int[] a) { l = next.wide; }
    void caseAssignField(String s, int i, long l, int[] a) { next.wide = l; }
    void caseCompound(String s, int i, long l, int[] a) { NullCases n; (n = next).take(l, null); }
    void caseStatic(String s, int i, long l, int[] a) { shared.take(l, null); }
    void caseChain(String s, int i, long l, int[] a) { self.self.self.next.zero = 1; }
    void caseLongChain(String s, int i, long l, int[] a) { self.self.self.self.self.self.next.zero = 1; }
    void caseReturn(String s, int i, long l, int[] a) { none(s, null, null, null, l, null).zero = 1; }
    void caseFieldOfReturn(String s, int i, long l, int[] a) { List.of(this).get(0).next.zero = 1; }
    void caseFieldOfNew(String s, int i, long l, int[] a) { new NullCases().next.zero = 1; }
    void caseConstantIndex(String s, int i, long l, int[] a) { objects[300].hashCode(); }
    void caseLocalIndex(String s, int i, long l, int[] a) { i++; i = rows[i][0]; }
    void caseStaticIndex(String s, int i, long l, int[] a) { i = rows[one][0]; }
    void caseCallIndex(String s, int i, long l, int[] a) { i = rows[index()][0]; }
    void caseSumIndex(String s, int i, long l, int[] a) { i = rows[i + 1][0]; }
    void caseNestedIndex(String s, int i, long l, int[] a) { int[] b = {0}; i = rows[b[b[self.zero]]][0]; }
    void caseDeepArray(String s, int i, long l, int[] a) { int[][][][][][][] b = new int[1][1][1][1][1][1][]; b[0][0][0][0][0][0][0] = 1; }
    void caseNewArray(String s, int i, long l, int[] a) { (new String[1])[0].length(); }
    void caseBooleans(String s, int i, long l, int[] a) { boolean[] b = null; b[0] = true; }
    void caseDoubles(String s, int i, long l, int[] a) { double[] d = null; d[0] = l; }
    void caseObjects(String s, int i, long l, int[] a) { String[] o = null; s = o[0]; }
    void caseClone(String s, int i, long l, int[] a) { a.clone(); }
    void caseCast(String s, int i, long l, int[] a) { ((String) objects[0]).length(); }
    void caseEitherSide(String s, int i, long l, int[] a) { (i > 0 ? next : shared).zero = 1; }
    void caseAcrossBranch(String s, int i, long l, int[] a) { next.zero = i > 0 ? 1 : 2; }
    void caseThrowNull(String s, int i, long l, int[] a) { throw null; }
    void caseUnbox(String s, int i, long l, int[] a) { Integer boxed = null; i = boxed; }
    void caseBuilder(String s, int i, long l, int[] a) { StringBuilder b = null; b.append(s); }

    public static void main(String[] arguments) throws Exception {
        for (Method method : NullCases.class.getDeclaredMethods()) {
            if (!method.getName().startsWith("case")) continue;
            try {
                method.invoke(new NullCases(), null, 0, 0L, null);
            } catch (InvocationTargetException e) {
                System.out.println(method.getName() + " " + e.getCause().getMessage());
            }
        }
    }
}
