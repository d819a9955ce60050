//! Any command line gives flags or a message.
//!
//! The input is three parts between zero bytes: the words, one on each line; the text of an argument file; and the value
//! of the variables that hold options.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the parsing half of the launcher is here")]

#[path = "../../vm-cli/src/args/mod.rs"]
mod args;
#[path = "../../vm-cli/src/error.rs"]
mod error;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().expect("a temporary file"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(3, |&byte| byte == 0);
    let (words, file, variable) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default(), parts.next());
    std::fs::write(FILE.path(), file).expect("a temporary file");
    // No file is read but that one.
    let word = |word: &[u8]| match word {
        [b'@', ..] => OsString::from(format!("@{}", FILE.path().display())),
        _ => OsString::from_vec(word.to_vec()),
    };
    let variable = variable.filter(|text| !text.contains(&b'@')).map(|text| OsString::from_vec(text.to_vec()));
    if let Err(error) = args::parse(words.split(|&byte| byte == b'\n').map(word).collect(), |_| variable.clone()) {
        assert!(!error.to_string().is_empty());
    }
});
