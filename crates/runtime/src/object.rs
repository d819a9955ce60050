//! Raw references, and reading and writing through them.

use std::any::TypeId;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU32, Ordering};

use rung_abi::class::Shape;
use rung_abi::object::*;

use crate::{BasicType, Class, Field, Thread, Value};

/// A non-null reference that is good until the thread's next safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obj<'t>(NonZeroUsize, PhantomData<&'t Thread>);

/// The Rust types of Java's primitives; `boolean` is `i8` in arrays and may be `bool` in fields.
///
/// # Safety
/// Every bit pattern that Java code can store in a field of the type must be valid for it.
pub unsafe trait Primitive: Copy + 'static {}

macro_rules! primitives {
    ($($ty:ty),*) => {$(
        // SAFETY: the numeric types have no invalid patterns, and stores to boolean fields are masked to one bit.
        unsafe impl Primitive for $ty {}
    )*};
}
primitives!(bool, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);

impl<'t> Obj<'t> {
    /// # Safety
    /// `address` is 0 or that of an object, and no collection happens during `'t`.
    pub unsafe fn from_address(address: usize) -> Option<Self> {
        NonZeroUsize::new(address).map(|address| Self(address, PhantomData))
    }

    pub fn address(self) -> usize {
        self.0.get()
    }

    /// 0 for null.
    pub fn address_of(object: Option<Self>) -> usize {
        object.map_or(0, Self::address)
    }

    /// The 32-bit form that objects hold.
    pub fn compress(object: Option<Self>) -> u32 {
        (Self::address_of(object) >> REFERENCE_SHIFT) as u32
    }

