//! A damaged module image is refused, or gives only bytes of its own.

#![no_main]

use std::sync::LazyLock;

use rung_classfile::jimage::Image;
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().expect("a temporary file"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FILE.path(), bytes).expect("a temporary file");
    let Ok(image) = Image::open(FILE.path()) else { return };
    assert!(image.find_class(b"java.base", b"java/lang/Object").is_some(), "opening has found it");
    for entry in image.entries().take(64) {
        assert!(entry.bytes.is_none_or(|found| found.len() <= bytes.len()));
        _ = image.find(entry.module, entry.base);
        _ = image.module_of_package(entry.base);
    }
});
