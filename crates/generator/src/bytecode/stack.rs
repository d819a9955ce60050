//! Straight-line code: a random walk over the instructions that the operand stack allows.

use crate::random::Random;
use crate::sketch::optional;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    /// An `int[8]`.
    Array,
    /// A `Main`.
    Object,
}

use Kind::*;

impl Kind {
    pub const ALL: [Self; 6] = [Int, Long, Float, Double, Array, Object];

    pub fn prefix(self) -> char {
        b"ilfdaa"[self as usize].into()
    }

    fn slots(self) -> usize {
        if matches!(self, Long | Double) { 2 } else { 1 }
    }
}

pub const X: usize = 0;
pub const FUEL: usize = 1;
/// 1 in a few calls of the late phases, else 0.
pub const TROUBLE: usize = 2;
pub const CHECKSUM: usize = 3;
/// Three slots that hold values of any kind, overlapping, for a moment.
const SCRATCH: usize = 5;
pub const RETURN_ADDRESS: usize = 8;
pub const FIRST_VARIABLE: usize = 9;
/// The walk stops pushing at this many values.
const DEEPEST: usize = 7;
pub const STACK_SLOTS: usize = 2 * (DEEPEST + 2) + 8;

/// Each copies so many slots from the top to below so many more.
const DUPLICATES: [(&str, usize, usize); 6] =
    [("dup", 1, 0), ("dup_x1", 1, 1), ("dup_x2", 1, 2), ("dup2", 2, 0), ("dup2_x1", 2, 1), ("dup2_x2", 2, 2)];

pub struct Walk<'a> {
    pub random: &'a Random,
    pub stack: Vec<Kind>,
    /// Locals that keep their kind all through the method; there is one of each kind at least.
    pub variables: Vec<(Kind, usize)>,
    /// How many of `m0`, `m1`, … it may call.
    pub helpers: usize,
    pub labels: usize,
}

