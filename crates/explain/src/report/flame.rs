//! The samples as a tree of calls.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::Serialize;

use super::methods::Listed;
use super::{INLINED, NOT_JAVA};
use crate::model::MethodId;
use crate::model::lines::Activity;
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
    fn new(label: Label) -> Self {
        Self { label, by_kind: [0; 5], children: Vec::new() }
    }

    fn weight(&self) -> u64 {
        self.by_kind.iter().sum()
    }
}

pub fn build(run: &Run<'_>, listed: &Listed) -> Flame {
    let nodes = tree(run);
    let mut weights: Vec<_> = nodes.iter().map(Node::weight).collect();
    weights.sort_unstable_by(|a, b| b.cmp(a));
    let too_few = weights.get(MOST_FRAMES).map_or(0, |&weight| weight.min(weights[0].saturating_sub(1)));

    let (mut flame, mut names, mut pending) = (Flame::default(), HashMap::new(), vec![(0, &nodes[0])]);
    while let Some((depth, node)) = pending.pop() {
        if node.weight() <= too_few {
            continue;
        }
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

/// The root comes first.
fn tree(run: &Run<'_>) -> Vec<Node> {
    let (mut nodes, mut edges) = (vec![Node::new(Label::Other("all"))], HashMap::new());
    for (stack, &count) in &run.model.samples.stacks {
        let java = stack.frames.iter().rev().map(|&index| {
            let frame = run.model.samples.frames[index as usize];
            let kind = frame.tier.map_or(NOT_JAVA, |tier| if frame.is_inlined { INLINED } else { tier.min(2) });
            (Label::Method(frame.method), kind)
        });
        let top = match stack.activity {
            Activity::Java | Activity::Native => stack.frames.is_empty().then_some("[native code]"),
            Activity::Collector => Some("[garbage collector]"),
            Activity::Compiler => Some("[compiler]"),
            Activity::Runtime => Some("[VM]"),
        };
        let other = |name| (Label::Other(name), NOT_JAVA);
        let path =
            stack.is_truncated.then_some("[deeper stacks]").map(other).into_iter().chain(java).chain(top.map(other));
        let mut at = 0;
        nodes[at].by_kind[usize::from(NOT_JAVA)] += count;
        for (label, kind) in path {
            at = *edges.entry((at, label)).or_insert_with(|| {
                let child = nodes.len();
                nodes[at].children.push(child);
                nodes.push(Node::new(label));
                child
            });
            nodes[at].by_kind[usize::from(kind)] += count;
        }
    }
    nodes
}
