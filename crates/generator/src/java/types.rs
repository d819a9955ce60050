//! The types that generated Java computes with.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
}

use Primitive::*;

impl Primitive {
    pub const ALL: [Self; 8] = [Boolean, Byte, Char, Short, Int, Long, Float, Double];
    /// With the weight at which each is chosen.
    pub const NUMBERS: [(usize, Self); 7] =
        [(1, Byte), (1, Char), (1, Short), (8, Int), (4, Long), (1, Float), (2, Double)];

    pub fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double"][self as usize]
    }

    /// `Cell` has a field of this name. `Main` has the static `s` + letter, and the array `a` + letter.
    pub fn letter(self) -> char {
        b"zbcsijfd"[self as usize].into()
    }

    pub fn box_name(self) -> &'static str {
        ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"][self as usize]
    }

    /// What to put before a number in parentheses to get its bits. All NaNs get the same.
    pub fn to_bits(self) -> &'static str {
        match self {
            Float => "Float.floatToIntBits",
            Double => "Double.doubleToLongBits",
            _ => "(long) ",
        }
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Float | Double)
    }
}

/// No variable of a reference type ever holds null, and no array is shorter than [`SHORTEST_ARRAY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Value(Primitive),
    Array(Primitive),
    /// A mutable object, with a field of each primitive type.
    Cell,
    /// The root of the class hierarchy.
    Base,
    /// A record.
    Pair,
    Boxed,
    /// An interface, implemented by the hierarchy and by lambdas.
    Op,
}

pub const SHORTEST_ARRAY: u32 = 8;
pub const LONGEST_ARRAY: u32 = 40;
pub const INT: Type = Type::Value(Int);
pub const LONG: Type = Type::Value(Long);
pub const BOOLEAN: Type = Type::Value(Boolean);

impl Type {
    pub fn name(self) -> String {
        match self {
            Self::Value(primitive) => primitive.name().into(),
            Self::Array(element) => format!("{}[]", element.name()),
            Self::Boxed => "Integer".into(),
            _ => format!("{self:?}"),
        }
    }

    /// The simplest expression of the type.
    pub fn stand_in(self) -> String {
        match self {
            Self::Value(primitive) => {
                ["true", "(byte) 1", "'a'", "(short) 1", "1", "1L", "1f", "1d"][primitive as usize].into()
            }
            Self::Array(element) => format!("a{}", element.letter()),
            Self::Cell => "cell".into(),
            Self::Base => "pool[0]".into(),
            Self::Pair => "pair".into(),
            Self::Boxed => "boxed".into(),
            Self::Op => "op".into(),
        }
    }

    /// A `long` that depends on the variable, and lets no object escape.
    pub fn digest(self, name: &str) -> String {
        match self {
            Self::Value(Boolean) => format!("({name} ? 1 : 2)"),
            Self::Value(number @ (Float | Double)) => format!("{}({name})", number.to_bits()),
            Self::Value(_) | Self::Boxed => name.into(),
            Self::Array(element) => {
                let digest = |index| Self::Value(element).digest(&format!("{name}[{index}]"));
                format!("{} + 3L * {} + {name}.length", digest(1), digest(SHORTEST_ARRAY - 1))
            }
            Self::Cell => format!("{name}.digest()"),
            Self::Base => format!("{name}.v"),
            Self::Pair => format!("{name}.a() + {name}.b()"),
            Self::Op => format!("({name} instanceof Base ? 1 : 2)"),
        }
    }
}
