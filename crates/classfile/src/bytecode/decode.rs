//! From bytes to [`Instruction`]s.

use super::{BinaryOp, Condition, FieldAccess, IfOperands, Instruction, InvokeKind, Literal, Operation, StackOp};
use super::{Switch, op};
use crate::{BasicType, Reader, ValueKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault} at bci {bci}")]
pub struct DecodeError {
    pub bci: u32,
    pub fault: DecodeFault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeFault {
    #[error("instruction runs past the end of the code")]
    Truncated,
    #[error("illegal opcode {0:#04x}")]
    IllegalOpcode(u8),
    #[error("opcode {0:#04x} cannot follow wide")]
    IllegalWide(u8),
    #[error("illegal array type {0}")]
    IllegalArrayType(u8),
    #[error("switch with a negative number of cases")]
    IllegalSwitch,
    #[error("branch target outside the code")]
    TargetOutOfRange,
}

/// The instructions of a method in order. Ends after the first error.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    code: &'a [u8],
    bci: u32,
    end: u32,
}

impl<'a> Instructions<'a> {
    pub fn new(code: &'a [u8]) -> Self {
        Self::between(code, 0, code.len() as u32)
    }

    /// The instructions that start in `start..end`.
    pub fn between(code: &'a [u8], start: u32, end: u32) -> Self {
        Self { code, bci: start, end }
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<Instruction<'a>, DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.bci >= self.end {
            return None;
        }
        let decoded = decode(self.code, self.bci);
        self.bci = decoded.as_ref().map_or(self.end, Instruction::next_bci);
        Some(decoded)
    }
}

/// Decodes the instruction at `bci`. Its targets lie inside `code`, though not surely on an instruction.
pub fn decode(code: &[u8], bci: u32) -> Result<Instruction<'_>, DecodeError> {
    let fail = |fault| DecodeError { bci, fault };
    let reader = Reader::new(code.get(bci as usize..).unwrap_or_default());
    let mut decoder = Decoder { reader, bci, code_length: code.len() };
    let opcode = decoder.u8().map_err(fail)?;
    let operation = decoder.operation(opcode).map_err(fail)?;
    Ok(Instruction { bci, length: (code.len() - decoder.reader.rest().len()) as u32 - bci, opcode, operation })
}

// Opcodes of one family are consecutive, in these orders.
const KINDS: [ValueKind; 5] = {
    use ValueKind::*;
    [Int, Long, Float, Double, Reference]
};
const ELEMENTS: [BasicType; 8] = {
    use BasicType::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const CONVERSION_RESULTS: [BasicType; 15] = {
    use BasicType::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float, Byte, Char, Short]
};
const STACK_OPS: [StackOp; 9] = {
    use StackOp::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};
const ARITHMETIC: [BinaryOp; 5] = [BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Div, BinaryOp::Rem];
const BITWISE: [BinaryOp; 6] =
    [BinaryOp::Shl, BinaryOp::Shr, BinaryOp::Ushr, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor];
const CONDITIONS: [Condition; 6] =
    [Condition::Eq, Condition::Ne, Condition::Lt, Condition::Ge, Condition::Gt, Condition::Le];
const ACCESSES: [FieldAccess; 4] =
    [FieldAccess::GetStatic, FieldAccess::PutStatic, FieldAccess::GetField, FieldAccess::PutField];
const INVOKES: [InvokeKind; 5] =
    [InvokeKind::Virtual, InvokeKind::Special, InvokeKind::Static, InvokeKind::Interface, InvokeKind::Dynamic];

struct Decoder<'a> {
    reader: Reader<'a>,
    bci: u32,
    code_length: usize,
}

impl<'a> Decoder<'a> {
    #[inline]
    fn u8(&mut self) -> Result<u8, DecodeFault> {
        self.reader.u8().ok_or(DecodeFault::Truncated)
    }

    #[inline]
    fn u16(&mut self) -> Result<u16, DecodeFault> {
        self.reader.u16().ok_or(DecodeFault::Truncated)
    }

