//! The exceptions of the checks that instructions make. They can be hot, so no constructor runs for them.

use rung_abi::calls::RuntimeCall;

use crate::known::{THROWABLE, THROWABLE_CAUSE, THROWABLE_MESSAGE, THROWABLE_STACK_TRACE};
use crate::{Class, Handle, JResult, KnownClass, KnownField, Reference, Thread, Thrown};

static NULL_POINTER: KnownClass = KnownClass::new("java/lang/NullPointerException");
static ARITHMETIC: KnownClass = KnownClass::new("java/lang/ArithmeticException");
static OUT_OF_BOUNDS: KnownClass = KnownClass::new("java/lang/ArrayIndexOutOfBoundsException");
static CLASS_CAST: KnownClass = KnownClass::new("java/lang/ClassCastException");
static ARRAY_STORE: KnownClass = KnownClass::new("java/lang/ArrayStoreException");

static SUPPRESSED: KnownField<Reference> = KnownField::new("java/lang/Throwable", "suppressedExceptions");
static NONE_SUPPRESSED: KnownField<Reference> = KnownField::new("java/lang/Throwable", "SUPPRESSED_SENTINEL");
static TRACE_NOT_DECODED: KnownField<Reference> = KnownField::new("java/lang/Throwable", "UNASSIGNED_STACK");
static MESSAGE_STATE: KnownField<i32> = KnownField::new("java/lang/NullPointerException", "extendedMessageState");
/// The message is to be worked out from the trace.
const MESSAGE_PENDING: i32 = 1;

#[derive(Clone, Copy)]
pub enum Failure {
    NullPointer,
    DivideByZero,
    OutOfBounds { index: i32, length: i32 },
    Cast { from: &'static Class, to: &'static Class },
    ArrayStore { value: &'static Class },
}

impl Failure {
    /// The class of what a `Throw*` call throws, if that is a failure.
    pub fn class_thrown_by(thrower: RuntimeCall) -> Option<&'static KnownClass> {
        Some(match thrower {
            RuntimeCall::ThrowNullPointer => &NULL_POINTER,
            RuntimeCall::ThrowDivideByZero => &ARITHMETIC,
            RuntimeCall::ThrowIndexOutOfBounds => &OUT_OF_BOUNDS,
            RuntimeCall::ThrowClassCast => &CLASS_CAST,
            RuntimeCall::ThrowArrayStore => &ARRAY_STORE,
            _ => return None,
        })
    }

    /// With the message that `java` gives.
    fn describe(self, t: &Thread) -> (&'static KnownClass, Option<String>) {
        match self {
            Self::NullPointer => (&NULL_POINTER, None),
            Self::DivideByZero => (&ARITHMETIC, Some("/ by zero".to_owned())),
            Self::OutOfBounds { index, length } => {
                (&OUT_OF_BOUNDS, Some(format!("Index {index} out of bounds for length {length}")))
            }
            Self::Cast { from, to } => (&CLASS_CAST, Some(t.class_cast_message(from, to))),
            Self::ArrayStore { value } => (&ARRAY_STORE, Some(value.to_string())),
        }
    }
}

impl Thread {
    pub(crate) fn new_failure(&mut self, failure: Failure) -> JResult<Handle> {
        let (class, message) = failure.describe(self);
        let (class, throwable) = (class.initialized(self)?, THROWABLE.get(self)?);
        let message = message.map(|text| self.new_string(&text)).transpose()?;
        let exception = self.allocate_instance(class)?;
        self.fill_in_stack_trace(exception)?;
        THROWABLE_MESSAGE.store(self, exception, message);
        THROWABLE_CAUSE.store(self, exception, exception);
        let (object, statics) = (exception.get(self), throwable.mirror(self));
        THROWABLE_STACK_TRACE.set(object, TRACE_NOT_DECODED.get(statics));
        SUPPRESSED.set(object, NONE_SUPPRESSED.get(statics));
        if matches!(failure, Failure::NullPointer) {
            MESSAGE_STATE.set(object, MESSAGE_PENDING);
        }
        Ok(exception)
    }

    pub(crate) fn throw_failure(&mut self, failure: Failure) -> Thrown {
        self.new_failure(failure).map_or_else(|thrown| thrown, |exception| self.throw_object(exception))
    }

    /// Throws with the message that `java` gives.
    pub fn throw_class_cast(&mut self, from: &Class, to: &Class) -> Thrown {
        self.throw("java/lang/ClassCastException", self.class_cast_message(from, to))
    }

    fn class_cast_message(&self, from: &Class, to: &Class) -> String {
        format!("class {from} cannot be cast to class {to} ({})", from.whereabouts_with(self, to))
    }
}
