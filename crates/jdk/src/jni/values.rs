//! Values on their way between C and the VM.

use std::ffi::{CStr, c_char};

use rung_runtime::{BasicType, Class, Field, Handle, HandleMark, JResult, Method, Thread, Value};

use super::{Env, JObject};

/// A `const char *`: modified UTF-8 in JNI, and whatever the platform uses for a path.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct CText(*const c_char);

impl CText {
    pub fn c_str(&self) -> Option<&CStr> {
        // SAFETY: only C makes these, from null or from a string that outlasts its call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        self.c_str().map(CStr::to_bytes)
    }

    /// Throws `NullPointerException` for null.
    pub fn non_null(&self, t: &mut Thread) -> JResult<&[u8]> {
        self.bytes().ok_or_else(|| t.throw_null_pointer())
    }
}

/// Any JNI value in registers. C passes or returns this pair in one integer and one floating-point register, and a
/// single value in one of the same two, so one function can serve the entries of all ten types.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    integer: u64,
    float: f64,
}

impl Registers {
    pub(super) fn new(integer: u64, float_bits: u64) -> Self {
        Self { integer, float: f64::from_bits(float_bits) }
    }

    /// # Safety
    /// C code gave a value of this type.
    #[inline]
    pub(super) unsafe fn value(self, t: &Thread, value_type: BasicType) -> Value {
        let is_float = matches!(value_type, BasicType::Float | BasicType::Double);
        // SAFETY: the caller's promise.
        unsafe { value_of(t, value_type, if is_float { self.float.to_bits() } else { self.integer }) }
    }
}

/// # Safety
/// C code gave a value of this type in the low end of `bits`; the rest may be garbage.
#[inline]
pub(super) unsafe fn value_of(t: &Thread, value_type: BasicType, bits: u64) -> Value {
    match value_type {
        BasicType::Void => Value::Void,
        BasicType::Boolean => (bits as u8 != 0).into(),
        BasicType::Byte => (bits as i8).into(),
        BasicType::Char => (bits as u16).into(),
        BasicType::Short => (bits as i16).into(),
        BasicType::Int => (bits as i32).into(),
        BasicType::Long => (bits as i64).into(),
        BasicType::Float => f32::from_bits(bits as u32).into(),
        BasicType::Double => f64::from_bits(bits).into(),
        // SAFETY: the caller's promise.
        BasicType::Reference => unsafe { JObject::from_bits(bits) }.handle(t).into(),
    }
}

/// What an entry may return.
pub trait ToC {
    type C;
    const ZERO: Self::C;

    /// Converts the value, and releases the handles from `mark` on.
    fn to_c(self, env: Env, t: &Thread, mark: HandleMark) -> Self::C;
}

macro_rules! unchanged {
    ($([$($generic:ident)?] $ty:ty = $zero:expr),* $(,)?) => {$(
        impl$(<$generic>)? ToC for $ty {
            type C = Self;
            const ZERO: Self = $zero;

            #[inline]
            fn to_c(self, _: Env, t: &Thread, mark: HandleMark) -> Self {
                t.release_handles(mark);
                self
            }
        }
    )*};
}

unchanged! {
    [] () = (), [] bool = false, [] u8 = 0, [] i8 = 0, [] u16 = 0, [] i16 = 0, [] i32 = 0, [] i64 = 0, [] usize = 0,
    [] f32 = 0.0, [] f64 = 0.0, [T] *const T = std::ptr::null(), [T] *mut T = std::ptr::null_mut(),
    [] Option<&'static Method> = None, [] Option<&'static Field> = None,
}

macro_rules! local_references {
    ($($ty:ty => |$value:ident, $t:ident| $object:expr),* $(,)?) => {$(
        impl ToC for $ty {
            type C = JObject;
            const ZERO: JObject = JObject::NULL;

            #[inline]
            fn to_c(self, env: Env, $t: &Thread, mark: HandleMark) -> JObject {
                let $value = self;
                let object = $object;
                $t.release_handles(mark);
                env.locals().add($t, object)
            }
        }
    )*};
}

local_references! {
    Handle => |handle, t| Some(handle.get(t)),
    Option<Handle> => |handle, t| handle.map(|handle| handle.get(t)),
    &'static Class => |class, t| Some(class.mirror(t)),
    Option<&'static Class> => |class, t| class.map(|class| class.mirror(t)),
}

impl ToC for Value {
    type C = Registers;
    const ZERO: Registers = Registers { integer: 0, float: 0.0 };

    #[inline]
    fn to_c(self, env: Env, t: &Thread, mark: HandleMark) -> Registers {
        let bits = match self {
            Self::Reference(handle) => handle.to_c(env, t, mark).bits(),
            primitive => (primitive.bits(t) as i64).to_c(env, t, mark) as u64,
        };
        Registers::new(bits, bits)
    }
}
