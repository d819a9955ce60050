//! What a run's log adds up to: each method's last compiles, deoptimizations summed by site, and a timeline.
//!
//! A running VM and a saved file feed it the same lines, so both give the same answers. Its size follows the size of
//! the program, not the length of the run, and has a limit.

mod code;
mod compiles;
mod deopts;
pub mod lines;
mod samples;
mod timeline;

use std::collections::{HashMap, HashSet};
use std::ops::Index;
use std::sync::Arc;

pub use code::{Call, Code, Decision, HOT_FREQUENCY, Instance, Target};
pub use deopts::{DeoptSite, Tally};
use lines::Line;
use rung_events::MethodPattern;
pub use samples::{Frame, Stack};
pub use timeline::{Interval, Timeline};

/// Past this, the model takes in only the methods that were asked about, and past twice this nothing.
pub const MEMORY_BUDGET: usize = 192 << 20;
/// What an allocation and its entry in a table add to the size of a value.
const OVERHEAD: usize = 64;

/// Text that is stored once.
pub type Name = Arc<str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MethodId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub method: MethodId,
    pub bci: u16,
    pub line: Option<u16>,
}

/// A reason's stable name, and its phrase for people.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Why {
    pub reason: Name,
    pub detail: Name,
}

pub struct Method {
    pub class: Name,
    pub name: Name,
    pub descriptor: Name,
    pub line: Option<u16>,
    pub has_reached_tier1: bool,
    pub tier2_compiles: u64,
    /// The last for calls, for each loop and for each copy.
    pub codes: Vec<Code>,
    /// The tier that it last failed to reach.
    pub failure: Option<(u8, Why)>,
    /// Why its tier 2 code was thrown away, and how often.
    pub drops: Tally<Why>,
    pub census: Option<Census>,
}

/// How a method stood at exit.
pub struct Census {
    pub tier: u8,
    /// Calls and back edges in tiers 0 and 1, if they were counted.
    pub counts: Option<(u64, u64)>,
    pub ran_since_drop: bool,
    pub is_allocation_free: bool,
    pub why: Why,
}

impl Method {
    pub fn matches(&self, pattern: &MethodPattern) -> bool {
        pattern.matches_parts(&self.class, &self.name, &self.descriptor)
    }

    /// Whether it is in the class library, which users do not edit.
    pub fn is_in_library(&self) -> bool {
        crate::words::is_in_jdk(&self.class)
    }

    /// Whether it is part of the way from a method handle's caller to its target.
    pub fn is_adapter(&self) -> bool {
        self.class.starts_with("java.lang.invoke.")
    }

    /// Its last compiles, but for loops that were compiled by themselves before the whole method was.
    pub fn final_codes(&self) -> impl Iterator<Item = &Code> {
        let whole = self.codes.iter().find(|code| code.is_entry()).map_or(0, |code| code.serial);
        self.codes.iter().filter(move |code| code.osr_bci.is_none() || code.serial > whole)
    }
}

#[derive(Default)]
pub struct Model {
    methods: Vec<Method>,
    /// By `pkg.Class::name`.
    overloads: HashMap<Box<str>, Vec<MethodId>>,
    /// By class.
    files: HashMap<Name, Name>,
    names: HashSet<Name>,
    deopts: HashMap<(Vec<Place>, Name), DeoptSite>,
    pub timeline: Timeline,
    pub samples: samples::Samples,
    /// The machine code of the hottest methods.
    pub listings: HashMap<MethodId, Vec<lines::Row>>,
    /// `None` if the log ends before the program did.
    pub exit: Option<lines::Exit>,
    /// Lines for which there was no room.
    pub skipped_lines: u64,
    open: Option<compiles::OpenCompile>,
    focus: Vec<MethodPattern>,
    budget: usize,
    weight: usize,
}

impl Index<MethodId> for Model {
    type Output = Method;

    fn index(&self, id: MethodId) -> &Method {
        &self.methods[id.0 as usize]
    }
}

impl Model {
    /// `focus` names the methods that come first when memory is short.
    pub fn new(focus: Vec<MethodPattern>, budget: usize) -> Self {
        Self { focus, budget, ..Self::default() }
    }

    pub fn ids(&self) -> impl Iterator<Item = MethodId> + use<> {
        (0..self.methods.len() as u32).map(MethodId)
    }

    pub fn file_of(&self, method: MethodId) -> Option<&str> {
        self.files.get(&self[method].class).map(|file| &**file)
    }

    pub fn is_overloaded(&self, method: MethodId) -> bool {
        let Method { class, name, .. } = &self[method];
        self.overloads.get(&*format!("{class}::{name}")).is_some_and(|overloads| overloads.len() > 1)
    }

    /// Whether it lacks the end of the run, or lines for which there was no room.
    pub fn is_partial(&self) -> bool {
        self.exit.is_none() || self.skipped_lines > 0
    }

    pub fn deopt_sites(&self) -> impl Iterator<Item = &DeoptSite> {
        self.deopts.values()
    }

    /// Takes in lines that this very process has written.
    pub fn add_record(&mut self, record: &[u8], time_us: u64) {
        for text in str::from_utf8(record).expect("JSON is text").lines() {
            let event = text.split('"').nth(3).expect("Rung's own lines start with their event");
            let line = Line::of_event(event, text).expect("Rung can read its own log");
            self.add(line, time_us);
        }
    }

