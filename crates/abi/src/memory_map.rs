//! The fixed address map.
//!
//! All but the heap lies below 2 GiB, so its addresses fit a sign-extended 32-bit immediate or displacement.
//! Rust code lies far above and is called through a register.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

/// Never mapped, and larger than any instance, so that reading a field of null faults.
pub const NULL_GUARD: Range<usize> = 0..0x0100_0000;
/// One [`Globals`].
pub const GLOBALS: Range<usize> = 0x0100_0000..0x0100_1000;
/// One byte per card of the whole address range: the card of a slot is at `start + (slot >> CARD_SHIFT)`.
pub const CARD_TABLE: Range<usize> = 0x0400_0000..0x0800_0000;
/// The slots behind [`crate::RootSlot`].
pub const ROOT_TABLE: Range<usize> = 0x0800_0000..0x1000_0000;
/// All generated code; readable, writable and executable.
pub const CODE_CACHE: Range<usize> = 0x1000_0000..0x2000_0000;
/// Classes, methods, links and profiles.
pub const METADATA: Range<usize> = 0x2000_0000..0x7000_0000;
/// Java objects. The heap reserves only what its maximum size needs, from the start of this range.
pub const HEAP: Range<usize> = 0x8000_0000..0x8_0000_0000;

/// A card covers 512 bytes.
pub const CARD_SHIFT: u32 = 9;
/// Stored, after the reference itself, to the card of the slot that was written. Clean cards are zero.
pub const CARD_DIRTY: u8 = 1;

/// Facts about the class library that stubs need but that are known only once it is loaded.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Globals {
    /// Offset of `MethodHandle.form`.
    pub method_handle_form: AtomicU32,
    /// Offset of `LambdaForm.vmentry`.
    pub lambda_form_vmentry: AtomicU32,
    /// The offset of each routine's field, by `Routine as usize`; 0 if its class has none such.
    pub routine_fields: [AtomicU32; crate::routines::Routine::ALL.len()],
    /// The state of the random numbers that decide when `--stress deopt` strikes. Threads race on it.
    pub stress_seed: AtomicU32,
    /// The classes of `boolean[]` to `double[]`, and of `Object[]`, by `BasicType as usize`. Set before any bytecode runs.
    pub primitive_arrays: [AtomicU32; 9],
}
