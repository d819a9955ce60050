//! The collector's view of objects and their reference slots.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rung_abi::class::{Class, ReferenceRun, Shape};
use rung_abi::object::{
    AGE_SHIFT, ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, MIRROR_CLASS_OFFSET, REFERENCE_SHIFT,
    STATUS_OFFSET, array_bytes,
};

pub(crate) const SLOT_BYTES: usize = size_of::<u32>();
/// One of the header's GC bits: the object was copied, and its class field holds the reference to the copy.
const FORWARDED: u32 = 0b0100;
/// How far [`Object::copy_to`] may write past the end of a small object.
pub(crate) const COPY_OVERRUN: usize = 24;

/// The bytes that an object takes, header and padding included.
///
/// # Safety
/// `object` is the address of an object whose header, and length or mirrored class, are written.
#[inline]
pub unsafe fn object_bytes(object: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { Object::at(object) }.bytes()
}

#[inline(always)]
pub(crate) const fn compress(address: usize) -> u32 {
    (address >> REFERENCE_SHIFT) as u32
}

#[inline(always)]
pub(crate) const fn expand(reference: u32) -> usize {
    (reference as usize) << REFERENCE_SHIFT
}

/// A 32-bit field of an object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot(usize);

impl Slot {
    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn get(self) -> u32 {
        // SAFETY: slots are made only from an `Object` and an offset that its class gives.
        unsafe { *(self.0 as *const u32) }
    }

    #[inline(always)]
    pub fn set(self, value: u32) {
        // SAFETY: as in `get`.
        unsafe { *(self.0 as *mut u32) = value }
    }
}

/// Adjacent reference slots.
#[derive(Clone, Debug)]
pub(crate) struct Slots(Range<usize>);

impl Slots {
    #[inline(always)]
    pub fn within(self, window: &Range<usize>) -> Self {
        Self(self.0.start.max(window.start)..self.0.end.min(window.end))
    }
}

impl Iterator for Slots {
    type Item = Slot;

    #[inline(always)]
    fn next(&mut self) -> Option<Slot> {
        (self.0.start < self.0.end).then(|| {
            self.0.start += SLOT_BYTES;
            Slot(self.0.start - SLOT_BYTES)
        })
    }
}

impl DoubleEndedIterator for Slots {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Slot> {
        (self.0.start < self.0.end).then(|| {
            self.0.end -= SLOT_BYTES;
            Slot(self.0.end)
        })
    }
}

/// The class field and the status, read at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header(u64);

impl Header {
    #[inline(always)]
    pub fn forwarded_to(address: usize) -> Self {
        Self(u64::from(FORWARDED) << 32 | u64::from(compress(address)))
    }

    #[inline(always)]
    pub fn status(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn forwarding(self) -> Option<u32> {
        (self.status() & FORWARDED != 0).then_some(self.0 as u32)
    }

    /// Not for a forwarded object.
    #[inline(always)]
    pub fn class(self) -> &'static Class {
        // SAFETY: an object's header names its class, which outlives it.
        unsafe { &*(self.0 as u32 as usize as *const Class) }
    }

