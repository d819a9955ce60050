//! The ways in which Rung runs each program.

#[derive(Debug)]
pub struct Mode {
    pub name: &'static str,
    own_options: &'static str,
    /// A campaign runs one program in this many, where the mode is slow or others do most of what it does.
    sampling: usize,
    /// Whether each process gets few programs, since `--stress gc` collects less often as a process grows older.
    restarts: bool,
}

/// Tests stay out of the method that dispatches to them, so that each has its own entries in the log. Classes are
/// loaded in real calls, so that compiled frames are on the stack when they are invalidated. Programs count on the
/// harness and on methods called `opaque…` to stay calls, and some fill the stack.
const COMMON_OPTIONS: &str = "-Xmx64m -Xss256k --verify ir --dont-compile *.Main::call \
                              --dont-inline *.Main::grow*,*.Main*::opaque*,harness.Inputs::*";

/// Loading and linking classes is the same in every process, and compiling it anew would cost more than the programs.
const RESTART_OPTIONS: &str = "--dont-compile java.io.*::*,java.net.*::*,java.security.*::*,sun.net.*::*,\
                               java.lang.ClassLoader::*,jdk.internal.loader.*::*,jdk.internal.org.*::*,\
                               java.lang.invoke.MethodTypeForm::*,java.lang.invoke.MethodType::makeImpl";
const PROGRAMS_BEFORE_RESTART: usize = 25;

pub static MODES: [Mode; 8] = [
    Mode { name: "tier0", own_options: "--tier-stop 0", sampling: 4, restarts: false },
    Mode { name: "tier1", own_options: "--tier-stop 1", sampling: 4, restarts: false },
    Mode { name: "tier2", own_options: "--tier-stop 2", sampling: 1, restarts: false },
    Mode { name: "compile", own_options: "--stress compile,gc", sampling: 1, restarts: false },
    Mode {
        name: "calls",
        own_options: "--stress compile --inline-threshold 0 --baseline-cpu",
        sampling: 2,
        restarts: false,
    },
    Mode { name: "deopt", own_options: "--stress compile,deopt", sampling: 25, restarts: false },
    Mode { name: "gc", own_options: "--stress compile,deopt,gc", sampling: 1, restarts: true },
    Mode { name: "heap", own_options: "--stress compile,deopt,gc --verify heap", sampling: 50, restarts: true },
];

impl Mode {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let names = || MODES.iter().map(|mode| mode.name).collect::<Vec<_>>().join(", ");
        MODES.iter().find(|mode| mode.name == name).ok_or_else(|| format!("expected one of {}", names()))
    }

    /// How many of a batch's programs a campaign runs.
    pub fn sample(&self, programs: usize) -> usize {
        programs.div_ceil(self.sampling)
    }

    pub(crate) fn programs_per_process(&self) -> usize {
        if self.restarts { PROGRAMS_BEFORE_RESTART } else { usize::MAX }
    }

    pub fn options(&self) -> impl Iterator<Item = &str> {
        let for_restarts = if self.restarts { RESTART_OPTIONS } else { "" };
        [COMMON_OPTIONS, for_restarts, self.own_options].into_iter().flat_map(str::split_whitespace)
    }
}
