//! Builds a JNI library with the system's C compiler, and holds Rung's output with it against `java`'s.

#[allow(dead_code, reason = "each test program uses a part of it")]
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;

use support::JDK;

#[test]
fn a_native_library_behaves_as_under_java() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/jni");
    let classes = support::compile(&support::java_sources(&sources), "jni");
    let library = classes.join("libnatives.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-O1", "-pthread", "-o"]).arg(&library).arg(sources.join("natives.c"));
    for headers in ["include", "include/linux"] {
        cc.arg("-I").arg(JDK.home.join(headers));
    }
    let built = support::run(&mut cc);
    assert_eq!(built.status, Some(0), "{}", built.stderr);

    let expected =
        support::run(support::isolated(JDK.tool("java")).arg("-cp").arg(&classes).arg("Natives").arg(&library));
    assert!(expected.stdout.ends_with("critical: 40900000\n"), "{expected:?}");
    for options in [["--tier-stop", "0"], ["--tier-stop", "2"], ["--stress", "gc"], ["--stress", "compile,deopt"]] {
        let (outcome, _) =
            support::run_logged(|rung| rung.args(options).arg("-cp").arg(&classes).arg("Natives").arg(&library));
        assert_eq!((outcome.status, &outcome.stdout), (Some(0), &expected.stdout), "{options:?}\n{}", outcome.stderr);
    }
}
