//! Finds the calls whose receivers are not those that their code was compiled for, and what to compile about it.

use rung_abi::code::Instruction;
use rung_runtime::stack::SampledFrame;

use super::{Mix, Sample, large_groups, window};

#[derive(Debug, PartialEq)]
pub(super) struct Finding {
    pub call: Instruction,
    /// If a caller is the culprit, the calls from this one up to that caller.
    pub way_up: Option<Vec<Instruction>>,
    /// The frame whose code should be compiled: the call's own, or that of a caller with receivers of its own.
    pub culprit: SampledFrame,
    /// How many samples bear it out.
    pub samples: usize,
}

/// `expected_at` gives the mix that a probe's code was compiled for, from the frames within that code.
pub(super) fn findings<'s>(
    samples: impl Iterator<Item = &'s Sample>,
    expected_at: impl Fn(&[SampledFrame]) -> Option<Mix>,
    by_caller: bool,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (path, samples) in large_groups(samples.map(|sample| (&sample.stack[..=end_of_code(sample, 0)], sample))) {
        let Some(expected) = expected_at(path) else { continue };
        if by_caller {
            find_callers(&samples, path.len(), &[&expected, &Mix::of(&samples)], &mut findings);
        }
        if let Some(samples) = since_change(&samples, &expected) {
            findings.push(Finding { call: path[0].at, way_up: None, culprit: path[path.len() - 1], samples });
        }
    }
    findings
}

/// The depth of the frame that the one at `depth` is inlined in, or as far as the sample goes.
fn end_of_code(sample: &Sample, depth: usize) -> usize {
    (depth..sample.stack.len()).find(|&at| !sample.stack[at].is_inlined).unwrap_or(sample.stack.len() - 1)
}

/// The samples of the newest windows that agree with each other and not with the code, if there are two or more.
fn since_change(samples: &[&Sample], expected: &Mix) -> Option<usize> {
    let (newest, rest) = window(samples)?;
    let mix = Some(Mix::of(newest)).filter(|mix| mix.is_narrow() && mix.differs_from(expected))?;
    let older = std::iter::successors(window(rest), |(_, rest)| window(rest)).map(|(older, _)| older);
    let agrees = |older: &&[&Sample]| Mix::of(older).differs_from(expected) && !mix.differs_from(&Mix::of(older));
    older.take_while(agrees).map(<[_]>::len).reduce(|a, b| a + b).map(|older| newest.len() + older)
}

/// Finds the nearest callers, from `depth` on, under which the call has mostly one class and not the `usual` mixes.
fn find_callers(samples: &[&Sample], depth: usize, usual: &[&Mix; 2], found: &mut Vec<Finding>) {
    let callers = samples.iter().filter_map(|&sample| Some((sample.stack.get(depth)?.at, sample)));
    for (_, samples) in large_groups(callers) {
        let mix = Mix::of(&samples);
        if mix.has_dominant_class() && usual.iter().all(|usual| mix.differs_from(usual)) {
            let (newest, end) = (samples[0], end_of_code(samples[0], depth));
            let way_up = Some(newest.calls().take(end + 1).collect());
            found.push(Finding {
                call: newest.stack[0].at,
                way_up,
                culprit: newest.stack[end],
                samples: samples.len(),
            });
        } else if !mix.has_dominant_class() {
            find_callers(&samples, depth + 1, usual, found);
        }
    }
}
