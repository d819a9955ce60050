//! AVX2's operations on whole vectors. Code that uses [`Width::Full`] ends with [`Masm::leave_avx`].

use crate::encoding::{IMMEDIATE, Template, template};
use crate::registers::*;
use crate::{Masm, Mem, Operand, Precision, Reg, Rounding, Size, Xmm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// 16 bytes
    Half,
    /// 32 bytes
    Full,
}

/// The predicates of `vcmpps`. With a NaN each is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPredicate {
    Equal = 0,
    Less = 1,
    LessOrEqual = 2,
    Ordered = 7,
    NotEqual = 12,
}

/// A size is that of a lane. Comparisons give all ones or all zeros in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Avx {
    // Of two sources.
    Add(Size),
    Sub(Size),
    /// The low half of the product, of 16 or 32 bits.
    Mul(Size),
    /// The 64-bit product of each 64-bit lane's low half.
    MulWide {
        signed: bool,
    },
    /// Signed, and of up to 32 bits.
    Min(Size),
    Max(Size),
    Equal(Size),
    Greater(Size),
    And,
    /// `!first & second`
    AndNot,
    Or,
    Xor,
    /// By the count in the same lane, which is not masked. Of 32 or 64 bits, and the last of 32 alone.
    ShlEach(Size),
    ShrEach(Size),
    SarEach,
    /// Both sources' lanes at half their size (16 or 32 bits), with unsigned saturation, within each 16 bytes.
    Pack(Size),
    FloatAdd(Precision),
    FloatSub(Precision),
    FloatMul(Precision),
    FloatDiv(Precision),
    /// The second if either is NaN.
    FloatMin(Precision),
    FloatCompare(Precision, FloatPredicate),
    /// Sets the zero flag if the destination and the one source have no bit in common.
    Test,

    // Of one source.
    Move,
    /// These three take a register. Of 16 to 64 bits, and the last of up to 32.
    Shl(Size, u8),
    Shr(Size, u8),
    Sar(Size, u8),
    Broadcast(Size),
    /// The width is the destination's.
    Widen {
        from: Size,
        to: Size,
        signed: bool,
    },
    /// Chooses each 32-bit lane within its 16 bytes, by two bits.
    ShuffleInts(u8),
    /// Chooses each 64-bit lane of a full vector, by two bits.
    PermuteLongs(u8),
    FloatSqrt(Precision),
    FloatRound(Precision, Rounding),
    /// In these four the width is that of the larger operand. NaN and what is out of range give the lowest int.
    IntToFloat(Precision),
    FloatToInt(Precision),
    FloatToDouble,
    DoubleToFloat,

    /// Of three sources: the second where the third's byte is negative, else the first. The third is a register.
    Blend,
}

macro_rules! one_of {
    ($choice:expr; $($case:pat => $mnemonic:ident),*) => {
        match $choice {
            $($case => template!($mnemonic xmm0, xmm0),)*
            #[allow(unreachable_patterns, reason = "some families have every size")]
            _ => panic!("AVX2 has no such instruction for {:?}", $choice),
        }
    };
}