    /// The age must be below its maximum.
    #[inline(always)]
    pub fn older(self) -> Self {
        Self(self.0 + (1 << (32 + AGE_SHIFT)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Object(usize);

impl Object {
    /// # Safety
    /// An object lies at `address`, and nothing else changes it while the result is used.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    /// # Safety
    /// As for [`Self::at`].
    #[inline(always)]
    pub unsafe fn from_reference(reference: u32) -> Self {
        Self(expand(reference))
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn reference(self) -> u32 {
        compress(self.0)
    }

    /// `offset` comes from the object's class or from the header's layout.
    #[inline(always)]
    pub fn field(self, offset: u32) -> Slot {
        Slot(self.0 + offset as usize)
    }

    pub fn long_field(self, offset: u32) -> i64 {
        i64::from(self.field(offset).get()) | i64::from(self.field(offset + 4).get()) << 32
    }

    #[inline(always)]
    pub fn status(self) -> Slot {
        self.field(STATUS_OFFSET as u32)
    }

    #[inline(always)]
    pub fn class_address(self) -> u32 {
        self.field(CLASS_OFFSET as u32).get()
    }

    /// Not for a forwarded object.
    #[inline(always)]
    pub fn class(self) -> &'static Class {
        // SAFETY: an object's header names its class, which outlives it.
        unsafe { &*(self.class_address() as usize as *const Class) }
    }

    /// For a mirror, the class that it stands for.
    #[inline(always)]
    pub fn mirrored_class(self) -> Option<&'static Class> {
        // SAFETY: the field is 0 or names a class, which outlives its mirror.
        unsafe { (self.field(MIRROR_CLASS_OFFSET as u32).get() as usize as *const Class).as_ref() }
    }

    #[inline(always)]
    fn length(self) -> usize {
        self.field(ARRAY_LENGTH_OFFSET as u32).get() as usize
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.bytes_as(self.class())
    }

    #[inline(always)]
    pub fn bytes_as(self, class: &Class) -> usize {
        if class.shape == Shape::Plain {
            return class.instance_bytes as usize;
        }
        match class.shape {
            Shape::PrimitiveArray | Shape::ReferenceArray => array_bytes(self.length(), class.element_shift),
            Shape::Mirror => self.mirrored_class().map_or(class.instance_bytes, |class| class.mirror_bytes) as usize,
            _ => class.instance_bytes as usize,
        }
    }

    #[inline(always)]
    pub fn run(self, run: &ReferenceRun) -> Slots {
        let start = self.0 + run.offset as usize;
        Slots(start..start + run.count as usize * SLOT_BYTES)
    }

    /// The references that the class's runs leave out: an array's elements, or a mirror's static fields.
    #[inline(always)]
    pub fn tail(self, class: &Class) -> Slots {
        match class.shape {
            Shape::ReferenceArray => {
                self.run(&ReferenceRun { offset: ARRAY_DATA_OFFSET as u32, count: self.length() as u32 })
            }
            Shape::Mirror => self.mirrored_class().map_or(Slots(0..0), |class| self.run(&class.static_references)),
            _ => Slots(0..0),
        }
    }

    /// Visits every reference but a referent, from the last to the first.
    #[inline(always)]
    pub fn for_each_run(self, class: &Class, mut visit: impl FnMut(Slots)) {
        if class.shape != Shape::Plain {
            visit(self.tail(class));
        }
        for run in class.references.iter().rev() {
            visit(self.run(run));
        }
    }

    #[inline(always)]
    fn header_word(self) -> &'static AtomicU64 {
        // SAFETY: an object starts with an aligned header.
        unsafe { AtomicU64::from_ptr(self.0 as *mut u64) }
    }

    #[inline(always)]
    pub fn header(self) -> Header {
        Header(self.header_word().load(Relaxed))
    }

    #[inline(always)]
    pub fn set_header(self, header: Header) {
        self.header_word().store(header.0, Relaxed);
    }

    /// Fails with the copy's reference if another thread has forwarded the object.
    #[inline(always)]
    pub fn try_forward(self, header: Header, address: usize) -> Result<(), u32> {
        let swapped = self.header_word().compare_exchange(header.0, Header::forwarded_to(address).0, Relaxed, Relaxed);
        swapped.map(drop).map_err(|winner| winner as u32)
    }

    /// Makes a gap in the old space a *filler*: a header without a class, whose status is its size in words.
    ///
    /// # Safety
    /// The range is free memory of the heap, and not empty.
    pub unsafe fn fill(gap: Range<usize>) {
        Self(gap.start).set_header(Header(u64::from(compress(gap.len())) << 32));
    }

    #[inline(always)]
    pub fn filler_bytes(self) -> Option<usize> {
        (self.class_address() == 0).then(|| expand(self.status().get()))
    }

    /// # Safety
    /// `bytes` is this object's size. That much is free at `address`, and so are the 32 bytes from there; the 32
    /// bytes from the start of this object are mapped.
    #[inline(always)]
    pub unsafe fn copy_to(self, address: usize, bytes: usize) -> Object {
        const STRIDE: usize = COPY_OVERRUN + 8;
        let (from, to) = (self.0 as *const u8, address as *mut u8);
        // SAFETY: the caller's promise. Most objects are small, and a fixed size saves a call and its branches.
        unsafe {
            std::ptr::copy_nonoverlapping(from, to, STRIDE);
            if bytes > 2 * STRIDE {
                std::ptr::copy_nonoverlapping(from, to, bytes);
            } else if bytes > STRIDE {
                std::ptr::copy_nonoverlapping(from.add(bytes - STRIDE), to.add(bytes - STRIDE), STRIDE);
            }
        }
        Object(address)
    }
}

#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults, and x86-64 always has SSE.
    unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const i8) }
}
