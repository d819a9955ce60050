//! Reads what the runtime keeps for a prepared method.

use std::ptr::with_exposed_provenance;
use std::sync::atomic::Ordering;

use rung_abi::Low;
use rung_abi::link::{Link, LinkState, Resolved};
use rung_abi::method::Method;
use rung_abi::profile::{INDEX_SPAN, IndexEntry};
use rung_classfile::bytecode::{Instruction, Operation, op};

/// A method that has its links. The instructions that it is asked about must be its own.
#[derive(Clone, Copy)]
pub struct Prepared {
    code: usize,
    links: u32,
    profile: usize,
}

impl Prepared {
    pub fn of(method: Low<Method>) -> Option<Self> {
        let code = method.code.load(Ordering::Acquire) as usize;
        let (links, profile) = (method.links.load(Ordering::Acquire), method.profile.load(Ordering::Acquire) as usize);
        (code != 0).then_some(Self { code, links, profile })
    }

    pub fn has_profile(self) -> bool {
        self.profile != 0
    }

    pub fn link(self, instruction: &Instruction<'_>) -> Option<Low<Link>> {
        use Operation::*;
        let (Ldc { .. }
        | Field { .. }
        | Invoke { .. }
        | CheckCast { .. }
        | InstanceOf { .. }
        | New { .. }
        | NewReferenceArray { .. }
        | NewMultiArray { .. }) = instruction.operation
        else {
            return None;
        };
        let operand = with_exposed_provenance::<u8>(self.code + instruction.bci as usize + 1);
        // SAFETY: the copy of the code has this instruction, with an index into the links for its operand.
        unsafe {
            let index = if instruction.opcode == op::LDC {
                operand.read().into()
            } else {
                operand.cast::<u16>().read_unaligned()
            };
            Low::from_address(self.links + u32::from(index) * size_of::<Link>() as u32)
        }
    }

    /// The address of the first profile cell of the instruction at `bci`.
    pub fn cell(self, bci: u32) -> Option<u32> {
        let index = self.has_profile().then(|| with_exposed_provenance::<IndexEntry>(self.profile))?;
        // SAFETY: a profile starts with an entry for each span of the code, and the entries never change.
        unsafe { index.add(bci as usize / INDEX_SPAN).read() }.cell_address(bci as usize)
    }
}

/// The method that a call runs for as long as that is not overridden, if the link says so much.
pub fn bound_method(link: Resolved) -> Option<Low<Method>> {
    let is_virtual = match link.state {
        LinkState::Direct => false,
        LinkState::Virtual => true,
        _ => return None,
    };
    // SAFETY: in both states the target is a method, which lives as long as any code that links to it.
    let method = unsafe { Low::<Method>::from_address(link.target) }?;
    (!is_virtual || !method.overridden.load(Ordering::Relaxed)).then_some(method)
}
