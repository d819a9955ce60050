//! Samples of the receivers that tier 2 code meets at its probes, with the calls that led there.
//!
//! A probe is a poll, so it costs one comparison until a thread is asked for samples. Then the thread's polls take
//! their slow path for a short burst.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use rung_abi::Low;
use rung_abi::code::{Instruction, SiteKind};
use rung_classfile::bytecode::op;

use super::{Frame, FrameKind, JavaFrame, Walk};
use crate::{Thread, vm};

/// A burst ends after this many polls, of which a sample counts as several.
const BURST_POLLS: u32 = 64;
const POLLS_FOR_A_SAMPLE: u32 = 4;
/// Enough to get from a stream's last stage, or a sort's comparator, to the code that made it.
const MAX_FRAMES: usize = 20;

pub struct ReceiverSample {
    pub class: Low<rung_abi::class::Class>,
    /// The call that has this receiver, then its callers.
    pub stack: Box<[SampledFrame]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SampledFrame {
    pub at: Instruction,
    /// The start of the tier 2 code that runs the frame. The frames that are inlined in it have the same.
    pub code: Option<NonZeroU32>,
    pub is_inlined: bool,
}

/// How many more of a thread's polls may take a sample.
#[derive(Default)]
pub(crate) struct Burst(AtomicU32);

impl Burst {
    pub fn start(&self) {
        self.0.store(BURST_POLLS, Ordering::SeqCst);
    }

    pub fn is_on(&self) -> bool {
        self.0.load(Ordering::SeqCst) > 0
    }

    fn spend(&self, polls: u32) {
        self.0.store(self.0.load(Ordering::Relaxed).saturating_sub(polls), Ordering::Relaxed);
    }

    pub fn count_poll(&self) {
        self.spend(1);
    }
}

impl Thread {
    /// Called first in the slow path of a poll.
    pub(crate) fn sample_if_wanted(&self) {
        if let Some(sample) = self.burst.is_on().then(|| self.sample()).flatten() {
            self.burst.spend(POLLS_FOR_A_SAMPLE);
            vm().policy.sampled(sample);
        }
    }

    fn sample(&self) -> Option<ReceiverSample> {
        let frame = self.calling_frame()?;
        let FrameKind::Optimized(optimized) = frame.kind else { return None };
        let scope = optimized.scopes().next().filter(|_| optimized.site.kind == SiteKind::Reexecute)?;
        let link = JavaFrame::from(scope).method.link_at(scope.bci)?;
        if !matches!(link.opcode, op::INVOKEVIRTUAL | op::INVOKEINTERFACE) {
            return None;
        }
        let location = *optimized.slots_of(scope).iter().rev().nth(usize::from(link.argument_slots) - 1)?;
        // SAFETY: the call has not run, so this operand is its receiver.
        let receiver = unsafe { self.object_at(frame.read(self, location, &[]) as usize) }?;
        let stack = Walk::new(self).flat_map(Frame::sampled_frames).take(MAX_FRAMES).collect();
        Some(ReceiverSample { class: receiver.class().low(), stack })
    }
}

impl Frame {
    fn sampled_frames(self) -> impl Iterator<Item = SampledFrame> {
        let (code, inlined) = match self.kind {
            FrameKind::Optimized(optimized) => (NonZeroU32::new(optimized.code.start), optimized.scopes().count() - 1),
            _ => (None, 0),
        };
        self.java_frames().enumerate().map(move |(depth, JavaFrame { method, bci })| SampledFrame {
            at: Instruction { method: method.low(), bci },
            code,
            is_inlined: depth < inlined,
        })
    }
}
