//! The stacks that samples were taken at, as a tree from the outermost frame inwards. They outlive their methods.

use hashbrown::HashMap;
use rung_events::{Frame, Stack};

use super::Activation;

/// A deeper stack keeps its innermost frames.
pub(super) const MOST_FRAMES: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum StackId {
    Empty { is_truncated: bool },
    Node(u32),
}

#[derive(Default)]
pub(super) struct Stacks {
    frame_numbers: HashMap<Frame, u32>,
    /// Saves spelling out a frame that was seen before.
    known: HashMap<Activation, u32>,
    /// A caller's stack, and the frame on top of it.
    nodes: Vec<(StackId, u32)>,
    node_numbers: HashMap<(StackId, u32), u32>,
}

impl Stacks {
    /// `frames` are innermost first.
    pub fn add(&mut self, frames: &[Activation], is_truncated: bool) -> StackId {
        frames.iter().rev().fold(StackId::Empty { is_truncated }, |callers, &activation| {
            let node = (callers, self.frame_number(activation));
            StackId::Node(*self.node_numbers.entry(node).or_insert_with(|| {
                self.nodes.push(node);
                self.nodes.len() as u32 - 1
            }))
        })
    }

    fn frame_number(&mut self, activation: Activation) -> u32 {
        *self.known.entry(activation).or_insert_with(|| {
            let Activation { method, bci, tier, is_inlined } = activation;
            let line = bci.and_then(|bci| method.line_of(bci));
            let next = self.frame_numbers.len() as u32;
            *self
                .frame_numbers
                .entry(Frame { method: method.event_name(), bci, line, tier, is_inlined })
                .or_insert(next)
        })
    }

    /// Another method may come to have the address of one that is unloaded.
    pub fn forget_addresses(&mut self) {
        self.known.clear();
    }

    pub fn stack(&self, mut id: StackId) -> Stack {
        let mut frames = Vec::new();
        loop {
            match id {
                StackId::Empty { is_truncated } => return Stack { frames, is_truncated },
                StackId::Node(number) => {
                    let (callers, frame) = self.nodes[number as usize];
                    frames.push(frame);
                    id = callers;
                }
            }
        }
    }

    /// By number.
    pub fn frames(&self) -> Vec<Frame> {
        let mut frames: Vec<_> = self.frame_numbers.iter().collect();
        frames.sort_unstable_by_key(|&(_, number)| number);
        frames.into_iter().map(|(frame, _)| frame.clone()).collect()
    }
}
