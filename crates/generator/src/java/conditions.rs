//! Boolean expressions.

use super::method::{Method, Theme};
use super::types::{BOOLEAN, Primitive, Type};
use crate::sketch::replaceable;

impl Method<'_> {
    pub fn condition(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.random.below(if depth == 0 { 9 } else { 16 }) {
            0 => self.rare(),
            1 => self.variable(BOOLEAN).unwrap_or_else(|| "sz".into()),
            2 => format!("(phase {} {})", self.random.word("< == !="), self.random.between(1, 3)),
            3 | 4 => format!("(({} & {}) == 0)", self.int(inner), self.random.word("1 2 3 7 64")),
            5..9 => {
                let of =
                    self.random.pick(&[self.number_type(), self.number_type(), self.random.pick(&Primitive::ALL[1..])]);
                let right = if self.random.one_in(3) { self.constant(of) } else { self.value(of, inner) };
                format!("({} {} {right})", self.value(of, inner), self.random.word("< <= > >= == !="))
            }
            9 | 10 => {
                let operator = self.random.word("&& || && || & ^ ==");
                format!("({} {operator} {})", self.expression(BOOLEAN, inner), self.expression(BOOLEAN, inner))
            }
            11 => format!("(!{})", self.expression(BOOLEAN, inner)),
            12 => {
                let of = self.random.pick(&[Type::Cell, Type::Base, Type::Array(Primitive::Int)]);
                format!("({} {} {})", self.expression(of, inner), self.random.word("== !="), self.expression(of, 0))
            }
            13 => match self.random.below(3) {
                0 => format!("{}.z", self.receiver(Type::Cell, inner)),
                1 => self.element(Primitive::Boolean, inner),
                // Only small boxes have an identity that the specification fixes.
                _ => format!("(Integer.valueOf({} & 3) == Integer.valueOf({} & 3))", self.int(inner), self.int(0)),
            },
            _ => {
                let (object, class) = (self.receiver(Type::Base, inner), self.random.below(self.library.classes));
                match self.random.below(4) {
                    0 => format!("((Object) {object}.getClass() == K{class}.class)"),
                    1 => format!("((Object) {object} instanceof Marked)"),
                    _ => format!("({object} instanceof K{class})"),
                }
            }
        }
    }

    /// False all through the first phase at least, so that compiled code has never seen it hold.
    pub fn rare(&mut self) -> String {
        self.spend(3);
        let phase = format!("phase {} {}", self.random.word(">= >= =="), self.random.between(1, 3));
        let mask = self.random.pick(&[3, 7, 15, 15, 31, 63]);
        let source = match self.loops.last() {
            Some(innermost) if !self.random.one_in(3) => format!("x + {}", innermost.counter),
            _ => format!("x >> {}", self.random.below(12)),
        };
        // With `&` the one branch is on both, and the phase alone does not set off the trap.
        let (and, wanted) = (self.random.word("& & &&"), self.random.between(0, mask));
        replaceable("false", &format!("({phase} {and} ({source} & {mask}) == {wanted})"))
    }

    /// An `int` that is `unusual` on rare occasions. Half the time it takes no branch, so a check is the first to see it.
    pub fn rarely(&mut self, unusual: &str, usual: &str) -> String {
        if self.random.one_in(2) || unusual.contains('.') {
            return format!("({} ? {unusual} : {usual})", self.rare());
        }
        self.rarely_without_branch(unusual, usual)
    }

    pub fn rarely_without_branch(&mut self, unusual: &str, usual: &str) -> String {
        self.spend(10);
        let (phase, shift) = (self.random.between(0, 2), self.random.below(12));
        format!("({usual} + ({unusual} - {usual} & {phase} - phase >> 31 & (x >> {shift} & 15) - 1 >> 31))")
    }

    /// Of accesses, one in this many is written to fail now and then.
    pub fn odds_of_trouble(&self) -> usize {
        if self.theme == Theme::Exceptions { 6 } else { 30 }
    }
}
