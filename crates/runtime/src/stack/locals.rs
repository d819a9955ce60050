//! Reading the locals of the current thread's frames.

use rung_abi::frame;

use super::{FrameKind, Walk};
use crate::{Obj, Thread};

impl Thread {
    /// A local of the frame that [`Self::frames`] yields at `depth`.
    ///
    /// # Safety
    /// The local is a reference that is live where the frame stands, and that escapes its method.
    pub unsafe fn reference_local(&self, depth: usize, slot: usize) -> Option<Obj<'_>> {
        let mut scopes =
            Walk::new(self).flat_map(|frame| frame.java_frames().enumerate().map(move |(at, _)| (frame, at)));
        let (frame, inlined_depth) = scopes.nth(depth)?;
        let address = match frame.kind {
            FrameKind::Optimized(optimized) => {
                let location = optimized.slots_of(optimized.scopes().nth(inlined_depth)?)[slot];
                frame.read(self, location, &[]) as usize
            }
            _ => frame.word(frame::slot_offset(slot)),
        };
        // SAFETY: the caller's promise; the collector keeps live references current.
        unsafe { Obj::from_address(address) }
    }
}
