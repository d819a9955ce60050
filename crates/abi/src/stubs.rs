//! Addresses in the code that is generated at start-up.

use crate::calls::RuntimeCall;
use crate::intrinsics::Intrinsic;
use crate::method::Method;
use crate::thread::Thread;

/// An address in the code cache.
pub type CodeAddress = u32;

/// Calls a Java method with `count` argument slots. An exception is left pending. The caller saves and restores
/// `Thread::last_frame`.
pub type CallJava =
    unsafe extern "C" fn(thread: *const Thread, method: *const Method, slots: *const u64, count: usize) -> u64;

/// Stubs that belong to no tier.
#[derive(Clone, Debug, Default)]
pub struct SharedStubs {
    /// A [`CallJava`].
    pub call_java: CodeAddress,
    /// The return address of the call inside `call_java`. The code there restores `rsp` from `rbp`.
    pub call_java_return: CodeAddress,
    /// The entry of an unprepared method: makes the `Prepare` call, and jumps to `Method::body`.
    pub first_call: CodeAddress,
    /// The entry of native methods: builds a frame, makes the `CallNative` call, and returns its result.
    pub native_entry: CodeAddress,
    /// The return address of that call.
    pub native_return: CodeAddress,
    /// The entry of abstract methods and of stand-ins for failed selections: makes the `ThrowUncallable` call.
    pub uncallable_entry: CodeAddress,
    /// By `RuntimeCall as usize`; 0 for leaves and for calls with a stub of their own below. Operands go in the first
    /// argument registers and the result comes in `rax`. With an exception pending, the stub goes on to `unwind`.
    pub runtime: [CodeAddress; RuntimeCall::ALL.len()],
    /// The same, but every register is saved and restored, even on the way to `unwind`. Operands and result travel
    /// in `Thread::arguments` and `Thread::result`.
    pub runtime_saving: [CodeAddress; RuntimeCall::ALL.len()],
    /// Called, or jumped to with a return address on top of the stack, with an exception pending.
    ///
    /// It makes the `FindHandler` call with registers saved, and restores them. On 0 it pops the frame with `leave`
    /// and starts over. Otherwise it jumps to the answer with the return address still on the stack and the exception
    /// still pending: a handler resets `rsp` from `rbp`, and takes and clears the exception.
    pub unwind: CodeAddress,
    /// Called by tier 2 code at an uncommon trap: makes the `Deoptimize` call and follows `Thread::resume`.
    pub deoptimize: CodeAddress,
    /// The return address of an invalidated frame: pushes its own address, and goes on to `deoptimize`.
    pub deoptimize_on_return: CodeAddress,
    /// Finds the method for the selector in `r11` in the class in `r10`, into `rax`. Keeps the other general registers.
    pub select_interface: CodeAddress,
    /// Counts a class in a type cell, both pushed in that order before the call. Keeps every register.
    pub profile_class: CodeAddress,
    /// Copies `rdx` bytes from `rsi` to `rdi`, which may overlap, and tears no aligned element. Changes those three,
    /// `rax`, `rcx` and `xmm0` to `xmm7`.
    pub copy_memory: CodeAddress,
    /// Entries for the intrinsics that have a stub. A stub is a frameless method that never reaches a safepoint;
    /// it jumps to `Method::body`, with `rax` and the arguments unchanged, for any case that it does not take.
    pub intrinsics: Vec<(Intrinsic, CodeAddress)>,
}

/// Ways into the interpreter. All but `entries` expect `rbp` at a frame with `METHOD` and `BYTECODE` set.
#[derive(Clone, Debug, Default)]
pub struct InterpreterStubs {
    /// All of the interpreter's code.
    pub code: std::ops::Range<CodeAddress>,
    /// Method entries by `[is synchronized][min(argument slots, 7)]`.
    pub entries: [[CodeAddress; 8]; 2],
    /// Every return address at which an interpreter frame is in a Java call, `resume_after_call` included; sorted.
    pub call_returns: Vec<CodeAddress>,
    /// Executes the current instruction. `rsp` points at the top operand, or at the last local if there is none.
    pub resume: CodeAddress,
    /// The current instruction is a call that has returned `rax`. `rsp` is as for `resume`, without the arguments.
    pub resume_after_call: CodeAddress,
    /// Calls `unwind`.
    pub resume_throwing: CodeAddress,
    /// The current instruction begins a handler; entered from `unwind`.
    pub handler: CodeAddress,
    /// Where a thread goes, with its registers unchanged, when the interpreter touches the null guard.
    pub null_fault: CodeAddress,
}

#[derive(Clone, Debug, Default)]
pub struct Stubs {
    pub shared: SharedStubs,
    pub interpreter: InterpreterStubs,
}