impl Avx {
    fn template(self) -> Template {
        use Precision::{Double, Single};
        match self {
            Self::Add(size) => one_of!(size; S8 => paddb, S16 => paddw, S32 => paddd, S64 => paddq),
            Self::Sub(size) => one_of!(size; S8 => psubb, S16 => psubw, S32 => psubd, S64 => psubq),
            Self::Mul(size) => one_of!(size; S16 => pmullw, S32 => pmulld),
            Self::MulWide { signed } => one_of!(signed; true => pmuldq, false => pmuludq),
            Self::Min(size) => one_of!(size; S8 => pminsb, S16 => pminsw, S32 => pminsd),
            Self::Max(size) => one_of!(size; S8 => pmaxsb, S16 => pmaxsw, S32 => pmaxsd),
            Self::Equal(size) => one_of!(size; S8 => pcmpeqb, S16 => pcmpeqw, S32 => pcmpeqd, S64 => pcmpeqq),
            Self::Greater(size) => one_of!(size; S8 => pcmpgtb, S16 => pcmpgtw, S32 => pcmpgtd, S64 => pcmpgtq),
            Self::And => template!(pand xmm0, xmm0),
            Self::AndNot => template!(pandn xmm0, xmm0),
            Self::Or => template!(por xmm0, xmm0),
            Self::Xor => template!(pxor xmm0, xmm0),
            Self::ShlEach(size) => template!(vpsllvd xmm0, xmm0, xmm0).sized(size),
            Self::ShrEach(size) => template!(vpsrlvd xmm0, xmm0, xmm0).sized(size),
            Self::SarEach => template!(vpsravd xmm0, xmm0, xmm0),
            Self::Pack(size) => one_of!(size; S16 => packuswb, S32 => packusdw),
            Self::FloatAdd(precision) => one_of!(precision; Single => addps, Double => addpd),
            Self::FloatSub(precision) => one_of!(precision; Single => subps, Double => subpd),
            Self::FloatMul(precision) => one_of!(precision; Single => mulps, Double => mulpd),
            Self::FloatDiv(precision) => one_of!(precision; Single => divps, Double => divpd),
            Self::FloatMin(precision) => one_of!(precision; Single => minps, Double => minpd),
            Self::FloatCompare(Single, _) => template!(cmpps xmm0, xmm0, IMMEDIATE),
            Self::FloatCompare(Double, _) => template!(cmppd xmm0, xmm0, IMMEDIATE),
            Self::Test => template!(ptest xmm0, xmm0),
            Self::Move => template!(movups xmm0, [rax]),
            Self::Shl(size, _) => template!(psllw xmm0, IMMEDIATE).plus(size.shift() - 1),
            Self::Shr(size, _) => template!(psrlw xmm0, IMMEDIATE).plus(size.shift() - 1),
            Self::Sar(size, _) => template!(psraw xmm0, IMMEDIATE).plus(size.shift() - 1),
            Self::Broadcast(size) => {
                one_of!(size; S8 => vpbroadcastb, S16 => vpbroadcastw, S32 => vpbroadcastd, S64 => vpbroadcastq)
            }
            // The opcodes count through bw, bd, bq, wd, wq and dq.
            Self::Widen { from, to, signed } => one_of!(signed; true => pmovsxbw, false => pmovzxbw)
                .plus([0, 3, 5][usize::from(from.shift())] + to.shift() - from.shift() - 1),
            Self::ShuffleInts(_) => template!(pshufd xmm0, xmm0, IMMEDIATE),
            Self::PermuteLongs(_) => template!(vpermq ymm0, ymm0, IMMEDIATE).sized(S64),
            Self::FloatSqrt(precision) => one_of!(precision; Single => sqrtps, Double => sqrtpd),
            Self::FloatRound(Single, _) => template!(roundps xmm0, xmm0, IMMEDIATE),
            Self::FloatRound(Double, _) => template!(roundpd xmm0, xmm0, IMMEDIATE),
            Self::IntToFloat(precision) => one_of!(precision; Single => cvtdq2ps, Double => cvtdq2pd),
            Self::FloatToInt(precision) => one_of!(precision; Single => cvttps2dq, Double => cvttpd2dq),
            Self::FloatToDouble => template!(cvtps2pd xmm0, xmm0),
            Self::DoubleToFloat => template!(cvtpd2ps xmm0, xmm0),
            // `vpblendvb` has a register where these have an immediate, and its opcode follows theirs.
            Self::Blend => template!(blendps xmm0, xmm0, IMMEDIATE).plus(0x40),
        }
    }

    fn immediate(self) -> Option<u8> {
        match self {
            Self::Shl(_, byte) | Self::Shr(_, byte) | Self::Sar(_, byte) => Some(byte),
            Self::ShuffleInts(byte) | Self::PermuteLongs(byte) => Some(byte),
            Self::FloatCompare(_, predicate) => Some(predicate as u8),
            Self::FloatRound(_, rounding) => Some(rounding as u8),
            _ => None,
        }
    }
}

impl Masm {
    /// The only source, or else the second, may be memory, aligned or not.
    pub fn avx(&mut self, op: Avx, width: Width, destination: Xmm, sources: &[Operand]) {
        let (template, destination) = (op.template(), destination.number());
        let number = |source: Operand| match source {
            Operand::Xmm(register) => register.number(),
            _ => panic!("{op:?} needs a vector register, not {source:?}"),
        };
        match (op, sources) {
            (Avx::Shl(..) | Avx::Shr(..) | Avx::Sar(..), &[source]) => {
                self.encode_avx(template, width, template.extension, destination, source);
            }
            (_, &[source]) => self.encode_avx(template, width, destination, 0, source),
            (_, &[left, right, ..]) => self.encode_avx(template, width, destination, number(left), right),
            _ => panic!("{op:?} needs a source"),
        }
        if let Some(byte) = op.immediate().or(sources.get(2).map(|&mask| number(mask) << 4)) {
            self.immediate(S8, byte.into());
        }
    }

    /// Stores a register's first 4, 8, 16 or 32 bytes, aligned or not.
    pub fn avx_store(&mut self, bytes: u32, destination: Mem, source: Xmm) {
        let template = match bytes {
            4 => template!(movss DWORD [rax], xmm0),
            8 => template!(movsd QWORD [rax], xmm0),
            _ => template!(movups[rax], xmm0),
        };
        let width = if bytes == 32 { Width::Full } else { Width::Half };
        self.encode_avx(template, width, source.number(), 0, destination.into());
    }

    /// Gathers the top bit of each byte.
    pub fn avx_byte_signs(&mut self, width: Width, destination: Reg, source: Xmm) {
        self.encode_avx(template!(pmovmskb eax, xmm0), width, destination.number(), 0, source.into());
    }

    /// `vzeroupper`, without which the older vector instructions run slowly. It keeps each register's first 16 bytes.
    pub fn leave_avx(&mut self) {
        dynasm::dynasm!(self.ops; .arch x64; vzeroupper);
    }
}
