//! Operations and their properties. Each op's comment lists its inputs.

use std::mem::offset_of;

use rung_abi::RootSlot;
use rung_abi::calls::RuntimeCall;
use rung_abi::class::Class;
use rung_abi::code::Trap;
use rung_classfile::BasicType;

use super::{CallId, ClassRef, KernelId, MethodRef, SwitchId, Test, VirtualId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Floats. The value's bits, sign-extended; a reference constant of this kind is null.
    Const(i64),
    /// Floats. The non-null object in a root slot.
    Object(RootSlot),
    /// Floats. A class's address, as an `Int`.
    Class(ClassRef),
    /// Floats, and only frame states use it. `(a value for each field of the shape)`; these may be virtual too, even
    /// in a cycle.
    Virtual(VirtualId),
    /// Floats, and only frame states use it: an int that deoptimization works out, as its input plus this. Only the
    /// backend makes these, and never of a value that floats.
    VirtualSum(i32),

    /// The argument that starts at this slot. Parameters open the entry block.
    Parameter(u16),
    /// What the frame that OSR code takes over holds at this offset from `rbp`. These open the entry block.
    OsrSlot(i32),
    /// `(a value for each predecessor)`
    Phi,
    /// `(value)` or `(value, guard)`: the same value with more facts. Without a guard it is pinned to its block.
    Refine,
    /// Stands where a guard was proved by the paths that lead to it, and pins what depended on that guard.
    Anchor,

    /// `(value)`
    Unary(UnaryOp),
    /// `(left, right)`. Of commutative operands a constant is on the right.
    Binary(BinaryOp),
    /// `(left, right, addend)`, of floats or doubles, rounded once. Needs AVX2.
    FusedMultiplyAdd,
    /// `(left, right) -> -1, 0 or 1`, for longs, floats and doubles.
    Compare {
        nan_is_greater: bool,
    },
    /// `(left, right, value if the test holds, value if not)`, without a branch where that is possible. The values
    /// are ints, longs or references.
    Select(Test),

    /// `(base)` or `(base, index)`. A reference is loaded as `Ref` or as `Narrow`, by the node's type.
    Load(Access),
    /// `(base, value)` or `(base, index, value)`. A reference is given as `Ref` or as `Narrow`.
    Store {
        access: Access,
        marks_card: bool,
    },
    /// `(base, [index,] operands of the op)`, on an int, long or `Ref`. A full fence; marks the card for a reference.
    Atomic(AtomicOp, Access),
    /// No access moves across it. If `full`, the processor finishes earlier stores before later loads.
    Fence {
        full: bool,
    },
    /// `(address as an Int) -> Ref`: the contents of a root slot that is known only at run time.
    LoadRoot,
    CurrentThread,
    SpinWait,
    /// `(object)`: a use, and no code.
    KeepAlive,
    /// `(trips, an array and its first index for each stream, the scalars)`: a loop's trips on vectors. The trips and
    /// indexes are longs.
    Kernel(KernelId),

    /// A zeroed instance of an initialized class. The state re-executes.
    New(ClassRef),
    /// `(array class, length)`: a zeroed array; the length is not negative. The state re-executes. A third input says how
    /// many of the first elements need no zeroing, and may be any int.
    NewArray,
    /// `(a length for each dimension)`, of this array class; checks them. The state re-executes.
    NewMultiArray(ClassRef),
    /// `(object)`, not null. The state is the one *after* locking, as `SiteKind::Reexecute`.
    MonitorEnter,
    /// `(object)`, not null. If the thread does not own it, takes the trap, or without one does nothing.
    MonitorExit(Option<Trap>),

    /// `(arguments)`; a long or double takes two argument slots. A receiver is not null. The state lacks the
    /// arguments, as `SiteKind::JavaCall`.
    Call {
        target: CallTarget,
        id: CallId,
        effects: Effects,
    },
    /// `(operands)`: a call that is not a leaf. The state re-executes.
    Runtime(RuntimeCall),
    /// `(exception)`, not null: makes it pending and unwinds. [`Op::Unreachable`] follows. The state re-executes.
    Throw,
    /// The first node of a landing block: takes the pending exception and clears it.
    Exception,

    /// `(left, right)`: takes the trap unless the test holds.
    Guard(Test, Trap),
    /// Follows the parameters, as `SiteKind::Entry`. OSR code has none.
    StackCheck,
    /// A safepoint poll. The state re-executes.
    Poll,
    /// `(receiver's class)`: stands ahead of a call that dispatches, and now and then the runtime takes a sample. The
    /// state re-executes. If `is_regular`, the class has mostly been the same as the time before, or one of two in turn.
    Probe {
        is_regular: bool,
    },

    /// Terminator with one successor.
    Jump,
    /// Terminator: `(left, right)`. Goes to successor 0 if the test holds, else to 1.
    Branch(Test),
    /// Terminator: `(int key)`.
    Switch(SwitchId),
    /// Terminator, directly after a [`Op::Call`] or [`Op::Runtime`]. Successor 0 is where that returns and 1 is its
    /// landing block; neither has another predecessor. A node that throws without this has no landing.
    Catch,
    /// Terminator: `()` or `(result)`.
    Return,
    /// Terminator: always takes the trap.
    Trap(Trap),
    /// Terminator, after a node that never returns.
    Unreachable,
}

