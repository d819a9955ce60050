//! A routine's view of its arguments, and of the arrays among them.

use std::cell::Cell;
use std::marker::PhantomData;
use std::num::NonZero;
use std::sync::atomic::Ordering;

use rung_abi::BasicType;
use rung_abi::frame::ARGUMENT_REGISTERS;
use rung_abi::memory_map::{GLOBALS, Globals};
use rung_abi::object::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, OBJECT_ALIGNMENT, REFERENCE_SHIFT};
use rung_abi::routines::{GAP_SLOTS, Routine};
use rung_abi::thread::Thread;

/// By slot: `long` and `double` take two. A routine asks for each slot as its method's descriptor declares it.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    thread: &'a Thread,
    slots: *const u64,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// `slots` is as [`rung_abi::routines::RoutineFunction`] says, and no object moves during `'a`.
    pub unsafe fn new(thread: &'a Thread, slots: *const u64) -> Self {
        Self { thread, slots }
    }

    pub fn long(self, slot: usize) -> i64 {
        let index = if slot < ARGUMENT_REGISTERS.len() { slot } else { slot + GAP_SLOTS };
        // SAFETY: the method has this slot.
        unsafe { self.slots.add(index).read() as i64 }
    }

    pub fn int(self, slot: usize) -> i32 {
        self.long(slot) as i32
    }

    pub fn float(self, slot: usize) -> f32 {
        f32::from_bits(self.long(slot) as u32)
    }

    pub fn double(self, slot: usize) -> f64 {
        f64::from_bits(self.long(slot) as u64)
    }

    /// `None` for null.
    pub fn array<T: Copy>(self, slot: usize) -> Option<Array<'a, T>> {
        Array::at_address(self.long(slot) as usize)
    }

    /// What the receiver holds in the routine's field.
    pub fn array_in_field<T: Copy>(self, routine: Routine) -> Option<Array<'a, T>> {
        let offset = NonZero::new(globals().routine_fields[routine as usize].load(Ordering::Acquire))?;
        let field = std::ptr::with_exposed_provenance::<u32>(self.long(0) as usize + offset.get() as usize);
        // SAFETY: callers check that a receiver is not null, and its class has this field.
        Array::at_address((unsafe { field.read() } as usize) << REFERENCE_SHIFT)
    }

    /// A zeroed array of `element`, if it fits the thread's allocation buffer.
    pub fn new_array<T: Copy>(self, element: BasicType, length: usize) -> Option<Array<'a, T>> {
        assert_eq!(element.size(), size_of::<T>());
        let bytes = (ARRAY_DATA_OFFSET as usize + length * size_of::<T>()).next_multiple_of(OBJECT_ALIGNMENT);
        let array = Array { address: self.thread.tlab_top.get(), elements: PhantomData };
        let end = Some(array.address + bytes).filter(|&end| end <= self.thread.tlab_end.get())?;
        self.thread.tlab_top.set(end);
        // SAFETY: these bytes have just been taken from the buffer.
        unsafe {
            array.at::<u8>(0).write_bytes(0, bytes);
            array.at::<u32>(CLASS_OFFSET).write(globals().primitive_arrays[element as usize].load(Ordering::Relaxed));
            array.at::<u32>(ARRAY_LENGTH_OFFSET).write(length as u32);
        }
        Some(array)
    }
}

fn globals() -> &'static Globals {
    // SAFETY: the runtime maps them before any code runs, and for good.
    unsafe { &*std::ptr::with_exposed_provenance(GLOBALS.start) }
}

/// A Java array of primitives of `T`'s size.
#[derive(Clone, Copy)]
pub struct Array<'a, T> {
    address: usize,
    elements: PhantomData<&'a [Cell<T>]>,
}

impl<'a, T: Copy> Array<'a, T> {
    fn at_address(address: usize) -> Option<Self> {
        (address != 0).then_some(Self { address, elements: PhantomData })
    }

    fn at<U>(self, offset: i32) -> *mut U {
        std::ptr::with_exposed_provenance_mut(self.address + offset as usize)
    }

    fn data(self) -> *const T {
        self.at(ARRAY_DATA_OFFSET)
    }

    pub fn len(self) -> usize {
        // SAFETY: every array has a length there.
        unsafe { self.at::<u32>(ARRAY_LENGTH_OFFSET).read() as usize }
    }

    /// For reading. A routine does not use the slice once it has written to the same array.
    pub fn elements(self) -> &'a [T] {
        // SAFETY: the array stays in place during `'a`, and any bits are a valid element.
        unsafe { std::slice::from_raw_parts(self.data(), self.len()) }
    }

    /// For writing.
    pub fn cells(self) -> &'a [Cell<T>] {
        // SAFETY: as for `elements`.
        unsafe { std::slice::from_raw_parts(self.data().cast(), self.len()) }
    }

    pub fn part(self, start: i32, count: i32) -> Option<&'a [T]> {
        part(self.elements(), start, count)
    }

    pub fn between(self, start: i32, end: i32) -> Option<&'a [T]> {
        self.part(start, end.checked_sub(start)?)
    }

    pub fn is(self, other: Self) -> bool {
        self.address == other.address
    }
}

/// `None` unless all of the range is there.
pub fn part<T>(elements: &[T], start: i32, count: i32) -> Option<&[T]> {
    elements.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(count).ok()?)
}

/// What a routine can return.
pub trait Slot {
    fn bits(self) -> u64;
}

macro_rules! slots {
    ($($type:ty => |$value:pat_param| $bits:expr,)*) => {$(
        impl Slot for $type {
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*};
}

slots! {
    () => |()| 0,
    i32 => |value| value as u64,
    i64 => |value| value as u64,
    f32 => |value| value.to_bits().into(),
    f64 => |value| value.to_bits(),
    Array<'_, u8> => |array| array.address as u64,
    Array<'_, u32> => |array| array.address as u64,
}
