//! The part of a class that generated code and the collector read.
//!
//! The vtable lies just below the class: 32-bit `Method` addresses at offsets -4, -8, and so on.

use std::sync::atomic::{AtomicI16, AtomicU32, AtomicUsize};

use crate::{BasicType, Low};

/// Superclasses at depths below this are found in [`Class::display`].
pub const DISPLAY_DEPTH: usize = 8;

/// The first so many secondary supertypes each get a bit in [`Class::supertype_bits`].
pub const SUPERTYPE_BITS: usize = 1024;

/// How many tables from classes to constants have a column of [`Class::constants`].
pub const CONSTANT_COLUMNS: usize = 32;

/// How the collector finds an instance's size and references.
#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// `instance_bytes` and `references` say all.
    #[default]
    Plain,
    PrimitiveArray,
    ReferenceArray,
    /// A `java.lang.Class`. The class at `MIRROR_CLASS_OFFSET` gives the size (`mirror_bytes`) and further
    /// references (`static_references`), since static fields live in the mirror.
    Mirror,
    /// The kinds of `java.lang.ref.Reference`. `references` leaves out `referent` but includes `discovered`.
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
}

/// `count` adjacent 32-bit reference fields, starting `offset` bytes into the object.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReferenceRun {
    pub offset: u32,
    pub count: u32,
}

/// One slot of [`Class::itable`]. An empty slot has selector 0.
#[repr(C, align(8))]
#[derive(Debug, Default)]
pub struct ItableEntry {
    pub selector: AtomicU32,
    pub method: AtomicU32,
}

/// # Is `S` a subtype of `T`?
/// If the `u32` at `S + T.check_offset` equals `T`, yes. Otherwise, if `T.check_offset` is not [`SECONDARY`], no.
/// Otherwise probe `S.secondaries` from byte offset `T.hash & S.secondaries_mask`, stepping by 4 and wrapping with
/// the mask, until `T` (yes) or 0 (no). If `T` has an `own_bit`, that bit of `S.supertype_bits` says the same.
///
/// # Which method does an interface call run?
/// A *selector* is a non-zero multiple of 8 that names one method as called through one interface. Probe `itable`
/// from byte offset `selector & itable_mask`, stepping by 8 and wrapping, until the selector or 0. The table fills
/// on demand: on 0, [`crate::calls::RuntimeCall::SelectMethod`] makes the implements check and adds the entry.
/// Read `itable_mask` before `itable`; a growing table is published in the opposite order.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Class {
    /// Addresses of the superclasses by depth, this class included; 0 beyond.
    pub display: [u32; DISPLAY_DEPTH],
    /// This class's own address.
    pub this: u32,
    /// Where subtypes keep this class's address: a display slot's offset, or [`SECONDARY`].
    pub check_offset: u32,
    /// A multiple of 4.
    pub hash: u32,
    pub secondaries_mask: u32,
    pub secondaries: u32,
    pub itable_mask: AtomicU32,
    pub itable: AtomicU32,
    /// `instance_bytes` once generated code may allocate instances by itself: the class is initialized, concrete and
    /// has no finalizer. Until then [`NO_FAST_ALLOCATION`], which no allocation buffer can satisfy.
    pub allocation_bytes: AtomicUsize,
    /// A multiple of 8, header included.
    pub instance_bytes: u32,
    pub shape: Shape,
    /// For arrays, log2 of an element's size.
    pub element_shift: u8,
    /// Whether this stands for a primitive type or `void`. Such a class has no instances and only itself as supertype.
    pub is_primitive: bool,
    /// By the class file's own flags, which `modifiers` need not agree with.
    pub is_declared_interface: bool,
    /// Whether `Object.clone` may copy a [`Shape::Plain`] instance.
    pub is_cloneable: bool,
    pub has_finalizer: bool,
    /// What `Class.getSuperclass` reports: none for an interface.
    pub reported_superclass: Option<Low<Class>>,
    /// For arrays, the element's type.
    pub element_type: Option<BasicType>,
    /// For arrays, the element's class, primitive or not.
    pub element: Option<Low<Class>>,
    /// The class of arrays of this class, or 0 until it is made.
    pub array_class: AtomicU32,
    /// The [`crate::RootSlot`] of the `java.lang.Class` object. Set before any code can see this class.
    pub mirror: AtomicU32,
    /// What `Class.getModifiers` returns.
    pub modifiers: u32,
    pub mirror_bytes: u32,
    pub static_references: ReferenceRun,
    pub references: &'static [ReferenceRun],
    pub own_bit: Option<u16>,
    pub supertype_bits: [u32; SUPERTYPE_BITS / 32],
    /// This class's row of the tables that tier 2 code reads in place of a chain of tests. It has 0 in the column of a
    /// table that leaves it out.
    pub constants: [AtomicI16; CONSTANT_COLUMNS],
}

/// The `check_offset` of interfaces, arrays of interfaces, and classes deeper than the display.
pub const SECONDARY: u32 = std::mem::offset_of!(Class, this) as u32;

/// See [`Class::allocation_bytes`].
pub const NO_FAST_ALLOCATION: usize = 1 << 40;
