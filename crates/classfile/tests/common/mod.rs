//! Test data: the installed JDK's classes, and assembled ones.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod assembler;

use std::path::PathBuf;
use std::sync::LazyLock;

use rung_classfile::jimage::Image;

/// The first JDK 17 under `JAVA_HOME`, on `PATH`, or in the usual install folder.
pub static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path)
        .filter_map(|folder| Some(folder.join("java").canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let installed = std::fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten().map(|entry| entry.path());
    let is_17 = |home: &PathBuf| {
        std::fs::read_to_string(home.join("release")).is_ok_and(|text| text.contains("JAVA_VERSION=\"17"))
    };
    let mut homes = std::env::var_os("JAVA_HOME").map(PathBuf::from).into_iter().chain(on_path).chain(installed);
    homes.find(is_17).expect("these tests need a JDK 17; set JAVA_HOME")
});

pub static IMAGE: LazyLock<Image> = LazyLock::new(|| Image::open(&HOME.join("lib/modules")).unwrap());

/// The bytes of every class in the image.
pub fn jdk_classes() -> impl Iterator<Item = &'static [u8]> {
    IMAGE
        .entries()
        .filter(|entry| entry.extension == b"class" && entry.base != b"module-info")
        .map(|entry| entry.bytes.unwrap())
}

/// A seeded xorshift generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % bound
    }
}