    pub fn add(&mut self, line: Line, time_us: u64) {
        let mut events = Interval::default();
        match line {
            Line::Compile(line) => {
                *if line.tier == 2 { &mut events.tier2 } else { &mut events.tier1 } = 1;
                self.add_compile(line);
            }
            Line::Inline(line) => self.add_call(line),
            Line::Optimize(line) => self.add_decision(line),
            Line::CompileFailed(line) => self.add_failure(line),
            // Code that better code has replaced is no loss.
            Line::Deopt(lines::Deopt { reason, .. }) | Line::Invalidate(lines::Invalidate { reason, .. })
                if reason == "replaced" => {}
            Line::Deopt(line) => {
                events.deopts = 1;
                self.add_deopt(line);
            }
            Line::Invalidate(line) => self.add_invalidation(line),
            Line::Gc(lines::Gc { used_before, used_after, capacity, pause_us }) => {
                events = Interval { collections: 1, pause_us, used_before, used_after, capacity, ..events };
            }
            Line::Method(line) => self.add_census(line),
            Line::Exit(line) => self.exit = Some(line),
            Line::Profile(line) => self.samples.header = Some(line),
            Line::Frame(line) => self.add_frame(line),
            Line::Sample(line) => self.add_sample(line),
            Line::Listing(line) => self.add_listing(line),
            Line::Start(_) => self.exit = None,
            Line::Other => {}
        }
        self.timeline.add(time_us, events);
    }

    fn add_failure(&mut self, line: lines::CompileFailed) {
        let Some(method) = self.admit(&line.method, &line.descriptor) else { return };
        self.method_mut(method).failure = Some((line.tier, self.why(&line.reason, &line.detail)));
    }

    fn add_census(&mut self, line: lines::Census) {
        let Some(method) = self.admit(&line.method, &line.descriptor) else { return };
        self.locate(method, line.file.as_deref(), line.line);
        let mut census = Census {
            tier: line.final_tier,
            counts: line.calls.zip(line.back_edges),
            ran_since_drop: line.ran_since_drop,
            is_allocation_free: line.allocation_free,
            why: self.why(&line.reason, &line.detail),
        };
        // Several loaders may each have a class of this name. The method that got furthest stands for them.
        if let Some(mut other) = self.method_mut(method).census.take() {
            if (other.tier, other.counts) > (census.tier, census.counts) {
                std::mem::swap(&mut other, &mut census);
            }
            census.is_allocation_free &= other.is_allocation_free;
        }
        self.method_mut(method).census = Some(census);
    }

    /// Whether there is room for one more line, which counts as skipped if not.
    fn has_room(&mut self, is_in_focus: impl FnOnce(&Self) -> bool) -> bool {
        let has_room = self.weight < self.budget || (self.weight < 2 * self.budget && is_in_focus(self));
        self.skipped_lines += u64::from(!has_room);
        has_room
    }

    /// The method that a line is about, if there is room for the line.
    fn admit(&mut self, qualified: &str, descriptor: &str) -> Option<MethodId> {
        let (class, name) = split_name(qualified);
        self.has_room(|model| model.focus.iter().any(|pattern| pattern.matches_parts(class, name, descriptor)))
            .then(|| self.method(qualified, Some(descriptor)))
    }

    /// Without a descriptor, the first overload that was seen.
    fn method(&mut self, qualified: &str, descriptor: Option<&str>) -> MethodId {
        let mut known = self.overloads.get(qualified).into_iter().flatten();
        if let Some(&id) = known.find(|&&id| descriptor.is_none_or(|descriptor| *self[id].descriptor == *descriptor)) {
            return id;
        }
        let (class, name) = split_name(qualified);
        let method = Method {
            class: self.name(class),
            name: self.name(name),
            descriptor: self.name(descriptor.unwrap_or_default()),
            line: None,
            has_reached_tier1: false,
            tier2_compiles: 0,
            codes: Vec::new(),
            failure: None,
            drops: Tally::default(),
            census: None,
        };
        let id = MethodId(self.methods.len() as u32);
        self.weight += size_of::<Method>() + qualified.len() + 2 * OVERHEAD;
        self.methods.push(method);
        self.overloads.entry(qualified.into()).or_default().push(id);
        id
    }

    fn method_mut(&mut self, id: MethodId) -> &mut Method {
        &mut self.methods[id.0 as usize]
    }

    fn locate(&mut self, method: MethodId, file: Option<&str>, line: Option<u16>) {
        if let Some(file) = file.map(|file| self.name(file)) {
            self.files.insert(self[method].class.clone(), file);
        }
        self.method_mut(method).line = line.or(self[method].line);
    }

    fn place(&mut self, place: &lines::Place) -> Place {
        Place { method: self.method(&place.method, place.descriptor.as_deref()), bci: place.bci, line: place.line }
    }

    fn why(&mut self, reason: &str, detail: &str) -> Why {
        Why { reason: self.name(reason), detail: self.name(detail) }
    }

    fn name(&mut self, text: &str) -> Name {
        self.names.get(text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            self.weight += text.len() + OVERHEAD;
            self.names.insert(name.clone());
            name
        })
    }
}

fn split_name(qualified: &str) -> (&str, &str) {
    qualified.split_once("::").unwrap_or(("", qualified))
}