/// The result's type is the node's, and the operand's is the input's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    /// Between any two of int, long, float and double, as Java casts.
    Convert,
    /// An int's low bits, extended as a `Byte`, `Char` or `Short`.
    Truncate(BasicType),
    /// The same bits, between int and float or between long and double.
    Reinterpret,
    /// These three count bits of an int or long, and give an int.
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBytes,
    /// These five take doubles.
    Sqrt,
    Abs,
    Floor,
    Ceil,
    Rint,
    /// `Ref` to `Narrow`.
    Encode,
    /// `Narrow` to `Ref`.
    Decode,
}

/// With Java's meaning: a shift's count is an int and is masked, and `MIN / -1` is `MIN`. An integer divisor is not 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
    RotateLeft,
    /// The upper 64 bits of the signed product of two longs.
    MulHigh,
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::MulHigh)
    }
}

/// The memory at `base + (index << shift) + offset`.
///
/// The base is a `Ref`, an `Int` (metadata), a `Long` (a raw address) or, only without an index, a `Narrow`. The index
/// is an `Int` that is not negative, or a `Long`. Only with [`Alias::Any`] may a reference base be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// `Boolean` is an unsigned byte.
    pub ty: BasicType,
    pub offset: i32,
    pub shift: u8,
    pub alias: Alias,
    pub order: Order,
}

impl Access {
    /// An object's class, as an `Int`.
    pub const CLASS: Self = Self::immutable(BasicType::Int, rung_abi::object::CLASS_OFFSET);
    pub const ARRAY_LENGTH: Self = Self::immutable(BasicType::Int, rung_abi::object::ARRAY_LENGTH_OFFSET);
    /// In a class: the address of its mirror's root slot.
    pub const MIRROR_SLOT: Self = Self::immutable(BasicType::Int, offset_of!(Class, mirror) as i32);
    /// In a class: its elements' class, or 0.
    pub const ELEMENT_CLASS: Self = Self::immutable(BasicType::Int, offset_of!(Class, element) as i32);

    pub const fn immutable(ty: BasicType, offset: i32) -> Self {
        Self { ty, offset, shift: 0, alias: Alias::Immutable, order: Order::Plain }
    }

    pub fn element(ty: BasicType) -> Self {
        let shift = if ty == BasicType::Reference { 2 } else { ty.size().trailing_zeros() as u8 };
        // One bytecode serves byte and boolean arrays.
        let alias = Alias::Element(if ty == BasicType::Boolean { BasicType::Byte } else { ty });
        Self { ty, offset: rung_abi::object::ARRAY_DATA_OFFSET, shift, alias, order: Order::Plain }
    }
}

