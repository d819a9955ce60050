//! The conditions that branches, guards and selects test. Each is about the node's first two inputs.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
    /// The four unsigned orders.
    Below,
    AboveEq,
    Above,
    BelowEq,
}

impl Condition {
    pub fn negated(self) -> Self {
        use Condition::*;
        [Ne, Eq, Ge, Lt, Le, Gt, AboveEq, Below, BelowEq, Above][self as usize]
    }

    /// The condition that means the same once the operands change places.
    pub fn swapped(self) -> Self {
        use Condition::*;
        [Eq, Ne, Gt, Le, Lt, Ge, Above, BelowEq, Below, AboveEq][self as usize]
    }

    pub fn is_unsigned(self) -> bool {
        self as u8 >= Self::Below as u8
    }

    /// Sign extension keeps both orders, so this serves ints and longs alike.
    pub fn holds(self, left: i64, right: i64) -> bool {
        let order = if self.is_unsigned() { (left as u64).cmp(&(right as u64)) } else { left.cmp(&right) };
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt | Self::Below => order.is_lt(),
            Self::Ge | Self::AboveEq => order.is_ge(),
            Self::Gt | Self::Above => order.is_gt(),
            Self::Le | Self::BelowEq => order.is_le(),
        }
    }
}

impl From<rung_classfile::bytecode::Condition> for Condition {
    fn from(condition: rung_classfile::bytecode::Condition) -> Self {
        use rung_classfile::bytecode::Condition as Source;
        match condition {
            Source::Eq => Self::Eq,
            Source::Ne => Self::Ne,
            Source::Lt => Self::Lt,
            Source::Ge => Self::Ge,
            Source::Gt => Self::Gt,
            Source::Le => Self::Le,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Two ints, longs, references or narrow references. If just one is a constant, it is the second.
    Compare(Condition),
    /// Two floats or doubles, by a signed condition. With a NaN the outcome is `if_unordered`.
    Float { condition: Condition, if_unordered: bool },
    /// Two class addresses: whether "the first is a subtype of the second" equals `expected`.
    Subtype { expected: bool },
}

impl Test {
    pub const EQ: Self = Self::Compare(Condition::Eq);
    pub const NE: Self = Self::Compare(Condition::Ne);
    pub const SUBTYPE: Self = Self::Subtype { expected: true };

    pub fn negated(self) -> Self {
        match self {
            Self::Compare(condition) => Self::Compare(condition.negated()),
            Self::Float { condition, if_unordered } => {
                Self::Float { condition: condition.negated(), if_unordered: !if_unordered }
            }
            Self::Subtype { expected } => Self::Subtype { expected: !expected },
        }
    }

    /// This test if `outcome` is true, else its negation.
    pub fn with_outcome(self, outcome: bool) -> Self {
        if outcome { self } else { self.negated() }
    }
}
