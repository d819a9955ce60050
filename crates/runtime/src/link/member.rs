//! Finding fields and methods by name (JVMS 5.4.3.2 to 5.4.3.4), and choosing how to call them.

use rung_classfile::descriptor::display_method;
use rung_classfile::{AccessFlags, mutf8};

use super::select::{maximally_specific, selector};
use crate::{Class, Field, JResult, Method, Thread};

const INCOMPATIBLE: &str = "java/lang/IncompatibleClassChangeError";

/// How `invokevirtual` or `invokeinterface` reaches its target.
#[derive(Clone, Copy, Debug)]
pub enum Dispatch {
    Direct(&'static Method),
    Virtual { offset: i32 },
    Interface { selector: u32 },
}

impl Dispatch {
    /// For `method`, resolved through `class`. A call through an interface always goes by selector, which is also
    /// the check that the receiver implements it.
    pub fn of(class: &'static Class, method: &'static Method) -> Self {
        match method.vtable_offset() {
            _ if class.is_interface() => Self::Interface { selector: selector(class, method) },
            _ if method.is_statically_bound() => Self::Direct(method),
            Some(offset) => Self::Virtual { offset },
            None => Self::Interface { selector: selector(class, method) },
        }
    }
}

impl Class {
    /// A field of this class, its superinterfaces or its superclasses.
    pub fn find_field(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        let own = self.declared_fields().iter().find(|field| field.name == name && field.descriptor == descriptor);
        own.or_else(|| {
            self.interfaces.iter().chain(&self.superclass).find_map(|class| class.find_field(name, descriptor))
        })
    }

    /// A method of this class or interface, or one that it inherits.
    /// A signature-polymorphic method matches any descriptor.
    pub fn find_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let is_visible = |method: &&Method| {
            method.class() == self
                || !(method.is_constructor()
                    || self.is_interface() && (method.is_static || !method.flags().is_public()))
        };
        let in_classes = self.ancestors().find_map(|class| {
            class.polymorphic_declaration(name).or_else(|| class.declared_method(name, descriptor)).filter(is_visible)
        });
        in_classes.or_else(|| {
            let candidates = maximally_specific(self, name, descriptor);
            candidates.iter().find(|method| !method.flags().is_abstract()).or(candidates.first()).copied()
        })
    }

    /// [`Self::find_field`] with the errors of linking. Access is checked if there is an `accessor`.
    pub fn resolve_field(
        &self,
        t: &mut Thread,
        accessor: Option<&'static Class>,
        name: &[u8],
        descriptor: &[u8],
        is_static: bool,
    ) -> JResult<&'static Field> {
        let Some(field) = self.find_field(name, descriptor) else {
            return Err(t.throw("java/lang/NoSuchFieldError", mutf8::to_string_lossy(name)));
        };
        self.check_member_access(t, accessor, field.class(), field.flags, || format!("field {field}"))?;
        if field.flags.is_static() != is_static {
            let expected = if is_static { "static" } else { "non-static" };
            return Err(t.throw(INCOMPATIBLE, format!("Expected {expected} field {field}")));
        }
        accessor.map_or(Ok(()), |accessor| accessor.constrain_field_use(t, field))?;
        Ok(field)
    }

    /// [`Self::find_method`] with the errors of linking. Access is checked if there is an `accessor`.
    pub fn resolve_method(
        &'static self,
        t: &mut Thread,
        accessor: Option<&'static Class>,
        name: &[u8],
        descriptor: &[u8],
        is_interface: bool,
    ) -> JResult<&'static Method> {
        if self.is_interface() != is_interface {
            let (found, expected) = if is_interface { ("class", "interface") } else { ("interface", "class") };
            return Err(t.throw(INCOMPATIBLE, format!("Found {found} {self}, but {expected} was expected")));
        }
        let Some(method) = self.find_method(name, descriptor) else {
            let message = format!("'{}'", display_method(self.name, name, descriptor));
            return Err(t.throw("java/lang/NoSuchMethodError", message));
        };
        if !(self.is_array() && name == b"clone") {
            self.check_member_access(t, accessor, method.class(), method.flags(), || {
                format!("method {}", method.signature())
            })?;
        }
        accessor.map_or(Ok(()), |accessor| accessor.constrain_call(t, method))?;
        Ok(method)
    }

    fn check_member_access(
        &self,
        t: &mut Thread,
        accessor: Option<&'static Class>,
        holder: &'static Class,
        flags: AccessFlags,
        describe: impl FnOnce() -> String,
    ) -> JResult<()> {
        match accessor {
            Some(accessor) if !accessor.can_access_member(t, self, holder, flags)? => {
                let words = [
                    (flags.is_abstract(), "abstract "),
                    (flags.is_protected(), "protected "),
                    (flags.is_private(), "private "),
                ];
                let modifiers: String = words.into_iter().filter_map(|(is_set, word)| is_set.then_some(word)).collect();
                let places = accessor.whereabouts_with(t, holder);
                let message = format!("class {accessor} tried to access {modifiers}{} ({places})", describe());
                Err(t.throw("java/lang/IllegalAccessError", message))
            }
            _ => Ok(()),
        }
    }

    /// The method that an `invokespecial` in this class runs, for `method` resolved through `through`.
    pub fn select_special(
        &'static self,
        t: &mut Thread,
        through: &'static Class,
        method: &'static Method,
    ) -> JResult<&'static Method> {
        if method.is_constructor() {
            return Ok(method);
        }
        let is_super_call = !through.is_interface() && through != self && self.is_subtype_of(through);
        let start = self.superclass.filter(|_| is_super_call && !self.is_magic_accessor).unwrap_or(through);
        let declared = start.ancestors().find_map(|class| {
            let found = class.declared_method(method.name(), method.descriptor());
            found.filter(|found| {
                !found.is_static && (class == start || !start.is_interface() || found.flags().is_public())
            })
        });
        let selected = declared.map_or_else(|| start.select_default(method), Ok).map_err(|failure| failure.throw(t))?;
        if selected.flags().is_abstract() {
            return Err(t.throw("java/lang/AbstractMethodError", selected.signature()));
        }
        Ok(selected)
    }
}

impl Method {
    /// Throws `IncompatibleClassChangeError` unless the method is static exactly when that is expected.
    pub fn check_static(&self, t: &mut Thread, expected: bool) -> JResult<()> {
        if self.is_static == expected {
            return Ok(());
        }
        let expected = if expected { "Expected static" } else { "Expecting non-static" };
        Err(t.throw(INCOMPATIBLE, format!("{expected} method {}", self.signature())))
    }
}
