//! Keeps the files that options write off the run's inputs, and off each other.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::args::{CommandLine, Target};
use crate::error::{Error, Result};

/// Makes the outputs that do not exist yet, since only then can two names be told to mean one file.
pub fn check(command_line: &CommandLine) -> Result<()> {
    let flags = &command_line.flags;
    let program = command_line.target.as_ref().map(Target::name).map(Path::new);
    let class_path = flags.class_path.iter().flat_map(|path| path.split(':')).map(Path::new);
    let mut taken: Vec<&Path> = program.into_iter().chain(flags.from_log.as_deref()).chain(class_path).collect();
    let outputs =
        [("--jit-log", &flags.jit_log), ("--collapsed-stacks", &flags.collapsed_stacks), ("--report", &flags.report)];
    for (option, path) in outputs.into_iter().filter_map(|(option, path)| Some((option, path.as_deref()?))) {
        if !path.exists() {
            File::create(path).map_err(|error| Error::unwritable(option, path, &error))?;
        }
        if let Some(other) = taken.iter().find(|other| is_same_file(other, path)) {
            return Err(Error::new(format!("{option} would write over '{}'", other.display()), "Name another file."));
        }
        taken.push(path);
    }
    Ok(())
}

/// A terminal or a pipe loses nothing by having several writers.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()));
    identity(a).is_some_and(|a| Some(a) == identity(b))
}
