//! Access control (JVMS 5.4.4).

use rung_classfile::AccessFlags;
use rung_classfile::descriptor::display_class;

use crate::{Class, JResult, Thread};

/// What keeps one class from another.
#[derive(Clone, Copy, Debug)]
pub enum Barrier {
    NotPublic,
    NotRead,
    NotExported,
}

impl Class {
    pub fn can_access_class(&self, target: &Class) -> Result<(), Barrier> {
        let target = target.innermost_element();
        if self.is_trusted() || target.is_primitive || self.is_in_package_of(target) {
            Ok(())
        } else if !target.flags.is_public() {
            Err(Barrier::NotPublic)
        } else if !self.module.reads(target.module) {
            Err(Barrier::NotRead)
        } else if !target.module.exports_to(target.package(), self.module) {
            Err(Barrier::NotExported)
        } else {
            Ok(())
        }
    }

    pub fn check_class_access(&self, t: &mut Thread, target: &Class) -> JResult<()> {
        let target = target.innermost_element();
        self.can_access_class(target).map_err(|barrier| {
            let message = self.explain_module_barrier(t, target, barrier).unwrap_or_else(|| {
                format!("failed to access class {target} from class {self} ({})", target.whereabouts_with(t, self))
            });
            t.throw("java/lang/IllegalAccessError", message)
        })
    }

    /// `None` if the barrier is not between modules.
    pub(crate) fn explain_module_barrier(&self, t: &Thread, target: &Class, barrier: Barrier) -> Option<String> {
        let (from, to) = (self.module_identity(t), target.module_identity(t));
        let reason = match barrier {
            Barrier::NotPublic => return None,
            Barrier::NotRead => format!("{from} does not read {to}"),
            Barrier::NotExported => format!("{to} does not export {} to {from}", display_class(target.package())),
        };
        Some(format!("class {self} (in {from}) cannot access class {target} (in {to}) because {reason}"))
    }

    /// Whether this class may use a member of `holder` that it names through the class `through`.
    pub fn can_access_member(
        &'static self,
        t: &mut Thread,
        through: &Class,
        holder: &'static Class,
        flags: AccessFlags,
    ) -> JResult<bool> {
        if flags.is_public() || self.is_trusted() {
            return Ok(true);
        }
        if flags.is_private() {
            return self.is_nestmate_of(t, holder);
        }
        let as_subclass = flags.is_protected()
            && self.is_subtype_of(holder)
            && (flags.is_static() || through.is_subtype_of(self) || self.is_subtype_of(through));
        Ok(as_subclass || self.is_in_package_of(holder))
    }
}
