//! Machine types, and what is known of a value beyond its type.

use rung_classfile::{BasicType, ValueKind};

use super::ClassRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Also the address of a class or other metadata, which is never negative.
    Int,
    Long,
    Float,
    Double,
    /// An object's address, or 0. The collector must know of it.
    Ref,
    /// A reference as the heap stores it: 32 bits, `address >> 3`.
    Narrow,
    Void,
}

impl Type {
    pub fn of(basic: BasicType) -> Self {
        basic.kind().map_or(Self::Void, Self::from)
    }

    /// How many JVM slots, or argument slots, a value takes.
    pub fn slots(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }
}

impl From<ValueKind> for Type {
    fn from(kind: ValueKind) -> Self {
        match kind {
            ValueKind::Int => Self::Int,
            ValueKind::Long => Self::Long,
            ValueKind::Float => Self::Float,
            ValueKind::Double => Self::Double,
            ValueKind::Reference => Self::Ref,
        }
    }
}

/// Holds wherever the value is available. Integers use the range, references the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Facts {
    pub min: i64,
    pub max: i64,
    /// The object, if there is one, is an instance of this. An interface is here only if a check proved it.
    pub class: Option<ClassRef>,
    /// And of no subclass.
    pub exact: bool,
    pub non_null: bool,
}

impl Facts {
    pub const NONE: Self = Self::range(i64::MIN, i64::MAX);
    pub const NON_NULL: Self = Self { non_null: true, ..Self::NONE };
    pub const NON_NEGATIVE_INT: Self = Self::range(0, i32::MAX as i64);

    pub const fn range(min: i64, max: i64) -> Self {
        Self { min, max, class: None, exact: false, non_null: false }
    }

    /// A non-null object of just this class.
    pub const fn exactly(class: ClassRef) -> Self {
        Self { class: Some(class), exact: true, ..Self::NON_NULL }
    }

    /// What the type alone says.
    pub fn of_type(ty: Type) -> Self {
        if ty == Type::Int { Self::range(i32::MIN.into(), i32::MAX.into()) } else { Self::NONE }
    }

    /// What holds of a value that was read from memory as `basic`.
    pub fn of_basic(basic: BasicType) -> Self {
        match basic {
            BasicType::Boolean => Self::range(0, 1),
            BasicType::Byte => Self::range(-128, 127),
            BasicType::Char => Self::range(0, 0xffff),
            BasicType::Short => Self::range(-0x8000, 0x7fff),
            _ => Self::of_type(Type::of(basic)),
        }
    }

    pub fn exact_class(&self) -> Option<ClassRef> {
        self.class.filter(|_| self.exact)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }
}
