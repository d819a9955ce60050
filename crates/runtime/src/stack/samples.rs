//! Samples of the receivers that tier 2 code meets at its probes, with the calls that led there.
//!
//! A probe reads a page, which is closed for a short burst of samples. It is no branch, because one that has ever been
//! taken uses up room in the processor's predictor, which the tests of the receiver need.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rung_abi::Low;
use rung_abi::code::Instruction;
use rung_abi::memory_map::PROBE_PAGE;

use super::{Frame, FrameKind, JavaFrame, Walk};
use crate::{Thread, vm};

const BURST_SAMPLES: u32 = 6;
/// A probe that is reached later than this is too cold to matter.
const BURST_TIME: Duration = Duration::from_micros(150);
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

struct Burst {
    samples_left: u32,
    end: Instant,
}

/// There is one just while the page is closed.
static BURST: Mutex<Option<Burst>> = Mutex::new(None);

fn protect_probe_page(protection: libc::c_int) -> bool {
    // SAFETY: only probes read the page, and the signal handler expects their faults.
    unsafe { libc::mprotect(PROBE_PAGE.start as *mut _, PROBE_PAGE.len(), protection) == 0 }
}

/// Has the next probes that any thread reaches give their samples to the tier policy.
pub fn request_samples() {
    let mut burst = BURST.lock();
    if burst.is_some() || protect_probe_page(libc::PROT_NONE) {
        *burst = Some(Burst { samples_left: BURST_SAMPLES, end: Instant::now() + BURST_TIME });
    }
}

/// Whether the burst has room for one more sample. Ends it if that is the last.
fn claim_sample() -> bool {
    let mut current = BURST.lock();
    let Some(burst) = current.as_mut() else { return false };
    let is_in_time = Instant::now() < burst.end;
    burst.samples_left = burst.samples_left.saturating_sub(1);
    if (!is_in_time || burst.samples_left == 0) && protect_probe_page(libc::PROT_READ) {
        *current = None;
    }
    is_in_time
}

impl Thread {
    /// The slow path of a probe.
    pub(crate) fn sample_if_wanted(&self) {
        claim_sample().then(|| self.sample()).flatten().into_iter().for_each(|sample| vm().policy.sampled(sample));
    }

    fn sample(&self) -> Option<ReceiverSample> {
        let frame = self.calling_frame()?;
        let FrameKind::Optimized(optimized) = frame.kind else { return None };
        let scope = optimized.scopes().next()?;
        let link = JavaFrame::from(scope).method.link_at(scope.bci)?;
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
