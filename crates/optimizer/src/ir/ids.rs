//! Typed 32-bit indices, and the dense tables that they index.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(NonZeroU32);

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $prefix, self.index())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self, f)
            }
        }
    )*};
}

ids! {
    /// A node, and the value that it computes.
    Value "v",
    Block "b",
    StateId "s",
    SwitchId "switch",
    VirtualId "virtual",
    KernelId "kernel",
    LoopId "loop",
    /// The inliner's record of a call.
    CallId "call",
}

/// A vector indexed by one kind of id.
#[derive(Clone, Debug)]
pub struct Table<K, T>(Vec<T>, PhantomData<K>);

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Id, T> Table<K, T> {
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self(vec![value; len], PhantomData)
    }

    /// Makes room for ids that were created after the table.
    pub fn grow(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        if len > self.0.len() {
            self.0.resize(len, value);
        }
    }

    #[inline]
    pub fn push(&mut self, value: T) -> K {
        self.0.push(value);
        K::from_index(self.0.len() - 1)
    }

    #[inline]
    pub fn get(&self, id: K) -> Option<&T> {
        self.0.get(id.index())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, T> {
        (0..self.0.len()).map(K::from_index)
    }

    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.0.iter_mut()
    }
}

impl<K: Id, T> Index<K> for Table<K, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: K) -> &T {
        &self.0[id.index()]
    }
}

impl<K: Id, T> IndexMut<K> for Table<K, T> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut T {
        &mut self.0[id.index()]
    }
}
