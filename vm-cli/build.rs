//! Makes the executable stand in for `libjvm.so`.
//!
//! The JDK's native libraries name `libjvm.so` as a dependency. With that SONAME and the VM's entry points exported,
//! the dynamic loader takes the running executable for it, and never maps the JDK's own VM.

use std::path::PathBuf;
use std::{env, fs, io};

/// The version is the one that the JDK's libraries ask for.
const EXPORTS: &str = "SUNWprivate_1.1 { global: JVM_*; JNI_*; jio_*; local: *; };\n";

fn main() -> io::Result<()> {
    let script = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?).join("exports.map");
    fs::write(&script, EXPORTS)?;
    let version_script = format!("--version-script={}", script.display());
    // Unlike `-Wl,`, this way does not split a path at its commas.
    for argument in ["-soname=libjvm.so", "--export-dynamic", &version_script] {
        println!("cargo::rustc-link-arg-bins=-Xlinker");
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
