//! The state of writing one method, and its outline: variables, statements, checksum.

use super::types::{INT, LONG, Primitive, Type};
use crate::random::Random;
use crate::sketch::{declaration, optional};

/// A static method that later ones may call.
#[derive(Clone)]
pub struct Helper {
    pub name: String,
    pub parameters: Vec<Type>,
    pub result: Primitive,
    pub cost: u32,
}

/// What has been written so far. A method calls only that, so there is no unbounded recursion.
#[derive(Default)]
pub struct Library {
    pub helpers: Vec<Helper>,
    /// The subclasses of `Base`, `K0` onwards; the last [`LATE_CLASSES`] are first used on a rare path.
    pub classes: usize,
    /// The classes that are a `Shape`, `S0` onwards.
    pub shapes: usize,
    /// Of the dearest method of the hierarchy; `None` while the hierarchy is being written.
    pub virtual_cost: Option<u32>,
    /// Names are unique in the program, so that an unused one is easy to find.
    pub names: u32,
}

pub const LATE_CLASSES: usize = 2;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub of: Type,
}

/// A loop around the statement being written.
#[derive(Clone)]
pub struct Loop {
    pub label: String,
    /// An `int` expression.
    pub counter: String,
    /// Whether the counter stays within any array.
    pub is_index: bool,
}

/// What a method has more of than usual. A program that has a little of everything is never dense in anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Theme {
    Arithmetic,
    Arrays,
    Objects,
    Calls,
    Exceptions,
    Pressure,
    Library,
    Loops,
    /// Loads and stores that may or may not be to one place.
    Memory,
    /// Comparisons among a few values, of which some settle others.
    Ranges,
}

pub struct Method<'a> {
    pub random: &'a Random,
    pub library: &'a mut Library,
    pub theme: Theme,
    pub variables: Vec<Variable>,
    pub loops: Vec<Loop>,
    /// Expressions in scope that were written before. Repeats give value numbering and load elimination work.
    pub written: Vec<(Type, String)>,
    pub result: Primitive,
    /// How often the code being written runs in one call, at most.
    pub repeats: u32,
    /// Roughly the bytecodes that one call runs.
    pub cost: u32,
    pub budget: u32,
}

impl<'a> Method<'a> {
    /// The method has an `int x` besides the parameters that it is given later.
    pub fn new(random: &'a Random, library: &'a mut Library, result: Primitive, budget: u32) -> Self {
        use Theme::*;
        let theme = random.weighted(&[
            (2, Arithmetic),
            (6, Arrays),
            (5, Objects),
            (3, Calls),
            (3, Exceptions),
            (2, Pressure),
            (2, Library),
            (3, Loops),
            (3, Memory),
            (2, Ranges),
        ]);
        let variables = vec![Variable { name: "x".into(), of: INT }];
        let (loops, written) = Default::default();
        Self { random, library, theme, variables, loops, written, result, repeats: 1, cost: 0, budget }
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.library.names += 1;
        format!("{prefix}{}", self.library.names)
    }

    pub fn add_variable(&mut self, of: Type) -> String {
        let name = self.name("v");
        self.variables.push(Variable { name: name.clone(), of });
        name
    }

    pub fn variable(&self, of: Type) -> Option<String> {
        let matching: Vec<_> = self.variables.iter().filter(|variable| variable.of == of).collect();
        (!matching.is_empty()).then(|| self.random.pick(&matching).name.clone())
    }

    pub fn spend(&mut self, cost: u32) {
        self.cost += cost * self.repeats;
    }

    /// Spends the cost if the budget has room for it.
    pub fn afford(&mut self, cost: u32) -> bool {
        let has_room = self.cost + cost * self.repeats <= self.budget;
        if has_room {
            self.spend(cost);
        }
        has_room
    }

    /// A weight, raised if the method has this theme.
    pub fn favour(&self, theme: Theme, weight: usize) -> usize {
        if self.theme == theme { weight * 5 } else { weight }
    }

    pub fn number_type(&self) -> Primitive {
        self.random.weighted(&Primitive::NUMBERS)
    }

    /// More even than [`Self::number_type`], since each type of array has code of its own.
    pub fn element_type(&self) -> Primitive {
        if self.random.one_in(4) { Primitive::Int } else { self.random.pick(&Primitive::ALL[1..]) }
    }

    pub fn any_type(&self) -> Type {
        let objects = self.favour(Theme::Objects, 1);
        let receivers = self.favour(Theme::Calls, 1);
        self.random.weighted(&[
            (self.favour(Theme::Pressure, 10), Type::Value(self.number_type())),
            (1, Type::Value(Primitive::Boolean)),
            (self.favour(Theme::Arrays, 2), Type::Array(self.number_type())),
            (objects * 2, Type::Cell),
            (objects, self.random.pick(&[Type::Pair, Type::Boxed])),
            (receivers, Type::Base),
            (receivers, Type::Op),
        ])
    }

    /// A body with about `locals` variables, around what `middle` writes. Its checksum is the variable `h`.
    pub fn body(&mut self, locals: u32, middle: impl FnOnce(&mut Self) -> String) -> String {
        let mut text = String::from("long h = x;\n");
        for _ in 0..if self.theme == Theme::Pressure { locals * 4 } else { locals } {
            let of = self.any_type();
            let value = match of {
                Type::Value(number) if number != Primitive::Boolean && !self.random.one_in(4) => {
                    self.spend(4);
                    format!("({}) (x * {}L >> {})", number.name(), self.random.long() | 1, self.random.below(20))
                }
                _ => self.expression(of, 1),
            };
            let name = self.add_variable(of);
            text += &declaration(&name, &format!("{} {name} = {value};\n", of.name()));
        }
        text += &middle(self);
        // Some variables are left out, so that they die early.
        for variable in self.variables.clone().iter().filter(|_| !self.random.one_in(6)).collect::<Vec<_>>() {
            self.spend(if variable.of == Type::Cell { 40 } else { 6 });
            text += &optional(&format!("h = h * 31 + {};\n", variable.of.digest(&variable.name)));
        }
        text + &self.return_checksum()
    }

    pub fn return_checksum(&self) -> String {
        match Type::Value(self.result) {
            LONG => "return h;\n".into(),
            _ => format!("return ({}) (int) (h ^ h >>> 32);\n", self.result.name()),
        }
    }
}
