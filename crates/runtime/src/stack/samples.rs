//! Samples of the receivers that tier 2 code meets at its probes, with the calls that led there.

use std::num::NonZeroU32;

use rung_abi::Low;
use rung_abi::code::Instruction;

use super::{Frame, FrameKind, JavaFrame, Walk};
use crate::code::claim_sample;
use crate::{Class, Thread, vm};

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

impl Thread {
    /// The slow path of a probe.
    pub(crate) fn sample_if_wanted(&self, class: &'static Class) {
        let Some(FrameKind::Optimized(optimized)) = self.calling_frame().map(|frame| frame.kind) else {
            unreachable!("only tier 2 code has probes")
        };
        if claim_sample(optimized.code) {
            let stack = Walk::new(self).flat_map(Frame::sampled_frames).take(MAX_FRAMES).collect();
            vm().policy.sampled(ReceiverSample { class: class.low(), stack });
        }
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
