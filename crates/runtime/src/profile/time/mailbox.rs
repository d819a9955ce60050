//! Hands large records from signal handlers to a thread, with no lock, no allocation and no order.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};

const EMPTY: u8 = 0;
const IN_USE: u8 = 1;
const FULL: u8 = 2;

pub(super) struct Mailbox<T> {
    states: Box<[AtomicU8]>,
    /// Writers take the first empty one, so the pages of the rest are never touched.
    slots: Box<[MaybeUninit<UnsafeCell<T>>]>,
    lost: AtomicU64,
}

// SAFETY: a slot is touched only by the thread that has moved its state to `IN_USE`.
unsafe impl<T: Send> Sync for Mailbox<T> {}

impl<T: Default + Copy> Mailbox<T> {
    pub fn new(capacity: usize) -> Self {
        let states = std::iter::repeat_with(|| AtomicU8::new(EMPTY)).take(capacity).collect();
        Self { states, slots: Box::new_uninit_slice(capacity), lost: AtomicU64::new(0) }
    }

    /// Each slot in this state that the caller wins. It must store the slot's next state.
    fn claim(&self, wanted: u8) -> impl Iterator<Item = (&AtomicU8, *mut T)> {
        let wins = move |state: &AtomicU8| {
            state.load(Relaxed) == wanted && state.compare_exchange(wanted, IN_USE, Acquire, Relaxed).is_ok()
        };
        let slots = self.slots.iter().map(|slot| UnsafeCell::raw_get(slot.as_ptr()));
        self.states.iter().zip(slots).filter(move |(state, _)| wins(state))
    }

    /// Has `fill` complete a default record, if there is room for one.
    pub fn post(&self, fill: impl FnOnce(&mut T)) {
        let Some((state, slot)) = self.claim(EMPTY).next() else {
            self.lost.fetch_add(1, Relaxed);
            return;
        };
        // SAFETY: the slot is claimed, and is written before it is borrowed.
        fill(unsafe {
            slot.write(T::default());
            &mut *slot
        });
        state.store(FULL, Release);
    }

    /// Passes by the records that are still being written.
    pub fn take_all(&self, mut read: impl FnMut(&T)) {
        for (state, slot) in self.claim(FULL) {
            // SAFETY: the slot is claimed, and was full.
            read(unsafe { &*slot });
            state.store(EMPTY, Release);
        }
    }

    pub fn lost(&self) -> u64 {
        self.lost.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_record_is_read_whole_and_once_or_counted_as_lost() {
        const EACH: u64 = 20_000;
        let mailbox = Mailbox::<[u64; 8]>::new(4);
        let mut seen = std::collections::HashSet::new();
        let mut read = |record: &[u64; 8]| assert!(*record == [record[0]; 8] && seen.insert(record[0]), "{record:?}");
        std::thread::scope(|scope| {
            let write = |first| (first..first + EACH).for_each(|number| mailbox.post(|record| record.fill(number)));
            let writers = [0, EACH].map(|first| scope.spawn(move || write(first)));
            while !writers.iter().all(|writer| writer.is_finished()) {
                mailbox.take_all(&mut read);
            }
        });
        mailbox.take_all(&mut read);
        assert!(seen.len() >= 4);
        assert_eq!(seen.len() as u64 + mailbox.lost(), 2 * EACH);
    }
}
