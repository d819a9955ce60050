//! A class hierarchy over the installed JDK.

#![allow(dead_code, reason = "each test program uses a part")]

#[path = "../../../classfile/tests/common/mod.rs"]
pub mod data;

use std::collections::HashMap;
use std::sync::LazyLock;

use rung_classfile::{Checks, ClassFile};
use rung_verifier::{Hierarchy, VerifyError};

pub static LIBRARY: LazyLock<HashMap<&[u8], ClassFile>> = LazyLock::new(|| {
    let classes = data::jdk_classes().map(|bytes| ClassFile::parse(bytes, Checks::Trusted).unwrap());
    classes.map(|class| (class.name, class)).collect()
});

#[derive(Clone, Copy)]
pub struct Loaded<'a>(&'a ClassFile<'a>);

impl PartialEq for Loaded<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

/// The JDK's classes and the one being verified. Loading fails with the missing name.
pub struct Library<'a> {
    current: &'a ClassFile<'a>,
    pub loads: Vec<String>,
}

impl<'a> Library<'a> {
    pub fn around(current: &'a ClassFile<'a>) -> Self {
        Self { current, loads: Vec::new() }
    }
}

fn package(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

impl<'a> Hierarchy<'a> for Library<'a> {
    type Class = Loaded<'a>;
    type Error = String;

    fn current(&self) -> Loaded<'a> {
        Loaded(self.current)
    }

    fn load(&mut self, name: &'a [u8]) -> Result<Loaded<'a>, String> {
        let text = String::from_utf8_lossy(name).into_owned();
        self.loads.push(text.clone());
        LIBRARY.get(name).map(Loaded).ok_or(text)
    }

    fn name(&self, class: Loaded<'a>) -> &'a [u8] {
        class.0.name
    }

    fn is_interface(&self, class: Loaded<'a>) -> bool {
        class.0.flags.is_interface()
    }

    fn superclass(&self, class: Loaded<'a>) -> Option<Loaded<'a>> {
        LIBRARY.get(class.0.super_name?).map(Loaded)
    }

    fn declares_protected(&self, class: Loaded<'a>, name: &[u8], descriptor: &[u8]) -> Option<bool> {
        let mut members = class.0.fields.iter().chain(&class.0.methods);
        members
            .find(|member| member.name == name && member.descriptor == descriptor)
            .map(|member| member.flags.is_protected())
    }

    fn shares_package(&self, class: Loaded<'a>) -> bool {
        package(class.0.name) == package(self.current.name)
    }
}

pub fn verify(class: &ClassFile) -> Result<(), VerifyError<String>> {
    rung_verifier::verify(class, &mut Library::around(class))
}
