//! The samples as a tree of calls.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

use serde::Serialize;

use super::methods::Listed;
use super::{INLINED, NOT_JAVA};
use crate::model::lines::Activity;
use crate::model::{MethodId, Stack};
use crate::run::Run;

/// The frames with the fewest samples give way.
const MOST_FRAMES: usize = 30_000;

#[derive(Default, Serialize)]
pub struct Flame {
    /// Each with the place of its method in the page.
    names: Vec<(String, Option<usize>)>,
    /// Depth, name, kind and samples; depth first, the widest callee first.
    frames: Vec<(usize, usize, u8, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Label {
    Method(MethodId),
    Other(&'static str),
}

struct Node {
    label: Label,
    /// A method that ran in several tiers is one frame, of the kind with most samples.
    by_kind: [u64; 5],
    children: Vec<usize>,
}

impl Node {
    fn weight(&self) -> u64 {
        self.by_kind.iter().sum()
    }
}

pub fn build(run: &Run<'_>, listed: &Listed) -> Flame {
    let nodes = tree(run);
    let (mut flame, mut names, mut pending) =
        (Flame::default(), HashMap::new(), Vec::from_iter(nodes.first().map(|root| (0, root))));
    while let Some((depth, node)) = pending.pop() {
        let name = *names.entry(node.label).or_insert_with(|| {
            flame.names.push(match node.label {
                Label::Method(method) => (run.short_name(method), listed.index_of(method)),
                Label::Other(name) => (name.to_owned(), None),
            });
            flame.names.len() - 1
        });
        let kind = (0..=NOT_JAVA).max_by_key(|&kind| node.by_kind[usize::from(kind)]).unwrap_or(NOT_JAVA);
        flame.frames.push((depth, name, kind, node.weight()));
        let mut children: Vec<_> = node.children.iter().map(|&child| (depth + 1, &nodes[child])).collect();
        children.sort_by_key(|(_, child)| (child.weight(), Reverse(child.label)));
        pending.extend(children);
    }
    flame
}

/// A frame that is not in the tree yet, with the stacks that go through it.
#[derive(Default)]
struct Candidate<'m> {
    by_kind: [u64; 5],
    stacks: Vec<(&'m Stack, u64)>,
}

/// The root comes first. The widest frames are added first, so the whole tree of a long run is never built.
fn tree(run: &Run<'_>) -> Vec<Node> {
    let stacks: Vec<_> = run.model.samples.stacks.iter().map(|(stack, &count)| (stack, count)).collect();
    let total: u64 = stacks.iter().map(|(_, count)| count).sum();
    let mut candidates = vec![Candidate { by_kind: [0, 0, 0, 0, total], stacks }];
    let mut waiting = BinaryHeap::from_iter((total > 0).then_some((total, Reverse(0), None, Label::Other("all"), 0)));
    let mut nodes: Vec<Node> = Vec::new();
    while let Some((_, Reverse(index), parent, label, depth)) = waiting.pop().filter(|_| nodes.len() < MOST_FRAMES) {
        let (Candidate { by_kind, stacks }, this) = (std::mem::take(&mut candidates[index]), nodes.len());
        parent.into_iter().for_each(|parent: usize| nodes[parent].children.push(this));
        nodes.push(Node { label, by_kind, children: Vec::new() });
        let mut callees = BTreeMap::<Label, Candidate<'_>>::new();
        for (stack, count) in stacks {
            let Some((label, kind)) = frame_at(run, stack, depth) else { continue };
            let callee = callees.entry(label).or_default();
            callee.by_kind[usize::from(kind)] += count;
            callee.stacks.push((stack, count));
        }
        for (label, callee) in callees {
            waiting.push((callee.by_kind.iter().sum(), Reverse(candidates.len()), Some(this), label, depth + 1));
            candidates.push(callee);
        }
    }
    nodes
}

/// The label and kind of a stack's frame, counted from the outermost.
fn frame_at(run: &Run<'_>, stack: &Stack, depth: usize) -> Option<(Label, u8)> {
    let other = |name| (Label::Other(name), NOT_JAVA);
    let Some(depth) = depth.checked_sub(stack.is_truncated.into()) else { return Some(other("[deeper stacks]")) };
    if let Some(&index) = stack.frames.iter().rev().nth(depth) {
        let frame = run.model.samples.frames[index as usize];
        let kind = frame.tier.map_or(NOT_JAVA, |tier| if frame.is_inlined { INLINED } else { tier.min(2) });
        return Some((Label::Method(frame.method), kind));
    }
    let top = match stack.activity {
        Activity::Java | Activity::Native => stack.frames.is_empty().then_some("[native code]"),
        Activity::Collector => Some("[garbage collector]"),
        Activity::Compiler => Some("[compiler]"),
        Activity::Runtime => Some("[VM]"),
    };
    top.filter(|_| depth == stack.frames.len()).map(other)
}
