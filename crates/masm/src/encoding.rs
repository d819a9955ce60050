//! From dynasm's instructions to the shortest bytes.
//!
//! Given registers that are known only at run time, dynasm emits the longest form: always REX, SIB and a 32-bit
//! displacement, so that `mov eax, [rbx + 8]` takes 8 bytes instead of 3. It also needs one macro expansion for each
//! addressing form. So dynasm assembles each instruction once, while Rung is built, with `rax`, `xmm0` and `[rax]`
//! as operands. That gives a [`Template`], and the one operand emitter here fills in the real operands.

use dynasmrt::DynasmApi;

use crate::assembler::Fixup;
use crate::{Masm, Mem, Operand, Size, Width};

/// Assembles one instruction into a [`Template`]. Write its r/m operand as `[rax]` and an immediate as `IMMEDIATE`.
macro_rules! template {
    ($($instruction:tt)*) => {
        const {
            let mut recorder = $crate::encoding::Recorder(&[]);
            dynasm::dynasm!(recorder; .arch x64; $($instruction)*);
            $crate::encoding::Template::parse(recorder.0)
        }
    };
}
pub(crate) use template;

/// Stands for an immediate. Since it is not a literal, dynasm emits it apart from the other bytes.
pub(crate) const IMMEDIATE: i8 = 0;

/// What dynasm writes to at build time. It keeps the instruction's bytes and drops its immediate.
pub(crate) struct Recorder(pub &'static [u8]);

impl Recorder {
    pub const fn extend(&mut self, bytes: &'static [u8]) {
        assert!(self.0.is_empty(), "a template is one instruction with fixed operands");
        self.0 = bytes;
    }

    pub const fn push_i8(&mut self, _: i8) {}

    pub const fn push_i32(&mut self, _: i32) {}
}

/// The prefixes that select an instruction, in the order of VEX's `pp` field.
const PREFIXES: [u8; 4] = [0, 0x66, 0xf3, 0xf2];
/// The escape bytes of each opcode map, in the order of VEX's `mmmmm` field.
const ESCAPES: [&[u8]; 4] = [&[], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]];
const REX: u8 = 0x40;
const REX_W: u8 = 0x48;

/// An instruction without its operands.
#[derive(Clone, Copy)]
pub(crate) struct Template {
    /// An index into `PREFIXES`.
    prefix: u8,
    /// An index into `ESCAPES`.
    map: u8,
    pub opcode: u8,
    /// ModRM's `reg` field, for instructions that keep part of the opcode there.
    pub extension: u8,
    wide: bool,
    half: bool,
    byte_reg: bool,
    byte_rm: bool,
}

impl Template {
    pub const fn parse(bytes: &[u8]) -> Self {
        let (prefix, map, rest) = match bytes {
            [0xc4, first, second, rest @ ..] => (*second & 3, *first & 3, rest),
            _ => {
                let (prefix, rest) = match bytes {
                    [0x66, rest @ ..] => (1, rest),
                    [0xf3, rest @ ..] => (2, rest),
                    [0xf2, rest @ ..] => (3, rest),
                    _ => (0, bytes),
                };
                let rest = if let [REX_W, rest @ ..] = rest { rest } else { rest };
                match rest {
                    [0x0f, 0x38, rest @ ..] => (prefix, 2, rest),
                    [0x0f, 0x3a, rest @ ..] => (prefix, 3, rest),
                    [0x0f, rest @ ..] => (prefix, 1, rest),
                    _ => (prefix, 0, rest),
                }
            }
        };
        let (opcode, extension) = match rest {
            [opcode] => (*opcode, 0),
            [opcode, modrm] if *modrm & 7 == 0 => (*opcode, (*modrm >> 3) & 7),
            _ => panic!("a template's operands are eax, xmm0 and [rax]"),
        };
        Self { prefix, map, opcode, extension, wide: false, half: false, byte_reg: false, byte_rm: false }
    }

    /// The variant of a 32-bit instruction for another size. A byte variant's opcode lacks the lowest bit.
    pub const fn sized(self, size: Size) -> Self {
        match size {
            Size::S8 => Self { opcode: self.opcode & !1, byte_reg: true, byte_rm: true, ..self },
            Size::S16 => Self { half: true, ..self },
            Size::S32 => self,
            Size::S64 => Self { wide: true, ..self },
        }
    }

    /// Marks the r/m operand as a byte, so that registers 4 to 7 mean `spl` to `dil`.
    pub const fn of_byte(self) -> Self {
        Self { byte_rm: true, ..self }
    }

    /// The member of a family whose opcodes count up, as by condition or by register.
    pub const fn plus(self, step: u8) -> Self {
        Self { opcode: self.opcode + step, ..self }
    }

    /// The member of a family that differs in ModRM's `reg` field.
    pub const fn extended(self, extension: u8) -> Self {
        Self { extension, ..self }
    }

    /// The escape bytes and the opcode.
    pub fn opcode_bytes(self) -> impl Iterator<Item = u8> {
        ESCAPES[usize::from(self.map)].iter().copied().chain([self.opcode])
    }
}

