//! What the profilers found; told once, when the program ends.

use std::time::Duration;

use crate::{Assembly, MethodName};

#[derive(Clone, Debug, Default)]
pub struct Profiles {
    /// What the stacks of both profiles index.
    pub frames: Vec<Frame>,
    pub time: Option<TimeProfile>,
    pub allocations: Option<AllocationProfile>,
    pub layouts: Option<Layouts>,
}

/// A place in a method, and how it was being run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub method: MethodName,
    pub bci: Option<u16>,
    pub line: Option<u16>,
    /// `None` for a native method, and for one that the VM has built in.
    pub tier: Option<u8>,
    /// It was compiled into the next frame of its stack.
    pub is_inlined: bool,
}

#[derive(Clone, Debug)]
pub struct Stack {
    /// Indices into [`Profiles::frames`], innermost first. A thread that runs no Java code has none.
    pub frames: Vec<u32>,
    /// Its outer frames are missing.
    pub is_truncated: bool,
}

/// What runs on top of a stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Activity {
    Java,
    Native,
    /// Linking, loading classes, exceptions, deoptimization and contended locks.
    Runtime,
    Collector,
    Compiler,
}

#[derive(Clone, Debug)]
pub struct TimeProfile {
    /// The processor time that a count of 1 stands for.
    pub interval: Duration,
    /// The most counted first.
    pub samples: Vec<Sample>,
    /// Samples for which there was no room.
    pub lost: u64,
    /// The code that `--print-assembly` chose and that has samples, the most counted first.
    pub code: Vec<SampledCode>,
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub count: u64,
    pub activity: Activity,
    pub stack: Stack,
}

#[derive(Clone, Debug)]
pub struct SampledCode {
    pub method: MethodName,
    pub tier: u8,
    pub osr_bci: Option<u16>,
    pub assembly: Assembly,
    /// By the offset of the instruction that was to run next.
    pub counts: std::collections::BTreeMap<u32, u64>,
}

#[derive(Clone, Debug)]
pub struct AllocationProfile {
    /// The mean distance between samples at the end; it starts smaller.
    pub interval_bytes: u64,
    /// The largest first.
    pub sites: Vec<AllocationSite>,
    pub history: Vec<HeapSpan>,
    pub live: LiveHeap,
}

/// Estimates for the objects of one class from one stack.
#[derive(Clone, Debug)]
pub struct AllocationSite {
    /// As source code spells it: `byte[]`.
    pub class: String,
    pub stack: Stack,
    pub samples: u64,
    pub objects: u64,
    pub bytes: u64,
    /// Those that outlived a collection which could have freed them.
    pub survived_bytes: u64,
    /// Those among [`AllocationProfile::live`].
    pub live_bytes: u64,
}

/// Some collections in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeapSpan {
    /// When the last of them ended, since the VM started.
    pub end: Duration,
    pub young: u64,
    pub full: u64,
    pub pause: Duration,
    pub most_used: u64,
    pub used_after: u64,
}

/// The reachable objects at the moment, among those that were looked at, when there were most. Its figures are exact.
#[derive(Clone, Debug, Default)]
pub struct LiveHeap {
    /// Since the VM started.
    pub time: Duration,
    pub is_at_exit: bool,
    pub bytes: u64,
    /// The largest first.
    pub classes: Vec<LiveClass>,
    /// A tree in depth-first order, the largest branch first. Small branches are left out.
    pub holders: Vec<Holder>,
}

#[derive(Clone, Debug)]
pub struct LiveClass {
    pub class: String,
    pub objects: u64,
    pub bytes: u64,
}

/// The objects of one class to which one path is the shortest from a root.
#[derive(Clone, Debug)]
pub struct Holder {
    /// 0 for the objects that a root holds.
    pub depth: u32,
    /// The last step of the path: a root, a field, or an array's class.
    pub through: String,
    pub class: String,
    pub objects: u64,
    pub bytes: u64,
    /// With all that is reached through them.
    pub total_bytes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Layouts {
    pub classes: Vec<ClassLayout>,
    /// The patterns that no class matched.
    pub unmatched: Vec<String>,
    /// The names of all classes, if a pattern is unmatched.
    pub loaded: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ClassLayout {
    pub class: String,
    pub header_bytes: u32,
    pub instance_bytes: u32,
    /// By offset.
    pub fields: Vec<FieldLayout>,
    /// The most that were seen alive at once.
    pub instances: u64,
}

#[derive(Clone, Debug)]
pub struct FieldLayout {
    pub offset: u32,
    pub bytes: u32,
    pub type_name: String,
    pub name: String,
    /// The superclass that declares it.
    pub inherited_from: Option<String>,
    /// For a reference that is not null in every instance.
    pub ownership: Option<Ownership>,
}

#[derive(Clone, Debug)]
pub struct Ownership {
    /// The instances in which the field is the only reference to its object.
    pub owned: u64,
    /// Those in which something else refers to the object too. In the rest it is null.
    pub shared: u64,
    pub merge: Merge,
}

/// What would come of moving the contents of a field's object into the object that has the field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merge {
    /// Over all instances, less what those would grow by whose field is null or shared.
    Saves {
        class: String,
        bytes: i64,
    },
    SeveralClasses,
    /// The object has this very field, as the nodes of a list do.
    Recursive,
}
