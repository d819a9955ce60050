//! Methods of the class library that run as a plain Rust function.
//!
//! A *routine* is called by its method's stub, on the Java thread's stack and without a frame that the VM could walk.
//! So it cannot throw, block or reach a safepoint. It declines what would need that, before it has written anything,
//! and the method's own code then runs instead.

use crate::thread::Thread;

/// `slots` points to argument slots 0 to 5, then [`GAP_SLOTS`] other words, and then the remaining slots.
pub type RoutineFunction = unsafe extern "C" fn(thread: *const Thread, slots: *const u64) -> Answer;

/// The saved `rbp` and the return address.
pub const GAP_SLOTS: usize = 2;

/// Returned in `rax` and `rdx`.
#[repr(C)]
pub struct Answer {
    pub result: u64,
    pub is_declined: bool,
}

macro_rules! routines {
    ($($name:ident = $class:literal, $method:literal, $descriptor:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Routine {
            $($name,)*
        }

        impl Routine {
            pub const ALL: &'static [Self] = &[$(Self::$name,)*];

            /// The class, name and descriptor of the method.
            pub const fn method(self) -> [&'static [u8]; 3] {
                match self {
                    $(Self::$name => [$class, $method, $descriptor],)*
                }
            }
        }
    };
}

routines! {
    FindInLatin1 = b"java/lang/StringLatin1", b"indexOf", b"([BI[BII)I";
    FindInUtf16 = b"java/lang/StringUTF16", b"indexOfUnsafe", b"([BI[BII)I";
    FindLatin1InUtf16 = b"java/lang/StringUTF16", b"indexOfLatin1Unsafe", b"([BI[BII)I";
    FindCharInUtf16 = b"java/lang/StringUTF16", b"indexOfCharUnsafe", b"([BIII)I";
    CompareUtf16 = b"java/lang/StringUTF16", b"compareValues", b"([B[BII)I";
    Utf16ToChars = b"java/lang/StringUTF16", b"getChars", b"([BII[CI)V";
    CharsToUtf16 = b"java/lang/StringUTF16", b"toBytes", b"([CII)[B";
    Latin1ToUtf16 = b"java/lang/StringUTF16", b"inflate", b"([BI[BII)V";
    Crc32OfByte = b"java/util/zip/CRC32", b"update", b"(II)I";
    Crc32 = b"java/util/zip/CRC32", b"updateBytes0", b"(I[BII)I";
    Crc32c = b"java/util/zip/CRC32C", b"updateBytes", b"(I[BII)I";
    Adler32 = b"java/util/zip/Adler32", b"updateBytes", b"(I[BII)I";
    Multiply = b"java/math/BigInteger", b"implMultiplyToLen", b"([II[II[I)[I";
    Square = b"java/math/BigInteger", b"implSquareToLen", b"([II[II)[I";
    MontgomeryMultiply = b"java/math/BigInteger", b"implMontgomeryMultiply", b"([I[I[IIJ[I)[I";
    MontgomerySquare = b"java/math/BigInteger", b"implMontgomerySquare", b"([I[IIJ[I)[I";
    Sha1 = b"sun/security/provider/SHA", b"implCompress0", b"([BI)V";
    Sha256 = b"sun/security/provider/SHA2", b"implCompress0", b"([BI)V";
    Sha512 = b"sun/security/provider/SHA5", b"implCompress0", b"([BI)V";
    AesEncrypt = b"com/sun/crypto/provider/AESCrypt", b"implEncryptBlock", b"([BI[BI)V";
    AesDecrypt = b"com/sun/crypto/provider/AESCrypt", b"implDecryptBlock", b"([BI[BI)V";
    GcmHash = b"com/sun/crypto/provider/GHASH", b"processBlocks", b"([BII[J[J)V";
    FusedDoubles = b"java/lang/Math", b"fma", b"(DDD)D";
    FusedFloats = b"java/lang/Math", b"fma", b"(FFF)F";
    NanoTime = b"java/lang/System", b"nanoTime", b"()J";
    CurrentTimeMillis = b"java/lang/System", b"currentTimeMillis", b"()J";
}

impl Routine {
    pub(crate) fn of(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|routine| routine.method() == [class, name, descriptor])
    }

    pub(crate) fn occurs_in(class: &[u8]) -> bool {
        Self::ALL.iter().any(|routine| routine.method()[0] == class)
    }

    /// The name and descriptor of the one field that the routine of an instance method reads. The others are static.
    pub fn field(self) -> Option<[&'static [u8]; 2]> {
        match self {
            Self::Sha1 | Self::Sha256 => Some([b"state", b"[I"]),
            Self::Sha512 => Some([b"state", b"[J"]),
            Self::AesEncrypt | Self::AesDecrypt => Some([b"K", b"[I"]),
            _ => None,
        }
    }

    /// Whether it stores to the elements of an array that it did not make. None stores to anything else.
    pub fn writes(self) -> bool {
        use Routine::*;
        matches!(self, Utf16ToChars | Latin1ToUtf16 | Multiply | Square | MontgomeryMultiply | MontgomerySquare)
            || matches!(self, Sha1 | Sha256 | Sha512 | AesEncrypt | AesDecrypt | GcmHash)
    }

    /// A program may wait for another thread by watching a clock, so no access should move across one.
    pub fn is_clock(self) -> bool {
        matches!(self, Self::NanoTime | Self::CurrentTimeMillis)
    }
}
