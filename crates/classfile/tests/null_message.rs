//! Null pointer messages, compared with those of the JDK's own `java`.

mod common;

use std::path::Path;
use std::process::Command;

use rung_classfile::{Checks, ClassFile, null_message};

fn compare_with_java(debug_option: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("null-cases{}", debug_option.replace(':', "-")));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java/NullCases.java");
    let tool = |name: &str| Command::new(common::HOME.join("bin").join(name));
    assert!(tool("javac").args([debug_option, source, "-d"]).arg(&folder).status().unwrap().success());
    let output = tool("java").arg("-cp").arg(&folder).arg("NullCases").output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let mut expected: Vec<_> = output.lines().collect();

    let bytes = std::fs::read(folder.join("NullCases.class")).unwrap();
    let class = ClassFile::parse(&bytes, Checks::Full).unwrap();
    let mut actual = Vec::new();
    for method in class.methods.iter().filter(|method| method.name.starts_with(b"case")) {
        let instructions = method.code(&class.pool).unwrap().instructions().map(Result::unwrap);
        let message = instructions.filter_map(|at| null_message::describe(&class.pool, method, at.bci)).last().unwrap();
        actual.push(String::from_utf8([method.name, b" ", &message].concat()).unwrap());
    }
    expected.sort();
    actual.sort();
    assert_eq!(actual.len(), expected.len());
    let differences: Vec<_> = actual.iter().zip(expected).filter(|(ours, theirs)| ours != theirs).collect();
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn messages_without_variable_names() {
    compare_with_java("-g:none");
}

#[test]
fn messages_with_variable_names() {
    compare_with_java("-g");
}
