//! Array classes and the primitive types.

use std::sync::atomic::Ordering;

use rung_abi::class::Shape;
use rung_classfile::AccessFlags;

use super::define::Site;
use super::mirror::STATICS_START;
use super::supertypes::Supertypes;
use super::vtable::Vtable;
use super::{Class, Definition};
use crate::{BasicType, JResult, Thread, known, vm};

const MAX_DIMENSIONS: usize = 255;
const FINAL_ABSTRACT: u16 = AccessFlags::FINAL | AccessFlags::ABSTRACT;
const VISIBILITY: u16 = AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE;

/// Makes the primitive types, and publishes their array classes and `Object[]`, through which all but `void` are found.
pub(super) fn create_primitives(t: &mut Thread) -> JResult<()> {
    for ty in BasicType::PRIMITIVES.into_iter().chain([BasicType::Reference]) {
        let class = if ty.is_reference() { known::OBJECT.get(t)? } else { primitive(t, ty)? };
        vm().globals().primitive_arrays[ty as usize].store(class.array_of(t)?.address(), Ordering::Release);
    }
    let void = primitive(t, BasicType::Void)?;
    vm().void.get_or_init(|| void);
    Ok(())
}

fn primitive(t: &mut Thread, ty: BasicType) -> JResult<&'static Class> {
    let loader = vm().boot_loader;
    let site = Site::new(&loader.domain.arena, 0);
    let mut types = Supertypes::of(&loader.domain.arena, site.address, None, &[], true);
    let mut class = site.blank(ty.name().as_bytes(), loader, &loader.domain, known::OBJECT.get(t)?.module, &mut types);
    class.flags = AccessFlags(AccessFlags::PUBLIC | FINAL_ABSTRACT);
    class.abi.is_primitive = true;
    class.abi.modifiers = class.flags.bits().into();
    class.abi.mirror_bytes = STATICS_START;
    let class = site.finish(class, types, &[]);
    class.create_mirror(t, &Definition::default())?;
    class.initialize(t)?;
    Ok(class)
}

impl Class {
    /// The class of a primitive type or `void`; for `Reference`, `Object`.
    pub fn primitive(ty: BasicType) -> &'static Class {
        let class = if ty == BasicType::Void { vm().void.get().copied() } else { Self::primitive_array(ty).element() };
        class.expect("the core classes are loaded")
    }

    /// The class of arrays of a primitive type; for `Reference`, of `Object`.
    pub fn primitive_array(element: BasicType) -> &'static Class {
        Self::load(&vm().globals().primitive_arrays[element as usize]).expect("the core classes are loaded")
    }

    pub fn array_if_made(&self) -> Option<&'static Class> {
        Self::load(&self.array_class)
    }

    /// The class of arrays of this class.
    pub fn array_of(&'static self, t: &mut Thread) -> JResult<&'static Class> {
        if let Some(array) = self.array_if_made() {
            return Ok(array);
        }
        let dimensions = self.name.iter().take_while(|&&byte| byte == b'[').count() + 1;
        if dimensions > MAX_DIMENSIONS || self.basic_type() == BasicType::Void {
            return Err(t.throw_with("java/lang/IllegalArgumentException", None, None));
        }
        let array = self.build_array(t)?;
        t.scope(|t| array.create_mirror(t, &Definition::default()))?;
        array.initialize(t)?;
        // Of two threads that race here, one wins; the other's class is never seen.
        _ = self.array_class.compare_exchange(0, array.address(), Ordering::AcqRel, Ordering::Acquire);
        self.array_of(t)
    }

    /// The direct supertypes of an array of this class are the arrays of its direct supertypes; those of `Object[]`
    /// and of primitive arrays are `Object`, `Cloneable` and `Serializable`.
    fn direct_supertypes_of_array(&'static self, t: &mut Thread) -> JResult<(&'static Class, Vec<&'static Class>)> {
        let (parent, others) = match self.element() {
            Some(element) => element.direct_supertypes_of_array(t)?,
            None => match self.superclass {
                Some(superclass) => (superclass, self.interfaces.to_vec()),
                None => {
                    return Ok((known::OBJECT.get(t)?, vec![known::CLONEABLE.get(t)?, known::SERIALIZABLE.get(t)?]));
                }
            },
        };
        Ok((parent.array_of(t)?, others.into_iter().map(|other| other.array_of(t)).collect::<JResult<_>>()?))
    }

    fn build_array(&'static self, t: &mut Thread) -> JResult<&'static Class> {
        let object = known::OBJECT.get(t)?;
        let interfaces = [known::CLONEABLE.get(t)?, known::SERIALIZABLE.get(t)?];
        let (parent, others) = self.direct_supertypes_of_array(t)?;
        let arena = &self.domain.arena;
        let vtable = Vtable::inherited(Some(object));
        let site = Site::new(arena, vtable.len());
        let mut types =
            Supertypes::of(arena, site.address, Some(parent), &others, self.innermost_element().is_interface());
        let name = arena.copy(&[b"[", &*self.descriptor()].concat());
        let mut class = site.blank(name, self.loader, self.domain, self.module, &mut types);
        let element_type = self.basic_type();
        class.flags = AccessFlags(self.flags.bits() & VISIBILITY | FINAL_ABSTRACT);
        class.superclass = Some(object);
        class.abi.reported_superclass = Some(object.low());
        class.interfaces = arena.copy(&interfaces);
        class.abi.shape = if self.is_primitive { Shape::PrimitiveArray } else { Shape::ReferenceArray };
        class.abi.element_shift = if self.is_primitive { element_type.size().trailing_zeros() as u8 } else { 2 };
        class.abi.element_type = Some(element_type);
        class.abi.element = Some(self.low());
        class.abi.modifiers = self.modifiers & u32::from(VISIBILITY) | u32::from(FINAL_ABSTRACT);
        class.abi.mirror_bytes = STATICS_START;
        Ok(site.finish(class, types, &vtable))
    }
}
