//! Finding the references in frames.

use hashbrown::HashMap;
use rung_abi::frame;
use rung_classfile::bytecode::decode;
use rung_classfile::flow::Flow;

use super::{Frame, FrameKind, JavaFrame, Operands, OptimizedFrame, Walk, word_at};
use crate::thread::Stopped;
use crate::{Method, ThreadState, vm};

/// The slots that hold references, for each state in which a collection has found a tier 0 or tier 1 frame.
#[derive(Default)]
pub(crate) struct ReferenceMaps(HashMap<(&'static Method, u16, Operands), Box<[u32]>>);

impl ReferenceMaps {
    pub fn visit_frames(&mut self, _: &Stopped<'_>, thread: &ThreadState, visit: &mut dyn FnMut(&mut usize)) {
        // SAFETY: the thread is stopped, and the maps name only words of their own frames.
        let mut visit_word = |word: *mut usize| visit(unsafe { &mut *word });
        for frame in Walk::new(thread) {
            let slot = |index: usize| word_at(frame.pointer, frame::slot_offset(index));
            match frame.kind {
                FrameKind::Native(method) => method.reference_arguments().map(slot).for_each(&mut visit_word),
                FrameKind::Unoptimized { at, operands, .. } => {
                    if at.method.flags().is_synchronized() {
                        visit_word(word_at(frame.pointer, frame::LOCK));
                    }
                    self.with_map(frame, at, operands, |map| map.iter().for_each(|&at| visit_word(slot(at as usize))));
                }
                FrameKind::Optimized(optimized) => optimized_references(frame, optimized).for_each(&mut visit_word),
            }
        }
    }

    fn with_map(&mut self, frame: Frame, at: JavaFrame, operands: Operands, visit: impl FnOnce(&[u32])) {
        let key = (at.method, at.bci, operands);
        if let Some(map) = self.0.get(&key) {
            return visit(map);
        }
        let Some((flow, map)) = at.method.flow().and_then(|flow| Some((flow, compute_map(flow, frame, at, operands)?)))
        else {
            vm().fatal(&format!("cannot find the references in {} at bci {}: its code is not valid", at.method, at.bci))
        };
        visit(&map);
        // In a subroutine the map depends on who called it.
        if !flow.has_subroutines() {
            self.0.insert(key, map);
        }
    }
}

fn compute_map(flow: &Flow<'_>, frame: Frame, at: JavaFrame, operands: Operands) -> Option<Box<[u32]>> {
    let slots = flow.slots_in_frame(at.bci.into(), |index| frame.word(frame::slot_offset(index)) as u32)?;
    let valid = match operands {
        Operands::All => slots.all().len(),
        Operands::None => slots.locals().len(),
        Operands::WithoutArguments => {
            let call = decode(flow.code().bytes, at.bci.into()).ok()?;
            slots.all().len() - call.stack_effect(at.method.class().pool())?.0
        }
    };
    Some(slots.references().filter(|&index| index < valid).map(|index| index as u32).collect())
}

fn optimized_references(frame: Frame, optimized: OptimizedFrame) -> impl Iterator<Item = *mut usize> {
    let OptimizedFrame { tables, site, .. } = optimized;
    let slots = &tables.reference_slots[site.reference_slots.start as usize..site.reference_slots.end as usize];
    let registers = (0..16).filter(move |register| site.reference_registers & 1 << register != 0);
    let saved = registers.map(move |register| frame.saved_registers().cast::<usize>().wrapping_add(register));
    slots.iter().map(move |&offset| word_at(frame.pointer, offset)).chain(saved)
}
