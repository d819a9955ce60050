//! 32-bit pointers to memory below 2 GiB.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Deref;

/// A shared pointer into the metadata area. It compares by address, and `Option<Low<T>>` is 0 for `None`.
#[repr(transparent)]
pub struct Low<T: 'static>(NonZeroU32, PhantomData<&'static T>);

impl<T> Low<T> {
    /// Panics if `value` does not lie below 2 GiB.
    pub fn new(value: &'static T) -> Self {
        let address = i32::try_from(std::ptr::from_ref(value).expose_provenance()).ok();
        Self(address.and_then(|a| NonZeroU32::new(a as u32)).expect("metadata lies below 2 GiB"), PhantomData)
    }

    /// # Safety
    /// `address` is 0 or the address of a `T` that lives as long as the result is used.
    pub unsafe fn from_address(address: u32) -> Option<Self> {
        NonZeroU32::new(address).map(|address| Self(address, PhantomData))
    }

    pub fn address(self) -> u32 {
        self.0.get()
    }

    pub fn get(self) -> &'static T {
        // SAFETY: both constructors guarantee a live `T` at this address.
        unsafe { &*std::ptr::with_exposed_provenance(self.0.get() as usize) }
    }
}

impl<T> Deref for Low<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Low<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Low<T> {}

impl<T> PartialEq for Low<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Low<T> {}

impl<T> Hash for Low<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for Low<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// The address of a 64-bit slot in the root table. The slot holds a reference, or 0, that the collector keeps current.
///
/// Code never embeds an object's address; it loads `qword [slot]`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RootSlot(pub NonZeroU32);

impl RootSlot {
    pub fn address(self) -> u32 {
        self.0.get()
    }
}
