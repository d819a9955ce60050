//! Loops. No statement assigns to a counter, and a loop whose counter may wrap also counts its rounds.

use super::method::{Loop, Method};
use super::types::{LONGEST_ARRAY, SHORTEST_ARRAY, Type};
use crate::sketch::{optional, optional_scope};

const EXTREMES: &str = "0x7fffffff 0x7ffffffa 0x7ffffff0 0x80000000 0x80000005 -3 0";

impl Method<'_> {
    pub fn any_loop(&mut self, depth: u32) -> String {
        let i = self.name("i");
        let (stride, rounds) = (self.random.pick(&[1, 1, 1, 2, 3, 4]), self.random.pick(&[2, 3, 4, 8, 8, 15]));
        let last = SHORTEST_ARRAY - 1;
        let (head, rounds, is_index) = match self.random.below(12) {
            // The body may move this limit.
            0 if self.random.one_in(2) => {
                (format!("for (int {i} = 0; {i} < ({} & {last}); {i} += {stride})", self.int(1)), 4, true)
            }
            0 | 1 => (format!("for (int {i} = 0; {i} < {rounds}; {i}++)"), rounds, rounds <= SHORTEST_ARRAY),
            2 => {
                let (start, limit, test) = (self.int(0), self.int(1), self.random.word("< <="));
                (
                    format!("for (int {i} = {start} & 1, {i}e = {limit} & {last}; {i} {test} {i}e; {i} += {stride})"),
                    4,
                    true,
                )
            }
            3 => {
                let test = self.random.pick(&[">= 0", "> 0", "> -1"]);
                (format!("for (int {i} = {} & {last}; {i} {test}; {i} -= {stride})", self.int(1)), 4, true)
            }
            // The index leaves the array in the middle of the loop, in a late phase.
            4 => {
                let (start, limit) = (self.rarely("-1", "0"), self.rarely("41", "8"));
                (format!("for (int {i} = {start}, {i}e = {limit}; {i} < {i}e; {i} += {stride})"), 8, true)
            }
            5 => {
                let (start, span) = (self.int(1), self.int(0));
                (format!("for (int {i} = {start}, {i}e = {i} + ({span} & 7); {i} != {i}e; {i}++)"), 4, false)
            }
            6 | 7 => (self.wrapping_head(&i), 6, false),
            8 => {
                let start = self.random.word("0L 0x7ffffffdL -2L 0xfffffffeL");
                (format!("for (long {i} = {start}; {i} < {start} + {rounds}; {i} += {stride})"), rounds, false)
            }
            9 => {
                let (of, start) = self.random.pick(&[("byte", 125), ("short", 32765), ("char", 65533)]);
                (format!("for ({of} {i} = {start}; {i} > 100; {i} += {stride})"), 3, false)
            }
            10 => (
                format!("for (int {i} = {} & 255; {i} > 0; {i} {})", self.int(0), self.random.word(">>=1 /=3")),
                8,
                false,
            ),
            _ => (format!("for (int {i} : List.of({}, {}, {}))", self.int(0), self.int(0), self.int(1)), 5, false),
        };
        let counter = if head.starts_with("for (int") { i.clone() } else { format!("(int) {i}") };
        let label = format!("{i}l");
        let body = self.repeated(Loop { label: label.clone(), counter, is_index }, rounds, |it| it.block(4, depth));
        optional_scope(&match self.random.one_in(8) && is_index {
            true => format!("{{\nint {i} = 0;\n{label}: do {{\n{body}}} while (++{i} < {});\n}}\n", rounds.min(last)),
            false => format!("{label}: {head} {{\n{body}}}\n"),
        })
    }

    /// Bounds and strides at which the counter overflows.
    fn wrapping_head(&mut self, i: &str) -> String {
        let bound = |method: &mut Self| match method.random.below(3) {
            0 => method.int(0),
            1 => format!("{} - phase", method.random.word(EXTREMES)),
            _ => method.random.word(EXTREMES).into(),
        };
        let (start, limit) = (bound(self), bound(self));
        let (test, step) = self.random.pick(&[("<", "+="), ("<=", "+="), (">", "-="), (">=", "-="), ("<", "-=")]);
        let stride = self.random.word("1 1 2 3 7 0x40000000 0x7fffffff");
        let start =
            if self.random.one_in(2) { start } else { format!("{i}e {} 4", if step == "+=" { '-' } else { '+' }) };
        format!("for (int {i}e = {limit}, {i} = {start}, {i}n = 0; {i} {test} {i}e && {i}n++ < 8; {i} {step} {stride})")
    }

    /// The maps, fills and reductions that get unrolled and vectorized, over arrays that may be one and the same.
    pub fn array_loop(&mut self, depth: u32) -> String {
        let rounds = LONGEST_ARRAY / 2;
        if !self.afford(rounds * 15) {
            return self.any_loop(depth);
        }
        let (i, element) = (self.name("i"), self.number_type());
        let (array, name) = (Type::Array(element), element.name());
        let source = if self.random.one_in(4) { Type::Array(self.number_type()) } else { array };
        let (to, from) = (self.expression(array, 0), self.expression(source, 0));
        let mut text = format!("{{\n{name}[] {i}a = {to};\n{} {i}b = {from};\n", source.name());
        let margin = self.random.between(0, 3);
        let overrun = if self.random.one_in(4) { format!(" + {}", self.rarely("4", "0")) } else { String::new() };
        text += &format!("int {i}e = Math.min({i}a.length, {i}b.length) - {margin}{overrun};\n");
        let stride = self.random.pick(&[1, 1, 1, 1, 2, 3]);
        let underrun = if self.random.one_in(2) { self.rarely_without_branch("-4", "0") } else { "0".into() };
        text += &format!("int {i}s = {margin} + {underrun};\n");
        text += &match self.random.below(4) {
            0 => format!("for (int {i} = {i}e - 1; {i} >= {i}s; {i} -= {stride}) {{\n"),
            1 => format!("for (int {i} = {i}s; {i} <= {i}e - 1; {i} += {stride}) {{\n"),
            _ => format!("for (int {i} = {i}s; {i} < {i}e; {i} += {stride}) {{\n"),
        };
        if self.random.one_in(3) {
            text += &optional(&format!(
                "if ({i} < {}) h += (long) {i}b[{}];\n",
                self.random.between(1, 9),
                self.linear(&i)
            ));
        }
        for _ in 0..self.random.between(1, 2) {
            let at = |array| format!("{i}{array}[{i} + {}]", self.random.between(0, 2 * margin) as i32 - margin as i32);
            let (to, from, again) = (at('a'), at('b'), at('a'));
            let operator = self.random.word(if element.is_floating() { "+ - *" } else { "+ - * & | ^ >> <<" });
            text += &optional(&match self.random.below(6) {
                0 => format!("{to} = ({name}) {};\n", self.random.pick(&[&i, &from, &self.constant(element)])),
                1 => format!("{} += {from};\n", self.variable(Type::Value(element)).unwrap_or_else(|| "x".into())),
                2 => format!("h {} (long) {from};\n", self.random.word("+= ^= -=")),
                3 => format!("if ({from} > {again}) {to} = ({name}) {from};\n"),
                4 => format!("{to} = ({name}) (({name}) {from} {operator} {});\n", self.value(element, 0)),
                _ => format!("{to} = ({name}) ({again} {operator} ({name}) {from});\n"),
            });
        }
        optional_scope(&format!("{text}}}\n{}}}\n", optional(&format!("h += {};\n", array.digest(&format!("{i}a"))))))
    }

    /// An index that is linear in the counter, and mostly within the array while the counter is small.
    fn linear(&mut self, i: &str) -> String {
        match self.random.below(5) {
            0 => format!("2 * {i} + {}", self.rarely("-3", "1")),
            1 => format!("{i}b.length - 1 - {i}"),
            2 => format!("({i} << 1) - {i}"),
            3 => format!("{i} * -1 + {}", self.rarely("2", "7")),
            _ => format!("{i} + {}", self.rarely("0x7ffffffe", "0")),
        }
    }

    /// One loop that runs through all the phases itself, so that it is compiled, and left, while it runs.
    pub fn long_loop(&mut self, rounds: u32) -> String {
        let i = self.name("i");
        let this = Loop { label: format!("{i}l"), counter: i.clone(), is_index: false };
        let body = self.repeated(this, 1, |method| method.block(5, 2));
        let body = format!("try {{\n{body}}} catch (RuntimeException {i}x) {{\nh++;\n}}\n");
        let step = format!("phase = Math.max(0, {i} / {} - 4);\nx = x * 69069 + {i};\n", rounds / 8);
        let text = format!("{i}l: for (int {i} = 0; {i} < {rounds}; {i}++) {{\n{step}{body}}}\n");
        optional_scope(&if self.random.one_in(3) { format!("synchronized (cell) {{\n{text}}}\n") } else { text })
    }

    fn repeated(&mut self, this: Loop, rounds: u32, body: impl FnOnce(&mut Self) -> String) -> String {
        self.loops.push(this);
        self.repeats *= rounds;
        self.spend(5);
        let text = body(self);
        self.repeats /= rounds;
        self.loops.pop();
        text
    }
}
