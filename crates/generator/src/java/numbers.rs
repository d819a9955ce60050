//! Expressions, and those of numeric types in particular. Each is a primary or a cast, so none needs parentheses.

use super::method::{Method, Theme};
use super::types::Primitive::{self, *};
use super::types::{BOOLEAN, INT, LONG, SHORTEST_ARRAY, Type};
use crate::sketch::replaceable;

type Writer<'a> = fn(&mut Method<'a>, Primitive, u32) -> String;

impl<'a> Method<'a> {
    /// An expression of exactly this type, nested about `depth` deep.
    pub fn expression(&mut self, of: Type, depth: u32) -> String {
        let earlier: Vec<_> = self.written.iter().filter(|(other, _)| *other == of).collect();
        if !earlier.is_empty() && self.random.one_in(8) {
            let text = self.random.pick(&earlier).1.clone();
            self.spend(CHEAP);
            return text;
        }
        let before = self.cost;
        self.spend(1);
        let text = match of {
            BOOLEAN => self.condition(depth),
            Type::Value(number) => self.number(number, depth),
            _ => self.reference(of, depth),
        };
        let text = replaceable(&of.stand_in(), &text);
        if depth > 0 && self.cost - before <= CHEAP * self.repeats {
            self.written.push((of, text.clone()));
        }
        text
    }

    pub fn value(&mut self, of: Primitive, depth: u32) -> String {
        self.expression(Type::Value(of), depth)
    }

    pub fn int(&mut self, depth: u32) -> String {
        self.expression(INT, depth)
    }

