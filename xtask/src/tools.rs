//! Runs cargo and javac.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rung_java_home::Jdk;
use tempfile::TempDir;

use crate::Result;

pub fn root() -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().unwrap_or(package).to_owned()
}

pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    match command.status().map_err(|error| format!("cannot run {program}: {error}"))? {
        status if status.success() => Ok(()),
        status => Err(format!("{program} failed ({status})").into()),
    }
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    Ok(std::fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root());
    cargo
}

/// Returns the release build's executable, wherever cargo is set to put it.
pub fn build_vm() -> Result<PathBuf> {
    let args = ["build", "--release", "--message-format=json-render-diagnostics"];
    let output = cargo().args(args).stderr(Stdio::inherit()).output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let executable = messages.map_while(|it| it.ok()).find_map(|it| it["executable"].as_str().map(PathBuf::from));
    executable.filter(|_| output.status.success()).ok_or_else(|| "the build of vm-cli failed".into())
}

/// Returns the folder of class files.
pub fn compile_java(jdk: &Jdk, sources: &[PathBuf]) -> Result<TempDir> {
    let classes = tempfile::tempdir()?;
    run(Command::new(jdk.tool("javac")).args(["-encoding", "UTF-8", "-d"]).arg(classes.path()).args(sources))?;
    Ok(classes)
}
