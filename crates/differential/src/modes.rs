//! The ways in which Rung runs each program.

#[derive(Debug)]
pub struct Mode {
    pub name: &'static str,
    own_options: &'static str,
}

/// Tests stay out of the method that dispatches to them, so that each has its own entries in the log. Classes are
/// loaded in real calls, so that compiled frames are on the stack when they are invalidated. Programs count on
/// the harness and on methods called `opaque…` to stay calls, and some fill the stack.
const COMMON_OPTIONS: &str = "-Xmx64m -Xss512k --verify ir --dont-compile *.Main::call \
                              --dont-inline *.Main::grow*,*.Main*::opaque*,harness.Inputs::*";

pub static MODES: [Mode; 8] = [
    Mode { name: "tier0", own_options: "--tier-stop 0" },
    Mode { name: "tier1", own_options: "--tier-stop 1" },
    Mode { name: "tier2", own_options: "--tier-stop 2" },
    Mode { name: "compile", own_options: "--stress compile" },
    Mode { name: "calls", own_options: "--stress compile --inline-threshold 0" },
    Mode { name: "deopt", own_options: "--stress compile,deopt" },
    Mode { name: "gc", own_options: "--stress compile,deopt,gc" },
    Mode { name: "heap", own_options: "--stress compile,deopt,gc --verify heap" },
];

impl Mode {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let names = || MODES.iter().map(|mode| mode.name).collect::<Vec<_>>().join(", ");
        MODES.iter().find(|mode| mode.name == name).ok_or_else(|| format!("expected one of {}", names()))
    }

    /// How many of a batch's programs a campaign runs. The heap verifier makes a program take seconds.
    pub fn sample(&self, programs: usize) -> usize {
        if self.own_options.contains("--verify heap") { programs.div_ceil(50) } else { programs }
    }

    /// `--stress gc` collects less often as a process grows older.
    pub(crate) fn programs_per_process(&self) -> usize {
        if self.own_options.contains("gc") { 10 } else { usize::MAX }
    }

    pub fn options(&self) -> impl Iterator<Item = &str> {
        COMMON_OPTIONS.split(' ').chain(self.own_options.split(' '))
    }
}
