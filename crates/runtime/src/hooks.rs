//! What the runtime asks of the layers above it.

use rung_abi::calls::RuntimeCalls;
use rung_abi::frame;
use rung_abi::method::Preparation;
use rung_abi::stubs::{CodeAddress, Stubs};
use rung_events::{MethodState, TrapReason};

use crate::code::{CodeCache, CompiledCode};
use crate::stack::ReceiverSample;
use crate::{Handle, JResult, Method, Thread, Value};

/// Decides when methods are compiled.
pub trait TierPolicy: Send + Sync {
    /// Generates the shared stubs and the interpreter; called once.
    fn generate_stubs(&self, cache: &CodeCache, calls: &RuntimeCalls) -> Stubs;

    /// A method is about to run for the first time. The policy sets its counters, and may rewrite the interpreter's
    /// copy of its code. Must not reach a safepoint.
    fn prepare(&self, method: &'static Method, preparation: &mut Preparation<'_>);

    fn calls_counted(&self, t: &mut Thread, method: &'static Method);

    /// A loop is hot, in the interpreter or else in tier 1. Returns the code, if any, that takes over the frame.
    fn loops_counted(
        &self,
        t: &mut Thread,
        method: &'static Method,
        bci: u16,
        interpreted: bool,
    ) -> Option<CodeAddress>;

    /// Tier 2 code can no longer be entered, after a trap or because an assumption broke. Must not reach a safepoint.
    fn retired(&self, code: &'static CompiledCode, trap: Option<TrapReason>);

    /// A thread has reached a probe while samples were wanted. Must not reach a safepoint.
    fn sampled(&self, sample: ReceiverSample);

    /// Code of either tier was taken out of use through no fault of its own. The world is stopped.
    fn evicted(&self, code: &'static CompiledCode);

    /// The policy must drop the methods of classes that are [`crate::Class::is_unloading`]. The world is stopped.
    fn classes_unloading(&self);

    /// How far the method got, and why no further; `None` if the census has no use for it.
    fn state_at_exit(&self, method: &'static Method) -> Option<MethodState>;
}

/// Classes of the boot loader that are not in the JDK's image: `--patch-module` and `-Xbootclasspath/a`.
pub trait BootPath: Send + Sync {
    /// The class file of `name`, in a named module or else the unnamed one. Called in a safe region.
    fn find_class(&self, module: Option<&str>, name: &[u8]) -> Option<Vec<u8>>;
}

/// Finds the code of native methods.
pub trait NativeBinder: Send + Sync {
    /// Called when a native method without code is first run.
    fn bind(&self, t: &mut Thread, method: &'static Method) -> JResult<Box<dyn NativeCode>>;
}

/// The body of a native method. It runs in a handle scope of its own, with the method's lock held if it has one.
pub trait NativeCode: Send + Sync {
    fn call(&self, t: &mut Thread, arguments: Arguments) -> JResult<Value>;
}

impl<F: Fn(&mut Thread, Arguments) -> JResult<Value> + Send + Sync> NativeCode for F {
    fn call(&self, t: &mut Thread, arguments: Arguments) -> JResult<Value> {
        self(t, arguments)
    }
}

/// The arguments of a running native method, by slot: the receiver is 0, and `long` and `double` take two.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub method: &'static Method,
    frame: usize,
}

impl Arguments {
    /// # Safety
    /// `frame` is the frame pointer of a native frame of `method`, which outlives the result.
    pub(crate) unsafe fn new(method: &'static Method, frame: usize) -> Self {
        Self { method, frame }
    }

    fn slot(self, slot: usize) -> *mut usize {
        assert!(slot < usize::from(self.method.argument_slots), "{} has no slot {slot}", self.method);
        std::ptr::with_exposed_provenance_mut(self.frame.wrapping_add_signed(frame::slot_offset(slot) as isize))
    }

    /// The slot's 64 bits; those above a 32-bit value are garbage.
    pub fn bits(self, slot: usize) -> u64 {
        // SAFETY: the slot lies in the live frame.
        unsafe { *self.slot(slot) as u64 }
    }

    pub fn int(self, slot: usize) -> i32 {
        self.bits(slot) as i32
    }

    pub fn boolean(self, slot: usize) -> bool {
        self.int(slot) != 0
    }

    pub fn long(self, slot: usize) -> i64 {
        self.bits(slot) as i64
    }

    pub fn float(self, slot: usize) -> f32 {
        f32::from_bits(self.bits(slot) as u32)
    }

    pub fn double(self, slot: usize) -> f64 {
        f64::from_bits(self.bits(slot))
    }

    pub fn object(self, slot: usize) -> Option<Handle> {
        assert!(self.method.reference_arguments().any(|at| at == slot), "{}: slot {slot}", self.method);
        // SAFETY: the collector updates the reference arguments of native frames.
        unsafe { Handle::from_slot(self.slot(slot)) }
    }

    /// Throws `NullPointerException` for null.
    pub fn non_null(self, t: &mut Thread, slot: usize) -> JResult<Handle> {
        self.object(slot).ok_or_else(|| t.throw_null_pointer())
    }

    pub fn this(self) -> Handle {
        self.object(0).expect("callers check the receiver")
    }
}
