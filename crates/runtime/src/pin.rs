//! Holding off collections for JNI's critical sections, and taking turns to collect.

use parking_lot::{RwLock, RwLockWriteGuard};

use crate::{Thread, vm};

/// Read by each thread that has pinned the heap, and written by the one whose turn it is to collect.
static TURN: RwLock<()> = RwLock::new(());

impl Thread {
    /// Holds off collections, though no other safepoint, until [`Self::unpin_heap_to`]. Objects stay where they are.
    pub fn pin_heap(&mut self) {
        if self.pins() == 0 {
            std::mem::forget(self.blocking(|| TURN.read()));
        }
        self.pins.update(|pins| pins + 1);
    }

    pub fn pins(&self) -> usize {
        self.pins.get()
    }

    /// Undoes all calls of [`Self::pin_heap`] but the first `pins`.
    #[inline]
    pub fn unpin_heap_to(&self, pins: usize) {
        if pins < self.pins() {
            self.pins.set(pins);
            if pins == 0 {
                // SAFETY: this thread forgot a read guard when its count left 0.
                unsafe { TURN.force_unlock_read() };
            }
        }
    }

    pub(crate) fn wait_for_turn_to_collect(&mut self) -> RwLockWriteGuard<'static, ()> {
        TURN.try_write().unwrap_or_else(|| {
            self.blocking(|| {
                vm().world.spin_through_pause(|| !TURN.is_locked());
                TURN.write()
            })
        })
    }
}