    fn i32(&mut self) -> Result<i32, DecodeFault> {
        self.reader.u32().map(|word| word as i32).ok_or(DecodeFault::Truncated)
    }

    fn target(&self, offset: i32) -> Result<u32, DecodeFault> {
        let target = self.bci.wrapping_add_signed(offset);
        if (target as usize) < self.code_length { Ok(target) } else { Err(DecodeFault::TargetOutOfRange) }
    }

    fn near_target(&mut self) -> Result<u32, DecodeFault> {
        let offset = self.u16()? as i16;
        self.target(offset.into())
    }

    fn far_target(&mut self) -> Result<u32, DecodeFault> {
        let offset = self.i32()?;
        self.target(offset)
    }

    fn branch(&mut self, operands: IfOperands, condition: usize) -> Result<Operation<'a>, DecodeFault> {
        Ok(Operation::If { operands, condition: CONDITIONS[condition], target: self.near_target()? })
    }

    #[inline]
    fn operation(&mut self, opcode: u8) -> Result<Operation<'a>, DecodeFault> {
        use Operation::*;
        let past = |first: u8| usize::from(opcode - first);
        Ok(match opcode {
            op::NOP => Nop,
            op::ACONST_NULL => Const(Literal::Null),
            op::ICONST_M1..=op::ICONST_5 => Const(Literal::Int(past(op::ICONST_M1) as i32 - 1)),
            op::LCONST_0..=op::LCONST_1 => Const(Literal::Long(past(op::LCONST_0) as i64)),
            op::FCONST_0..=op::FCONST_2 => Const(Literal::Float(past(op::FCONST_0) as f32)),
            op::DCONST_0..=op::DCONST_1 => Const(Literal::Double(past(op::DCONST_0) as f64)),
            op::BIPUSH => Const(Literal::Int((self.u8()? as i8).into())),
            op::SIPUSH => Const(Literal::Int((self.u16()? as i16).into())),
            op::LDC => Ldc { index: self.u8()?.into(), two_slots: false },
            op::LDC_W | op::LDC2_W => Ldc { index: self.u16()?, two_slots: opcode == op::LDC2_W },
            op::ILOAD..=op::ALOAD => Load { kind: KINDS[past(op::ILOAD)], index: self.u8()?.into() },
            op::ILOAD_0..=op::ALOAD_3 => {
                Load { kind: KINDS[past(op::ILOAD_0) / 4], index: past(op::ILOAD_0) as u16 % 4 }
            }
            op::IALOAD..=op::SALOAD => ArrayLoad(ELEMENTS[past(op::IALOAD)]),
            op::ISTORE..=op::ASTORE => Store { kind: KINDS[past(op::ISTORE)], index: self.u8()?.into() },
            op::ISTORE_0..=op::ASTORE_3 => {
                Store { kind: KINDS[past(op::ISTORE_0) / 4], index: past(op::ISTORE_0) as u16 % 4 }
            }
            op::IASTORE..=op::SASTORE => ArrayStore(ELEMENTS[past(op::IASTORE)]),
            op::POP..=op::SWAP => Stack(STACK_OPS[past(op::POP)]),
            op::IADD..=op::DREM => Binary { kind: KINDS[past(op::IADD) % 4], op: ARITHMETIC[past(op::IADD) / 4] },
            op::INEG..=op::DNEG => Negate(KINDS[past(op::INEG)]),
            op::ISHL..=op::LXOR => Binary { kind: KINDS[past(op::ISHL) % 2], op: BITWISE[past(op::ISHL) / 2] },
            op::IINC => Increment { index: self.u8()?.into(), delta: (self.u8()? as i8).into() },
            op::I2L..=op::I2S => Convert { from: KINDS[past(op::I2L) / 3 % 4], to: CONVERSION_RESULTS[past(op::I2L)] },
            op::LCMP => Compare { kind: ValueKind::Long, nan_is_greater: false },
            op::FCMPL | op::FCMPG => Compare { kind: ValueKind::Float, nan_is_greater: opcode == op::FCMPG },
            op::DCMPL | op::DCMPG => Compare { kind: ValueKind::Double, nan_is_greater: opcode == op::DCMPG },
            op::IFEQ..=op::IFLE => self.branch(IfOperands::IntAndZero, past(op::IFEQ))?,
            op::IF_ICMPEQ..=op::IF_ICMPLE => self.branch(IfOperands::Ints, past(op::IF_ICMPEQ))?,
            op::IF_ACMPEQ | op::IF_ACMPNE => self.branch(IfOperands::References, past(op::IF_ACMPEQ))?,
            op::IFNULL | op::IFNONNULL => self.branch(IfOperands::ReferenceAndNull, past(op::IFNULL))?,
            op::GOTO => Goto { target: self.near_target()? },
            op::GOTO_W => Goto { target: self.far_target()? },
            op::JSR => Jsr { target: self.near_target()? },
            op::JSR_W => Jsr { target: self.far_target()? },
            op::RET => Ret { index: self.u8()?.into() },
            op::TABLESWITCH | op::LOOKUPSWITCH => Switch(self.switch(opcode == op::TABLESWITCH)?),
            op::IRETURN..=op::RETURN => Return(KINDS.get(past(op::IRETURN)).copied()),
            op::GETSTATIC..=op::PUTFIELD => Field { access: ACCESSES[past(op::GETSTATIC)], index: self.u16()? },
            op::INVOKEVIRTUAL..=op::INVOKEDYNAMIC => {
                let index = self.u16()?;
                if opcode >= op::INVOKEINTERFACE {
                    self.u16()?;
                }
                Invoke { kind: INVOKES[past(op::INVOKEVIRTUAL)], index }
            }
            op::NEW => New { index: self.u16()? },
            op::NEWARRAY => {
                let code = self.u8()?;
                NewPrimitiveArray(BasicType::from_array_code(code).ok_or(DecodeFault::IllegalArrayType(code))?)
            }
            op::ANEWARRAY => NewReferenceArray { index: self.u16()? },
            op::MULTIANEWARRAY => NewMultiArray { index: self.u16()?, dimensions: self.u8()? },
            op::ARRAYLENGTH => ArrayLength,
            op::ATHROW => Throw,
            op::CHECKCAST => CheckCast { index: self.u16()? },
            op::INSTANCEOF => InstanceOf { index: self.u16()? },
            op::MONITORENTER => MonitorEnter,
            op::MONITOREXIT => MonitorExit,
            op::WIDE => self.wide()?,
            _ => return Err(DecodeFault::IllegalOpcode(opcode)),
        })
    }

    fn wide(&mut self) -> Result<Operation<'a>, DecodeFault> {
        let (opcode, index) = (self.u8()?, self.u16()?);
        Ok(match opcode {
            op::ILOAD..=op::ALOAD => Operation::Load { kind: KINDS[usize::from(opcode - op::ILOAD)], index },
            op::ISTORE..=op::ASTORE => Operation::Store { kind: KINDS[usize::from(opcode - op::ISTORE)], index },
            op::IINC => Operation::Increment { index, delta: self.u16()? as i16 },
            op::RET => Operation::Ret { index },
            _ => return Err(DecodeFault::IllegalWide(opcode)),
        })
    }

    fn switch(&mut self, is_table: bool) -> Result<Switch<'a>, DecodeFault> {
        self.reader.take(3 - self.bci as usize % 4).ok_or(DecodeFault::Truncated)?;
        let default = self.far_target()?;
        let first = self.i32()?;
        let (low, word_count) = if is_table {
            let span = i64::from(self.i32()?) - i64::from(first);
            (Some(first), usize::try_from(span).map(|span| span + 1))
        } else {
            (None, usize::try_from(first).map(|pairs| 2 * pairs))
        };
        let word_count = word_count.map_err(|_| DecodeFault::IllegalSwitch)?;
        let words = self.reader.take(4 * word_count).ok_or(DecodeFault::Truncated)?.as_chunks().0;
        let switch = Switch { default, low, bci: self.bci, words };
        if switch.cases().any(|(_, target)| target as usize >= self.code_length) {
            return Err(DecodeFault::TargetOutOfRange);
        }
        Ok(switch)
    }
}
