//! Readying a method for its first run: the interpreter's copy of its code, and its links.

use std::sync::atomic::{AtomicU8, Ordering};

use hashbrown::HashMap;
use parking_lot::Mutex;
use rung_abi::link::Link;
use rung_abi::method::Preparation;
use rung_abi::stubs::CodeAddress;
use rung_classfile::bytecode::{Instruction, InvokeKind, Operation, op};
use rung_classfile::{ConstantPool, descriptor};

use super::Method;
use crate::metadata::{low_address, low_slice};
use crate::{BasicType, vm};

static PREPARING: Mutex<()> = Mutex::new(());

impl Method {
    pub fn is_prepared(&self) -> bool {
        self.code.load(Ordering::Acquire) != 0
    }

    /// Does nothing for a method that is prepared or has no bytecode. Never reaches a safepoint.
    pub fn prepare(&'static self) {
        let _preparing = PREPARING.lock();
        let Some(code) = self.bytecode().filter(|_| !self.is_prepared()) else { return };
        let (arena, pool) = (&self.class().domain.arena, self.class().pool());
        let copy = arena.copy(code.bytes);
        let mut sites: Vec<Instruction<'_>> =
            code.instructions().flatten().filter(|at| pool_index(at).is_some()).collect();
        // The operand of `ldc` is one byte, so its links come first.
        sites.sort_by_key(|site| site.opcode != op::LDC);

        let mut links = Vec::with_capacity(sites.len());
        let mut shared = HashMap::with_capacity(sites.len());
        for site in &sites {
            let index = pool_index(site).expect("sites have a pool operand");
            let own_bci = if site.opcode == op::INVOKEDYNAMIC { site.bci } else { 0 };
            let link = *shared.entry((site.opcode, index, own_bci)).or_insert_with(|| {
                links.push(unresolved_link(pool, site, index));
                links.len() as u16 - 1
            });
            let operand = &mut copy[site.bci as usize + 1..];
            match site.opcode {
                op::LDC => operand[0] = link as u8,
                _ => operand[..2].copy_from_slice(&link.to_ne_bytes()),
            }
        }
        let links = arena.add_all(links.into_iter());
        self.links.store(low_address(links), Ordering::Release);
        let mut preparation = Preparation {
            original: code.bytes,
            copy,
            handlers: arena.add_defaults(code.bytes.len()),
            links,
            is_synchronized: self.flags().is_synchronized(),
            result: self.return_type(),
        };
        vm().policy.prepare(self, &mut preparation);
        self.handler_base.store(preparation.handler_base(), Ordering::Release);
        self.code.store(low_address(copy), Ordering::Release);
        self.set_body(self.interpreter_entry());
    }

    pub(crate) fn interpreter_entry(&self) -> CodeAddress {
        let entries = &vm().stubs.interpreter.entries[usize::from(self.flags().is_synchronized())];
        entries[usize::from(self.argument_slots).min(entries.len() - 1)]
    }

    /// The link of the instruction at `bci`; `None` if it has no pool operand, or the method is not prepared.
    pub fn link_at(&self, bci: u16) -> Option<&'static Link> {
        let original = self.bytecode().filter(|_| self.is_prepared())?.bytes;
        let instruction = rung_classfile::bytecode::decode(original, bci.into()).ok()?;
        pool_index(&instruction)?;
        // SAFETY: the copy is as long as the original; the interpreter rewrites opcodes in it, hence the atomics.
        let copy = unsafe { low_slice::<AtomicU8>(self.code.load(Ordering::Acquire), original.len()) };
        let byte = |at: usize| copy[usize::from(bci) + at].load(Ordering::Relaxed);
        let index = if instruction.opcode == op::LDC { byte(1).into() } else { u16::from_ne_bytes([byte(1), byte(2)]) };
        // SAFETY: `prepare` wrote this index, so the array reaches that far.
        unsafe { low_slice::<Link>(self.links.load(Ordering::Acquire), usize::from(index) + 1) }.last()
    }
}

fn pool_index(instruction: &Instruction<'_>) -> Option<u16> {
    use Operation::*;
    match instruction.operation {
        Ldc { index, .. }
        | Field { index, .. }
        | Invoke { index, .. }
        | New { index }
        | NewReferenceArray { index }
        | NewMultiArray { index, .. }
        | CheckCast { index }
        | InstanceOf { index } => Some(index),
        _ => None,
    }
}

fn unresolved_link(pool: &ConstantPool<'_>, site: &Instruction<'_>, index: u16) -> Link {
    let descriptor = || pool.descriptor_of(index).unwrap_or_default();
    let (value_type, argument_slots) = match site.operation {
        Operation::Ldc { .. } => (pool.loadable_kind(index).map_or(BasicType::Void, |kind| kind.basic_type()), 0),
        Operation::Field { .. } => (BasicType::of(descriptor()), 0),
        Operation::Invoke { kind, .. } => {
            let slots = descriptor::parameter_slots(descriptor()) + usize::from(InvokeKind::has_receiver(kind));
            (descriptor::return_type(descriptor()), slots as u8)
        }
        _ => (BasicType::Reference, 0),
    };
    Link::unresolved(site.opcode, index, value_type, argument_slots)
}
