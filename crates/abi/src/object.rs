//! The layout of objects.
//!
//! ```text
//! 0  class    u32  address of the Class
//! 4  status   u32  hash:24 | age:4 | gc:2 | lock:2
//! 8  fields...         or   length: i32, 4 unused bytes, elements from 16
//! ```
//!
//! A reference is the object's address in frames, registers and roots, and `address >> 3` in 32 bits inside objects.
//! A new object's status is 0. Allocation buffers are not zeroed: whoever allocates writes every field and element.

pub const CLASS_OFFSET: i32 = 0;
pub const STATUS_OFFSET: i32 = 4;
pub const HEADER_BYTES: i32 = 8;
pub const ARRAY_LENGTH_OFFSET: i32 = 8;
pub const ARRAY_DATA_OFFSET: i32 = 16;
pub const OBJECT_ALIGNMENT: usize = 8;
pub const REFERENCE_SHIFT: u32 = 3;

pub const LOCK_MASK: u32 = 0b11;
pub const UNLOCKED: u32 = 0b00;
/// The owner has the object on its lock stack (see [`crate::thread::Thread::locks`]).
pub const FAST_LOCKED: u32 = 0b01;
/// The object has a monitor in the runtime's side table, which says whether it is owned.
pub const INFLATED: u32 = 0b10;
/// The collector's own; zero outside a collection.
pub const GC_MASK: u32 = 0b1100;
pub const AGE_SHIFT: u32 = 4;
pub const AGE_MASK: u32 = 0xf0;
/// The identity hash is `status >> HASH_SHIFT`; 0 means that none is assigned yet.
pub const HASH_SHIFT: u32 = 8;

/// In a `java.lang.Class` object: the 32-bit address of the [`crate::class::Class`] that it stands for.
pub const MIRROR_CLASS_OFFSET: i32 = 8;
/// In a `java.lang.ref.Reference`: the referent.
pub const REFERENT_OFFSET: i32 = 8;
/// In a `MemberName`: the 32-bit address of the resolved [`crate::method::Method`].
pub const MEMBER_METHOD_OFFSET: i32 = 8;
/// In a `MemberName`: a selector for `linkToInterface`, or a field's offset. For `linkToVirtual`, a vtable offset
/// (negative), or a selector (positive) if the class inherits the method from an interface.
pub const MEMBER_INDEX_OFFSET: i32 = 12;

/// Bytes taken by an array, header and padding included.
pub const fn array_bytes(length: usize, element_shift: u8) -> usize {
    (ARRAY_DATA_OFFSET as usize + (length << element_shift)).next_multiple_of(OBJECT_ALIGNMENT)
}
