//! Instructions on general registers.

use dynasm::dynasm;
use dynasmrt::DynasmApi;

use crate::encoding::{IMMEDIATE, Template, template};
use crate::registers::*;
use crate::{Cond, Masm, Mem, Operand, Reg, Size};

/// The two-operand instructions that share their forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AluOp {
    Add,
    Or,
    Adc,
    Sbb,
    And,
    Sub,
    Xor,
    Cmp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftOp {
    Rol,
    Ror,
    Shl,
    Shr,
    Sar,
}

macro_rules! alu_methods {
    ($($name:ident => $op:ident),*) => {
        $(#[inline]
        pub fn $name(&mut self, size: Size, destination: impl Into<Operand>, source: impl Into<Operand>) {
            self.alu(AluOp::$op, size, destination.into(), source.into());
        })*
    };
}

macro_rules! shift_methods {
    ($($name:ident => $op:ident),*) => {
        $(/// `count` is an immediate or `RCX`.
        #[inline]
        pub fn $name(&mut self, size: Size, destination: impl Into<Operand>, count: impl Into<Operand>) {
            self.shift(ShiftOp::$op, size, destination.into(), count.into());
        })*
    };
}

macro_rules! unary_methods {
    ($($(#[$doc:meta])* $name:ident => $mnemonic:ident),*) => {
        $($(#[$doc])*
        pub fn $name(&mut self, size: Size, operand: impl Into<Operand>) {
            self.encode_unary(template!($mnemonic DWORD [rax]).sized(size), operand.into());
        })*
    };
}

macro_rules! load_methods {
    ($($name:ident),*) => {
        $(pub fn $name(&mut self, size: Size, destination: Reg, source: impl Into<Operand>) {
            self.encode(template!($name eax, [rax]).sized(size), destination.number(), source.into());
        })*
    };
}

impl Masm {
    alu_methods!(add => Add, or => Or, adc => Adc, sbb => Sbb, and => And, sub => Sub, xor => Xor, cmp => Cmp);
    shift_methods!(rol => Rol, ror => Ror, shl => Shl, shr => Shr, sar => Sar);
    unary_methods!(
        neg => neg, not => not, inc => inc, dec => dec, div => div, idiv => idiv,
        /// The signed product with `rax`, in `rdx:rax`.
        imul_wide => imul,
        /// The unsigned product with `rax`, in `rdx:rax`.
        mul_wide => mul
    );
    load_methods!(imul, popcnt, lzcnt, tzcnt, bsf, bsr);

    pub fn alu(&mut self, op: AluOp, size: Size, destination: Operand, source: Operand) {
        // The operation is bits 3 to 5 of the opcode, or ModRM's `reg` field if there is an immediate.
        let family = |first: Template| first.plus((op as u8) << 3).sized(size);
        let with_immediate = |first: Template| first.extended(op as u8).sized(size);
        match (destination, source) {
            (_, Operand::Imm(value)) if size != S8 && i8::try_from(value).is_ok() => {
                self.encode_unary(with_immediate(template!(add eax, BYTE IMMEDIATE)), destination);
                self.immediate(S8, value);
            }
            (_, Operand::Imm(value)) => {
                if destination == RAX.into() {
                    self.encode_short(family(template!(add eax, DWORD IMMEDIATE as i32)), 0);
                } else {
                    self.encode_unary(with_immediate(template!(add DWORD [rax], DWORD IMMEDIATE as i32)), destination);
                }
                self.immediate(size, value);
            }
            (Operand::Reg(register), _) => self.encode(family(template!(add eax, [rax])), register.number(), source),
            (_, Operand::Reg(register)) => {
                self.encode(family(template!(add[rax], eax)), register.number(), destination)
            }
            _ => panic!("no {op:?} of {destination:?} and {source:?}"),
        }
    }

    /// Never changes the flags. A move between registers is emitted even if they are the same.
    #[inline]
    pub fn mov(&mut self, size: Size, destination: impl Into<Operand>, source: impl Into<Operand>) {
        self.mov_operands(size, destination.into(), source.into());
    }

    fn mov_operands(&mut self, size: Size, destination: Operand, source: Operand) {
        match (destination, source) {
            (Operand::Reg(register), Operand::Imm(value)) if size == S32 || (size == S64 && value >= 0) => {
                self.encode_short(template!(mov eax, DWORD IMMEDIATE as i32), register.number());
                self.immediate(S32, value);
            }
            (_, Operand::Imm(value)) => {
                self.encode_unary(template!(mov DWORD [rax], DWORD IMMEDIATE as i32).sized(size), destination);
                self.immediate(size, value);
            }
            (Operand::Reg(register), _) => {
                self.encode(template!(mov eax, [rax]).sized(size), register.number(), source)
            }
            (_, Operand::Reg(register)) => {
                self.encode(template!(mov[rax], eax).sized(size), register.number(), destination);
            }
            _ => panic!("no move to {destination:?} from {source:?}"),
        }
    }

    /// Copies all 64 bits, unless the registers are the same.
    pub fn copy(&mut self, destination: Reg, source: Reg) {
        if destination != source {
            self.mov(S64, destination, source);
        }
    }

    /// Sets all 64 bits. Never changes the flags.
    pub fn mov_imm64(&mut self, destination: Reg, value: i64) {
        if let Ok(value) = u32::try_from(value) {
            self.mov(S32, destination, value as i32);
        } else if let Ok(value) = i32::try_from(value) {
            self.mov(S64, destination, value);
        } else {
            self.encode_short(template!(mov eax, DWORD IMMEDIATE as i32).sized(S64), destination.number());
            self.ops.push_i64(value);
        }
    }

    /// Clears a register, and changes the flags.
    pub fn zero(&mut self, register: Reg) {
        self.xor(S32, register, register);
    }

    /// Zero-extends a source of size `from` to 64 bits.
    pub fn movzx(&mut self, from: Size, destination: Reg, source: impl Into<Operand>) {
        let template = match from {
            S8 => template!(movzx eax, BYTE [rax]).of_byte(),
            S16 => template!(movzx eax, WORD [rax]),
            S32 | S64 => template!(mov eax, [rax]).sized(from),
        };
        self.encode(template, destination.number(), source.into());
    }

    /// Sign-extends a source of size `from` to `size`, which is 32 or 64 bits.
    pub fn movsx(&mut self, size: Size, from: Size, destination: Reg, source: impl Into<Operand>) {
        let template = match (from, size) {
            (S8, _) => template!(movsx eax, BYTE [rax]).of_byte(),
            (S16, _) => template!(movsx eax, WORD [rax]),
            (S32, S64) => template!(movsxd rax, DWORD [rax]),
            _ => template!(mov eax, [rax]),
        };
        self.encode(template.sized(size), destination.number(), source.into());
    }

    pub fn lea(&mut self, size: Size, destination: Reg, address: Mem) {
        self.encode(template!(lea eax, [rax]).sized(size), destination.number(), address.into());
    }

    pub fn test(&mut self, size: Size, left: impl Into<Operand>, right: impl Into<Operand>) {
        match (left.into(), right.into()) {
            (left, Operand::Imm(value)) => {
                self.encode_unary(template!(test DWORD [rax], DWORD IMMEDIATE as i32).sized(size), left);
                self.immediate(size, value);
            }
            (other, Operand::Reg(register)) | (Operand::Reg(register), other) => {
                self.encode(template!(test[rax], eax).sized(size), register.number(), other);
            }
            operands => panic!("no test of {operands:?}"),
        }
    }

    /// `destination = source * factor`
    pub fn imul_imm(&mut self, size: Size, destination: Reg, source: impl Into<Operand>, factor: i32) {
        let (template, factor_size) = match i8::try_from(factor) {
            Ok(_) => (template!(imul eax, [rax], BYTE IMMEDIATE), S8),
            Err(_) => (template!(imul eax, [rax], DWORD IMMEDIATE as i32), size),
        };
        self.encode(template.sized(size), destination.number(), source.into());
        self.immediate(factor_size, factor);
    }

    /// `count` is an immediate, which is masked as the processor does, or `RCX`.
    pub fn shift(&mut self, op: ShiftOp, size: Size, destination: Operand, count: Operand) {
        let named = match op {
            ShiftOp::Rol => template!(rol DWORD [rax], cl),
            ShiftOp::Ror => template!(ror DWORD [rax], cl),
            ShiftOp::Shl => template!(shl DWORD [rax], cl),
            ShiftOp::Shr => template!(shr DWORD [rax], cl),
            ShiftOp::Sar => template!(sar DWORD [rax], cl),
        };
        match count {
            Operand::Reg(RCX) => self.encode_unary(named.sized(size), destination),
            Operand::Imm(count) => {
                let template = template!(rol DWORD [rax], BYTE IMMEDIATE).extended(named.extension);
                self.encode_unary(template.sized(size), destination);
                self.immediate(S8, count & if size == S64 { 63 } else { 31 });
            }
            _ => panic!("no shift by {count:?}"),
        }
    }

    /// `shlx`, `shrx` or `sarx`, which need [`crate::Cpu::bmi`] and leave the flags alone.
    pub fn shiftx(&mut self, op: ShiftOp, size: Size, destination: Reg, source: impl Into<Operand>, count: Reg) {
        let template = match op {
            ShiftOp::Shl => template!(shlx eax, [rax], eax),
            ShiftOp::Shr => template!(shrx eax, [rax], eax),
            ShiftOp::Sar => template!(sarx eax, [rax], eax),
            ShiftOp::Rol | ShiftOp::Ror => panic!("BMI2 has no rotation by a register"),
        };
        self.encode_vex(template.sized(size), destination.number(), count.number(), source.into());
    }

    /// Rotates right into another register. Needs [`crate::Cpu::bmi`].
    pub fn rorx(&mut self, size: Size, destination: Reg, source: impl Into<Operand>, count: u8) {
        let template = template!(rorx eax, [rax], BYTE IMMEDIATE).sized(size);
        self.encode_vex(template, destination.number(), 0, source.into());
        self.ops.push(count);
    }

    /// Clears the bits of `source` from position `count` up. Needs [`crate::Cpu::bmi`].
    pub fn bzhi(&mut self, size: Size, destination: Reg, source: impl Into<Operand>, count: Reg) {
        let template = template!(bzhi eax, [rax], eax).sized(size);
        self.encode_vex(template, destination.number(), count.number(), source.into());
    }

    /// Copies one bit to the carry flag.
    pub fn bt(&mut self, size: Size, bits: impl Into<Operand>, position: Reg) {
        self.encode(template!(bt[rax], eax).sized(size), position.number(), bits.into());
    }

    pub fn bswap(&mut self, size: Size, register: Reg) {
        self.encode_short(template!(bswap eax).sized(size), register.number());
    }

    /// `cdq` or `cqo`: fills `rdx` with the sign of `rax`.
    pub fn extend_sign_into_rdx(&mut self, size: Size) {
        self.encode_short(template!(cdq).sized(size), 0);
    }

    pub fn cmov(&mut self, condition: Cond, size: Size, destination: Reg, source: impl Into<Operand>) {
        self.encode(template!(cmovo eax, [rax]).plus(condition as u8).sized(size), destination.number(), source.into());
    }

    /// Sets one byte to 0 or 1.
    pub fn setcc(&mut self, condition: Cond, destination: impl Into<Operand>) {
        self.encode_unary(template!(seto BYTE [rax]).plus(condition as u8).of_byte(), destination.into());
    }

    pub fn push(&mut self, source: impl Into<Operand>) {
        match source.into() {
            Operand::Reg(register) => self.encode_short(template!(push rax), register.number()),
            Operand::Imm(value) => match i8::try_from(value) {
                Ok(value) => dynasm!(self.ops; .arch x64; push BYTE value),
                Err(_) => dynasm!(self.ops; .arch x64; push DWORD value),
            },
            other => self.encode_unary(template!(push QWORD [rax]), other),
        }
    }

    pub fn pop(&mut self, destination: impl Into<Operand>) {
        match destination.into() {
            Operand::Reg(register) => self.encode_short(template!(pop rax), register.number()),
            other => self.encode_unary(template!(pop QWORD [rax]), other),
        }
    }

    /// `push rbp; mov rbp, rsp`
    pub fn enter(&mut self) {
        dynasm!(self.ops; .arch x64; push rbp; mov rbp, rsp);
    }

    pub fn leave(&mut self) {
        dynasm!(self.ops; .arch x64; leave);
    }

    /// Atomic, and a full fence, if `other` is memory.
    pub fn xchg(&mut self, size: Size, other: impl Into<Operand>, register: Reg) {
        self.encode(template!(xchg[rax], eax).sized(size), register.number(), other.into());
    }

    pub fn lock_cmpxchg(&mut self, size: Size, address: Mem, new: Reg) {
        self.lock_prefix();
        self.encode(template!(cmpxchg[rax], eax).sized(size), new.number(), address.into());
    }

    pub fn lock_xadd(&mut self, size: Size, address: Mem, register: Reg) {
        self.lock_prefix();
        self.encode(template!(xadd[rax], eax).sized(size), register.number(), address.into());
    }

    fn lock_prefix(&mut self) {
        self.ops.push(0xf0);
    }

    /// Orders earlier stores before later loads, faster than `mfence`. Changes the flags.
    pub fn full_fence(&mut self) {
        // Below the stack pointer, so that it does not wait for a recent spill; adding 0 changes nothing there.
        self.lock_prefix();
        self.add(S32, RSP.at(-64), 0);
    }

    pub fn pause(&mut self) {
        dynasm!(self.ops; .arch x64; pause);
    }

    pub fn prefetchw(&mut self, address: Mem) {
        self.encode_unary(template!(prefetchw[rax]), address.into());
    }

    /// Copies `rcx` elements from `rsi` to `rdi`, upwards.
    pub fn rep_movs(&mut self, size: Size) {
        self.encode_short(template!(rep movsd).sized(size), 0);
    }

    /// Stores `rax` to `rcx` elements at `rdi`.
    pub fn rep_stos(&mut self, size: Size) {
        self.encode_short(template!(rep stosd).sized(size), 0);
    }
}
