//! Uses of the class library that a compiler sees through: boxes, handles, atomics, strings and small collections.

use super::method::Method;

/// [Templates](super::templates) for an `int`, each with its cost.
const IDIOMS: &[(u32, &str)] = &[
    (20, "(int) (long) (Long) $J"),
    (20, "((Object) $D).hashCode()"),
    (20, "((Number) ($Z ? (Object) (byte) # : (Object) (short) #)).intValue()"),
    (20, "(int) (Character) (char) #"),
    (20, "((Object) $Z).hashCode()"),
    (20, "(int) (Integer) ($R ? (Object) $J : (Object) #)"),
    (20, "(((Object) #).equals(#) ? 1 : 2)"),
    (10, "(new Cell[] {$C, $C, new Cell(#)})[# & 1].i"),
    (10, "((Cell) (new Object[] {new Cell(#), $B})[$R ? 1 : 0]).i"),
    (10, "(new int[] {#, #})[1]"),
    (10, "(new int[][] {$A, new int[] {#}})[# & 1][0]"),
    (10, "(((Object) ($Z ? pool : $Z ? new Op[1] : $A)) instanceof Op[] ? 1 : 2)"),
    (10, "(Marked.class.isInstance($B) ? 1 : 2)"),
    (10, "($B.getClass().isAssignableFrom($B.getClass()) ? 1 : 2)"),
    (10, "Base.class.cast($R ? $C : $B).v"),
    (20, "keepsHash($C)"),
    (40, "unlocks($C, #)"),
    (40, "unlocks(new Cell(#), x)"),
    (60, "(int) FIELD.getAndAdd($C, #)"),
    (60, "(FIELD.compareAndSet($C, # & 1, #) ? 1 : 2)"),
    (60, "(int) FIELD.getAcquire($C)"),
    (60, "(NEXT.getAndSet($C, $C) == null ? 1 : 2)"),
    (60, "(int) ELEMENT.getAndSet($A, # & 7, #)"),
    (60, "(int) ELEMENT.getVolatile($A, $R ? 99 : 3)"),
    (60, "(int) (long) BYTES.get(ab, 0)"),
    (80, "handled($B, #)"),
    (30, "new java.util.concurrent.atomic.AtomicInteger(#).addAndGet(#)"),
    (40, "java.util.Optional.ofNullable($C.next).map(it -> it.i).orElse(#)"),
    (150, "new StringBuilder().append(# & 255).append((char) #).toString().hashCode()"),
    (40, "(($Z ? \"left\" : \"l\\u20acft\").equals($Z ? \"left\" : \"lefty\") ? 1 : 2)"),
    (40, "\"some more of the text\".indexOf('a' + (# & 31), # & 7)"),
    (40, "(switch ($Z ? \"Aa\" : $R ? \"BB\" : \"c\") { case \"Aa\" -> #; case \"BB\" -> #; default -> 3; })"),
    (20, "(switch (Colour.ALL[# & 1 | ($R ? 2 : 0)]) { case RED -> #; case GREEN, BLUE -> 5; default -> #; })"),
    (150, "new java.util.HashMap<>(java.util.Map.of(# & 3, #)).getOrDefault(1, 7)"),
    (300, "Arrays.stream($A).limit(3).map($O::apply).sum()"),
];

impl Method<'_> {
    /// `None` if the one that is drawn costs too much.
    pub fn idiom(&mut self, depth: u32) -> Option<String> {
        let (cost, template) = self.random.pick(IDIOMS);
        let calls_hierarchy = template.contains("$O") || template.contains("handled");
        let extra = if calls_hierarchy { self.library.virtual_cost? * 3 } else { 0 };
        self.afford(cost + extra).then_some(())?;
        Some(self.fill(template, depth))
    }
}
