//! A JDK-shaped folder whose `bin/java` and tools run on Rung. All else in it is a link into the real JDK.
//!
//! Programs always see such a folder as `java.home`. Otherwise one that forks, such as a benchmark harness, would run
//! its children on HotSpot without a word.

use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use rung_java_home::{Jdk, REAL_JDK_LINK};

use crate::error::{Error, Result};
use crate::tools::TOOLS;

/// For `--make-home`. Returns the folder's absolute path.
pub fn make(jdk: &Jdk, folder: &Path) -> Result<PathBuf> {
    let refuse = |problem: &dyn std::fmt::Display| {
        let cause = format!("cannot make a home in '{}': {problem}", folder.display());
        Error::new(cause, "Name a new or empty folder that you may write to.")
    };
    fs::create_dir_all(folder).map_err(|error| refuse(&error))?;
    let home = folder.canonicalize().map_err(|error| refuse(&error))?;
    if home.read_dir().map_err(|error| refuse(&error))?.next().is_some() {
        return Err(refuse(&"it is not empty"));
    }
    std::env::current_exe().and_then(|vm| fill(&home, &home, jdk, &vm)).map_err(|error| refuse(&error))?;
    Ok(home)
}

/// The home that the JDK was found through; or else one in the user's cache, which is made on first use.
pub fn for_program(jdk: &Jdk) -> io::Result<PathBuf> {
    if let Some(home) = &jdk.rung_home {
        return Ok(home.clone());
    }
    let vm = std::env::current_exe()?;
    let user = fs::metadata("/proc/self")?.uid();
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|cache| cache.is_absolute());
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    match cache.map(|cache| cached_in(&cache.join("rung"), user, jdk, &vm)) {
        Some(Ok(home)) => Ok(home),
        _ => cached_in(&std::env::temp_dir().join(format!("rung-{user}")), user, jdk, &vm),
    }
}

fn cached_in(cache: &Path, user: u32, jdk: &Jdk, vm: &Path) -> io::Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(cache)?;
    // Whoever can write here chooses the classes and programs that run.
    if fs::symlink_metadata(cache)?.uid() != user {
        return Err(io::Error::other(format!("{} belongs to another user", cache.display())));
    }
    let mut hasher = DefaultHasher::new();
    (vm, &jdk.home, env!("CARGO_PKG_VERSION")).hash(&mut hasher);
    let home = std::path::absolute(cache)?.join(format!("home-{:016x}", hasher.finish()));
    if !home.is_dir() {
        // Other processes may be starting too; the rename lets each see a whole folder or none.
        let draft = tempfile::tempdir_in(cache)?;
        fill(draft.path(), &home, jdk, vm)?;
        fs::rename(draft.path(), &home).or_else(|error| if home.is_dir() { Ok(()) } else { Err(error) })?;
    }
    Ok(home)
}

/// Writes into `folder` the home that will stand at `home`.
fn fill(folder: &Path, home: &Path, jdk: &Jdk, vm: &Path) -> io::Result<()> {
    symlink(&jdk.home, folder.join(REAL_JDK_LINK))?;
    for entry in jdk.home.read_dir()? {
        let name = entry?.file_name();
        if name != "bin" {
            symlink(jdk.home.join(&name), folder.join(name))?;
        }
    }
    fs::create_dir(folder.join("bin"))?;
    let write_launcher = |name: &str, options: &str| {
        let script =
            [b"#!/bin/sh\nexec ", &*quoted(vm), b" --java-home ", &quoted(home), options.as_bytes(), b" \"$@\"\n"];
        let path = folder.join("bin").join(name);
        fs::File::options().write(true).create_new(true).mode(0o755).open(path)?.write_all(&script.concat())
    };
    write_launcher("java", "")?;
    for (name, _) in TOOLS.iter().filter(|(name, _)| jdk.tool(name).is_file()) {
        write_launcher(name, &format!(" --tool {name}"))?;
    }
    Ok(())
}

fn quoted(path: &Path) -> Vec<u8> {
    let parts: Vec<&[u8]> = path.as_os_str().as_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &*parts.join(&br"'\''"[..]), b"'"].concat()
}
