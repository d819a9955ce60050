//! `--make-home`, and child JVMs.

use crate::support::{isolated, run, rung};
use crate::{CLASSES, SOURCES};

#[test]
fn a_child_jvm_is_rung_even_without_a_cache_folder() {
    let temporary = tempfile::tempdir().unwrap();
    for cache in [temporary.path(), "/proc/no-such-folder".as_ref()] {
        let mut command = rung();
        command.env("XDG_CACHE_HOME", cache).env("TMPDIR", temporary.path());
        let outcome = run(command.arg("-cp").arg(&*CLASSES).args(["Fork", "child"]));
        assert!(outcome.stdout.starts_with("Rung") && outcome.stderr.is_empty(), "{outcome:?}");
    }
}

#[test]
fn a_made_home_compiles_and_runs() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().join("it's a home");
    assert_eq!(run(rung().arg("--make-home").arg(&home)).status, Some(0));

    let mut javac = isolated(home.join("bin/javac"));
    javac.current_dir(&folder).args(["-J-showversion", "-d", "."]).arg(SOURCES.join("Fork.java"));
    let outcome = run(&mut javac);
    assert!(outcome.status == Some(0) && outcome.stderr.contains("Rung"), "{outcome:?}");
    let outcome = run(isolated(home.join("bin/java")).current_dir(&folder).args(["Fork", "child"]));
    assert!(outcome.stdout.starts_with("Rung"), "{outcome:?}");

    let again = run(rung().arg("--make-home").arg(&home));
    assert!(again.status == Some(1) && again.stderr.contains("not empty"), "{again:?}");
}