/// The REX bits R, X and B.
fn high_bits(reg: u8, rm: Operand) -> u8 {
    let (index, base) = match rm {
        Operand::Reg(register) => (0, register.number()),
        Operand::Xmm(register) => (0, register.number()),
        Operand::Mem(mem) => (mem.index.map_or(0, |r| r.number()), mem.base.map_or(0, |r| r.number())),
        Operand::Imm(_) => panic!("this operand cannot be an immediate"),
    };
    (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3
}

impl Masm {
    /// Emits `template` with the register numbered `reg`, and `rm`.
    pub(crate) fn encode(&mut self, template: Template, reg: u8, rm: Operand) {
        let needs_rex = |number| (4..8).contains(&number);
        let byte_needs_rex = (template.byte_reg && needs_rex(reg))
            || (template.byte_rm && matches!(rm, Operand::Reg(r) if needs_rex(r.number())));
        self.opcode(template, high_bits(reg, rm), byte_needs_rex);
        self.operands(reg, rm);
    }

    /// Emits an instruction whose only operand, an immediate aside, is `rm`.
    pub(crate) fn encode_unary(&mut self, template: Template, rm: Operand) {
        self.encode(Template { byte_reg: false, ..template }, template.extension, rm);
    }

    /// Emits an instruction that keeps its register in the opcode.
    pub(crate) fn encode_short(&mut self, template: Template, register: u8) {
        self.opcode(template.plus(register & 7), register >> 3, false);
    }

    /// Emits the VEX form of `template`, which has `extra` as a further source.
    pub(crate) fn encode_vex(&mut self, template: Template, reg: u8, extra: u8, rm: Operand) {
        self.encode_avx(template, Width::Half, reg, extra, rm);
    }

    pub(crate) fn encode_avx(&mut self, template: Template, width: Width, reg: u8, extra: u8, rm: Operand) {
        let high = high_bits(reg, rm);
        let last = (!extra & 15) << 3 | (width as u8) << 2 | template.prefix;
        if high & 3 == 0 && template.map == 1 && !template.wide {
            self.ops.extend([0xc5, (!high & 4) << 5 | last, template.opcode]);
        } else {
            let wide = u8::from(template.wide) << 7;
            self.ops.extend([0xc4, (!high & 7) << 5 | template.map, wide | last, template.opcode]);
        }
        self.operands(reg, rm);
    }

    fn opcode(&mut self, template: Template, high_bits: u8, force_rex: bool) {
        if template.half {
            self.ops.push(PREFIXES[1]);
        }
        if template.prefix != 0 {
            self.ops.push(PREFIXES[usize::from(template.prefix)]);
        }
        let rex = u8::from(template.wide) << 3 | high_bits;
        if rex != 0 || force_rex {
            self.ops.push(REX | rex);
        }
        self.ops.extend(template.opcode_bytes());
    }

    fn operands(&mut self, reg: u8, rm: Operand) {
        match rm {
            Operand::Reg(register) => self.fields(3, reg, register.number()),
            Operand::Xmm(register) => self.fields(3, reg, register.number()),
            Operand::Mem(mem) => self.address(reg, mem),
            Operand::Imm(_) => unreachable!("refused by high_bits"),
        }
    }

    /// A ModRM or SIB byte.
    fn fields(&mut self, top: u8, middle: u8, bottom: u8) {
        self.ops.push(top << 6 | (middle & 7) << 3 | bottom & 7);
    }

    fn address(&mut self, reg: u8, mem: Mem) {
        // In place of a register, 4 means "a SIB byte follows" or "no index", and 5 with mode 0 means "no base".
        const ESCAPE: u8 = 4;
        const NO_BASE: u8 = 5;
        let index = mem.index.map_or(ESCAPE, |r| r.number());
        let base = mem.base.map(|r| r.number() & 7);
        let (mode, displacement_bytes) = match base {
            None => (0, 4),
            Some(_) if mem.label.is_some() => (2, 4),
            Some(base) if mem.displacement == 0 && base != NO_BASE => (0, 0),
            Some(_) if i8::try_from(mem.displacement).is_ok() => (1, 1),
            Some(_) => (2, 4),
        };
        match base {
            Some(base) if base != ESCAPE && mem.index.is_none() => self.fields(mode, reg, base),
            _ => {
                self.fields(mode, reg, ESCAPE);
                self.fields(mem.shift, index, base.unwrap_or(NO_BASE));
            }
        }
        if let Some(label) = mem.label {
            self.fixup(Fixup::AddLabelAddress(label));
        }
        self.ops.extend(&mem.displacement.to_le_bytes()[..displacement_bytes]);
    }

    /// The immediate of an instruction that has no sign-extending byte form, or whose value does not fit one.
    pub(crate) fn immediate(&mut self, size: Size, value: i32) {
        self.ops.extend(&value.to_le_bytes()[..1 << size.shift().min(2)]);
    }
}
