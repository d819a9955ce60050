//! Fields, and where they lie in instances and mirrors.

use std::fmt;

use rung_abi::class::{ReferenceRun, Shape};
use rung_abi::object::{HEADER_BYTES, OBJECT_ALIGNMENT};
use rung_classfile::{AccessFlags, Attributes, ClassFile, Member, mutf8};

use super::Class;
use crate::BasicType;

pub struct Field {
    class: u32,
    /// In the instance or, for a static field, in the mirror.
    pub offset: u32,
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
    pub flags: AccessFlags,
    pub value_type: BasicType,
    pub attributes: Attributes<'static>,
}

impl Field {
    pub fn class(&self) -> &'static Class {
        // SAFETY: a field is reachable only through its finished class.
        unsafe { Class::from_address(self.class) }
    }

    pub fn bytes(&self) -> u32 {
        if self.value_type.is_reference() { 4 } else { self.value_type.size() as u32 }
    }

    /// The field's position in [`Class::fields`].
    pub fn index(&self) -> usize {
        (std::ptr::from_ref(self).addr() - self.class().fields.as_ptr().addr()) / size_of::<Self>()
    }

    /// `@Stable`: once it is not zero, it does not change.
    pub fn is_stable(&self) -> bool {
        let class = self.class();
        class.is_privileged
            && self.attributes.annotation_types(class.pool()).any(|name| name == b"Ljdk/internal/vm/annotation/Stable;")
    }

    /// Whether reflection refuses to change this final field.
    pub fn is_trusted_final(&self) -> bool {
        self.flags.is_final() && (self.flags.is_static() || self.class().is_hidden || self.class().is_record())
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class(), mutf8::to_string_lossy(self.name))
    }
}

/// Fields that the VM adds to classes of the boot loader. No class file can spell their names. They come first in
/// their class, which gives the offsets in [`rung_abi::object`].
fn injected_fields(class: &[u8]) -> &'static [(&'static str, &'static str)] {
    const OBJECT: &str = "Ljava/lang/Object;";
    match class {
        b"java/lang/Class" => &[("vm.class", "I"), ("vm.protectionDomain", OBJECT), ("vm.signers", OBJECT)],
        b"java/lang/ClassLoader" => &[("vm.loader", "J")],
        b"java/lang/Module" => &[("vm.module", "J")],
        b"java/lang/invoke/MemberName" => &[("vm.method", "I"), ("vm.index", "I")],
        _ => &[],
    }
}

pub(super) struct Layout {
    pub fields: Vec<Field>,
    pub shape: Shape,
    pub fields_end: u32,
    pub references: Vec<ReferenceRun>,
    pub mirror_bytes: u32,
    pub static_references: ReferenceRun,
}

impl Layout {
    /// Static fields start at `statics_start` in the mirror.
    pub fn of(
        file: &ClassFile<'static>,
        address: u32,
        superclass: Option<&Class>,
        is_boot: bool,
        statics_start: u32,
    ) -> Self {
        let injected = if is_boot { injected_fields(file.name) } else { &[] }.iter().map(|(name, descriptor)| Member {
            flags: AccessFlags(AccessFlags::PRIVATE | AccessFlags::SYNTHETIC),
            name: name.as_bytes(),
            descriptor: descriptor.as_bytes(),
            attributes: Attributes::default(),
        });
        let to_field = |Member { flags, name, descriptor, attributes }| {
            let value_type = BasicType::of(descriptor);
            Field { class: address, offset: 0, name, descriptor, flags, value_type, attributes }
        };
        let mut fields: Vec<Field> = file.fields.iter().copied().chain(injected).map(to_field).collect();

        let mut end = superclass.map_or(HEADER_BYTES as u32, |superclass| superclass.fields_end);
        for field in fields[file.fields.len()..].iter_mut().filter(|field| !field.value_type.is_reference()) {
            field.offset = end.next_multiple_of(field.bytes());
            end = field.offset + field.bytes();
        }
        let is_referent =
            |field: &Field| is_boot && file.name == b"java/lang/ref/Reference" && field.name == b"referent";
        if let Some(referent) = fields.iter_mut().find(|field| is_referent(field)) {
            referent.offset = end;
            end += referent.bytes();
        }
        let (fields_end, run) =
            pack(fields.iter_mut().filter(|field| !field.flags.is_static() && field.offset == 0), end);
        let (statics_end, static_references) =
            pack(fields.iter_mut().filter(|field| field.flags.is_static()), statics_start);

        let mut references = superclass.map_or(Vec::new(), |superclass| superclass.references.to_vec());
        match references.last_mut() {
            _ if run.count == 0 => {}
            Some(last) if last.offset + 4 * last.count == run.offset => last.count += run.count,
            _ => references.push(run),
        }
        let inherited = superclass.map_or(Shape::Plain, |superclass| superclass.shape);
        let shape = if is_boot { special_shape(file.name).unwrap_or(inherited) } else { inherited };
        Self { fields, shape, fields_end, references, mirror_bytes: aligned(statics_end), static_references }
    }
}

