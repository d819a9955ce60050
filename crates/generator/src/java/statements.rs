//! Statements other than loops.

use super::method::{LATE_CLASSES, Method, Theme};
use super::types::{BOOLEAN, Primitive, Type};
use crate::sketch::{optional, optional_scope};

type Writer<'a> = fn(&mut Method<'a>, u32) -> String;

const EXCEPTIONS: &str = "RuntimeException RuntimeException Oops ArithmeticException NullPointerException \
                          IndexOutOfBoundsException ClassCastException";

impl<'a> Method<'a> {
    /// Up to `most` statements, nested up to `depth` deep, and no more once the budget is spent.
    pub fn block(&mut self, most: u32, depth: u32) -> String {
        let written = self.written.len();
        let mut text = String::new();
        for _ in 0..self.random.between(most.div_ceil(2), most) {
            text += &self.statement(if self.cost < self.budget { depth } else { 0 });
            if self.cost >= self.budget {
                break;
            }
        }
        self.written.truncate(written);
        optional(&text)
    }

    fn statement(&mut self, depth: u32) -> String {
        let nested = |weight: usize| if depth == 0 { 0 } else { weight };
        let write = self.random.weighted::<Writer<'a>>(&[
            (self.favour(Theme::Pressure, 10), Self::assignment),
            (4, Self::observation),
            (self.favour(Theme::Objects, 3), Self::reference_assignment),
            (self.favour(Theme::Objects, 1), Self::reference_store),
            (self.favour(Theme::Arrays, 1), Self::bulk_operation),
            (self.favour(Theme::Calls, 1) + 1, Self::new_class),
            (self.favour(Theme::Exceptions, 2), Self::jump),
            (nested(3), |method, depth| method.shape().unwrap_or_else(|| method.branch(depth))),
            (nested(6), Self::branch),
            (self.favour(Theme::Ranges, 3) - 2, Self::range_tests),
            (nested(1), Self::switch),
            (nested(self.favour(Theme::Loops, 2) + 4), Self::any_loop),
            (nested(self.favour(Theme::Arrays, 2)), Self::array_loop),
            (nested(self.favour(Theme::Exceptions, 2)), Self::try_statement),
            (nested(self.favour(Theme::Exceptions, 1) + self.favour(Theme::Objects, 1)), Self::synchronized),
        ]);
        optional(&write(self, depth.saturating_sub(1)))
    }

    fn assignment(&mut self, _: u32) -> String {
        let of = match self.random.pick(&self.variables).of {
            Type::Value(of) | Type::Array(of) => of,
            _ if self.random.one_in(10) => Primitive::Boolean,
            _ => self.number_type(),
        };
        let operators = match of {
            Primitive::Boolean => "= ^= |= &=",
            Primitive::Float | Primitive::Double => "= += -= *=",
            _ => "= = += += -= ^= ^= *= |= >>>=",
        };
        let (place, operator) = (self.place(of), self.random.word(operators));
        format!("{place} {operator} {};\n", self.value(of, self.random.between(1, 3)))
    }

    fn observation(&mut self, _: u32) -> String {
        let of = Type::Value(self.number_type());
        self.spend(4);
        format!("h = h * 31 + {};\n", of.digest(&self.expression(of, self.random.between(1, 3))))
    }

    fn reference_assignment(&mut self, depth: u32) -> String {
        let variable = self.random.pick(&self.variables);
        if matches!(variable.of, Type::Value(_)) {
            return self.assignment(depth);
        }
        format!("{} = {};\n", variable.name, self.expression(variable.of, 2))
    }

    /// Lets an object escape, mostly on a rare path.
    fn reference_store(&mut self, _: u32) -> String {
        let store = match self.random.below(8) {
            0..3 => return format!("{}.next = {};\n", self.receiver(Type::Cell, 0), self.expression(Type::Cell, 1)),
            3 => {
                let (index, object) = (self.int(0), self.expression(Type::Base, 1));
                return format!("((Object[]) pool)[{index} & 7] = {} ? (Object) boxed : {object};\n", self.rare());
            }
            _ => {
                let of = Some(self.random.pick(&self.variables).of).filter(|of| !matches!(of, Type::Value(_)));
                let of = of.unwrap_or(Type::Cell);
                format!("{} = {};\n", of.stand_in(), self.expression(of, 0))
            }
        };
        let condition = if self.random.one_in(3) { "(x & 31) == 0".into() } else { self.rare() };
        format!("if ({condition}) {store}")
    }

    fn bulk_operation(&mut self, depth: u32) -> String {
        if !self.afford(60) {
            return self.assignment(depth);
        }
        let element = self.number_type();
        let (array, other) = (self.expression(Type::Array(element), 0), self.expression(Type::Array(element), 0));
        match self.random.below(6) {
            0 => format!("Arrays.fill({array}, {} & 3, 7, {});\n", self.int(0), self.value(element, 1)),
            1 => format!("h += Arrays.equals({array}, {other}) ? 1 : 2;\n"),
            2 => format!("System.arraycopy(pool, {} & 3, pool, {} & 3, 3);\n", self.int(0), self.int(0)),
            _ => {
                let length = match self.random.below(3) {
                    0 => format!("Math.min({array}.length, {other}.length) - 3"),
                    1 => self.rarely(self.random.word("-1 38"), "5"),
                    _ => self.random.below(6).to_string(),
                };
                format!("System.arraycopy({array}, {} & 3, {other}, {} & 3, {length});\n", self.int(0), self.int(0))
            }
        }
    }

    /// Grows the hierarchy under the feet of compiled code.
    fn new_class(&mut self, _: u32) -> String {
        let class = self.library.classes - 1 - self.random.below(LATE_CLASSES);
        let place = self.variable(Type::Base).unwrap_or_else(|| format!("pool[{}]", self.random.below(8)));
        if !self.library.virtual_cost.is_some_and(|cost| self.afford(cost)) {
            return format!("if ({}) {place} = K{class}.make(x);\n", self.rare());
        }
        // No branch here traps first, so this frame is still in compiled code when its assumption breaks.
        let call = self.random.pick(&["g(x, cell)", "g(x, cell)", "f(x)", "twice(x)"]);
        format!("h += ({place} = grow{class}({place}, {})).{call};\n", self.rarely_without_branch("1", "0"))
    }

    fn jump(&mut self, _: u32) -> String {
        let label = (!self.loops.is_empty()).then(|| self.random.pick(&self.loops).label);
        match (self.random.below(6), label) {
            (0..4, Some(label)) => {
                format!("if ({}) {} {label};\n", self.expression(BOOLEAN, 1), self.random.word("break continue"))
            }
            (0 | 4, _) => format!("if ({}) {}", self.rare(), self.return_checksum()),
            (1, _) => format!("if (({} & 15) == 5) throw new Oops({});\n", self.int(0), self.int(1)),
            _ => format!("if ({}) throw new Oops({});\n", self.rare(), self.int(1)),
        }
    }

    fn branch(&mut self, depth: u32) -> String {
        let condition = if self.random.one_in(4) { self.rare() } else { self.expression(BOOLEAN, 2) };
        let taken = self.block(3, depth);
        match self.random.one_in(2) {
            true => format!("if ({condition}) {{\n{taken}}}\n"),
            false => format!("if ({condition}) {{\n{taken}}} else {{\n{}}}\n", self.block(2, depth)),
        }
    }

    /// Nested tests of two values that lie close together, or close to overflow, and accesses that the tests may cover.
    fn range_tests(&mut self, _: u32) -> String {
        self.spend(40);
        let (name, array) = (self.name("r"), self.expression(Type::Array(Primitive::Int), 0));
        let shapes = ["& 7", "% 9", ">> 29", ">>> 29", "| 0x7ffffffc", "& 0x80000003", "% 5 * 3", "& 63", "/ 3 << 29"];
        let mut value = || format!("{} {}", self.int(0), self.random.pick(&shapes));
        let mut text = format!("{{\nint[] {name} = {array};\nint {name}a = {}, {name}b = {};\n", value(), value());
        let term = || {
            let base = match self.random.below(7) {
                0..3 => format!("{name}a"),
                3 | 4 => format!("{name}b"),
                5 => format!("{name}.length"),
                _ => self.random.word("0 0 7 8 0x7fffffff 0x80000000").into(),
            };
            base + self.random.pick(&["", "", "", " + 1", " - 1", " + 2", " - 3"])
        };
        let mut inner = String::new();
        for level in 0..self.random.between(2, 5) {
            let (left, test, right) = (term(), self.random.word("< <= > >= == != < >="), term());
            let test = match self.random.below(6) {
                0 => format!("Integer.compareUnsigned({left}, {right}) {test} 0"),
                1 => format!("(long) {left} {test} {right}"),
                _ => format!("{left} {test} {right}"),
            };
            let access =
                format!("try {{ h += {name}[{}]; }} catch (IndexOutOfBoundsException {name}x) {{ h--; }}\n", term());
            let body = if level == 0 && self.random.one_in(2) { access } else { inner };
            inner = optional(&format!("if ({test}) {{\nh = h * 3 + {level};\n{body}}}\n"));
            if self.random.one_in(3) {
                inner = optional(&format!("if (!({test})) h ^= {}; else {{\n{body}}}\n", term()));
            }
        }
        text += &inner;
        // The test covers the access, or misses it by one.
        let (test, slack) = (self.random.word("< <="), self.random.pick(&["", " - 1", " - 2"]));
        let (index, offset) = (format!("{name}c"), self.random.pick(&["", "", " + 1"]));
        text += &format!("int {index} = {name}.length - (x & 3) - {} & 63;\n", self.rarely_without_branch("0", "3"));
        text += &optional(&format!("if ({index} {test} {name}.length{slack}) h += {name}[{index}{offset}];\n"));
        optional_scope(&(text + "}\n"))
    }

    fn switch(&mut self, depth: u32) -> String {
        let (first, step) = (self.random.int(), self.random.pick(&[1, 1, 1, 2, 1000, 0x1000_0001]));
        let mask = self.random.pick(&["3", "7", "(2 << phase) - 1"]);
        let mut text = format!("switch (({} & {mask}) * {step} + {first}) {{\n", self.int(1));
        for case in (0..self.random.between(2, 7) as i32).filter(|_| !self.random.one_in(5)).collect::<Vec<_>>() {
            let (key, end) =
                (first.wrapping_add(case.wrapping_mul(step)), self.random.pick(&["break;\n", "break;\n", ""]));
            text += &format!("case {key}:\n{}{end}", self.block(1, depth.min(1)));
        }
        text + &format!("default:\n{}}}\n", self.block(1, 0))
    }

    pub fn try_statement(&mut self, depth: u32) -> String {
        let mut text = format!("try {{\n{}}}", self.block(4, depth));
        let has_finally = self.random.one_in(4);
        if !has_finally || self.random.one_in(2) {
            let class = self.random.word(EXCEPTIONS);
            let (name, body) = (self.name("e"), self.block(2, 0));
            let detail = match class {
                "Oops" => format!("{name}.code"),
                _ => format!("(Object) {name} instanceof NullPointerException ? 3 : 5"),
            };
            text += &format!(" catch ({class} {name}) {{\nh += {detail};\n{body}}}");
        }
        if has_finally {
            text += &format!(" finally {{\n{}}}", self.block(1, 0));
        }
        text + "\n"
    }

    fn synchronized(&mut self, depth: u32) -> String {
        self.spend(10);
        let lock = match self.random.below(6) {
            0 => "Main.class".into(),
            1 => self.receiver(Type::Base, 1),
            _ => self.receiver(Type::Cell, self.random.between(0, 1)),
        };
        let body = self.block(3, depth);
        let check = match self.random.one_in(6) {
            true => optional(&format!("h += Thread.holdsLock({}) ? 1 : 2;\n", self.expression(Type::Cell, 0))),
            false => String::new(),
        };
        format!("synchronized ({lock}) {{\n{body}{check}}}\n")
    }
}
