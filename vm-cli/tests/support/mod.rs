//! Compiles Java, runs it on Rung or on HotSpot, and reads the JIT log.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rung_java_home::Jdk;
use serde_json::Value;
use wait_timeout::ChildExt;

/// Only a hung process gets here; no test asserts on time.
const PATIENCE: Duration = Duration::from_secs(240);

pub static JDK: LazyLock<Jdk> =
    LazyLock::new(|| Jdk::find_with_compiler().expect("the tests need a JDK 17; `cargo xtask test` installs one"));

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended the process.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A command that the developer's own settings cannot affect.
pub fn isolated(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for name in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "RUNG_LOG"] {
        command.env_remove(name);
    }
    command.env("JAVA_HOME", &JDK.home).env("LC_ALL", "C.UTF-8").env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

pub fn rung() -> Command {
    isolated(env!("CARGO_BIN_EXE_vm-cli"))
}

pub fn run(command: &mut Command) -> Outcome {
    let files = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdin(Stdio::null()).stdout(files[0].try_clone().unwrap()).stderr(files[1].try_clone().unwrap());
    let mut child = command.spawn().unwrap();
    let Some(status) = child.wait_timeout(PATIENCE).unwrap() else {
        child.kill().unwrap();
        child.wait().unwrap();
        panic!("still running after {PATIENCE:?}: {command:?}");
    };
    let [stdout, stderr] = files.map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    });
    Outcome { status: status.code(), stdout, stderr }
}

pub fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn java_sources(folder: &Path) -> Vec<PathBuf> {
    sorted_entries(folder).into_iter().filter(|path| path.extension() == Some("java".as_ref())).collect()
}

/// Compiles into a fresh folder called `name` under cargo's target folder.
pub fn compile(sources: &[PathBuf], name: &str) -> PathBuf {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if classes.exists() {
        std::fs::remove_dir_all(&classes).unwrap();
    }
    let javac = run(isolated(JDK.tool("javac")).args(["-encoding", "UTF-8", "-d"]).arg(&classes).args(sources));
    assert_eq!(javac.status, Some(0), "{}", javac.stderr);
    classes
}

/// Runs Rung with `--jit-log`. A log that is not whole, or a compiler's internal failure, fails the test.
pub fn run_logged(configure: impl FnOnce(&mut Command) -> &mut Command) -> (Outcome, Vec<Value>) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let outcome = run(configure(rung().arg("--jit-log").arg(log.path())));
    let text = std::fs::read_to_string(log.path()).unwrap();
    assert!(text.is_empty() || text.ends_with('\n'), "the log ends in the middle of a line");
    let events: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    if let Some(fault) = events.iter().find(|it| it["event"] == "compile_failed" && it["reason"] == "internal") {
        panic!("a compiler failed: {fault}");
    }
    (outcome, events)
}
