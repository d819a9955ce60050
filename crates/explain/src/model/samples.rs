//! The stacks that the profiler saw.

use std::collections::HashMap;

use super::lines::{self, Activity};
use super::{MethodId, Model, OVERHEAD, Place};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Frame {
    pub method: MethodId,
    pub bci: Option<u16>,
    pub line: Option<u16>,
    /// `None` for a native method.
    pub tier: Option<u8>,
    /// It was compiled into the next frame of its stack.
    pub is_inlined: bool,
}

impl Frame {
    pub fn place(self) -> Option<Place> {
        Some(Place { method: self.method, bci: self.bci?, line: self.line })
    }
}

#[derive(PartialEq, Eq, Hash)]
pub struct Stack {
    pub activity: Activity,
    pub is_truncated: bool,
    /// Indices into [`Samples::frames`], innermost first.
    pub frames: Box<[u32]>,
}

#[derive(Default)]
pub struct Samples {
    pub header: Option<lines::Profile>,
    pub frames: Vec<Frame>,
    pub stacks: HashMap<Stack, u64>,
    /// By the number that the log last gave to the frame.
    numbers: HashMap<u32, u32>,
    indices: HashMap<Frame, u32>,
}

impl Model {
    pub(super) fn add_frame(&mut self, line: lines::Frame) {
        let Some(method) = self.admit(&line.method, &line.descriptor) else { return };
        self.locate(method, line.file.as_deref(), None);
        let frame = Frame { method, bci: line.bci, line: line.line, tier: line.tier, is_inlined: line.inlined };
        let Samples { frames, numbers, indices, .. } = &mut self.samples;
        let index = *indices.entry(frame).or_insert_with(|| {
            frames.push(frame);
            self.weight += OVERHEAD;
            frames.len() as u32 - 1
        });
        self.weight += numbers.insert(line.id, index).map_or(OVERHEAD, |_| 0);
    }

    pub(super) fn add_sample(&mut self, line: lines::Sample) {
        if !self.has_room(|_| false) {
            return;
        }
        let frames: Box<[u32]> = line.stack.iter().filter_map(|id| self.samples.numbers.get(id).copied()).collect();
        let weight = size_of_val(&*frames) + OVERHEAD;
        let stack = Stack { activity: line.activity, is_truncated: line.truncated, frames };
        *self.samples.stacks.entry(stack).or_insert_with(|| {
            self.weight += weight;
            0
        }) += u64::from(line.count);
    }

    pub(super) fn add_listing(&mut self, line: lines::Listing) {
        let Some(method) = self.admit(&line.method, &line.descriptor) else { return };
        let weight = |rows: &[lines::Row]| rows.iter().map(|row| row.text.len() + OVERHEAD).sum::<usize>();
        self.weight += weight(&line.rows);
        self.weight -= weight(&self.listings.insert(method, line.rows).unwrap_or_default());
    }
}
