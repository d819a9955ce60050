//! Loader constraints (JVMS 5.3.4): two loaders that share a member must agree on the classes in its descriptor.

use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use rung_classfile::{descriptor, mutf8};

use crate::{Class, Field, JResult, Loader, Method, Thread, Thrown, vm};

const LINKAGE_ERROR: &str = "java/lang/LinkageError";

/// What a loader that has not loaded a name yet is bound to.
enum Bond {
    /// It must load this class.
    To(&'static Class),
    /// It must agree with these loaders, of which none is bound to a class.
    With(HashSet<&'static Loader>),
}

#[derive(Default)]
struct Bonds(HashMap<&'static Loader, Bond>);

/// By class name. Classes are recorded in their loaders under this lock.
#[derive(Default)]
pub(crate) struct Constraints(Mutex<HashMap<Box<[u8]>, Bonds>>);

impl Bonds {
    fn class_for(&self, loader: &'static Loader) -> Option<&'static Class> {
        if let Some(&Bond::To(class)) = self.0.get(loader) { Some(class) } else { None }
    }

    /// Binds `loader`, and all that must agree with it, to `class`.
    fn settle(&mut self, loader: &'static Loader, class: &'static Class) {
        let mut pending = vec![loader];
        while let Some(loader) = pending.pop() {
            if let Some(Bond::With(others)) = self.0.insert(loader, Bond::To(class)) {
                pending.extend(others);
            }
        }
    }

    fn tie(&mut self, loader: &'static Loader, other: &'static Loader) {
        if let Bond::With(others) = self.0.entry(loader).or_insert_with(|| Bond::With(HashSet::new())) {
            others.insert(other);
        }
    }
}

impl Constraints {
    pub fn forget_unloading_classes(&self) {
        self.0.lock().retain(|_, Bonds(bonds)| {
            bonds.retain(|loader, bond| match bond {
                _ if loader.domain.is_dead() => false,
                Bond::To(class) => !class.is_unloading(),
                Bond::With(others) => {
                    others.retain(|other| !other.domain.is_dead());
                    !others.is_empty()
                }
            });
            !bonds.is_empty()
        });
    }

    /// False if the two loaders already disagree about `name`.
    fn impose(&self, name: &[u8], first: &'static Loader, second: &'static Loader) -> bool {
        if first.find_loaded(name).is_some_and(|class| second.find_loaded(name) == Some(class)) {
            return true;
        }
        let mut table = self.0.lock();
        let bonds = table.entry_ref(name).or_default();
        match [first, second].map(|loader| loader.find_loaded(name).or_else(|| bonds.class_for(loader))) {
            [Some(one), Some(other)] => return one == other,
            [Some(class), None] => bonds.settle(second, class),
            [None, Some(class)] => bonds.settle(first, class),
            [None, None] => {
                bonds.tie(first, second);
                bonds.tie(second, first);
            }
        }
        true
    }

    /// Runs `record` if `loader` may take `class` for its name; otherwise fails with the class that it is bound to.
    pub fn admit<R>(
        &self,
        loader: &'static Loader,
        class: &'static Class,
        record: impl FnOnce() -> R,
    ) -> Result<R, &'static Class> {
        let mut table = self.0.lock();
        if let Some(bonds) = table.get_mut(class.name).filter(|bonds| bonds.0.contains_key(loader)) {
            if let Some(bound) = bonds.class_for(loader).filter(|&bound| bound != class) {
                return Err(bound);
            }
            bonds.settle(loader, class);
            bonds.0.remove(loader);
        }
        Ok(record())
    }
}

/// The classes that a field or method descriptor names, but for those that only the JDK can define.
fn contestable_names(member: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_method = member.starts_with(b"(");
    let parameters = is_method.then(|| descriptor::parameters(member)).into_iter().flatten();
    let types = parameters.chain([if is_method { descriptor::return_descriptor(member) } else { member }]);
    let elements = types.map(|ty| &ty[ty.iter().take_while(|&&byte| byte == b'[').count()..]);
    elements.filter_map(descriptor::class_name).filter(|name| !name.starts_with(b"java/"))
}

/// Constrains the loaders of two classes that share a member. Fails with a type on which they disagree.
fn share(member: &[u8], first: &Class, second: &Class) -> Result<(), String> {
    if first.loader == second.loader || first.is_magic_accessor {
        return Ok(());
    }
    let contested = contestable_names(member).find(|name| !vm().constraints.impose(name, first.loader, second.loader));
    contested.map_or(Ok(()), |name| Err(descriptor::display_class(name)))
}

fn throw_violation(t: &mut Thread, what: String, first: &Class, second: &Class) -> Thrown {
    let places = [first, second].map(|class| class.lineage(t)).join("; ");
    t.throw(LINKAGE_ERROR, format!("loader constraint violation{what} ({places})"))
}

impl Loader {
    pub(crate) fn throw_bound_to_other(&self, t: &mut Thread, bound: &Class) -> Thrown {
        let (kind, loader, other) = (bound.kind_name(), self.describe(t), bound.loader.describe(t));
        let message = format!(
            "loader constraint violation: loader {loader} wants to load {kind} {bound}. \
             A different {kind} with the same name was previously loaded by {other}. ({})",
            bound.lineage(t),
        );
        t.throw(LINKAGE_ERROR, message)
    }
}

impl Class {
    pub(super) fn constrain_field_use(&self, t: &mut Thread, field: &Field) -> JResult<()> {
        let holder = field.class();
        share(field.descriptor, self, holder).map_err(|name| {
            let ty =
                if field.descriptor.starts_with(b"[") { descriptor::display_class(field.descriptor) } else { name };
            let what = format!(
                ": when resolving field \"{}\" of type {ty}, the class loader {} of the current class, {self}, and the \
                 class loader {} for the field's defining {}, {holder}, have different Class objects for type {ty}",
                mutf8::to_string_lossy(field.name),
                self.loader.describe(t),
                holder.loader.describe(t),
                holder.kind_name(),
            );
            throw_violation(t, what, self, holder)
        })
    }

    pub(super) fn constrain_call(&self, t: &mut Thread, method: &Method) -> JResult<()> {
        let holder = method.class();
        share(method.descriptor(), self, holder).map_err(|ty| {
            let what = format!(
                ": when resolving {}method {} the class loader {} of the current class, {self}, and the class loader \
                 {} for the method's defining class, {holder}, have different Class objects for the type {ty} used in \
                 the signature",
                if holder.is_interface() { "interface " } else { "" },
                method.signature(),
                self.loader.describe(t),
                holder.loader.describe(t),
            );
            throw_violation(t, what, self, holder)
        })
    }

    /// Constrains each method of a supertype with the one that this class selects for it (JVMS 5.4.2).
    pub(crate) fn constrain_overriding(&'static self, t: &mut Thread) -> JResult<()> {
        let Some(superclass) = self.superclass.filter(|_| self.file.is_some() && !self.is_trusted()) else {
            return Ok(());
        };
        for (inherited, own) in superclass.vtable().zip(self.vtable()).filter(|(inherited, own)| inherited != own) {
            let holder = inherited.class();
            share(own.descriptor(), self, holder).map_err(|ty| {
                let what = format!(
                    " for class {self}: when selecting overriding method {} the class loader {} of the selected \
                     method's type {self}, and the class loader {} for its super type {holder} have different Class \
                     objects for the type {ty} used in the signature",
                    own.signature(),
                    self.loader.describe(t),
                    holder.loader.describe(t),
                );
                throw_violation(t, what, self, holder)
            })?;
        }
        if self.is_interface() { Ok(()) } else { self.constrain_implementing(t) }
    }

    fn constrain_implementing(&'static self, t: &mut Thread) -> JResult<()> {
        let is_foreign = |class: &Class| class.loader != self.loader;
        let inherits_foreign_code = (self.ancestors().chain(self.all_interfaces()))
            .any(|class| is_foreign(class) && !class.name.starts_with(b"java/"));
        let interfaces = self.all_interfaces().filter(|interface| inherits_foreign_code || is_foreign(interface));
        for declared in interfaces.flat_map(|interface| interface.methods) {
            if declared.is_statically_bound() || contestable_names(declared.descriptor()).next().is_none() {
                continue;
            }
            let Ok(selected) = self.select(declared) else { continue };
            let (interface, holder) = (declared.class(), selected.class());
            share(declared.descriptor(), interface, holder).map_err(|ty| {
                let what = format!(
                    " in interface itable initialization for class {self}: when selecting method {} the class loader \
                     {} for super interface {interface}, and the class loader {} of the selected method's {}, \
                     {holder} have different Class objects for the type {ty} used in the signature",
                    declared.signature(),
                    interface.loader.describe(t),
                    holder.loader.describe(t),
                    holder.kind_name(),
                );
                throw_violation(t, what, interface, holder)
            })?;
        }
        Ok(())
    }
}
