//! The instructions that the interpreter tells apart.

use rung_abi::BasicType;
use rung_classfile::ValueKind;
use rung_classfile::bytecode::{IfOperands, OPCODES, Operation, decode, info, op};

/// An opcode, and what else `quicken` knows about an instruction that its handler would otherwise have to test.
///
/// Opcodes that do the same to the same bits share a form: `iload_0` stands for every one-byte load of one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub opcode: u8,
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    None,
    /// The instruction follows `wide`.
    Wide,
    Backward,
    /// The type of the constant, field or result.
    Type(BasicType),
    /// The type that a synchronized method returns.
    Unlocking(BasicType),
}

/// How the top operand is cached between handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cached {
    /// All operands are on the machine stack.
    Nothing,
    /// A value of one slot is in `rax`.
    Word,
    /// A value of two slots is in `rax`.
    Long,
    /// A `double` is in `xmm0`.
    Double,
}

impl Cached {
    pub const ALL: [Self; 4] = [Self::Nothing, Self::Word, Self::Long, Self::Double];

    fn of(kind: ValueKind) -> Self {
        match kind {
            ValueKind::Long => Self::Long,
            ValueKind::Double => Self::Double,
            _ => Self::Word,
        }
    }
}

impl Form {
    /// One more than the highest [`Self::number`].
    pub const COUNT: usize = OPCODES.len() * Self::DETAILS;
    const TYPES: usize = BasicType::Void as usize + 1;
    const DETAILS: usize = 3 + 2 * Self::TYPES;

    /// An index for tables of forms.
    pub fn number(self) -> usize {
        let detail = match self.detail {
            Detail::None => 0,
            Detail::Wide => 1,
            Detail::Backward => 2,
            Detail::Type(value_type) => 3 + value_type as usize,
            Detail::Unlocking(value_type) => 3 + Self::TYPES + value_type as usize,
        };
        detail * OPCODES.len() + usize::from(self.opcode)
    }

    pub const fn plain(opcode: u8) -> Self {
        Self { opcode, detail: Detail::None }
    }

    pub const fn typed(opcode: u8, value_type: BasicType) -> Self {
        Self { opcode, detail: Detail::Type(value_type) }
    }

    /// In bytes; 0 for the switches.
    pub fn length(self) -> i32 {
        match (self.detail, self.opcode) {
            (Detail::Wide, op::IINC) => 6,
            (Detail::Wide, _) => 4,
            _ => info(self.opcode).map_or(0, |info| info.length.into()),
        }
    }

    /// What the instruction does. The operands in it are placeholders.
    pub fn operation(self) -> Operation<'static> {
        static EXAMPLES: [[u8; 20]; OPCODES.len()] = {
            let (mut all, mut opcode) = ([[0; 20]; OPCODES.len()], 0);
            while opcode < all.len() {
                all[opcode][0] = opcode as u8;
                opcode += 1;
            }
            all[op::NEWARRAY as usize][1] = 10;
            all
        };
        decode(&EXAMPLES[usize::from(self.opcode)], 0).expect("every form has a legal opcode").operation
    }

    pub fn value_type(self) -> BasicType {
        match self.detail {
            Detail::Type(value_type) | Detail::Unlocking(value_type) => value_type,
            _ => BasicType::Void,
        }
    }

    /// The operands that the instruction takes from registers, top first, and whether it leaves a result in one.
    pub fn signature(self) -> ([Cached; 3], bool) {
        use Cached::{Nothing, Word};
        use Operation::*;
        let of_type = |value_type: BasicType| value_type.kind().map_or(Nothing, Cached::of);
        let one = |top| [top, Nothing, Nothing];
        match self.operation() {
            Const(_) | Ldc { .. } | Load { .. } | New { .. } => (one(Nothing), true),
            Store { kind, .. } => (one(Cached::of(kind)), false),
            ArrayLoad(_) => ([Word, Word, Nothing], true),
            ArrayStore(element) => ([of_type(element), Word, Word], false),
            Stack(_) if matches!(self.opcode, op::POP | op::DUP) => (one(Word), self.opcode == op::DUP),
            Binary { kind, op } if op.is_shift() => ([Word, Cached::of(kind), Nothing], true),
            Binary { kind, .. } | Compare { kind, .. } => ([Cached::of(kind), Cached::of(kind), Nothing], true),
            Negate(kind) | Convert { from: kind, .. } => (one(Cached::of(kind)), true),
            If { operands: IfOperands::Ints | IfOperands::References, .. } => ([Word, Word, Nothing], false),
            If { .. } | Switch(_) | Throw | MonitorEnter | MonitorExit => (one(Word), false),
            Return(_) => (one(of_type(self.value_type())), false),
            Field { access, .. } => {
                let holder = if access.is_static() { Nothing } else { Word };
                if access.is_put() {
                    ([of_type(self.value_type()), holder, Nothing], false)
                } else {
                    (one(holder), true)
                }
            }
            NewPrimitiveArray(_) | NewReferenceArray { .. } | ArrayLength | CheckCast { .. } | InstanceOf { .. } => {
                (one(Word), true)
            }
            Nop | Increment { .. } | Stack(_) | Goto { .. } | Jsr { .. } | Ret { .. } => (one(Nothing), false),
            Invoke { .. } | NewMultiArray { .. } => (one(Nothing), false),
        }
    }
}

/// How a handler for these instructions would like to find the top operand.
pub fn wanted_on_entry(forms: &[Form]) -> Cached {
    let mut own_operands = 0;
    for form in forms {
        let (operands, has_result) = form.signature();
        match operands.get(own_operands) {
            Some(&top) if top != Cached::Nothing => return top,
            _ => own_operands -= operands.iter().filter(|&&operand| operand != Cached::Nothing).count(),
        }
        own_operands += usize::from(has_result);
    }
    Cached::Nothing
}