impl Walk<'_> {
    pub fn label(&mut self) -> String {
        self.labels += 1;
        format!("L{}", self.labels)
    }

    fn variable(&self, kind: Kind) -> usize {
        self.random.pick(&self.variables.iter().filter(|it| it.0 == kind).collect::<Vec<_>>()).1
    }

    pub fn load(&self, kind: Kind) -> String {
        format!("{}load {};", kind.prefix(), self.variable(kind))
    }

    /// Leaves the kinds on the stack as they were, but not the values.
    pub fn statement(&mut self) -> String {
        let before = self.stack.clone();
        let steps: String = (0..self.random.between(2, 8)).map(|_| self.step()).collect();
        optional(&(steps + &self.reshape(&before)))
    }

    pub fn reshape(&mut self, wanted: &[Kind]) -> String {
        let mut text = String::new();
        while !wanted.starts_with(&self.stack) {
            text += &self.consume();
        }
        for &kind in &wanted[self.stack.len()..] {
            text += &self.push(kind);
        }
        text
    }

    fn push(&mut self, kind: Kind) -> String {
        self.stack.push(kind);
        let floating = || self.random.word("0 -0 1 0.1 -2.5 1e30 NaN inf 3e9");
        match (kind, self.random.below(4)) {
            (Int, 0) => format!("ldc_w I {};", self.random.int()),
            (Long, 0) => format!("ldc2_w J {};", self.random.long()),
            (Float, 0) => format!("ldc_w F {};", floating()),
            (Double, 0) => format!("ldc2_w D {};", floating()),
            (Array, 0) => "bipush 8;newarray 10;".into(),
            // The object is on the stack, not yet initialized, while control splits and merges.
            (Object, 0) => {
                let (skip, argument) = (self.label(), self.load(Int));
                let test = self.branch(&skip);
                format!("new Main;dup;{argument}{test}ineg;{skip}:;invokespecial Main <init> (I)V;")
            }
            _ => self.load(kind),
        }
    }

    fn consume(&mut self) -> String {
        let kind = self.stack.pop().expect("the caller saw a value");
        match self.random.below(6) {
            0 => if kind.slots() == 2 { "pop2;" } else { "pop;" }.into(),
            1 | 2 => format!("{}store {};", kind.prefix(), self.variable(kind)),
            _ => digest(kind),
        }
    }

    /// Branches, or not, and leaves the stack alone.
    pub fn branch(&self, target: &str) -> String {
        let test = self.random.word("eq ne lt ge gt le");
        let pair = |kind| self.load(kind) + &self.load(kind);
        match self.random.below(9) {
            0 | 1 => format!("iload {TROUBLE};if{} {target};", self.random.word("eq ne")),
            2 => format!("{}if_icmp{test} {target};", pair(Int)),
            3 => format!("{}lcmp;if{test} {target};", pair(Long)),
            4 => format!("{}fcmp{};if{test} {target};", pair(Float), self.random.word("l g")),
            5 => format!("{}if_acmp{} {target};", pair(Object), self.random.word("eq ne")),
            _ => format!("{}iconst_1;iand;if{} {target};", self.selector(), self.random.word("eq ne")),
        }
    }

    /// Pushes an `int` that differs from call to call and from round to round.
    pub fn selector(&self) -> String {
        format!("iload {X};iload {FUEL};iushr;")
    }

    fn step(&mut self) -> String {
        loop {
            let top = self.stack.last().copied();
            let step = match (self.random.below(12), top) {
                _ if self.stack.len() > DEEPEST => Some(self.consume()),
                (0 | 1, _) | (_, None) => {
                    Some(self.push(self.random.pick(&[Int, Int, Long, self.random.pick(&Kind::ALL)])))
                }
                (2..5, _) => self.shuffle(),
                (5, Some(kind)) => Some(self.through_local(kind)),
                (6, Some(kind)) => self.conversion(kind),
                (7 | 8, Some(Int)) => Some(self.on_int()),
                (_, Some(Array | Object)) => Some(self.on_reference()),
                (_, Some(kind)) => Some(self.arithmetic(kind)),
            };
            if let Some(text) = step {
                return text;
            }
        }
    }

    /// Where the top `slots` slots start, unless that is in the middle of a value.
    fn boundary(&self, slots: usize) -> Option<usize> {
        (0..=self.stack.len()).find(|&at| self.stack[at..].iter().map(|kind| kind.slots()).sum::<usize>() == slots)
    }

    fn shuffle(&mut self) -> Option<String> {
        let (mnemonic, copied, skipped) = match self.random.below(9) {
            0 => {
                let at = self.boundary(2)?;
                self.stack.truncate(at);
                return Some("pop2;".into());
            }
            1 | 2 => {
                let (under, top) = (self.boundary(2)?, self.boundary(1)?);
                self.stack.swap(under, top);
                return Some("swap;".into());
            }
            _ => self.random.pick(&DUPLICATES),
        };
        let (copy, at) = (self.stack[self.boundary(copied)?..].to_vec(), self.boundary(copied + skipped)?);
        self.stack.splice(at..at, copy);
        Some(format!("{mnemonic};"))
    }

    fn through_local(&mut self, kind: Kind) -> String {
        let (prefix, scratch) = (kind.prefix(), SCRATCH + self.random.below(2));
        match self.random.below(3) {
            0 => format!("{prefix}store {scratch};{prefix}load {scratch};"),
            1 => format!("iinc {} {};", self.variable(Int), self.random.int() as i16),
            // The old value of the local stays on the stack while the local changes.
            _ => {
                let local = self.variable(kind);
                let under = if kind.slots() == 2 { "dup2_x2;pop2" } else { "swap" };
                format!("{prefix}load {local};{under};{prefix}store {local};")
            }
        }
    }

    fn conversion(&mut self, from: Kind) -> Option<String> {
        let to = self.random.pick(&[Int, Long, Float, Double]);
        let text = match from {
            Array | Object => return None,
            Int if to == Int => format!("i2{};", self.random.word("b c s")),
            _ if to == from => format!("{}neg;", from.prefix()),
            _ => format!("{}2{};", from.prefix(), to.prefix()),
        };
        *self.stack.last_mut()? = to;
        Some(text)
    }

    fn arithmetic(&mut self, kind: Kind) -> String {
        let prefix = kind.prefix();
        let mut text = if self.stack.ends_with(&[kind, kind]) { String::new() } else { self.push(kind) };
        self.stack.pop();
        let widen = if kind == Long { "i2l;" } else { "" };
        text += &match (self.random.below(8), kind) {
            (0, Long | Float | Double) => {
                self.stack.pop();
                self.stack.push(Int);
                format!("{prefix}cmp{};", if kind == Long { "" } else { self.random.word("l g") })
            }
            (_, Float | Double) => format!("{prefix}{};", self.random.word("add sub mul div")),
            (1, _) => {
                let divisor = format!("{prefix}const_1;{prefix}or;iconst_1;iload {TROUBLE};isub;{widen}{prefix}mul;");
                format!("{divisor}{prefix}{};", self.random.word("div rem"))
            }
            (2, _) => {
                format!("{}{prefix}{};", if kind == Long { "l2i;" } else { "" }, self.random.word("shl shr ushr"))
            }
            _ => format!("{prefix}{};", self.random.word("add sub mul and or xor add xor")),
        };
        text
    }

    /// Takes an `int` and leaves one. Stores and returns must narrow it, which `javac` does beforehand.
    fn on_int(&mut self) -> String {
        let narrow = self.random.word("Z B C S");
        let (object, other) = (self.load(Object), self.load(Object));
        match self.random.below(8) {
            0 => format!("putstatic Main s{narrow} {narrow};getstatic Main s{narrow} {narrow};"),
            1 => format!("{object}dup_x1;swap;putfield Main f{narrow} {narrow};getfield Main f{narrow} {narrow};"),
            2 => format!("invokestatic Main as{narrow} (I){narrow};"),
            3 => "getstatic Main flags [Z;swap;iconst_2;swap;bastore;getstatic Main flags [Z;iconst_2;baload;".into(),
            4 => {
                let exits = if self.random.one_in(2) { "swap;" } else { "" };
                let exits = format!("{exits}monitorexit;monitorexit;");
                format!("{object}dup;monitorenter;{other}dup;monitorenter;iinc {} 1;{exits}", self.variable(Int))
            }
            _ if self.helpers > 0 && self.random.one_in(2) => {
                format!("invokestatic Main m{} (I)J;l2i;", self.random.below(self.helpers))
            }
            _ => format!("{}swap;{}iaload;", self.load(Array), self.index()),
        }
    }

    /// Turns the `int` on the stack into an index, which may be out of bounds if there is trouble.
    fn index(&self) -> String {
        format!(
            "bipush 7;iand;{}",
            if self.random.one_in(3) { format!("iload {TROUBLE};ishl;") } else { String::new() }
        )
    }

    fn on_reference(&mut self) -> String {
        let (is_array, int) = (self.stack.last() == Some(&Array), self.load(Int));
        match (self.random.below(4), is_array) {
            (0, _) => {
                let skip = self.label();
                let nulled = format!("dup;iload {TROUBLE};ifeq {skip};pop;aconst_null;{skip}:;");
                nulled + &digest(if is_array { Array } else { Object })
            }
            (1, _) => format!("checkcast {};", if is_array { "[I" } else { "Main" }),
            (_, true) => format!("dup;{int}{}{}iastore;", self.index(), self.load(Int)),
            (_, false) => format!("dup;{int}putfield Main fI I;"),
        }
    }
}

/// Takes the top of the stack into the checksum.
pub fn digest(kind: Kind) -> String {
    let long = match kind {
        Int => "i2l;",
        Long => "",
        Float => "invokestatic java/lang/Float floatToIntBits (F)I;i2l;",
        Double => "invokestatic java/lang/Double doubleToLongBits (D)J;",
        Array => "iconst_3;iaload;i2l;",
        Object => "getfield Main fI I;i2l;",
    };
    format!("{long}lload {CHECKSUM};ldc2_w J 31;lmul;ladd;lstore {CHECKSUM};")
}
