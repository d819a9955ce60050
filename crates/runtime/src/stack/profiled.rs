//! Stacks that stand still, as the heap's profiler sees them.

use super::{Frame, FrameKind, JavaFrame, ReferenceMaps, Walk};
use crate::profile::Activation;
use crate::thread::Stopped;
use crate::{Method, Thread};

impl Frame {
    /// Innermost first.
    fn activations(self) -> impl Iterator<Item = Activation> {
        let (tier, inlined) = match self.kind {
            FrameKind::Native(_) => (None, 0),
            FrameKind::Unoptimized { code, .. } => (Some(code.is_some().into()), 0),
            FrameKind::Optimized(frame) => (Some(2), frame.scopes().count() - 1),
        };
        self.java_frames().enumerate().map(move |(index, JavaFrame { method, bci })| Activation {
            method,
            bci: tier.and(Some(bci)),
            tier,
            is_inlined: index < inlined,
        })
    }
}

impl Thread {
    /// Newest first.
    pub(crate) fn activations(&self) -> impl Iterator<Item = Activation> {
        Walk::new(self).flat_map(Frame::activations)
    }
}

impl Stopped<'_> {
    /// Each reference in a frame, which may be 0, with the method that the frame was made for. Of each thread, the
    /// oldest frame comes first.
    pub(crate) fn locals(&self) -> Vec<(&'static Method, usize)> {
        let (mut maps, mut locals) = (ReferenceMaps::default(), Vec::new());
        for thread in self.threads() {
            let first = locals.len();
            let outermost = |frame: Frame| Some((frame.pointer, frame.java_frames().last()?.method));
            let frames: Vec<_> = Walk::new(thread).filter_map(outermost).collect();
            maps.visit_frames(self, thread, &mut |slot| {
                // A frame's slots and saved registers lie between its pointer and that of the next newer one.
                let index = frames.partition_point(|&(pointer, _)| pointer <= std::ptr::from_mut(slot).addr());
                locals.push((frames[index.min(frames.len() - 1)].1, *slot));
            });
            locals[first..].reverse();
        }
        locals
    }
}
