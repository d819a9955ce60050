//! A stack for signal handlers, so that a thread whose own stack is used up can still report its crash.

use std::mem::MaybeUninit;

/// Its pages are not touched until a signal comes.
const BYTES: usize = 128 << 10;

/// Belongs to the thread that made it.
pub(super) struct SignalStack {
    _memory: Box<[MaybeUninit<u8>]>,
    previous: libc::stack_t,
}

impl SignalStack {
    pub fn install() -> Self {
        let mut memory = Box::new_uninit_slice(BYTES);
        let stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: BYTES };
        let mut previous = libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        // SAFETY: the memory stays allocated until `drop` has put the previous stack back.
        unsafe { libc::sigaltstack(&stack, &mut previous) };
        Self { _memory: memory, previous }
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        // SAFETY: this is what the thread had before.
        unsafe { libc::sigaltstack(&self.previous, std::ptr::null_mut()) };
    }
}
