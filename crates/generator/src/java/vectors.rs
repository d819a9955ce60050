//! Loops that a vectorizer takes, or nearly: maps, fills and reductions over arrays of any length that may overlap.

use super::method::Method;
use super::types::Primitive::{self, *};
use crate::random::Random;
use crate::sketch::{optional, optional_scope, replaceable};

const COST: u32 = 1500;
/// The elements beyond the loop's range, where it has offsets.
const MARGIN: u32 = 34;

/// One loop. Its counter is `name`; the arrays `a` and `b` and the invariant `k` have its type, and `c` another.
struct Kernel<'a> {
    random: &'a Random,
    name: String,
    of: Primitive,
    other: Primitive,
    /// The array that it may write besides `a`.
    second_target: char,
    has_offsets: bool,
    /// Whether it keeps to what any vectorizer should manage.
    is_plain: bool,
}

impl Method<'_> {
    /// `None` if the budget has no room for one.
    pub fn vector_loop(&mut self) -> Option<String> {
        self.afford(COST).then_some(())?;
        let (random, of) = (self.random, self.element_type());
        let other = if random.one_in(2) { self.element_type() } else { of };
        let (has_offsets, is_plain) = (random.one_in(2), !random.one_in(3));
        let second_target = random.pick(&['a', 'b', 'c', 'c']);
        let kernel = Kernel { random, name: self.name("k"), of, other, second_target, has_offsets, is_plain };
        let (i, name, other) = (&kernel.name, of.name(), other.name());
        let size = if has_offsets { format!("{i}n + {MARGIN}") } else { format!("{i}n") };
        let mut text = format!(
            "{{\nint {i}n = {};\n",
            random.weighted(&[(6, "length(x)"), (1, "64"), (1, "37"), (1, "200 + (x & 63)")])
        );
        let fresh = format!("{name}s({size}, ~x)");
        let second = match random.below(6) {
            0 => format!("{i}a"),
            1..4 => format!("(x & {}) == 0 ? {i}a : {fresh}", random.word("1 2 12")),
            4 => format!("{} ? {} : {fresh}", self.rare(), random.pick(&[&format!("{i}a"), "null"])),
            _ => fresh,
        };
        let first = if random.one_in(6) { format!("new {name}[{size}]") } else { format!("{name}s({size}, x)") };
        text += &format!("{name}[] {i}a = {first}, {i}b = {second};\n");
        let shortfall = if random.one_in(5) { self.rarely_without_branch("-3", "0") } else { "0".into() };
        text += &format!("{other}[] {i}c = {other}s(Math.max(0, {size} + {shortfall}), x >> 1);\n");
        let sum = random.pick(&[of, of, Int, Long]);
        text += &format!("{name} {i}k = {};\n{} {i}r = {};\n", self.value(of, 0), sum.name(), self.value(sum, 0));
        text += &format!("int {i}o = x >> 5 & {}, {i}u = x >> 10, {i} = 0;\n", random.word("3 7 15 31 31"));

        let overrun = if random.one_in(5) { self.rarely_without_branch("40", "0") } else { "0".into() };
        let statements = (0..random.pick(&[1, 1, 1, 2, 2, 3])).map(|_| optional(&kernel.statement(sum)));
        let looped = format!("{} {{\n{}}}\n", kernel.head(&overrun), statements.collect::<String>());
        text += &match random.below(8) {
            0 | 1 => format!("try {{\n{looped}}} catch (RuntimeException {i}x) {{\nh++;\n}}\n"),
            2 => format!("for (int {i}t = x & 1; {i}t < 2; {i}t++) {{\n{looped}}}\n"),
            _ => looped,
        };
        text += &optional(&format!("h = h * 31 + sum({i}a);\n"));
        text += &optional(&format!("h = h * 31 + {}({i}r);\n", sum.to_bits()));
        if random.one_in(3) {
            text += &optional(&format!("h = h * 31 + {i} + {}({i}k);\n", of.to_bits()));
        }
        if kernel.second_target != 'a' {
            text += &optional(&format!("h = h * 31 + sum({i}{});\n", kernel.second_target));
        }
        Some(optional_scope(&(text + "}\n")))
    }
}

