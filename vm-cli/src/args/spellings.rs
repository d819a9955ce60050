//! What each of `java`'s options is called in Rung.

use crate::error::{Error, Result};

#[derive(Debug, PartialEq, Eq)]
pub enum Meaning {
    /// An option of [`super::Flags`], with its value after `=` if it has one.
    Flag(String),
    /// Asks for what Rung does anyway.
    Redundant,
    /// Tunes something that Rung does not have.
    Ignored,
}

/// Spellings whose value is the next word.
pub const SEPARATE_VALUE: [(&str, &str); 4] =
    [("-cp", "--class-path"), ("-classpath", "--class-path"), ("-p", "--module-path"), ("-d", "--describe-module")];

const WHOLE: &[(&[&str], &str)] = &[
    (&["-h", "-?", "-help", "-X", "--help-extra"], "--help"),
    (&["-version", "-fullversion"], "--print-version=stderr"),
    (&["--version", "--full-version"], "--print-version=stdout"),
    (&["-showversion"], "--print-version=stderr-then-run"),
    (&["--show-version"], "--print-version=stdout-then-run"),
    (&["-Xint", "-XX:TieredStopAtLevel=0"], "--tier-stop=0"),
    (&["-XX:TieredStopAtLevel=1", "-XX:TieredStopAtLevel=2", "-XX:TieredStopAtLevel=3"], "--tier-stop=1"),
    (&["-Xmixed", "-XX:TieredStopAtLevel=4"], "--tier-stop=2"),
    (&["-Xcomp"], "--stress=compile"),
    (&["-XX:UseAVX=0", "-XX:UseAVX=1"], "--baseline-cpu"),
    (&["-Xbatch", "-XX:-BackgroundCompilation"], "--sync-compile"),
    (&["-XX:-Inline"], "--inline-threshold=0"),
    (&["-XX:+PrintCompilation"], "--print-compilation"),
    (&["-XX:+PrintInlining"], "--print-inlining"),
    (&["-verbose:gc", "-Xlog:gc", "-XX:+PrintGC"], "--print-gc"),
    (&["-ea", "-enableassertions"], "--assertions=on"),
    (&["-da", "-disableassertions"], "--assertions=off"),
    (&["-esa", "-enablesystemassertions"], "--assertions=on-system"),
    (&["-dsa", "-disablesystemassertions"], "--assertions=off-system"),
    (&["-XshowSettings"], "--show-settings=all"),
    (&["-Xdiag"], "--property=sun.java.launcher.diag=true"),
];

/// The rest of the word is the value.
const PREFIXES: &[(&[&str], &str)] = &[
    (&["-D"], "--property="),
    (&["-Xmx", "-XX:MaxHeapSize="], "--max-heap="),
    (&["-Xms", "-XX:InitialHeapSize="], "--initial-heap="),
    (&["-Xss"], "--stack-size="),
    (&["-XX:MaxDirectMemorySize="], "--max-direct-memory="),
    (&["-XX:ReservedCodeCacheSize="], "--code-cache="),
    (&["-XX:FreqInlineSize="], "--inline-threshold="),
    (&["-XX:MaxInlineLevel="], "--inline-depth="),
    (&["-XX:MaxRecursiveInlineLevel="], "--inline-recursion="),
    (&["-ea:", "-enableassertions:"], "--assertions=on:"),
    (&["-da:", "-disableassertions:"], "--assertions=off:"),
    (&["-XshowSettings:"], "--show-settings="),
    (&["-Xbootclasspath/a:"], "--boot-class-path="),
];

const REDUNDANT: &[&str] = &["-server", "-client", "-Xshare:off", "-Xshare:auto", "-Xverify:remote", "-Xdebug"];

const IGNORED_PREFIXES: &[&str] = &[
    "-XX:",
    "-Xlog",
    "-Xmn",
    "-Xshare:",
    "-Xverify",
    "-noverify",
    "-Xnoclassgc",
    "-Xcheck:",
    "-Xrs",
    "-Xfuture",
    "-verbose",
    "-splash:",
    "--illegal-access=",
];

const UNSUPPORTED_PREFIXES: &[(&[&str], &str)] = &[
    (&["-javaagent:"], "Java agents"),
    (&["-agentlib:", "-agentpath:", "-Xrun"], "JVMTI agents, debuggers among them"),
    (&["-XX:StartFlightRecording", "-XX:FlightRecorderOptions", "-XX:+FlightRecorder"], "Flight Recorder (JFR)"),
];

/// `None` if `java` has no such option.
pub fn translate(option: &str) -> Result<Option<Meaning>> {
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| option.strip_prefix(prefix));
    if let Some((_, feature)) = UNSUPPORTED_PREFIXES.iter().find(|(prefixes, _)| after(prefixes).is_some()) {
        return Err(Error::new(format!("{option}: Rung does not support {feature}"), "Leave the option out."));
    }
    Ok(if let Some((_, flag)) = WHOLE.iter().find(|(spellings, _)| spellings.contains(&option)) {
        Some(Meaning::Flag((*flag).to_owned()))
    } else if let Some((flag, value)) = PREFIXES.iter().find_map(|(prefixes, flag)| Some((flag, after(prefixes)?))) {
        Some(Meaning::Flag(format!("{flag}{value}")))
    } else if let Some(command) = after(&["-XX:CompileCommand="]) {
        Some(compile_command(command))
    } else if let Some(size) = after(&["-XX:ThreadStackSize="]) {
        let unit = if size.ends_with(|c: char| c.is_ascii_digit()) { "k" } else { "" };
        Some(Meaning::Flag(format!("--stack-size={size}{unit}")))
    } else if after(&["-XX:TieredStopAtLevel="]).is_some() {
        return Err(Error::new(format!("bad value in {option}"), "Expected a level from 0 to 4."));
    } else if REDUNDANT.contains(&option) {
        Some(Meaning::Redundant)
    } else {
        after(IGNORED_PREFIXES).map(|_| Meaning::Ignored)
    })
}

fn compile_command(text: &str) -> Meaning {
    let (command, method) = text.split_once([',', ' ']).unwrap_or((text, ""));
    let flag = match command.to_ascii_lowercase().as_str() {
        "quiet" => return Meaning::Redundant,
        "dontinline" => "--dont-inline",
        "inline" => "--force-inline",
        "exclude" => "--dont-compile",
        "print" => "--print-assembly",
        _ => return Meaning::Ignored,
    };
    // HotSpot also takes `pkg/Class.method`, and a comma or a space between the parts.
    let (names, descriptor) = method.split_at(method.find('(').unwrap_or(method.len()));
    let names = names.trim_matches([',', ' ']);
    Meaning::Flag(match names.rsplit_once(['.', ',', ' ']) {
        Some((class, name)) if !names.contains("::") => format!("{flag}={class}::{name}{descriptor}"),
        _ => format!("{flag}={names}{descriptor}"),
    })
}
