//! Deoptimizations and invalidations, summed.

use super::{Code, MethodId, Model, OVERHEAD, Place, Why, lines};

/// How often each of the first few values was seen, and all together.
#[derive(Clone, Debug)]
pub struct Tally<T> {
    pub values: Vec<(T, u64)>,
    pub total: u64,
}

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self { values: Vec::new(), total: 0 }
    }
}

impl<T: PartialEq> Tally<T> {
    const MOST_VALUES: usize = 6;

    /// Counts `count` events, with the value that they have if they have one.
    pub fn add(&mut self, value: Option<T>, count: u64) {
        self.total += count;
        let Some(value) = value else { return };
        match self.values.iter().position(|(known, _)| *known == value) {
            Some(index) => self.values[index].1 += count,
            None if self.values.len() < Self::MOST_VALUES => self.values.push((value, count)),
            None => {}
        }
    }

    /// The events whose value is not listed.
    pub fn unlisted(&self) -> u64 {
        self.total - self.values.iter().map(|(_, count)| count).sum::<u64>()
    }

    pub fn commonest(&self) -> Option<&T> {
        self.values.iter().rev().max_by_key(|(_, count)| count).map(|(value, _)| value)
    }
}

#[derive(Clone)]
pub struct DeoptSite {
    /// The instruction, then the calls through which it was inlined.
    pub stack: Vec<Place>,
    pub why: Why,
    /// The classes or values that caused it.
    pub causes: Tally<String>,
}

/// A longer class name or value is cut, so that a site's size has a limit.
const LONGEST_CAUSE: usize = 200;

impl Model {
    pub(super) fn add_deopt(&mut self, line: lines::Deopt) {
        let Some(compiled) = self.admit(&line.method, &line.descriptor) else { return };
        let at = match line.at_descriptor {
            None if line.at == line.method => compiled,
            descriptor => self.method(&line.at, descriptor.as_deref()),
        };
        let mut stack = vec![Place { method: at, bci: line.bci, line: line.line }];
        stack.extend(line.callers.iter().map(|caller| self.place(caller)));
        if let Some(code) = self.code_at(compiled, line.address, None) {
            for method in stack.iter().map(|place| place.method).chain([compiled]) {
                if !code.left_through.contains(&method) {
                    code.left_through.push(method);
                }
            }
        }
        let why = self.why(&line.reason, &line.detail);
        let site = self.deopts.entry((stack.clone(), why.reason.clone())).or_insert_with(|| {
            self.weight += 2 * size_of_val(&*stack) + Tally::<String>::MOST_VALUES * (LONGEST_CAUSE + OVERHEAD);
            DeoptSite { stack, why, causes: Tally::default() }
        });
        site.causes.add(line.class.or(line.value).map(|cause| cause.chars().take(LONGEST_CAUSE).collect()), 1);
    }

    pub(super) fn add_invalidation(&mut self, line: lines::Invalidate) {
        let Some(method) = self.admit(&line.method, &line.descriptor) else { return };
        let why = self.why(&line.reason, &line.detail);
        if let Some(code) = self.code_at(method, line.address, line.osr_bci) {
            code.dropped = Some(why.clone());
        }
        self.method_mut(method).drops.add(Some(why), 1);
    }

    /// Earlier releases wrote no addresses, and had at most one code for calls and one for each loop.
    fn code_at(&mut self, method: MethodId, address: Option<u64>, osr_bci: Option<u16>) -> Option<&mut Code> {
        let mut codes = self.method_mut(method).codes.iter_mut().rev();
        codes.find(|code| code.address == address && (address.is_some() || code.osr_bci == osr_bci))
    }
}
