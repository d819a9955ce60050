//! One missing name keeps a library of the JDK from loading at all.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use rung_java_home::Jdk;

/// `nm` comes with the linker.
fn vm_symbols(file: &Path, which: &str) -> BTreeSet<String> {
    let output = Command::new("nm").args(["-D", which]).arg(file).output().unwrap();
    assert!(output.status.success(), "{file:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let names = text.lines().filter_map(|line| line.rsplit(' ').next()?.split('@').next());
    names.filter(|name| name.starts_with("JVM_") || name.starts_with("jio_")).map(str::to_owned).collect()
}

#[test]
fn all_that_the_jdks_libraries_import_is_exported() {
    let files = Jdk::find().unwrap().home.join("lib").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let libraries = files.filter(|path| path.extension() == Some("so".as_ref()) && path.exists());
    let imported: BTreeSet<_> = libraries.flat_map(|library| vm_symbols(&library, "--undefined-only")).collect();
    let exported = vm_symbols(env!("CARGO_BIN_EXE_vm-cli").as_ref(), "--defined-only");
    assert!(imported.contains("JVM_NanoTime"));
    assert_eq!(imported.difference(&exported).next(), None);
}
