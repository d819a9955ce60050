//! How error messages speak of classes. Programs match on these phrases, so they are the ones that `java` prints.

use super::Class;
use crate::{KnownField, Loader, Reference, Thread};

static PARENT: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "parent");

impl Class {
    pub(crate) fn kind_name(&self) -> &'static str {
        match self.is_concrete() {
            true => "class",
            false if self.is_interface() => "interface",
            false => "abstract class",
        }
    }

    fn place(&self, t: &Thread) -> String {
        format!("{} of loader {}", self.module, self.loader.describe(t))
    }

    /// `p.C is in module m of loader 'app'`
    pub(crate) fn whereabouts(&self, t: &Thread) -> String {
        format!("{self} is in {}", self.place(t))
    }

    pub(crate) fn whereabouts_with(&self, t: &Thread, other: &Class) -> String {
        match self.module == other.module {
            true => format!("{self} and {other} are in {}", self.place(t)),
            false => format!("{}; {}", self.whereabouts(t), other.whereabouts(t)),
        }
    }

    /// [`Self::whereabouts`], with the parent of a loader that is not built in.
    pub(crate) fn lineage(&self, t: &Thread) -> String {
        let is_built_in = |class: &Class| class.name.starts_with(b"jdk/internal/loader/ClassLoaders$");
        match self.loader.object(t).filter(|loader| !is_built_in(loader.class())) {
            Some(loader) => {
                format!("{}, parent loader {}", self.whereabouts(t), Loader::of(t, PARENT.get(loader)).describe(t))
            }
            None => self.whereabouts(t),
        }
    }

    /// `module m`, or `unnamed module @0x…` with the identity hash of its `Module`.
    pub(crate) fn module_identity(&self, t: &Thread) -> String {
        match self.module.object(t).filter(|_| self.module.name.is_none()) {
            Some(module) => format!("unnamed module @{:#x}", module.identity_hash(t)),
            None => self.module.to_string(),
        }
    }
}
