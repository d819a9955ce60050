//! Calls from generated code into Rust.

use crate::thread::Thread;

/// Every runtime call has this signature; it ignores the operands that it does not take.
pub type RuntimeFunction = unsafe extern "C" fn(thread: *const Thread, u64, u64, u64) -> u64;

macro_rules! runtime_calls {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Unless it is called a *leaf*, a call needs an exit frame, may collect garbage, and may leave an exception
        /// pending. A `Throw*` call always does. Operands that are 32-bit values may have garbage above.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum RuntimeCall {
            $($(#[$doc])* $name,)*
        }

        impl RuntimeCall {
            pub const ALL: &'static [Self] = &[$(Self::$name,)*];
        }
    };
}

runtime_calls! {
    /// `(lowest address that the frame needs)`: the slow path of a method entry; polls too. If the stack is full, the
    /// error passes by this frame's handlers and does not release its lock, which is not taken yet.
    StackCheck,
    /// The slow path of a back edge.
    Poll,
    /// `(receiver's class)`: the slow path of a probe. Never collects and never throws.
    Probe,
    /// `Method::calls_left` went negative.
    CallsCounted,
    /// `Method::loops_left` went negative `-> 0, or code to jump to` with this frame's `rbp`, at the loop header.
    LoopsCounted,
    /// `-> address of a resolved Link` for the current instruction of a tier 0 or tier 1 frame. While a class is
    /// being initialized that is a copy, good for this one execution, and the method's own link stays unresolved.
    ResolveLink,
    /// `(class) -> object`, zeroed.
    NewInstance,
    /// `(array class, length) -> object`, zeroed; checks for a negative length.
    NewArray,
    /// `(array class, dimensions, address of the first length) -> object`. Later lengths are each 8 bytes lower.
    NewMultiArray,
    /// `(class, bits) -> object`: what `valueOf` of a number's box returns. Runs no Java code.
    Box,
    /// `(throwable, trace)`: records the stack as a [`crate::code::Trace`] of the calling tier 2 code says.
    RecordTrace,
    /// `(a Throw* call of a failed check, its operands) -> the exception` that this call would throw.
    NewCheckFailure,
    /// `(object)`, not null.
    MonitorEnter,
    /// `(object) -> 1, or 0 if this thread does not own it`. Never collects and never throws.
    MonitorExit,
    ThrowNullPointer,
    ThrowDivideByZero,
    /// `(index, length)`
    ThrowIndexOutOfBounds,
    /// `(object, class)`
    ThrowClassCast,
    /// `(the value that was to be stored)`
    ThrowArrayStore,
    ThrowIllegalMonitorState,
    /// `(method, receiver)`: the caller, which is in a Java call, reached a method that cannot run.
    ThrowUncallable,
    /// `(frame pointer) -> result`: runs the native method of that frame, taking its lock if it has one. The native
    /// entry's frame holds `METHOD` and the arguments; the runtime checks the stack.
    CallNative,
    /// `-> 0 to pop the frame, or code to jump to`, for the pending exception. See `SharedStubs::unwind`.
    FindHandler,
    /// Fills `Thread::resume` with interpreter frames for the calling tier 2 frame. The stub saves registers, and
    /// pays no attention to a pending exception.
    Deoptimize,
    /// Leaf: `(method)` prepares a method and sets its entry.
    Prepare,
    /// Leaf: `(receiver's class, selector) -> method`. Where the call must fail, the method is one that throws.
    SelectMethod,
    /// Leaf: `(cell, class)` gives a type cell that met its second class a table, and counts the class.
    GrowTypeCell,
}

/// The Rust function behind each call, indexed by `RuntimeCall as usize`.
pub type RuntimeCalls = [RuntimeFunction; RuntimeCall::ALL.len()];
