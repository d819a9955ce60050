//! Expressions that yield objects and arrays.

use super::method::{LATE_CLASSES, Method};
use super::types::{BOOLEAN, LONG, Primitive, SHORTEST_ARRAY, Type};

impl Method<'_> {
    pub fn reference(&mut self, of: Type, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match (self.random.below(if depth == 0 { 4 } else { 12 }), self.variable(of)) {
            (0..3, Some(name)) => name,
            (0..4, _) => self.shared(of),
            (4 | 5, _) => {
                let condition = self.expression(BOOLEAN, inner);
                format!("({condition} ? {} : {})", self.expression(of, depth), self.expression(of, inner))
            }
            _ => self.fresh(of, inner),
        }
    }

    /// An object to use, which may be null on rare occasions.
    pub fn receiver(&mut self, of: Type, depth: u32) -> String {
        let object = self.expression(of, depth);
        self.rarely_null(object)
    }

    pub fn rarely_null(&mut self, object: String) -> String {
        match self.random.one_in(self.odds_of_trouble()) {
            true => format!("({} ? null : {object})", self.rare()),
            false => object,
        }
    }

    /// An object that the statics reach.
    fn shared(&mut self, of: Type) -> String {
        match of {
            Type::Base => format!("pool[{} & {}]", self.int(0), self.random.word("1 3 7 7")),
            Type::Op if self.random.one_in(2) => format!("((Op) {})", self.expression(Type::Base, 0)),
            Type::Cell if self.random.one_in(3) => "FIXED".into(),
            // Another name for it, of which a compiler knows nothing.
            Type::Cell | Type::Array(_) if self.random.one_in(8) => {
                format!("(({}) pass({}))", of.name(), of.stand_in())
            }
            _ => of.stand_in(),
        }
    }

    /// Mostly a new object.
    fn fresh(&mut self, of: Type, depth: u32) -> String {
        self.spend(15);
        let choice = self.random.below(8);
        match of {
            Type::Array(element) => self.fresh_array(element, depth),
            Type::Cell => match choice {
                0 | 1 => format!("{}.follow()", self.receiver(of, depth)),
                2 => format!("new Cell({}).link({})", self.int(depth), self.expression(of, depth + 1)),
                3 if self.random.one_in(3) => format!("{}.copy()", self.receiver(of, depth)),
                _ => format!("new Cell({})", self.int(depth)),
            },
            Type::Base if choice == 0 => {
                let class = self.random.below(self.library.classes);
                let object = self.expression(of, 0);
                format!("({object} instanceof K{class} | {} ? (Base) (K{class}) {object} : pool[1])", self.rare())
            }
            Type::Base => {
                let class = self.random.below(self.library.classes - LATE_CLASSES);
                format!("((Base) new K{class}({}))", self.int(depth))
            }
            Type::Pair if choice < 3 => {
                format!("{}.plus({})", self.receiver(of, depth), self.expression(of, depth + 1))
            }
            Type::Pair => format!("new Pair({}, {})", self.int(depth), self.expression(LONG, depth)),
            Type::Boxed => format!("Integer.valueOf({}{})", self.int(depth), self.random.pick(&["", " & 255"])),
            Type::Op if choice < 5 => format!("{}({})", self.random.word("adder scaler"), self.int(depth)),
            Type::Op => format!("((Op) {})", self.expression(Type::Base, depth + 1)),
            Type::Value(_) => unreachable!("not a reference"),
        }
    }

    fn fresh_array(&mut self, element: Primitive, depth: u32) -> String {
        let name = element.name();
        match self.random.below(8) {
            0 => format!("{}.clone()", self.receiver(Type::Array(element), 0)),
            1 => format!("Arrays.copyOf({}, {})", self.expression(Type::Array(element), 0), self.length(depth)),
            2 => format!("(new {name}[2][{}])[{} & 1]", self.length(depth), self.int(0)),
            3 | 4 => {
                let elements: Vec<_> = (0..SHORTEST_ARRAY).map(|_| self.value(element, 0)).collect();
                format!("(new {name}[] {{{}}})", elements.join(", "))
            }
            _ => format!("(new {name}[{}])", self.length(depth)),
        }
    }

    fn length(&mut self, depth: u32) -> String {
        match self.random.below(8) {
            0 => self.rarely("-1", "9"),
            1..4 => format!("{SHORTEST_ARRAY} + ({} & 31)", self.int(depth)),
            _ => SHORTEST_ARRAY.to_string(),
        }
    }
}
