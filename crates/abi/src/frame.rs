//! The calling convention, and the frames that the runtime walks.
//!
//! # Calls
//! All tiers call alike: the `Method` in `rax`, then `call [rax + entry]`. Arguments are counted in slots, as the
//! JVM counts locals. Slots 0 to 5 travel in [`ARGUMENT_REGISTERS`]; slot `6 + i` is at `[rsp + 8 * i]` before the
//! call, and the caller removes it. The callee copies stack arguments before its first safepoint, and nobody's
//! reference map covers them. The result comes back in `rax`.
//!
//! In a slot or register, a `float` or `double` is its bits; a `long` or `double` fills the first of its two slots,
//! and the second is garbage; the upper half of a 32-bit value is garbage; `boolean`, `byte`, `char` and `short` are
//! already extended to 32 bits. `r15` holds the thread and `rbp` the frame. A call preserves no other register, and
//! `rsp` is aligned to 8 bytes only: a stub that calls Rust aligns it further. Nothing lives below `rsp`.
//!
//! # Tier 0 and tier 1 frames, and those of native methods
//! ```text
//! rbp + 16  stack arguments
//! rbp +  8  return address
//! rbp       caller's rbp
//! rbp -  8  METHOD     written by tier 0 and the native entry; tier 1 is found by its return address
//! rbp - 16  BYTECODE   tier 0: the address, in `Method::code`, of the current instruction
//! rbp - 24  LOCK       synchronized methods: the receiver or the mirror
//! rbp - 32  slot 0, then slot 1 and so on: `max_locals` locals, then the operand stack
//! ```
//! Locals are never cleared: the collector learns which slots hold live references from the bytecode. So whenever
//! Rust runs, these frames are in one of three states, with all live locals in place:
//! - in a **runtime call**, the whole operand stack is as it was before the current instruction;
//! - in a **Java call**, the same but for the call's arguments, which are gone;
//! - while **throwing** (any `Throw*` call, and unwinding), the operand stack is ignored.
//!
//! On entry a method stores its arguments, `METHOD`, `BYTECODE` and `LOCK`, then checks the stack, then locks, then
//! counts the call. The current instruction is 0 throughout. A back edge polls and counts at the *target* of the
//! branch. Locks taken by `monitorenter` belong to the thread, not to the frame.
//!
//! # Tier 2 frames
//! The optimizer's own below `rbp`, but for [`ORIGINAL_RETURN`]. OSR code is entered by a jump, with the `rbp` of the
//! tier 0 or tier 1 frame, which it takes over.
//!
//! # Exit frames
//! A stub that calls Rust and may reach a safepoint does `push rbp; mov rbp, rsp` and stores `rbp` in
//! `Thread::last_frame`. One that saves registers keeps them in a [`SavedRegisters`] just below that `rbp`.
//! Code that makes a leaf call does the first two as well, and `call_java` keeps the one before at
//! [`OLDER_EXIT_FRAME`], so that a signal handler can find the Java frames from anywhere.

/// Register numbers, as x86-64 encodes them: `rsi`, `rdx`, `rcx`, `r8`, `r9`, `rdi`.
/// They are the C convention's, shifted by one to leave `rdi` for the thread.
pub const ARGUMENT_REGISTERS: [u8; 6] = [6, 2, 1, 8, 9, 7];

pub const STACK_ARGUMENTS: i32 = 16;
pub const RETURN_ADDRESS: i32 = 8;
pub const METHOD: i32 = -8;
pub const BYTECODE: i32 = -16;
pub const LOCK: i32 = -24;
pub const FIRST_SLOT: i32 = -32;

/// In a tier 2 frame, left to the runtime: it moves the frame's return address here when it invalidates the frame.
pub const ORIGINAL_RETURN: i32 = -8;

/// In the frame of `call_java`: what `Thread::last_frame` was when Rust called it.
pub const OLDER_EXIT_FRAME: i32 = -48;

/// The offset from `rbp` of a local, or of operand `index - max_locals`.
pub const fn slot_offset(index: usize) -> i32 {
    FIRST_SLOT - 8 * index as i32
}

/// The bytes below `rbp` of a frame with this many locals and operands.
pub const fn frame_bytes(slots: usize) -> u32 {
    (-FIRST_SLOT - 8) as u32 + 8 * slots as u32
}

/// Indexed by register number. The entries of `rsp`, `rbp` and `r15` are unused.
#[repr(C)]
#[derive(Debug)]
pub struct SavedRegisters {
    pub general: [u64; 16],
    /// The low 64 bits of each.
    pub xmm: [u64; 16],
}
