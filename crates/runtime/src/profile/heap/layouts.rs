//! Where the fields of a class lie, and which of them are the only way to their objects.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use rung_abi::class::Shape;
use rung_abi::object::{HEADER_BYTES, OBJECT_ALIGNMENT};
use rung_classfile::{descriptor, mutf8};
use rung_events::{ClassLayout, ClassPattern, FieldLayout, Layouts, Merge, Ownership};

use super::census::Census;
use crate::profile::type_name;
use crate::unload::all_classes;
use crate::{Class, Field, Obj, vm};

const ARRAY_LENGTH_BYTES: usize = size_of::<i32>();

pub(super) struct LayoutFinder {
    patterns: Vec<ClassPattern>,
    /// By name and address, since two loaders may define one name; from the census that found the most instances.
    layouts: BTreeMap<(String, u32), ClassLayout>,
}

impl LayoutFinder {
    pub fn new(patterns: Vec<ClassPattern>) -> Self {
        Self { patterns, layouts: BTreeMap::new() }
    }

    pub fn chosen_among(&self, classes: &[&'static Class]) -> HashSet<&'static Class> {
        let is_chosen = |class: &&Class| self.patterns.iter().any(|pattern| pattern.matches(&class.to_string()));
        classes.iter().copied().filter(|class| !class.is_interface()).filter(is_chosen).collect()
    }

    pub fn measure(&mut self, census: &Census<'_>) {
        for (&class, instances) in &census.instances {
            let key = (class.to_string(), class.address());
            if self.layouts.get(&key).is_none_or(|known| known.instances <= instances.len() as u64) {
                self.layouts.insert(key, layout_of(class, instances, census));
            }
        }
    }

    /// Called while the world is stopped.
    pub fn finish(&self) -> Option<Layouts> {
        let classes: Vec<_> = self.layouts.values().cloned().collect();
        let is_unmatched = |pattern: &&ClassPattern| !classes.iter().any(|layout| pattern.matches(&layout.class));
        let unmatched: Vec<_> = self.patterns.iter().filter(is_unmatched).map(ToString::to_string).collect();
        let loaded = if unmatched.is_empty() { Vec::new() } else { all_classes(&vm().unloader.owners.lock()) };
        let loaded = loaded.iter().filter(|class| !class.is_interface()).map(ToString::to_string).collect();
        (!self.patterns.is_empty()).then_some(Layouts { classes, unmatched, loaded })
    }
}

fn instance_fields(class: &'static Class) -> impl Iterator<Item = &'static Field> {
    class.ancestors().flat_map(|class| class.fields).filter(|field| !field.flags.is_static())
}

fn layout_of(class: &'static Class, instances: &[Obj<'_>], census: &Census<'_>) -> ClassLayout {
    let describe = |field: &'static Field| FieldLayout {
        offset: field.offset,
        bytes: field.bytes(),
        type_name: descriptor::display_type(field.descriptor),
        name: mutf8::to_string_lossy(field.name).into_owned(),
        inherited_from: (field.class() != class).then(|| field.class().to_string()),
        ownership: ownership_of(class, field, instances, census),
    };
    let mut fields: Vec<_> = instance_fields(class).map(describe).collect();
    fields.sort_by_key(|field| field.offset);
    let (header_bytes, instance_bytes) = (HEADER_BYTES as u32, class.instance_bytes);
    ClassLayout { class: class.to_string(), header_bytes, instance_bytes, fields, instances: instances.len() as u64 }
}

/// The bytes of an object that are neither header nor padding, apart from an array's elements.
fn fixed_contents(class: &'static Class) -> usize {
    if class.is_array() { ARRAY_LENGTH_BYTES } else { instance_fields(class).map(|it| it.bytes() as usize).sum() }
}

fn ownership_of(class: &'static Class, field: &Field, instances: &[Obj<'_>], census: &Census<'_>) -> Option<Ownership> {
    // That leaves out a weak reference's referent, which it does not own.
    class.references.iter().find(|run| (run.offset..run.offset + 4 * run.count).contains(&field.offset))?;
    // SAFETY: the objects are instances of the class, which has a reference at this offset.
    let children = || instances.iter().map(|parent| unsafe { parent.read_reference(field.offset as usize) });
    let child_class = children().flatten().next()?.class();
    let shared = children().flatten().filter(|&child| census.is_shared(child)).count() as u64;
    let owned = children().flatten().count() as u64 - shared;

    let is_alike = |child: Obj<'_>| child.class() == child_class && child_class.shape != Shape::Mirror;
    let merge = if children().flatten().any(|child| child.is_instance_of(field.class())) {
        Merge::Recursive
    } else if !children().flatten().all(is_alike) {
        Merge::SeveralClasses
    } else {
        let both = HEADER_BYTES as usize + fixed_contents(class) - field.bytes() as usize + fixed_contents(child_class);
        let saved_by = |child: Option<Obj<'_>>| {
            let array = child.filter(|_| child_class.is_array());
            let elements = array.map_or(0, |array| array.array_length() << child_class.element_shift);
            let freed = child.filter(|&child| !census.is_shared(child)).map_or(0, Obj::bytes);
            (class.instance_bytes as usize + freed) as i64 - (both + elements).next_multiple_of(OBJECT_ALIGNMENT) as i64
        };
        Merge::Saves { class: type_name(child_class), bytes: children().map(saved_by).sum() }
    };
    Some(Ownership { owned, shared, merge })
}
