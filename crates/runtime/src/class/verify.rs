//! Runs the verifier over the VM's classes.

use rung_verifier::{Hierarchy, VerifyError};

use super::Class;
use crate::{JResult, Thread, Thrown};

impl Class {
    /// May load classes, but initializes none.
    pub(super) fn verify(&'static self, t: &mut Thread) -> JResult<()> {
        let Some(file) = self.file.filter(|_| !self.is_trusted()) else { return Ok(()) };
        match rung_verifier::verify(file, &mut SeenFrom { class: self, t }) {
            Ok(()) => Ok(()),
            Err(VerifyError::Hierarchy(thrown)) => Err(thrown),
            Err(VerifyError::Rejected(rejection)) => Err(t.throw(rejection.java_class(), rejection.to_string())),
        }
    }
}

/// The hierarchy as the loader of `class` sees it.
struct SeenFrom<'t> {
    class: &'static Class,
    t: &'t mut Thread,
}

impl Hierarchy<'static> for SeenFrom<'_> {
    type Class = &'static Class;
    type Error = Thrown;

    fn current(&self) -> &'static Class {
        self.class
    }

    fn load(&mut self, name: &'static [u8]) -> JResult<&'static Class> {
        self.class.loader.load(self.t, name)
    }

    fn name(&self, class: &'static Class) -> &'static [u8] {
        class.name
    }

    fn is_interface(&self, class: &'static Class) -> bool {
        class.is_interface()
    }

    fn superclass(&self, class: &'static Class) -> Option<&'static Class> {
        class.superclass
    }

    fn declares_protected(&self, class: &'static Class, name: &[u8], descriptor: &[u8]) -> Option<bool> {
        let file = class.file?;
        let members = if descriptor.starts_with(b"(") { &file.methods } else { &file.fields };
        let member = members.iter().find(|member| member.name == name && member.descriptor == descriptor)?;
        Some(member.flags.is_protected())
    }

    fn shares_package(&self, class: &'static Class) -> bool {
        self.class.is_in_package_of(class)
    }
}
