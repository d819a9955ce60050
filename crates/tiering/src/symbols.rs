//! Names for generated code: in listings, and in the file from which Linux's `perf` learns them.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use rung_abi::calls::RuntimeCall;
use rung_abi::memory_map::CODE_CACHE;
use rung_abi::stubs::{CodeAddress, SharedStubs, Stubs};
use rung_interpreter::Outline;
use rung_runtime::code::CompiledCode;

/// The start and name of each shared stub, in no order.
pub(crate) fn stub_names(stubs: &SharedStubs) -> impl Iterator<Item = (CodeAddress, String)> {
    let named = [
        (stubs.call_java, "call Java"),
        (stubs.first_call, "first call"),
        (stubs.native_entry, "native entry"),
        (stubs.uncallable_entry, "uncallable entry"),
        (stubs.unwind, "unwind"),
        (stubs.deoptimize, "deoptimize"),
        (stubs.select_interface, "select interface method"),
        (stubs.profile_class, "profile class"),
        (stubs.copy_memory, "copy memory"),
    ];
    let runtime =
        [&stubs.runtime, &stubs.runtime_saving].into_iter().flat_map(|table| table.iter().zip(RuntimeCall::ALL));
    let runtime = runtime.map(|(&address, call)| (address, format!("{call:?}")));
    let intrinsics = stubs.intrinsics.iter().map(|(intrinsic, address)| (*address, format!("{intrinsic:?}")));
    let all = named.into_iter().map(|(address, name)| (address, name.to_owned())).chain(runtime).chain(intrinsics);
    all.filter(|(address, _)| *address != 0)
}

/// A line `START LENGTH name` for each piece of code. Each is written at once, so the file is whole at any exit.
#[derive(Debug)]
pub struct PerfMap(File);

impl PerfMap {
    /// `perf` looks nowhere else, whatever `TMPDIR` says.
    pub fn path() -> PathBuf {
        format!("/tmp/perf-{}.map", std::process::id()).into()
    }

    pub fn create() -> io::Result<Self> {
        // Anyone can write to the folder, so what an earlier process left is replaced, and never followed as a link.
        _ = std::fs::remove_file(Self::path());
        File::options().append(true).create_new(true).open(Self::path()).map(Self)
    }

    /// The shared stubs open the code cache, and the interpreter follows them.
    pub(crate) fn add_stubs(&self, stubs: &Stubs, interpreter: &Outline) {
        let shared =
            stub_names(&stubs.shared).chain([(CODE_CACHE.start as u32, "save or restore registers".to_owned())]);
        let shared = shared.map(|(start, name)| (start, format!("stub: {name}")));
        let interpreter = interpreter.parts().map(|(start, name)| (start, format!("tier 0: {name}")));
        let mut parts: Vec<_> = shared.chain(interpreter).collect();
        parts.sort();
        let ends = parts.iter().skip(1).map(|part| part.0).chain([stubs.interpreter.code.end]);
        self.write(
            &parts.iter().zip(ends).map(|((start, name), end)| line(*start, end - start, name)).collect::<String>(),
        );
    }

    pub(crate) fn add_method(&self, code: &CompiledCode) {
        let tier = if code.optimized().is_some() { 2 } else { 1 };
        let osr = code.osr_bci().map(|bci| format!(" (OSR at bci {bci})")).unwrap_or_default();
        self.write(&line(code.start, code.bytes, &format!("tier {tier}: {}{osr}", code.method.event_name())));
    }

    fn write(&self, lines: &str) {
        if let Err(error) = (&self.0).write_all(lines.as_bytes()) {
            tracing::warn!(%error, "the --perf-map file lacks a line");
        }
    }
}

/// A name may hold any character, but cannot start a line of its own.
fn line(start: CodeAddress, length: u32, name: &str) -> String {
    format!("{start:x} {length:x} {}\n", name.replace(char::is_control, "?"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_on_its_line() {
        assert_eq!(super::line(0x40, 26, "A::b\n0 ff c"), "40 1a A::b?0 ff c\n");
    }
}