/// Accesses of different classes never overlap, but for `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    /// Never written once the base can be seen.
    Immutable,
    /// An instance field, named by the class that declares it. If it `is_final`, only constructors write it, so no
    /// call changes what was once read from it.
    Field {
        holder: ClassRef,
        offset: u32,
        is_final: bool,
    },
    Static {
        holder: ClassRef,
        offset: u32,
    },
    Element(BasicType),
    /// The VM's own data, of which a stale copy does no harm.
    Vm,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Plain,
    /// A volatile load or a releasing store. It binds the compiler, and is an ordinary move.
    Ordered,
    /// A volatile store, which a full fence follows.
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// `(expected, new) -> 1 or 0`
    CompareAndSet,
    /// `(expected, new) -> what was there`
    CompareAndExchange,
    /// `(delta) -> what was there`
    GetAndAdd,
    /// `(new) -> what was there`
    GetAndSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallTarget {
    Direct(MethodRef),
    /// A copy of the method, whose start is the `u32` at `entry`; while that is 0, the method itself.
    Copy {
        method: MethodRef,
        entry: u32,
    },
    /// The method at this offset from the receiver's class.
    Virtual {
        offset: i32,
    },
    Interface {
        selector: u32,
    },
}

/// What a node may do to memory that Java code can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effects {
    None,
    /// Writes array elements, of any type.
    WritesElements,
    /// Writes anything, or synchronizes with a thread that did.
    All,
}

impl Op {
    pub fn floats(self) -> bool {
        self.is_constant() || matches!(self, Self::Virtual(_) | Self::VirtualSum(_))
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Object(_) | Self::Class(_))
    }

    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Jump | Branch(_) | Switch(_) | Catch | Return | Trap(_) | Unreachable)
    }

    /// Whether the result depends on the inputs alone, so that equal nodes are one value.
    pub fn is_pure(self) -> bool {
        match self {
            Self::Unary(_) | Self::Binary(_) | Self::Compare { .. } | Self::Select(_) => true,
            Self::FusedMultiplyAdd | Self::CurrentThread | Self::LoadRoot => true,
            Self::Load(access) => access.alias == Alias::Immutable,
            _ => false,
        }
    }

    /// Whether the node can go when nothing uses it.
    pub fn is_removable(self) -> bool {
        match self {
            Self::Load(access) => access.order == Order::Plain,
            Self::Parameter(_) | Self::OsrSlot(_) | Self::Phi | Self::Refine | Self::Anchor => true,
            Self::Runtime(RuntimeCall::Box | RuntimeCall::NewCheckFailure) => true,
            _ => self.is_pure() || self.floats(),
        }
    }

    /// Whether the runtime may look at the frame during the node, and the code go on afterwards.
    pub fn is_safepoint(self) -> bool {
        self.moves_objects() || matches!(self, Self::Probe { .. })
    }

    /// Whether the collector may run then.
    pub fn moves_objects(self) -> bool {
        use Op::*;
        self.is_call() || matches!(self, New(_) | NewArray | MonitorEnter | StackCheck | Poll)
    }

    /// Whether the node always calls out, which no register survives.
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call { .. } | Self::Runtime(_) | Self::NewMultiArray(_) | Self::Throw)
    }

    pub fn needs_state(self) -> bool {
        self.is_safepoint() || matches!(self, Self::Guard(..) | Self::Trap(_) | Self::MonitorExit(Some(_)))
    }

    /// What the node does to memory, beyond what a plain store does to its own alias class.
    pub fn effects(self) -> Effects {
        match self {
            Self::Load(access) if access.order == Order::Plain => Effects::None,
            Self::Store { access, .. } if access.order == Order::Plain && access.alias != Alias::Any => Effects::None,
            Self::Call { effects, .. } => effects,
            Self::New(_) | Self::NewArray | Self::NewMultiArray(_) | Self::KeepAlive => Effects::None,
            Self::Guard(..) | Self::StackCheck | Self::Poll | Self::Probe { .. } => Effects::None,
            _ if self.is_removable() || self.is_terminator() => Effects::None,
            _ => Effects::All,
        }
    }
}
