//! Typed events of the JIT and the collector, with their reasons.
//!
//! Events own their text, and know nothing of how they are shown.

mod census;
mod compile;
mod decision;
mod deopt;
mod gc;
mod inline;
mod pattern;
mod profile;

use std::sync::Arc;

pub use census::*;
pub use compile::*;
pub use decision::*;
pub use deopt::*;
pub use gc::*;
pub use inline::*;
pub use pattern::*;
pub use profile::*;

#[derive(Clone, Debug)]
pub enum Event {
    Census(Census),
    Compile(Box<Compile>),
    CompileFailed(CompileFailed),
    Deopt(Deopt),
    Invalidate(Invalidate),
    Gc(Gc),
    Profiles(Box<Profiles>),
}

/// Receives events from any thread. Making an event costs time, so producers first ask what is wanted.
pub trait EventSink: Send + Sync {
    fn wants(&self, topic: Topic) -> bool;
    /// Whether the machine code of this method is wanted with its `Compile` event.
    fn wants_assembly(&self, method: &MethodName, tier: u8) -> bool;
    /// Whether the census should have a method that never ran.
    fn asks_about(&self, method: &dyn Fn() -> MethodName) -> bool;
    fn emit(&self, event: Event);
    /// The program has ended with this status. Says what was asked about the run, and gives the process's status.
    fn finish(&self, status: i32) -> i32;
    /// Writes out all that was emitted; called before the process ends.
    fn flush(&self);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// `Compile`, `CompileFailed` and `Invalidate`.
    Compilation,
    /// The call sites of a `Compile`.
    Inlining,
    /// The decisions of a `Compile`.
    Optimizations,
    Deopt,
    Gc,
    Census,
}

/// Cheap to clone, since a compile names some methods hundreds of times.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodName(Arc<(NameParts, String)>);

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct NameParts {
    /// As `Class.getName` gives it: `java.util.Map$Entry`.
    pub class: String,
    pub name: String,
    pub descriptor: String,
    pub source_file: Option<String>,
}

impl From<NameParts> for MethodName {
    fn from(parts: NameParts) -> Self {
        let qualified = [&parts.class, "::", &parts.name].concat();
        Self(Arc::new((parts, qualified)))
    }
}

impl MethodName {
    /// Such as `java.util.Map$Entry::getKey`.
    pub fn qualified(&self) -> &str {
        &self.0.1
    }
}

impl std::ops::Deref for MethodName {
    type Target = NameParts;

    fn deref(&self) -> &NameParts {
        &self.0.0
    }
}

impl std::fmt::Display for MethodName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.qualified())
    }
}

/// An instruction in a method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub method: MethodName,
    pub bci: u16,
    pub line: Option<u16>,
}