    /// # Safety
    /// As for [`Self::from_address`].
    pub unsafe fn decompress(bits: u32) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::from_address((bits as usize) << REFERENCE_SHIFT) }
    }

    /// A pointer to the byte at `offset`.
    pub fn pointer<T>(self, offset: usize) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address() + offset)
    }

    pub fn class(self) -> &'static Class {
        // SAFETY: every object starts with its class's address.
        unsafe { Class::from_address(*self.pointer(CLASS_OFFSET as usize)) }
    }

    pub fn is_instance_of(self, class: &Class) -> bool {
        self.class().is_subtype_of(class)
    }

    pub(crate) fn status(self) -> &'t AtomicU32 {
        // SAFETY: every object has an aligned status word, which threads only change atomically.
        unsafe { AtomicU32::from_ptr(self.pointer(STATUS_OFFSET as usize)) }
    }

    /// The object's size, header included.
    pub fn bytes(self) -> usize {
        // SAFETY: this is an object.
        unsafe { rung_heap::object_bytes(self.address()) }
    }

    pub fn identity_hash(self, t: &Thread) -> i32 {
        let mut status = self.status().load(Ordering::Relaxed);
        while status >> HASH_SHIFT == 0 {
            let hashed = status | t.next_random() << HASH_SHIFT;
            status = match self.status().compare_exchange(status, hashed, Ordering::Relaxed, Ordering::Relaxed) {
                Ok(_) => hashed,
                Err(current) => current,
            };
        }
        (status >> HASH_SHIFT) as i32
    }

    /// The class that this `java.lang.Class` object stands for.
    pub fn as_class(self) -> &'static Class {
        assert_eq!(self.class().shape, Shape::Mirror, "a {} is not a Class", self.class());
        // SAFETY: a mirror holds its class's address here.
        unsafe { Class::from_address(*self.pointer(MIRROR_CLASS_OFFSET as usize)) }
    }

    /// # Safety
    /// The object has a field or element of type `T` at `offset`.
    pub unsafe fn read<T: Primitive>(self, offset: usize) -> T {
        // SAFETY: the caller's promise; the read is volatile because Java threads may race with it.
        unsafe { self.pointer::<T>(offset).read_volatile() }
    }

    /// # Safety
    /// As for [`Self::read`].
    pub unsafe fn write<T: Primitive>(self, offset: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.pointer::<T>(offset).write_volatile(value) }
    }

    /// # Safety
    /// The object has a reference at `offset`.
    pub unsafe fn read_reference(self, offset: usize) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::decompress(self.read(offset)) }
    }

    /// Stores a reference and marks its card.
    ///
    /// # Safety
    /// As for [`Self::read_reference`].
    pub unsafe fn write_reference(self, offset: usize, value: Option<Self>) {
        // SAFETY: the caller's promise.
        unsafe {
            self.write(offset, Self::compress(value));
            rung_heap::mark_card(self.address() + offset);
        }
    }

    /// Reads a value as the bits of a frame slot.
    ///
    /// # Safety
    /// The object has a field or element of that type at `offset`.
    pub unsafe fn read_bits(self, offset: usize, value_type: BasicType) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            match value_type {
                BasicType::Boolean | BasicType::Byte => self.read::<i8>(offset) as u64,
                BasicType::Char => self.read::<u16>(offset).into(),
                BasicType::Short => self.read::<i16>(offset) as u64,
                BasicType::Int | BasicType::Float => self.read::<i32>(offset) as u64,
                BasicType::Long | BasicType::Double => self.read(offset),
                BasicType::Reference => Self::address_of(self.read_reference(offset)) as u64,
                BasicType::Void => unreachable!("no field is void"),
            }
        }
    }

    /// # Safety
    /// As for [`Self::read_bits`]; a reference is 0 or the address of an object.
    pub unsafe fn write_bits(self, offset: usize, value_type: BasicType, bits: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            match value_type {
                BasicType::Boolean => self.write(offset, bits as u8 & 1),
                BasicType::Byte => self.write(offset, bits as u8),
                BasicType::Char | BasicType::Short => self.write(offset, bits as u16),
                BasicType::Int | BasicType::Float => self.write(offset, bits as u32),
                BasicType::Long | BasicType::Double => self.write(offset, bits),
                BasicType::Reference => self.write_reference(offset, Self::from_address(bits as usize)),
                BasicType::Void => unreachable!("no field is void"),
            }
        }
    }

    /// Panics unless the field is this object's; a static field belongs to its class's mirror.
    pub(crate) fn offset_of(self, field: &Field) -> usize {
        let holder = field.class();
        let is_mine = if field.flags.is_static() { self.as_class() == holder } else { self.is_instance_of(holder) };
        assert!(is_mine, "a {} has no field {field}", self.class());
        field.offset as usize
    }

    pub fn field(self, t: &'t Thread, field: &Field) -> Value {
        // SAFETY: `offset_of` checked that the field is there.
        unsafe { Value::from_bits(t, field.value_type, self.read_bits(self.offset_of(field), field.value_type)) }
    }

    pub fn set_field(self, t: &'t Thread, field: &Field, value: Value) {
        assert_eq!(value.kind(), field.value_type.kind(), "{field}");
        // SAFETY: `offset_of` checked that the field is there, and the value is of its kind.
        unsafe { self.write_bits(self.offset_of(field), field.value_type, value.bits(t)) }
    }

    pub fn array_length(self) -> usize {
        assert!(self.class().is_array(), "a {} is not an array", self.class());
        // SAFETY: arrays have a length here.
        unsafe { self.read::<u32>(ARRAY_LENGTH_OFFSET as usize) as usize }
    }

    fn element_offset(self, index: usize) -> usize {
        assert!(index < self.array_length());
        ARRAY_DATA_OFFSET as usize + (index << self.class().element_shift)
    }

    /// An element of an array of references.
    pub fn element(self, index: usize) -> Option<Self> {
        assert_eq!(self.class().shape, Shape::ReferenceArray);
        // SAFETY: the type and the index were checked.
        unsafe { self.read_reference(self.element_offset(index)) }
    }

    /// Panics if the value is of the wrong class, since compiled code relies on an array's type.
    pub fn set_element(self, index: usize, value: Option<Self>) {
        let element = self.class().element().filter(|_| self.class().shape == Shape::ReferenceArray);
        let fits = element.is_some_and(|element| value.is_none_or(|value| value.is_instance_of(element)));
        assert!(fits, "a {} cannot hold that object", self.class());
        // SAFETY: the type and the index were checked.
        unsafe { self.write_reference(self.element_offset(index), value) }
    }

    /// An element of any array.
    pub fn element_value(self, t: &'t Thread, index: usize) -> Value {
        let value_type = self.class().element_type.expect("an array");
        // SAFETY: the index is checked, and the type is the array's own.
        unsafe { Value::from_bits(t, value_type, self.read_bits(self.element_offset(index), value_type)) }
    }

    pub fn set_element_value(self, t: &'t Thread, index: usize, value: Value) {
        let value_type = self.class().element_type.expect("an array");
        assert_eq!(value.kind(), value_type.kind());
        if value_type.is_reference() {
            return self.set_element(index, value.object().map(|value| value.get(t)));
        }
        // SAFETY: the index is checked, and the value is a primitive of the array's kind.
        unsafe { self.write_bits(self.element_offset(index), value_type, value.bits(t)) }
    }

    fn data<T: Primitive>(self) -> *mut T {
        let class = self.class();
        assert!(class.shape == Shape::PrimitiveArray && 1 << class.element_shift == size_of::<T>(), "{class}");
        assert_ne!(TypeId::of::<T>(), TypeId::of::<bool>(), "an element may be any byte");
        self.pointer(ARRAY_DATA_OFFSET as usize)
    }

    /// The elements of an array of primitives. Java threads that race with the reader may change them.
    pub fn elements<T: Primitive>(self) -> &'t [T] {
        // SAFETY: `data` checked the element size, and the array stays put during `'t`.
        unsafe { std::slice::from_raw_parts(self.data(), self.array_length()) }
    }

    /// Copies `values` into an array of primitives, from `start` on.
    pub fn set_elements<T: Primitive>(self, start: usize, values: &[T]) {
        assert!(start + values.len() <= self.array_length());
        // SAFETY: the element size and the range were checked; `copy` allows overlap.
        unsafe { std::ptr::copy(values.as_ptr(), self.data::<T>().add(start), values.len()) }
    }
}
