//! Tests of `vm-cli` as a user meets it. Their Java programs are in `tests/java`.

mod allocations;
mod bad_input;
mod browser;
mod cost_table;
mod expansions;
mod expect;
mod explain;
mod failures;
mod guide;
mod heap_profile;
mod home;
mod jit_log;
mod launcher;
mod loops;
mod perf_map;
mod profile;
mod report;
mod revisions;
mod saved_logs;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod text_logs;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static SOURCES: LazyLock<PathBuf> = LazyLock::new(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java"));
static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| support::compile(&support::java_sources(&SOURCES), "cli"));

/// Runs Rung with the test classes on its class path, and with a checked JIT log.
fn run_line(line: &str) -> (support::Outcome, Vec<serde_json::Value>) {
    support::run_logged(|rung| rung.arg("-cp").arg(&*CLASSES).args(line.split_whitespace()))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}
