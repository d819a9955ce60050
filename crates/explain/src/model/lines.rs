//! The lines of the log as they are read. Unknown events and fields are skipped, and fields that an earlier release
//! did not write are optional.

use std::borrow::Cow;

use serde::Deserialize;

pub enum Line {
    Start(Start),
    Compile(Compile),
    CompileFailed(CompileFailed),
    Inline(Inline),
    Optimize(Optimize),
    Deopt(Deopt),
    Invalidate(Invalidate),
    Gc(Gc),
    Method(Census),
    Exit(Exit),
    Profile(Profile),
    Frame(Frame),
    Sample(Sample),
    Listing(Listing),
    Other,
}

impl Line {
    /// Gives the line's time too, in microseconds.
    pub fn parse(bytes: &[u8]) -> serde_json::Result<(Self, u64)> {
        // Serde's own tagged enums would first copy each line into a tree, which takes longer than a second scan.
        #[derive(Deserialize)]
        struct Head<'a> {
            #[serde(borrow)]
            event: Cow<'a, str>,
            #[serde(default)]
            time_us: u64,
        }
        let text = str::from_utf8(bytes).map_err(serde::de::Error::custom)?;
        let Head { event, time_us } = serde_json::from_str(text)?;
        Ok((Self::of_event(&event, text)?, time_us))
    }

    pub fn of_event(event: &str, text: &str) -> serde_json::Result<Self> {
        use serde_json::from_str as fields;
        Ok(match event {
            "start" => Self::Start(fields(text)?),
            "compile" => Self::Compile(fields(text)?),
            "compile_failed" => Self::CompileFailed(fields(text)?),
            "inline" => Self::Inline(fields(text)?),
            "optimize" => Self::Optimize(fields(text)?),
            "deopt" => Self::Deopt(fields(text)?),
            "invalidate" => Self::Invalidate(fields(text)?),
            "gc" => Self::Gc(fields(text)?),
            "method" => Self::Method(fields(text)?),
            "exit" => Self::Exit(fields(text)?),
            "profile" => Self::Profile(fields(text)?),
            "frame" => Self::Frame(fields(text)?),
            "sample" => Self::Sample(fields(text)?),
            "listing" => Self::Listing(fields(text)?),
            _ => Self::Other,
        })
    }
}

#[derive(Deserialize)]
pub struct Start {
    pub format: u32,
    #[serde(default)]
    pub vm_version: String,
}

#[derive(Deserialize)]
pub struct Place {
    pub method: String,
    pub descriptor: Option<String>,
    pub bci: u16,
    pub line: Option<u16>,
}

#[derive(Deserialize)]
pub struct Compile {
    pub method: String,
    pub descriptor: String,
    pub tier: u8,
    pub address: Option<u64>,
    pub osr_bci: Option<u16>,
    pub copy_for: Option<Place>,
    pub file: Option<String>,
    pub line: Option<u16>,
    pub lower_tier_calls: u64,
    pub code_bytes: u32,
}

#[derive(Deserialize)]
pub struct CompileFailed {
    pub method: String,
    pub descriptor: String,
    pub tier: u8,
    pub reason: String,
    pub detail: String,
}

#[derive(Deserialize)]
pub struct Inline {
    pub depth: usize,
    pub bci: u16,
    pub line: Option<u16>,
    pub declared: String,
    pub callee: String,
    pub callee_descriptor: String,
    pub bytecode_bytes: u32,
    pub inlined: bool,
    pub called: Option<bool>,
    pub binding: String,
    pub dispatches: Option<bool>,
    pub others: Option<String>,
    pub frequency: Option<f32>,
    pub share: Option<f32>,
    pub receivers: Vec<Receiver>,
    pub other_receivers: u64,
    pub reason: String,
    pub detail: String,
}

#[derive(Deserialize)]
pub struct Receiver {
    pub class: String,
    pub count: u64,
    pub holder: Option<String>,
}

#[derive(Deserialize)]
pub struct Optimize {
    pub pass: String,
    pub applied: bool,
    pub at: String,
    pub bci: u16,
    pub line: Option<u16>,
    pub callers: Vec<Place>,
    pub obstacle: Option<Place>,
    pub class: Option<String>,
    pub escape: Option<String>,
    pub reason: String,
    pub detail: String,
}

#[derive(Deserialize)]
pub struct Deopt {
    pub method: String,
    pub descriptor: String,
    pub address: Option<u64>,
    pub at: String,
    pub at_descriptor: Option<String>,
    pub bci: u16,
    pub line: Option<u16>,
    #[serde(default)]
    pub callers: Vec<Place>,
    pub class: Option<String>,
    pub value: Option<String>,
    pub reason: String,
    pub detail: String,
}

#[derive(Deserialize)]
pub struct Invalidate {
    pub method: String,
    pub descriptor: String,
    pub address: Option<u64>,
    pub osr_bci: Option<u16>,
    pub reason: String,
    pub detail: String,
}

#[derive(Deserialize)]
pub struct Gc {
    pub used_before: u64,
    pub used_after: u64,
    pub capacity: u64,
    pub pause_us: u64,
}

#[derive(Deserialize)]
pub struct Census {
    pub method: String,
    pub descriptor: String,
    pub file: Option<String>,
    pub line: Option<u16>,
    pub final_tier: u8,
    pub calls: Option<u64>,
    pub back_edges: Option<u64>,
    pub ran_since_drop: bool,
    pub allocation_free: bool,
    pub reason: String,
    pub detail: String,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Exit {
    pub status: i32,
    pub classes_unloaded: u64,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Profile {
    pub interval_us: u64,
    pub lost: u64,
}

#[derive(Deserialize)]
pub struct Frame {
    pub id: u32,
    pub method: String,
    pub descriptor: String,
    pub file: Option<String>,
    pub bci: Option<u16>,
    pub line: Option<u16>,
    pub tier: Option<u8>,
    pub inlined: bool,
}

#[derive(Deserialize)]
pub struct Sample {
    pub count: u32,
    pub activity: Activity,
    pub stack: Vec<u32>,
    pub truncated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Java,
    Native,
    Collector,
    Compiler,
    #[serde(other)]
    Runtime,
}

#[derive(Deserialize)]
pub struct Listing {
    pub method: String,
    pub descriptor: String,
    pub rows: Vec<Row>,
}

#[derive(Deserialize)]
pub struct Row {
    pub text: String,
    pub samples: u32,
}
