//! Java text with holes, of which each use makes another piece of program.
//!
//! | in a template | stands for |
//! |---|---|
//! | `‹a·b›` | one of the alternatives; all choices that start with the same `1:` or `2:` take the same position |
//! | `? ` before a line | a line that may be left out |
//! | `@` | a new name, the same throughout; `@a` and `@b` are more |
//! | `#`, `$J`, `$D`, `$Z` | any `int`, `long`, `double`, `boolean` |
//! | `$A`, `$B`, `$C`, `$O`, `$P`, `$H` | any `int[]`, `Base`, `Cell`, `Op`, `Pair`, `Shape` |
//! | `$I`, `$N`, `$X` | an `int` that costs nothing, one from 0 to 15, and one that is 0 at first and later rarely 1 |
//! | `$E`, `$U`, `$R` | a condition that holds half the time, seldom, and never at first |
//! | `$K`, `$L` | a class that is a `Shape`, and any class literal |
//! | `$S` | a statement |
//! | `$T` | a numeric type, the same throughout |
//! | `$t`, `$q`, `$a`, `$l`, `$F` | a value, a constant and an array of that type, its letter, and its letter as a capital |
//! | `$Y`, `$W`, `$g` | its box, the method that gives arrays of any length, and what turns it into a checksum's bits |

use std::collections::HashMap;

use super::method::Method;
use super::types::{BOOLEAN, LONG, Primitive, Type};
use crate::random::Random;
use crate::sketch::{optional, optional_scope};

const CLASSES: &str = "int long void Object Object Base K0 Op Marked Cell Integer Number int[] Object[] Base[] Op[] \
                       int[][] Cloneable java.io.Serializable";

impl Method<'_> {
    /// Expressions in the holes nest `depth` deep.
    pub fn fill(&mut self, template: &str, depth: u32) -> String {
        let (name, number) = (self.name("k"), self.element_type());
        let mut text = String::new();
        for line in choose(self.random, template, &mut HashMap::new()).split_inclusive('\n') {
            match line.strip_prefix("? ") {
                Some(_) if self.random.one_in(3) => {}
                Some(line) => text += &optional(&self.fill_line(line, &name, number, depth)),
                None => text += &self.fill_line(line, &name, number, depth),
            }
        }
        text
    }

    fn fill_line(&mut self, line: &str, name: &str, number: Primitive, depth: u32) -> String {
        let mut text = String::new();
        let mut letters = line.chars();
        while let Some(letter) = letters.next() {
            match letter {
                '@' => text += name,
                '#' => text += &format!("({})", self.int(depth)),
                '$' => text += &self.hole(letters.next().expect("a hole has a letter"), number, depth),
                _ => text.push(letter),
            }
        }
        text
    }

    fn hole(&mut self, letter: char, number: Primitive, depth: u32) -> String {
        let shift = self.random.below(20);
        let of = match letter {
            'A' => Type::Array(Primitive::Int),
            'B' => Type::Base,
            'C' => Type::Cell,
            'D' => Type::Value(Primitive::Double),
            'J' => LONG,
            'O' => Type::Op,
            'P' => Type::Pair,
            'Z' => BOOLEAN,
            'a' => Type::Array(number),
            't' => Type::Value(number),
            'E' => return format!("((x >> {shift} & 1) == 0)"),
            'F' => return number.letter().to_ascii_uppercase().into(),
            'H' => return format!("Shape.opaqueMix()[x >> {shift} & 15]"),
            'I' => return format!("(x >> {shift})"),
            'K' => return format!("Shape.S{}", self.random.below(self.library.shapes)),
            'L' => return format!("{}.class", self.random.word(CLASSES)),
            'N' => return format!("(x >> {shift} & 15)"),
            'R' => return self.rare(),
            // The scope keeps shrinking from putting the statement in the place of the line around it.
            'S' => return optional_scope(&self.block(1, self.random.between(0, 1))),
            'T' => return number.name().into(),
            'U' => return format!("((x >> {shift} & {}) == 1)", self.random.word("7 15 31")),
            'W' => return format!("{}s", number.name()),
            'X' => return self.rarely_without_branch("1", "0"),
            'Y' => return number.box_name().into(),
            'g' => return number.to_bits().into(),
            'q' => return self.constant(number),
            'l' => return number.letter().into(),
            _ => unreachable!("a template has the unknown hole ${letter}"),
        };
        format!("({})", self.expression(of, depth))
    }
}

/// Settles the choices. `positions` has those that the numbered ones have taken.
fn choose(random: &Random, template: &str, positions: &mut HashMap<char, usize>) -> String {
    let Some((before, rest)) = template.split_once('‹') else { return template.into() };
    let (mut alternatives, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in rest.char_indices() {
        match (letter, depth) {
            ('‹', _) => depth += 1,
            ('›', 1..) => depth -= 1,
            ('·' | '›', 0) => {
                alternatives.push(&rest[start..at]);
                start = at + letter.len_utf8();
                if letter == '›' {
                    break;
                }
            }
            _ => {}
        }
    }
    let mut position = random.below(alternatives.len());
    if let [number @ (b'1' | b'2'), b':', ..] = alternatives[0].as_bytes() {
        position = *positions.entry(char::from(*number)).or_insert(position);
        alternatives[0] = &alternatives[0][2..];
    }
    before.to_owned() + &choose(random, alternatives[position], positions) + &choose(random, &rest[start..], positions)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn choices_nest_and_numbered_ones_agree() {
        let texts = |seed| choose(&Random::new(seed), "‹1:a·b‹x·›› ‹1:A·B›.", &mut HashMap::new());
        assert_eq!(Vec::from_iter((0..40).map(texts).collect::<BTreeSet<_>>()), ["a A.", "b B.", "bx B."]);
    }
}
