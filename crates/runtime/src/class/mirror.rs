//! The `java.lang.Class` object of each class, which also holds its static fields.

use std::num::NonZeroU32;
use std::sync::atomic::Ordering;

use rung_abi::RootSlot;

use super::{Class, Definition};
use crate::known::{
    self, CLASS_COMPONENT_TYPE, CLASS_DATA, CLASS_LOADER_OF_CLASS, CLASS_MODULE, CLASS_PROTECTION_DOMAIN,
};
use crate::{Handle, JResult, Obj, Thread, vm};

/// Room for the instance fields of `java.lang.Class`. It is fixed because that class and its supertypes are laid
/// out, statics included, before its size is known.
pub(super) const STATICS_START: u32 = 96;

/// Gives mirrors to the classes that were loaded before there could be any.
pub(super) fn create_early_mirrors(t: &mut Thread, class_class: &Class) -> JResult<()> {
    if class_class.instance_bytes > STATICS_START {
        vm().fatal("java.lang.Class has more fields than in OpenJDK 17");
    }
    vm().boot_loader.classes().into_iter().try_for_each(|class| class.create_mirror(t, &Definition::default()))
}

impl Class {
    pub(super) fn create_mirror(&self, t: &mut Thread, definition: &Definition<'_>) -> JResult<()> {
        let Some(class_class) = known::CLASS.if_loaded() else { return Ok(()) };
        let mirror = t.allocate_mirror(class_class, self, self.mirror_bytes as usize)?;
        CLASS_LOADER_OF_CLASS.set(mirror.get(t), self.loader.object(t));
        CLASS_MODULE.set(mirror.get(t), self.module.object(t));
        CLASS_COMPONENT_TYPE.set(mirror.get(t), self.element().map(|element| element.mirror(t)));
        CLASS_PROTECTION_DOMAIN.store(t, mirror, definition.protection_domain);
        CLASS_DATA.store(t, mirror, definition.class_data);
        self.mirror.store(self.domain.keep(mirror.get(t)).address(), Ordering::Release);
        if !std::ptr::eq(self.domain, &self.loader.domain) {
            self.domain.set_anchor(mirror.get(t));
        }
        Ok(())
    }

    pub fn mirror_slot(&self) -> RootSlot {
        RootSlot(NonZeroU32::new(self.abi.mirror.load(Ordering::Acquire)).expect("a class has a mirror"))
    }

    pub fn mirror<'t>(&self, t: &'t Thread) -> Obj<'t> {
        t.read_root(self.mirror_slot()).expect("a mirror lives as long as its class")
    }

    pub fn mirror_handle(&self, t: &Thread) -> Handle {
        t.handle(self.mirror(t))
    }
}
