//! What the builder and the passes share during one compile, beside the graph.

use std::cell::RefCell;

use hashbrown::HashMap;
use rung_abi::RootSlot;
use rung_abi::code::Trap;
use rung_events::TrapReason;

use crate::Options;
use crate::decisions::Decisions;
use crate::host::{Assumed, Assumption, Host};
use crate::ir::{ClassRef, MethodRef};
use crate::passes::Fates;

pub(crate) struct Context<'a> {
    pub host: &'a dyn Host,
    pub options: &'a Options,
    pub decisions: Decisions,
    pub fates: Fates,
    pub assumptions: RefCell<Vec<Assumption>>,
    /// Constant arrays that were reached through a `@Stable` field, with the class that their elements are declared as.
    pub stable_arrays: RefCell<HashMap<RootSlot, ClassRef>>,
}

impl<'a> Context<'a> {
    pub fn new(host: &'a dyn Host, options: &'a Options) -> Self {
        let decisions = Decisions::new(options.record_decisions);
        let (fates, assumptions, stable_arrays) = Default::default();
        Self { host, options, decisions, fates, assumptions, stable_arrays }
    }

    pub fn rely_on<T>(&self, assumed: Assumed<T>) -> T {
        assumed.rely_on(&mut self.assumptions.borrow_mut())
    }

    /// The trap for guessing that `reason` never comes up at an instruction, if that guess may be made.
    pub fn guess(&self, method: MethodRef, bci: u16, reason: TrapReason) -> Option<Trap> {
        let is_allowed = self.options.speculate && !self.host.has_trapped(method, bci, reason);
        is_allowed.then_some(Trap { reason, invalidates: true, method, bci })
    }

    /// As [`Self::guess`], for a guess that rests on the method's profile.
    pub fn guess_from_profile(&self, method: MethodRef, bci: u16, reason: TrapReason) -> Option<Trap> {
        self.guess(method, bci, reason).filter(|_| self.host.has_mature_profile(method))
    }

    /// The trap for a case that compiled code has no other way to handle. If it has been taken before, a new compile
    /// would change nothing: the link's class is still being initialized, say. The runtime retires the code once the
    /// link is resolved.
    pub fn unavoidable_trap(&self, method: MethodRef, bci: u16, reason: TrapReason) -> Trap {
        Trap { reason, invalidates: self.guess(method, bci, reason).is_some(), method, bci }
    }
}
