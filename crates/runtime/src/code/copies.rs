//! Copies of a method's tier 2 code, each of which serves what one call leads to.

use std::sync::atomic::{AtomicU32, Ordering};

use rung_abi::code::Instruction;
use rung_events::Position;

use super::CompiledCode;
use crate::Method;
use crate::metadata::low_address;
use crate::method::PolicyState;

const MAX_COPIES: usize = 16;

/// It lasts as long as its method, while its code comes and goes.
pub struct MethodCopy {
    /// The call that is further up the stack whenever the copy runs. Its class may be unloaded, so it is only compared.
    pub anchor: Instruction,
    pub anchor_position: Position,
    pub policy: PolicyState,
    /// The start of the code, or 0 while calls go to the method's own entry.
    entry: AtomicU32,
}

impl MethodCopy {
    /// Where callers find the start of the code, or 0.
    pub fn entry_address(&self) -> u32 {
        low_address(&self.entry)
    }

    pub fn has_code(&self) -> bool {
        self.entry.load(Ordering::Acquire) != 0
    }

    pub(super) fn set_code(&self, code: Option<&CompiledCode>) {
        self.entry.store(code.map_or(0, |code| code.start), Ordering::Release);
    }
}

impl PartialEq for MethodCopy {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Method {
    /// The copy for `anchor`, which is made if there is room for one more.
    pub fn copy_for(&self, anchor: Instruction) -> Option<&'static MethodCopy> {
        let copies = &mut self.history().installed.lock().copies;
        if copies.len() < MAX_COPIES && copies.iter().all(|copy| copy.anchor != anchor) {
            let anchor_position = Self::from_low(anchor.method).position(anchor.bci);
            let copy = MethodCopy { anchor, anchor_position, policy: PolicyState::default(), entry: 0.into() };
            copies.push(self.class().domain.arena.add(copy));
        }
        copies.iter().copied().find(|copy| copy.anchor == anchor)
    }
}
