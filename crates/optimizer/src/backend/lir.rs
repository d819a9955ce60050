//! The low-level form: x86-64 operations on the graph's values, with what each asks of the register allocator.
//!
//! An instruction is one machine instruction or a short sequence. The flags never live from one to the next, so the
//! allocator may put moves anywhere between them. Blocks, edges and phis are still the graph's.

use rung_abi::calls::RuntimeCall;
use rung_abi::code::Trap;
use rung_classfile::BasicType;
use rung_masm::{AluOp, Cond, FloatOp, Precision, ShiftOp, Size};
use smallvec::SmallVec;

use super::registers::{Register, RegisterSet};
use crate::ir::{
    AtomicOp, Block, CallTarget, Cfg, ClassRef, Graph, KernelId, StateId, SwitchId, Table, Type, UnaryOp, Value,
};

pub struct Function {
    pub graph: Graph,
    pub cfg: Cfg,
    /// The terminator is last.
    pub blocks: Table<Block, Vec<Instruction>>,
    /// The values that deoptimization reads at each state in use, once each, without constants.
    pub state_values: Table<StateId, Option<Box<[Value]>>>,
    /// The most slots that one call passes on the stack.
    pub outgoing_slots: u32,
    /// Whether something other than a slow path needs the frame to be there.
    pub needs_frame: bool,
}

impl Function {
    pub fn type_of(&self, value: Value) -> Type {
        self.graph[value].ty
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.graph[value].op.is_constant()
    }

    pub fn values_of(&self, state: StateId) -> &[Value] {
        self.state_values[state].as_deref().expect("lowering lists the values of each state that it uses")
    }

    /// Never zero, so that weights in code that no profile reached still compare sensibly.
    pub fn frequency(&self, block: Block) -> f32 {
        self.graph[block].frequency.clamp(1e-9, 1e18)
    }

    /// Each phi of `to`, with its input from `from`.
    pub fn phi_inputs(&self, from: Block, to: Block) -> impl Iterator<Item = (Value, Value)> {
        let phis = &self.graph[to].phis;
        let index = if phis.is_empty() { 0 } else { self.graph.predecessor_index(from, to) };
        phis.iter().map(move |&phi| (phi, self.graph[phi].inputs[index]))
    }
}

/// The width of a value in a register or frame slot.
pub fn size_of_type(ty: Type) -> Size {
    if matches!(ty, Type::Int | Type::Float | Type::Narrow) { Size::S32 } else { Size::S64 }
}

/// How a value of this type moves through a vector register.
pub fn precision_of(ty: Type) -> Precision {
    if size_of_type(ty) == Size::S32 { Precision::Single } else { Precision::Double }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub kind: Kind,
    pub uses: SmallVec<[Use; 4]>,
    pub result: Option<Value>,
    /// Where the result arrives, if it has no choice.
    pub result_register: Option<Register>,
    /// General registers of its own, apart from every use and the result.
    pub temporaries: u8,
    /// Registers that it changes, those of fixed uses included. Only fixed uses and a fixed result are in them.
    pub clobbers: RegisterSet,
    /// Its values outlast the whole instruction.
    pub state: Option<StateId>,
    /// The trap to take if the first machine instruction faults, which happens before anything is written.
    pub null_check: Option<(StateId, Trap)>,
    /// What it was made for.
    pub node: Option<Value>,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub value: Value,
    pub need: Need,
    /// Whether it is read after the result is first written, so that the two cannot share a register.
    pub is_late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Register,
    /// A register or memory.
    Operand,
    /// A copy in this register, which may be of the other kind.
    Fixed(Register),
    /// Only that the value exists.
    Alive,
}

/// An index into an instruction's uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input(pub u8);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub base: Option<Input>,
    pub index: Option<Input>,
    pub shift: u8,
    pub displacement: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Input(Input),
    Imm(i32),
    Mem(Address),
}