    fn number(&mut self, of: Primitive, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(of);
        }
        let write = self.random.weighted::<Writer<'a>>(&[
            (2, |method, of, _| method.leaf(of)),
            (self.favour(Theme::Arithmetic, 7), Self::arithmetic),
            (self.favour(Theme::Arithmetic, 1), Self::division),
            (self.favour(Theme::Arithmetic, 2), Self::conversion),
            (self.favour(Theme::Arithmetic, 1), Self::library_function),
            (2, Self::choice),
            (self.favour(Theme::Objects, 2), Self::field),
            (self.favour(Theme::Arrays, 2), Self::element),
            (self.favour(Theme::Calls, 3), Self::call),
            (1, Self::side_effect),
            (self.favour(Theme::Library, 1), |method, of, depth| match method.idiom(depth.min(1)) {
                Some(int) => cast(of, Int, &format!("((int) {int})")),
                None => method.leaf(of),
            }),
        ]);
        write(self, of, depth - 1)
    }

    fn leaf(&mut self, of: Primitive) -> String {
        let counter = (!self.loops.is_empty()).then(|| self.random.pick(&self.loops).counter);
        match (self.random.below(10), self.variable(Type::Value(of)), counter) {
            (0 | 1, ..) => self.constant(of),
            // NaN, infinity, 0 or 2.
            (5 | 6, ..) if of.is_floating() => format!("((x & 2) / ({}) (x & 1))", of.name()),
            (2, ..) => format!("s{}", of.letter()),
            (3 | 4, _, Some(counter)) => cast(of, Int, &counter),
            (_, Some(name), _) => name,
            _ => cast(of, Int, &self.variable(INT).unwrap_or_else(|| "x".into())),
        }
    }

    pub fn constant(&self, of: Primitive) -> String {
        let floating = || match self.random.below(12) {
            0 => self.random.word("0.0/0 1.0/0 -1.0/0 -0.0 0.0 4.9e-324 1.4e-45 1e300 3.4e38 0x1p31 -0x1p63").into(),
            1..5 => self.random.word("0.0 1.0 -1.0 2.0 0.5 0.1 -0.0").into(),
            _ => format!("{:?}", f64::from(self.random.int()) / 8.0),
        };
        match of {
            Boolean => self.random.word("true false").into(),
            Int => format!("({})", self.random.int()),
            Long => format!("({}L)", self.random.long()),
            Float | Double => format!("({}) ({})", of.name(), floating()),
            Byte | Char | Short => format!("({}) ({})", of.name(), self.random.int()),
        }
    }

    fn arithmetic(&mut self, of: Primitive, depth: u32) -> String {
        let left = self.value(of, depth);
        let right = if self.random.one_in(3) { self.constant(of) } else { self.value(of, depth) };
        let text = match self.random.below(12) {
            0 => format!("(- {left})"),
            _ if of.is_floating() => format!("({left} {} {right})", self.random.word("+ - *")),
            1 => format!("(~{left})"),
            2..5 => format!("({left} {} {right})", self.random.word("<< >> >>>")),
            5 => format!("(({left} {} {}) + {right})", self.random.word("+ - * & ^ <<"), self.constant(of)),
            _ => format!("({left} {} {right})", self.random.word("+ + - - * & | ^")),
        };
        narrowed(of, text)
    }

    fn division(&mut self, of: Primitive, depth: u32) -> String {
        let dividend = self.value(of, depth);
        let divisor = match self.random.below(5) {
            _ if of.is_floating() => self.value(of, depth),
            0..3 if of == Long => format!("({}L)", Some(self.random.long()).filter(|&it| it != 0).unwrap_or(10)),
            0..3 => format!("({})", Some(self.random.int()).filter(|&it| it != 0).unwrap_or(7)),
            3 => format!("({} | 1)", self.value(of, depth)),
            _ => format!("(({} | 1) * {})", self.value(of, depth), self.rarely("0", "1")),
        };
        narrowed(of, format!("({dividend} {} {divisor})", self.random.word("/ %")))
    }

    fn conversion(&mut self, of: Primitive, depth: u32) -> String {
        let from = self.random.pick(&Primitive::ALL[1..]);
        cast(of, from, &self.value(from, depth))
    }

    /// Only functions whose result the specification fixes to the bit.
    fn library_function(&mut self, of: Primitive, depth: u32) -> String {
        let (owner, operand) = match of {
            Long => ("Long", Long),
            Float | Double => ("Math", of),
            _ => ("Integer", Int),
        };
        let a = self.value(operand, depth);
        self.spend(10);
        let call = match (self.random.below(6), of.is_floating()) {
            (0 | 1, _) => format!("Math.{}({a}, {})", self.random.word("min max"), self.value(operand, depth)),
            (2 | 3, true) => format!("Math.{}({a})", self.random.word("abs sqrt floor ceil rint signum round")),
            (4, true) => format!("Math.fma({a}, {}, {})", self.value(of, 0), self.value(of, 0)),
            (_, true) if of == Float => format!("Float.intBitsToFloat({})", self.int(depth)),
            (_, true) => format!("Double.longBitsToDouble({})", self.expression(LONG, depth)),
            (2, _) => {
                let names = "bitCount numberOfLeadingZeros numberOfTrailingZeros reverseBytes highestOneBit signum";
                format!("{owner}.{}({a})", self.random.word(names))
            }
            (3, _) => format!("{owner}.{}({a}, {})", self.random.word("rotateLeft rotateRight"), self.int(0)),
            (4, _) => format!("{owner}.{}({a}, {})", self.random.word("compare compareUnsigned"), self.value(of, 0)),
            _ => match self.random.below(5) {
                0 => format!("Math.abs({a})"),
                1 => format!("Math.multiplyHigh({a}, {})", self.expression(LONG, 0)),
                2 => format!("Math.{}({a}, {} | 1)", self.random.word("floorMod floorDiv"), self.value(of, 0)),
                3 => format!("\"a\\u00e9 text{}\".charAt((int) {a} & 7)", self.random.pick(&["", "\\u20ac"])),
                _ => {
                    let name = self.random.word("addExact subtractExact multiplyExact");
                    format!("Math.{name}({a} >> 8, {})", self.rarely(&format!("{owner}.MAX_VALUE"), "3"))
                }
            },
        };
        format!("({}) {call}", of.name())
    }

    fn choice(&mut self, of: Primitive, depth: u32) -> String {
        format!("({} ? {} : {})", self.expression(BOOLEAN, depth), self.value(of, depth), self.value(of, depth))
    }

    fn field(&mut self, of: Primitive, depth: u32) -> String {
        match self.random.below(12) {
            0 => cast(of, Int, &format!("{}.a()", self.receiver(Type::Pair, depth))),
            1 => cast(of, Long, &format!("{}.b()", self.receiver(Type::Pair, depth))),
            2 => cast(of, Int, &format!("{}.intValue()", self.receiver(Type::Boxed, depth))),
            3 => cast(of, Int, &format!("{}.v", self.receiver(Type::Base, depth))),
            4 => cast(of, Int, &format!("{}.{}", self.receiver(Type::Cell, depth), self.random.word("shared bump()"))),
            5 if self.random.one_in(3) => {
                let lazy = self.random.weighted(&[(6, "Lazy.value"), (1, "Broken.value")]);
                cast(of, Int, &self.rarely(lazy, "si"))
            }
            _ => format!("{}.{}", self.receiver(Type::Cell, depth), of.letter()),
        }
    }

    pub fn element(&mut self, of: Primitive, depth: u32) -> String {
        self.spend(3);
        let array = self.expression(Type::Array(of), 0);
        let index = self.index(&array, depth);
        format!("{}[{index}]", self.rarely_null(array))
    }

    /// Within the array, but on rare occasions.
    pub fn index(&mut self, array: &str, depth: u32) -> String {
        let counters: Vec<_> = self.loops.iter().filter(|it| it.is_index).map(|it| it.counter.clone()).collect();
        let index = match self.random.below(8) {
            0..5 if !counters.is_empty() => self.random.pick(&counters),
            0..3 => self.random.between(0, SHORTEST_ARRAY - 1).to_string(),
            3 => format!("({} >>> 1) % {array}.length", self.int(depth)),
            4 => format!("{array}.length - {}", self.random.between(1, 3)),
            _ => format!("({} & {})", self.int(depth), SHORTEST_ARRAY - 1),
        };
        match self.random.one_in(self.odds_of_trouble()) {
            true => format!("{index} + {}", self.rarely(self.random.word("-1 1 -8 33 0x7fffffff"), "0")),
            false => index,
        }
    }

    fn call(&mut self, of: Primitive, depth: u32) -> String {
        if self.random.one_in(2) && self.library.virtual_cost.is_some_and(|cost| self.afford(cost * 2)) {
            let argument = self.int(depth);
            let call = match self.random.below(8) {
                0..3 => format!("{}.f({argument})", self.receiver(Type::Base, depth)),
                3 | 4 => {
                    format!("{}.g({argument}, {})", self.receiver(Type::Base, depth), self.expression(Type::Cell, 1))
                }
                5 => format!("fold({}, {argument})", self.expression(Type::Op, depth)),
                _ => {
                    format!("{}.{}({argument})", self.receiver(Type::Op, depth), self.random.word("apply apply twice"))
                }
            };
            return format!("({}) {call}", of.name());
        }
        let helper = (!self.library.helpers.is_empty()).then(|| self.random.pick(&self.library.helpers));
        let Some(helper) = helper.filter(|helper| self.afford(helper.cost)) else {
            return self.arithmetic(of, depth);
        };
        let mut arguments = vec![self.int(depth)];
        arguments.extend(helper.parameters.iter().map(|&of| self.expression(of, depth.min(1))));
        cast(of, helper.result, &format!("{}({})", helper.name, arguments.join(", ")))
    }

    /// Changes a variable while its old value may still be on the operand stack.
    fn side_effect(&mut self, of: Primitive, depth: u32) -> String {
        let place = self.place(of);
        match self.random.below(3) {
            0 => format!("({place}{})", self.random.word("++ --")),
            _ => format!("({place} {} {})", self.random.word("= += -="), self.value(of, depth)),
        }
    }

    /// Something to assign to.
    pub fn place(&mut self, of: Primitive) -> String {
        let (objects, arrays) = (self.favour(Theme::Objects, 2), self.favour(Theme::Arrays, 2));
        match (self.random.weighted(&[(8, 0), (objects, 1), (arrays, 2), (1, 3)]), self.variable(Type::Value(of))) {
            (0, Some(name)) => name,
            (0 | 1, _) => format!("{}.{}", self.receiver(Type::Cell, 0), of.letter()),
            (2, _) => self.element(of, 0),
            _ => format!("s{}", of.letter()),
        }
    }
}

/// The dearest expression that may be repeated.
const CHEAP: u32 = 12;

fn cast(to: Primitive, from: Primitive, text: &str) -> String {
    if to == from { text.into() } else { format!("({}) {text}", to.name()) }
}

/// Java computes with the narrow types as `int`.
fn narrowed(of: Primitive, text: String) -> String {
    if matches!(of, Byte | Char | Short) { cast(of, Int, &text) } else { text }
}
