//! The methods of the class library that the VM knows by name.
//!
//! One list serves all tiers. Tiers 0 and 1 reach an intrinsic's stub, if it has one, as the method's entry; tier 2
//! builds IR for the intrinsics that it knows, and calls the others.

use crate::BasicType;
use crate::routines::Routine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    GetClass,
    /// `Object.hashCode` and `System.identityHashCode`, whose argument may be null.
    IdentityHash,
    Clone,
    /// `Object`'s constructor, which makes an object with a finalizer finalizable.
    ObjectInit,
    CurrentThread,
    OnSpinWait,
    ArrayCopy,
    /// `Reference.get`, whose load must not be moved across a safepoint.
    ReferenceGet,
    /// `refersTo0`, on which `ThreadLocal` and `WeakHashMap` look up. Its load is like that of `ReferenceGet`.
    RefersTo,
    ReachabilityFence,
    /// The native `Throwable.fillInStackTrace(int)`.
    FillInStackTrace,
    GetCallerClass,
    IsInstance,
    IsAssignableFrom,
    IsArray,
    IsPrimitive,
    IsInterface,
    GetModifiers,
    GetSuperclass,
    /// `java.lang.reflect.Array.newArray`
    NewArray,
    /// `java.lang.reflect.Array.getLength`
    ArrayLength,
    /// `Unsafe.copyMemory0`
    CopyMemory,
    /// `Unsafe.allocateInstance`
    AllocateInstance,
    /// `MethodHandleImpl.isCompileConstant`
    IsCompileConstant,
    /// `MethodHandleImpl.profileBoolean`
    ProfileBoolean,
    /// The raw conversions between `float` or `double` and their bits, by result type.
    Reinterpret(BasicType),
    Math(MathFunction),
    Strings(StringFunction),
    Routine(Routine),
    Arithmetic(Arithmetic),
    /// `StringUTF16.getChar` and `putChar`.
    CharInBytes(UnsafeAccess),
    /// On `int` or `long`.
    Bits(BitFunction, BasicType),
    Unsafe(UnsafeAccess, BasicType),
    /// `Unsafe.loadFence` and `storeFence`, which only bind the compiler.
    CompilerFence,
    FullFence,
    /// The method-handle primitives. The runtime makes a method for each descriptor that they are called with.
    /// `InvokeBasic` jumps to the method of `receiver.form.vmentry`; the others drop their last argument, a
    /// `MemberName`, and jump to or dispatch on it. All but `LinkToStatic` are given a receiver that may be null,
    /// which they leave to `Method::body`.
    InvokeBasic,
    LinkToStatic,
    LinkToSpecial,
    LinkToVirtual,
    LinkToInterface,
}

/// Functions of `java.lang.Math` on `double`. Every tier must give the same result for the same argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathFunction {
    Sqrt,
    Abs,
    Floor,
    Ceil,
    Rint,
    Sin,
    Cos,
    Tan,
    Log,
    Log10,
    Exp,
    Pow,
}

/// Functions of `java.lang.Math` whose bytecode serves the lower tiers. The first three are on `int` or `long`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Min,
    Max,
    Abs,
    FloatAbs,
    MultiplyHigh,
    MultiplyExact,
    FloorMod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitFunction {
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBytes,
}

/// The loops over arrays that `String` and `Arrays` are built on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StringFunction {
    /// `(bytes, bytes)`
    Equals,
    /// `(bytes, bytes)`
    CompareLatin1,
    /// `(array, offset, array, offset, count, log2 of an element's size)`, with offsets as for `Unsafe`.
    Mismatch,
    /// `(bytes, value, start, end)`
    IndexOfByte,
    /// `(bytes, start, count)`
    HasNegatives,
    /// These three take `(source, start, target, start, count)`: from bytes to chars, and from chars to bytes.
    Inflate,
    Compress,
    EncodeAscii,
}

impl StringFunction {
    pub fn writes(self) -> bool {
        matches!(self, Self::Inflate | Self::Compress | Self::EncodeAscii)
    }
}

/// Methods of `jdk.internal.misc.Unsafe` that take `(Object base, long offset, ...)`. The base may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnsafeAccess {
    Get,
    GetVolatile,
    Put,
    PutRelease,
    PutVolatile,
    CompareAndSet,
    CompareAndExchange,
    GetAndAdd,
    GetAndSet,
}

impl Intrinsic {
    /// Whether a class of the boot loader has any intrinsics; most have none, and need no look at their methods.
    pub fn occurs_in(class: &[u8]) -> bool {
        table_of(class).is_some() || Routine::occurs_in(class)
    }