/// How to find out whether a test holds.
#[derive(Clone, Copy, Debug)]
pub enum Check {
    /// Of a comparison that has just been emitted.
    Flags(Cond),
    /// `cmp`
    Compare(Cond, Size, Source, Source),
    /// `test`
    Bits(Cond, Size, Source, Source),
    /// `ucomis`, where one condition says all.
    Float(Cond, Precision, Input, Source),
    /// `ucomis`: whether "ordered and equal" is as expected.
    FloatEqual(bool, Precision, Input, Source),
    /// Whether "a subtype" is as expected. These two take two temporaries.
    SubtypeOf(bool, Input, ClassRef),
    Subtype(bool, Input, Input),
}

/// The operation. An operand that a variant does not name is the first use, and a second such is the next.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// No code: a parameter that arrives in a register, or a use that keeps a value alive.
    Nothing,
    /// At this offset from `rbp`.
    LoadFrame(i32),
    Load(BasicType, Address),
    LoadRoot(Address),
    CurrentThread,
    Store(Size, Address, Source),
    /// `memory op= source`
    Update(AluOp, Size, Address, Source),
    MarkCard(Address),
    /// The input is the value to store or add; the expected one is in `rax`.
    Atomic(AtomicOp, Size, Address, Input),
    Fence,
    SpinWait,

    /// Copies so many bits, and clears the rest of a general register.
    Move(Size),
    Lea(Address),
    Alu(AluOp, Source, Source),
    Multiply(Source, Source),
    Shift(ShiftOp, Source, Source),
    /// `rax` by the second use.
    Divide {
        may_overflow: bool,
    },
    MultiplyHigh,
    Float(FloatOp, Source),
    FloatRemainder,
    /// The first use is the addend, and the second the other factor.
    FusedMultiplyAdd(Source),
    Unary(UnaryOp),
    Compare {
        nan_is_greater: bool,
    },
    Select(Check, Source, Source),
    /// 1 if the check holds, else 0.
    Flag(Check),
    Kernel(KernelId),

    /// An object of a size that is known. `filled` has a bit for each of its first 8-byte words that the stores
    /// after it fill, before anything can see them.
    New {
        class: ClassRef,
        bytes: u32,
        array_length: Option<i32>,
        filled: u32,
    },
    /// Of this class, and the length in the first use; the element shift, and how many elements need no zeroing.
    NewArray(Source, Option<u8>, Option<Input>),
    MonitorEnter,
    MonitorExit(Option<Trap>),

    /// Passes this slot, counted from the first that travels on the stack.
    StoreArgument(u32, Source),
    /// A call that dispatches has the receiver's class in `r10`.
    Call(CallTarget),
    Runtime(RuntimeCall),
    /// The lengths are stored as arguments, the first one highest.
    NewMultiArray(ClassRef, u32),
    Throw,
    Exception,

    Guard(Check, Trap),
    StackCheck,
    Poll,
    Probe,

    Jump,
    Branch(Check),
    Switch(SwitchId),
    Catch,
    Return,
    Trap(Trap),
    Unreachable,
}

impl Instruction {
    pub fn new(kind: Kind) -> Self {
        let (uses, result, result_register, temporaries, clobbers, state, null_check, node) = Default::default();
        Self { kind, uses, result, result_register, temporaries, clobbers, state, null_check, node }
    }

    /// Whether no register survives it.
    pub fn is_call(&self) -> bool {
        self.clobbers == RegisterSet::ALL
    }

    /// Whether objects may move during it, and the code go on.
    pub fn is_safepoint(&self) -> bool {
        self.state.is_some()
            && !matches!(self.kind, Kind::Guard(..) | Kind::Trap(_) | Kind::MonitorExit(_) | Kind::Probe)
    }

    /// Whether the result is best put where a dying use is, because the machine instruction overwrites one.
    pub fn overwrites_input(&self) -> bool {
        use Kind::*;
        matches!(
            self.kind,
            Move(_)
                | Alu(..)
                | Multiply(..)
                | Shift(..)
                | Float(..)
                | FusedMultiplyAdd(_)
                | Unary(_)
                | Select(..)
                | Atomic(..)
        )
    }

    pub fn value_of(&self, input: Input) -> Value {
        self.uses[usize::from(input.0)].value
    }
}
