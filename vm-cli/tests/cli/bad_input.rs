//! Bad input gets a short message that names the cause, and status 1.

use std::fs;
use std::process::Command;

use crate::CLASSES;
use crate::support::{JDK, isolated, run, rung};

#[track_caller]
fn assert_refused(command: &mut Command, parts: &[&str]) {
    let outcome = run(command);
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{outcome:?}");
    assert!(outcome.stderr.lines().count() <= 4, "{}", outcome.stderr);
    for part in parts {
        assert!(outcome.stderr.contains(part), "no {part:?} in\n{}", outcome.stderr);
    }
}

#[test]
fn a_folder_that_is_no_jdk() {
    assert_refused(rung().args(["--java-home", "/no/such/jdk", "Main"]), &["/no/such/jdk does not exist", "JDK 17"]);
    assert_refused(rung().arg("--java-home").arg(&*CLASSES).arg("Main"), &["is not a JDK", "JDK 17"]);
}

#[test]
fn an_unsupported_jdk_is_refused_when_named_and_passed_over_when_found() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("release"), "JAVA_VERSION=\"21.0.2\"\n").unwrap();
    assert_refused(rung().arg("--java-home").arg(home.path()).arg("Main"), &["is Java 21.0.2", "only Java 17"]);
    let outcome = run(rung().env("JAVA_HOME", home.path()).env("PATH", JDK.home.join("bin")).arg("--version"));
    assert!(outcome.stdout.starts_with(&format!("openjdk {}", JDK.version())), "{outcome:?}");
}

#[test]
fn a_bad_flag() {
    assert_refused(rung().args(["--tier-stop", "7", "Main"]), &["--tier-stop=7", "0 (interpreter)"]);
    assert_refused(rung().args(["--code-offset", "7", "Main"]), &["--code-offset=7", "0, 16, 32 or 48"]);
    assert_refused(rung().args(["-Xmx64g", "Main"]), &["-Xmx64g", "28g"]);
    assert_refused(rung().args(["--tier\u{1b}[2J", "Main"]), &["unknown option --tier"]);
    assert_refused(rung().args(["-javaagent:a.jar", "Main"]), &["does not support Java agents"]);
}

#[test]
fn a_log_that_cannot_be_written_stops_the_program_from_starting() {
    let args = ["--jit-log", "/no/such/folder/log", "Ending", "return"];
    assert_refused(rung().arg("-cp").arg(&*CLASSES).args(args), &["--jit-log", "/no/such/folder/log"]);
}

#[test]
fn an_output_is_refused_that_would_write_over_an_input_or_another_output() {
    let folder = tempfile::tempdir().unwrap();
    let source = "class Main { public static void main(String[] args) {} }";
    fs::write(folder.path().join("Main.java"), source).unwrap();
    for (options, option) in [
        ("--jit-log Main.java", "--jit-log"),
        ("--collapsed-stacks ./Main.java", "--collapsed-stacks"),
        ("--report ./new --jit-log new", "--report"),
        ("--jit-log other --collapsed-stacks other", "--collapsed-stacks"),
    ] {
        let mut rung = rung();
        rung.current_dir(&folder).args(options.split(' ')).arg("Main.java");
        assert_refused(&mut rung, &[&format!("{option} would write over")]);
    }
    assert_eq!(fs::read_to_string(folder.path().join("Main.java")).unwrap(), source);
}

#[test]
fn a_program_that_does_not_start_leaves_an_earlier_report_alone() {
    let report = tempfile::NamedTempFile::new().unwrap();
    fs::write(&report, "earlier").unwrap();
    let outcome = run(rung().args(["--profile", "--report"]).arg(report.path()).arg("Typo"));
    assert!(outcome.status == Some(1) && !outcome.stderr.contains("Findings"), "{outcome:?}");
    assert_eq!(fs::read_to_string(&report).unwrap(), "earlier");
}

#[test]
fn an_answer_that_cannot_be_written_is_a_failure() {
    let full = fs::File::create("/dev/full").unwrap();
    let output = rung().arg("--from-log").arg(&crate::explain::RECORDED.1).stdout(full).output().unwrap();
    assert!(output.status.code() == Some(1) && output.stderr.starts_with(b"error: cannot write to stdout"));
}

#[test]
fn a_question_that_cannot_be_answered_stops_the_program_from_starting() {
    for (options, parts) in [
        ("--report /no/such/folder/page.html", ["--report", "/no/such/folder/page.html"]),
        ("--report /dev/null --source-path .:/no/such/folder", ["--source-path", "/no/such/folder"]),
        ("--expect fast:A::b", ["--expect=fast:A::b", "no-alloc"]),
        ("--expect compiled:A.b", ["--expect=compiled:A.b", "pkg.Class::method"]),
        ("--from-log saved.jsonl", ["'Ending' cannot be run", "--from-log"]),
    ] {
        assert_refused(rung().arg("-cp").arg(&*CLASSES).args(options.split(' ')).args(["Ending", "return"]), &parts);
    }
    assert_refused(rung().args(["--from-log", "log", "--alloc-profile"]), &["--alloc-profile needs a running program"]);
    assert_refused(rung().args(["--diff-log", "old.jsonl"]), &["--diff-log OLD NEW"]);
    assert_refused(rung().args(["--diff-log", "/no/old", "/no/new"]), &["cannot read the log '/no/old'"]);
}

#[test]
fn a_missing_program() {
    assert_refused(&mut rung(), &["no program to run", "--help"]);
    assert_refused(rung().arg("-cp").arg(&*CLASSES).arg("Nowhere"), &["Nowhere", "class path"]);
    assert_refused(rung().arg("-cp").arg(&*CLASSES).arg("NoMain"), &["NoMain", "public static void main"]);
    assert_refused(rung().arg("-cp").arg(&*CLASSES).arg("Echo.class"), &["without .class"]);
    assert_refused(rung().args(["-jar", "nowhere.jar"]), &["nowhere.jar", "No such file"]);
    assert_refused(rung().arg("Nowhere.java"), &["Nowhere.java", "No such file"]);
}

fn assert_class_refused(spoil: impl FnOnce(&mut Vec<u8>), parts: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let mut bytes = fs::read(CLASSES.join("Echo.class")).unwrap();
    spoil(&mut bytes);
    fs::write(folder.path().join("Echo.class"), bytes).unwrap();
    assert_refused(rung().arg("-cp").arg(folder.path()).arg("Echo"), parts);
}

#[test]
fn a_truncated_class_file() {
    for length in [0, 9, 400] {
        assert_class_refused(
            |bytes| bytes.truncate(length),
            &["Echo", "ClassFormatError", "runcated", "compile or copy it again"],
        );
    }
}

#[test]
fn a_class_file_that_is_too_new() {
    assert_class_refused(|bytes| bytes[7] = 65, &["Echo", "UnsupportedClassVersionError", "65", "--release 17"]);
}

#[test]
fn an_uncaught_exception_prints_as_under_java() {
    let [ours, theirs] = [rung(), isolated(JDK.tool("java"))]
        .map(|mut command| run(command.arg("-cp").arg(&*CLASSES).args(["Ending", "throw"])));
    assert!(theirs.stderr.contains("Caused by: java.lang.ArithmeticException: inner"));
    assert_eq!((ours.status, ours.stdout, ours.stderr), (Some(1), theirs.stdout, theirs.stderr));
}
