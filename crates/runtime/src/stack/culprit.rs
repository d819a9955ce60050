//! The operand that made a guess fail, for the log. A trap's frame has it only if the interpreter resumes at the very
//! instruction that was guessed about.

use rung_abi::code::SiteKind;
use rung_classfile::bytecode::op;
use rung_events::TrapReason;

use super::{Frame, OptimizedFrame};
use crate::{Class, Method, Obj, Thread};

pub(super) struct Operands<'t> {
    thread: &'t Thread,
    frame: Frame,
    optimized: OptimizedFrame,
    method: &'static Method,
    bci: u16,
    opcode: u8,
    reason: TrapReason,
}

impl<'t> Operands<'t> {
    pub fn of_trap(thread: &'t Thread, frame: Frame, optimized: OptimizedFrame) -> Option<Self> {
        let SiteKind::Trap(trap) = optimized.site.kind else { return None };
        let scope = optimized.scopes().next().filter(|scope| (scope.method, scope.bci) == (trap.method, trap.bci))?;
        let (method, bci) = (Method::from_low(scope.method), scope.bci);
        let opcode = method.bytecode()?.bytes[usize::from(bci)];
        Some(Self { thread, frame, optimized, method, bci, opcode, reason: trap.reason })
    }

    /// The class of the receiver or operand that a type guard rejected.
    pub fn class(&self) -> Option<&'static Class> {
        use TrapReason::*;
        let depth = match (self.reason, self.opcode) {
            (UnseenReceiver, op::INVOKEVIRTUAL | op::INVOKEINTERFACE) => {
                self.method.link_at(self.bci)?.argument_slots.into()
            }
            (UnseenClass | ClassCast, op::CHECKCAST | op::INSTANCEOF) | (UnseenClass | ArrayStore, op::AASTORE) => 1,
            _ => return None,
        };
        // SAFETY: these instructions take a reference at that depth.
        unsafe { self.object(depth) }.map(Obj::class)
    }

    /// The number that no guess allowed for.
    pub fn value(&self) -> Option<String> {
        use TrapReason::*;
        let int = |depth| self.bits(depth).map(|bits| bits as i32);
        let index_depth = match (self.reason, self.opcode) {
            (UnseenBranch, op::TABLESWITCH | op::LOOKUPSWITCH) => return Some(format!("case {}", int(1)?)),
            (UnseenBranch, op::IFEQ..=op::IFLE) => return Some(format!("the value {}", int(1)?)),
            (UnseenBranch, op::IF_ICMPEQ..=op::IF_ICMPLE) => return Some(format!("{} against {}", int(2)?, int(1)?)),
            (NegativeArraySize, op::NEWARRAY | op::ANEWARRAY) => return Some(format!("length {}", int(1)?)),
            (IndexOutOfBounds, op::IALOAD..=op::SALOAD) => 1,
            (IndexOutOfBounds, op::LASTORE | op::DASTORE) => 3,
            (IndexOutOfBounds, op::IASTORE..=op::SASTORE) => 2,
            _ => return None,
        };
        // SAFETY: the array lies under its index.
        let length =
            unsafe { self.object(index_depth + 1) }.map(|array| format!(" for length {}", array.array_length()));
        Some(format!("index {}{}", int(index_depth)?, length.unwrap_or_default()))
    }

    /// The top of the stack has depth 1. An object that was optimized away reads as null.
    fn bits(&self, depth: usize) -> Option<u64> {
        let slots = self.optimized.slots_of(self.optimized.scopes().next()?);
        Some(self.frame.read(self.thread, *slots.iter().rev().nth(depth - 1)?, &[]))
    }

    /// # Safety
    /// The instruction, which has not run, takes a reference at this depth.
    unsafe fn object(&self, depth: usize) -> Option<Obj<'t>> {
        // SAFETY: the caller's promise.
        unsafe { self.thread.object_at(self.bits(depth)? as usize) }
    }
}