impl Kernel<'_> {
    /// True on one occasion in `odds`, unless the loop is plain.
    fn strays(&self, odds: usize) -> bool {
        !self.is_plain && self.random.one_in(odds)
    }

    fn head(&self, overrun: &str) -> String {
        let i = &self.name;
        let start = self.random.pick(&["0", "0", "0", "1", "3", "x >> 7 & 7"]);
        let limit = match self.random.below(3) {
            0 if !self.has_offsets => format!("{i}a.length"),
            _ if overrun == "0" => format!("{i}n"),
            _ => format!("{i}e"),
        };
        let head = match self.random.below(8) {
            _ if self.strays(5) => format!("for ({i} = {limit} - 1; {i} >= ({start}); {i}--)"),
            _ if self.strays(8) => format!("for ({i} = {start}; {i} < {limit}; {i} += 2)"),
            0 => format!("for ({i} = {start}; {i} <= {limit} - 1; {i}++)"),
            1 if start == "0" => format!("for ({i} = 0; {i} != {limit}; {i}++)"),
            _ => format!("for ({i} = {start}; {i} < {limit}; {i}++)"),
        };
        format!("int {i}e = {i}n + {overrun};\n{head}")
    }

    fn statement(&self, sum: Primitive) -> String {
        let (i, random) = (&self.name, self.random);
        let array = random.pick(&['a', self.second_target]);
        let of = if array == 'c' { self.other } else { self.of };
        let (place, depth) = (self.element(array), random.pick(&[0, 1, 1, 2, 2]));
        let narrowed = |to: Primitive| format!("({}) {}", to.name(), self.value(depth));
        match random.below(10) {
            _ if self.strays(10) => format!("if ({}) {};\n", self.test(), random.word("break continue")),
            _ if self.strays(12) => format!("{i}k {} {};\n", random.word("= +="), narrowed(self.of)),
            _ if self.strays(12) => format!("{place} = ({}) {i}r;\n", of.name()),
            _ if self.strays(8) => format!("{place} = {};\nif ({}) {i}r++;\n", narrowed(of), self.test()),
            _ if self.strays(8) => format!("if ({}) {place} = {};\n", self.test(), narrowed(of)),
            // At some distance, a round reads what one of the same vector has written.
            0 | 1 if self.has_offsets => {
                let (ahead, name) = (format!("{i} + {i}o"), self.of.name());
                let (to, from) = if random.one_in(4) { (i, &ahead) } else { (&ahead, i) };
                format!("{i}a[{to}] = ({name}) ({i}b[{from}] {} {i}k);\n", random.word("+ -"))
            }
            0..4 => format!("{place} = {};\n", narrowed(of)),
            4 | 5 => format!("{place} {} {};\n", random.word("+= -= *="), self.value(depth)),
            6 | 7 => self.reduction(sum, &narrowed(sum)),
            8 if random.one_in(2) => format!("{i}r = ({}) ({i}r * 31 + {});\n", sum.name(), self.value(depth)),
            _ => format!("{i}r {} {};\n", random.word("+= += += -="), self.value(depth)),
        }
    }

    /// Random terms would soon settle these, whatever the lanes started with, so the terms are often slanted.
    fn reduction(&self, sum: Primitive, term: &str) -> String {
        let (r, name) = (format!("{}r", self.name), sum.name());
        let slants =
            [("min", "& 0x3fff | 1"), ("max", "| -0x4000"), ("^", ""), ("|", "& 5"), ("&", "| -6"), ("*", "| 1")];
        let (operator, slant) = self.random.pick(&slants[..if sum.is_floating() { 2 } else { slants.len() }]);
        let term = format!("({term} {})", if sum.is_floating() || self.random.one_in(3) { "" } else { slant });
        match operator {
            "min" | "max" if self.random.one_in(3) => {
                format!("if ({term} {} {r}) {r} = ({name}) {term};\n", if operator == "min" { '<' } else { '>' })
            }
            "min" | "max" => format!("{r} = ({name}) Math.{operator}({r}, {term});\n"),
            _ => format!("{r} {operator}= {term};\n"),
        }
    }

    fn element(&self, array: char) -> String {
        let i = &self.name;
        match self.random.below(6) {
            _ if self.strays(25) => format!("{i}{array}[{i}n - 1 - {i}]"),
            _ if self.strays(25) => format!("{i}{array}[{}]", self.random.pick(&["0", "x >> 3 & 3"])),
            0 | 1 if self.has_offsets => {
                format!("{i}{array}[{i} + {}]", self.random.word("1 1 2 3 4 7 8 9 15 16 17 31 32 33"))
            }
            2 if self.has_offsets => format!("{i}{array}[{i} + {i}o]"),
            _ => format!("{i}{array}[{i}]"),
        }
    }

    fn test(&self) -> String {
        format!("{} {} {}", self.value(0), self.random.word("< <= > >= == !="), self.value(0))
    }

    /// An expression whose type is that of the loop after Java has widened it.
    fn value(&self, depth: u32) -> String {
        let (i, random) = (&self.name, self.random);
        let wide = if matches!(self.of, Byte | Char | Short) { Int } else { self.of };
        let inner = || self.value(depth - 1);
        let text = match (random.below(12), wide.is_floating()) {
            (0..4, _) if depth == 0 => self.element('b'),
            (4..7, _) if depth == 0 => self.element('a'),
            (7 | 8, _) if depth == 0 => format!("({}) {}", wide.name(), self.element('c')),
            (9, _) if depth == 0 => format!("{i}k"),
            (10, _) if depth == 0 && random.one_in(2) => format!("({}) {i}", wide.name()),
            _ if depth == 0 => format!("({}) ({})", wide.name(), random.int()),
            _ if random.one_in(10) => format!("({} ? {} : {})", self.test(), inner(), inner()),
            _ if random.one_in(10) => {
                format!("({}) ({}) {}", wide.name(), random.word("byte char short int long float double"), inner())
            }
            (0, _) => format!("Math.{}({}, {})", random.word("min max"), inner(), inner()),
            (1, _) => format!("{}({})", random.word("Math.abs -"), inner()),
            (2, true) => format!("({}) Math.{}({})", wide.name(), random.word("sqrt floor ceil rint"), inner()),
            (3, true) if random.one_in(2) => {
                format!("Math.fma({}, {}, ({}) {})", inner(), inner(), wide.name(), inner())
            }
            (_, true) => format!("({} {} {})", inner(), random.word("+ - * /"), inner()),
            (2 | 3 | 11, false) => {
                let count =
                    random.pick(&["1", "3", "7", "8", "15", "16", "31", "33", "63", &format!("{i}u")]).to_owned();
                format!("({} {} {})", inner(), random.word("<< >> >>>"), if self.strays(4) { inner() } else { count })
            }
            (5, false) if self.strays(2) => format!("({} {} {})", inner(), random.word("/ %"), random.word("2 3 -8")),
            (5, false) => format!("({} {})", inner(), random.pick(&["& 0xff", "& 0xffff", "^ -1", "* 4", "* 3"])),
            (_, false) => format!("({} {} {})", inner(), random.word("+ + - * * & | ^"), inner()),
        };
        replaceable(&format!("({}) 1", wide.name()), &text)
    }
}