fn special_shape(class: &[u8]) -> Option<Shape> {
    Some(match class {
        b"java/lang/Class" => Shape::Mirror,
        b"java/lang/ref/SoftReference" => Shape::SoftReference,
        b"java/lang/ref/WeakReference" => Shape::WeakReference,
        b"java/lang/ref/FinalReference" => Shape::FinalReference,
        b"java/lang/ref/PhantomReference" => Shape::PhantomReference,
        _ => return None,
    })
}

pub(super) fn aligned(bytes: u32) -> u32 {
    bytes.next_multiple_of(OBJECT_ALIGNMENT as u32)
}

/// Places the references in one run, then the primitives from large to small, each in the first gap that fits it.
/// Returns where the fields end.
fn pack<'f>(fields: impl Iterator<Item = &'f mut Field>, start: u32) -> (u32, ReferenceRun) {
    let mut fields: Vec<&mut Field> = fields.collect();
    fields.sort_by_key(|field| (!field.value_type.is_reference(), std::cmp::Reverse(field.bytes())));
    let mut gaps: Vec<std::ops::Range<u32>> = Vec::new();
    let mut end = start;
    let mut run = ReferenceRun { offset: start.next_multiple_of(4), count: 0 };
    for field in fields {
        let size = field.bytes();
        if let Some(gap) = gaps.iter_mut().find(|gap| gap.len() >= size as usize && gap.end.is_multiple_of(size)) {
            gap.end -= size;
            field.offset = gap.end;
        } else {
            field.offset = end.next_multiple_of(size);
            if end < field.offset {
                gaps.push(end..field.offset);
            }
            end = field.offset + size;
        }
        run.count += u32::from(field.value_type.is_reference());
    }
    (end, run)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(descriptors: &'static str, start: u32) -> (Vec<u32>, u32, ReferenceRun) {
        let field = |descriptor: &'static [u8]| Field {
            class: 0,
            offset: 0,
            name: b"f",
            descriptor,
            flags: AccessFlags(0),
            value_type: BasicType::of(descriptor),
            attributes: Attributes::default(),
        };
        let mut fields: Vec<Field> = descriptors.as_bytes().chunks(1).map(field).collect();
        let (end, run) = pack(fields.iter_mut(), start);
        (fields.iter().map(|field| field.offset).collect(), end, run)
    }

    #[test]
    fn references_form_one_run_and_small_fields_fill_gaps() {
        assert_eq!(offsets("JLIB", 8), (vec![16, 8, 12, 24], 25, ReferenceRun { offset: 8, count: 1 }));
        assert_eq!(offsets("LBSL", 9), (vec![12, 9, 10, 16], 20, ReferenceRun { offset: 12, count: 2 }));
    }
}