    /// The intrinsic for a method of the boot loader, the method-handle primitives aside.
    pub fn of(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Self> {
        table_of(class)
            .and_then(|table| table(name, descriptor))
            .or_else(|| Routine::of(class, name, descriptor).map(Self::Routine))
    }

    /// Whether a call of the stub is better than the method's bytecode, inlined.
    pub fn outruns_bytecode(self) -> bool {
        matches!(self, Self::Math(_) | Self::Strings(_) | Self::Routine(_))
    }

    /// Whether the lower tiers may treat the method like any other.
    pub fn is_for_tier_2_alone(self) -> bool {
        matches!(self, Self::Arithmetic(_) | Self::CharInBytes(_))
    }
}

type Table = fn(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic>;

macro_rules! by_name {
    ($($name:literal => $intrinsic:expr),* $(,)?) => {
        |name, _| match name {
            $($name => Some($intrinsic),)*
            _ => None,
        }
    };
}

fn table_of(class: &[u8]) -> Option<Table> {
    use Intrinsic::*;
    Some(match class {
        b"java/lang/Object" => {
            by_name!(b"getClass" => GetClass, b"hashCode" => IdentityHash, b"clone" => Clone, b"<init>" => ObjectInit)
        }
        b"java/lang/System" => by_name!(b"arraycopy" => ArrayCopy, b"identityHashCode" => IdentityHash),
        b"java/lang/Thread" => by_name!(b"currentThread" => CurrentThread, b"onSpinWait" => OnSpinWait),
        b"java/lang/Throwable" => |name, descriptor| {
            (name == b"fillInStackTrace" && descriptor.starts_with(b"(I)")).then_some(FillInStackTrace)
        },
        b"java/lang/Class" => by_name!(
            b"isInstance" => IsInstance,
            b"isAssignableFrom" => IsAssignableFrom,
            b"isArray" => IsArray,
            b"isPrimitive" => IsPrimitive,
            b"isInterface" => IsInterface,
            b"getModifiers" => GetModifiers,
            b"getSuperclass" => GetSuperclass,
        ),
        b"java/lang/Float" => by_name!(
            b"floatToRawIntBits" => Reinterpret(BasicType::Int),
            b"intBitsToFloat" => Reinterpret(BasicType::Float),
        ),
        b"java/lang/Double" => by_name!(
            b"doubleToRawLongBits" => Reinterpret(BasicType::Long),
            b"longBitsToDouble" => Reinterpret(BasicType::Double),
        ),
        b"java/lang/Integer" => |name, _| Some(Bits(bit_function(name)?, BasicType::Int)),
        b"java/lang/Long" => |name, _| Some(Bits(bit_function(name)?, BasicType::Long)),
        b"java/lang/Math" => |name, descriptor| match descriptor {
            [b'(', b'D', ..] => math(name),
            _ => arithmetic(name, descriptor),
        },
        b"java/lang/StringLatin1" => latin1_function,
        b"java/lang/StringUTF16" => |name, descriptor| match (name, descriptor) {
            (b"getChar", b"([BI)C") => Some(CharInBytes(UnsafeAccess::Get)),
            (b"putChar", b"([BII)V") => Some(CharInBytes(UnsafeAccess::Put)),
            _ => string_function(name, descriptor),
        },
        b"java/lang/StringCoding" => string_function,
        b"java/lang/StrictMath" => by_name!(b"sqrt" => Math(MathFunction::Sqrt)),
        b"java/lang/ref/Reference" => {
            by_name!(b"get" => ReferenceGet, b"reachabilityFence" => ReachabilityFence, b"refersTo0" => RefersTo)
        }
        b"java/lang/ref/PhantomReference" => by_name!(b"refersTo0" => RefersTo),
        b"java/lang/reflect/Array" => by_name!(b"newArray" => NewArray, b"getLength" => ArrayLength),
        b"java/lang/invoke/MethodHandleImpl" => {
            by_name!(b"isCompileConstant" => IsCompileConstant, b"profileBoolean" => ProfileBoolean)
        }
        b"jdk/internal/reflect/Reflection" => by_name!(b"getCallerClass" => GetCallerClass),
        b"jdk/internal/misc/Unsafe" => unsafe_method,
        b"jdk/internal/util/ArraysSupport" => string_function,
        _ => return None,
    })
}

fn arithmetic(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    Some(Intrinsic::Arithmetic(match (name, descriptor) {
        (b"min", b"(II)I" | b"(JJ)J") => Arithmetic::Min,
        (b"max", b"(II)I" | b"(JJ)J") => Arithmetic::Max,
        (b"abs", b"(I)I" | b"(J)J") => Arithmetic::Abs,
        (b"abs", b"(F)F") => Arithmetic::FloatAbs,
        (b"multiplyExact", b"(JJ)J") => Arithmetic::MultiplyExact,
        (b"floorMod", b"(II)I" | b"(JJ)J") => Arithmetic::FloorMod,
        (b"multiplyHigh", _) => Arithmetic::MultiplyHigh,
        _ => return None,
    }))
}

fn bit_function(name: &[u8]) -> Option<BitFunction> {
    Some(match name {
        b"bitCount" => BitFunction::BitCount,
        b"numberOfLeadingZeros" => BitFunction::LeadingZeros,
        b"numberOfTrailingZeros" => BitFunction::TrailingZeros,
        b"reverseBytes" => BitFunction::ReverseBytes,
        _ => return None,
    })
}

fn latin1_function(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    Some(Intrinsic::Strings(match (name, descriptor) {
        (b"compareTo", b"([B[B)I") => StringFunction::CompareLatin1,
        (b"indexOfChar", b"([BIII)I") => StringFunction::IndexOfByte,
        (b"inflate", b"([BI[CII)V") => StringFunction::Inflate,
        _ => return string_function(name, descriptor),
    }))
}

fn string_function(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    Some(Intrinsic::Strings(match (name, descriptor) {
        (b"equals", b"([B[B)Z") => StringFunction::Equals,
        (b"vectorizedMismatch", b"(Ljava/lang/Object;JLjava/lang/Object;JII)I") => StringFunction::Mismatch,
        (b"hasNegatives", b"([BII)Z") => StringFunction::HasNegatives,
        (b"compress", b"([CI[BII)I") => StringFunction::Compress,
        (b"implEncodeAsciiArray", b"([CI[BII)I") => StringFunction::EncodeAscii,
        _ => return None,
    }))
}

fn math(name: &[u8]) -> Option<Intrinsic> {
    use MathFunction::*;
    Some(Intrinsic::Math(match name {
        b"sqrt" => Sqrt,
        b"abs" => Abs,
        b"floor" => Floor,
        b"ceil" => Ceil,
        b"rint" => Rint,
        b"sin" => Sin,
        b"cos" => Cos,
        b"tan" => Tan,
        b"log" => Log,
        b"log10" => Log10,
        b"exp" => Exp,
        b"pow" => Pow,
        _ => return None,
    }))
}

/// Reads names of the form operation, type, ordering: `getIntVolatile`, `compareAndSetReference`.
fn unsafe_method(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    use BasicType::*;
    use UnsafeAccess::*;
    const OPERATIONS: [(&[u8], UnsafeAccess); 6] = [
        (b"compareAndSet", CompareAndSet),
        (b"compareAndExchange", CompareAndExchange),
        (b"getAndAdd", GetAndAdd),
        (b"getAndSet", GetAndSet),
        (b"get", Get),
        (b"put", Put),
    ];
    const TYPES: [(&[u8], BasicType); 9] = [
        (b"Boolean", Boolean),
        (b"Byte", Byte),
        (b"Char", Char),
        (b"Short", Short),
        (b"Int", Int),
        (b"Long", Long),
        (b"Float", Float),
        (b"Double", Double),
        (b"Reference", Reference),
    ];
    match name {
        b"loadFence" | b"storeFence" => return Some(Intrinsic::CompilerFence),
        b"fullFence" => return Some(Intrinsic::FullFence),
        b"copyMemory0" => return Some(Intrinsic::CopyMemory),
        b"allocateInstance" => return Some(Intrinsic::AllocateInstance),
        _ => {}
    }
    let operands = descriptor.strip_prefix(b"(Ljava/lang/Object;J")?;
    let (rest, operation) = OPERATIONS.iter().find_map(|&(text, op)| Some((name.strip_prefix(text)?, op)))?;
    let (ordering, value_type) = TYPES.iter().find_map(|&(text, ty)| Some((rest.strip_prefix(text)?, ty)))?;
    let access = match (operation, ordering) {
        (Get | Put, b"") => operation,
        // The overloads that end in a boolean take a byte order.
        (Get | Put, b"Unaligned") if !operands.contains(&b'Z') => operation,
        (Get, b"Volatile") => GetVolatile,
        (Put, b"Volatile") => PutVolatile,
        (Put, b"Release" | b"Opaque") => PutRelease,
        (_, b"") if matches!(value_type, Int | Long | Reference) => operation,
        _ => return None,
    };
    Some(Intrinsic::Unsafe(access, value_type))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_routine_is_found_by_its_method() {
        for &routine in super::Routine::ALL {
            let [class, name, descriptor] = routine.method();
            assert_eq!(Intrinsic::of(class, name, descriptor), Some(Intrinsic::Routine(routine)));
        }
    }

    #[test]
    fn unsafe_names_are_read_by_their_parts() {
        let of = |name: &str, descriptor: &str| unsafe_method(name.as_bytes(), descriptor.as_bytes());
        let access = |access, value_type| Some(Intrinsic::Unsafe(access, value_type));
        assert_eq!(of("getAndAddLong", "(Ljava/lang/Object;JJ)J"), access(UnsafeAccess::GetAndAdd, BasicType::Long));
        assert_eq!(of("getIntUnaligned", "(Ljava/lang/Object;J)I"), access(UnsafeAccess::Get, BasicType::Int));
        assert_eq!(of("getIntUnaligned", "(Ljava/lang/Object;JZ)I"), None);
        assert_eq!(of("getInt", "(J)I"), None);
        assert_eq!(of("compareAndSetByte", "(Ljava/lang/Object;JBB)Z"), None);
    }
}
