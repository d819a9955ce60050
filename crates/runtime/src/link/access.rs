//! Access control (JVMS 5.4.4).

use rung_classfile::AccessFlags;
use rung_classfile::descriptor::display_class;

use crate::{Class, JResult, Thread};

impl Class {
    /// Fails with the reason.
    pub fn can_access_class(&self, target: &Class) -> Result<(), String> {
        let target = target.innermost_element();
        if self.is_trusted() || target.is_primitive || self.is_in_package_of(target) {
            Ok(())
        } else if !target.flags.is_public() {
            Err("it is not public, and is in another runtime package".to_owned())
        } else if !self.module.reads(target.module) {
            Err(format!("{} does not read {}", self.module, target.module))
        } else if !target.module.exports_to(target.package(), self.module) {
            Err(format!("{} does not export {} to {}", target.module, display_class(target.package()), self.module))
        } else {
            Ok(())
        }
    }

    pub fn check_class_access(&self, t: &mut Thread, target: &Class) -> JResult<()> {
        self.can_access_class(target).map_err(|reason| {
            t.throw(
                "java/lang/IllegalAccessError",
                format!("class {self} cannot access class {target} because {reason}"),
            )
        })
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
