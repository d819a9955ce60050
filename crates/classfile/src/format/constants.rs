//! Checks of the constant pool (JVMS 4.4).

use super::{Checked, check_method_signature, check_variable, text};
use crate::{Budget, ClassFile, Constant, ConstantPool, FormatError, ReferenceKind, mutf8, names, tag};

pub(super) fn check(class: &ClassFile<'_>, budget: &Budget) -> Checked {
    let bootstrap_count = class.attributes.bootstrap_methods(&class.pool).count();
    for index in 1..class.pool.len() as u16 {
        check_entry(&class.pool, index, bootstrap_count, budget)
            .map_err(|error| FormatError::malformed(format!("{error} at constant pool index {index}")))?;
    }
    Ok(())
}

fn check_entry(pool: &ConstantPool<'_>, index: u16, bootstrap_count: usize, budget: &Budget) -> Checked {
    let Some(tag) = pool.tag(index) else { return Ok(()) };
    let first_version = match tag {
        tag::METHOD_HANDLE | tag::METHOD_TYPE | tag::INVOKE_DYNAMIC => 51,
        tag::DYNAMIC => 55,
        _ => 0,
    };
    require!(pool.major >= first_version, "Class file version {} does not support constant tag {tag}", pool.major);
    let constant = pool.get(index).ok_or_else(|| FormatError::malformed("Invalid reference to another entry"))?;
    // Each name and descriptor is checked once, in its own entry; those who use it check only that it is their sort.
    let is_method = |descriptor: &[u8]| descriptor.starts_with(b"(");
    match constant {
        Constant::Utf8(bytes) => {
            require!(mutf8::is_valid(bytes, pool.major <= 47), "Illegal UTF8 string");
        }
        Constant::Class(name) => {
            budget.spend(name.len())?;
            require!(names::is_class_or_array_name(name), "Illegal class name \"{}\"", text(name));
        }
        Constant::NameAndType { name, descriptor } if is_method(descriptor) => {
            check_method_signature(name, descriptor, pool.major, budget)?;
        }
        Constant::NameAndType { name, descriptor } => check_variable(name, descriptor, budget)?,
        Constant::Field(field) => {
            require!(!is_method(field.descriptor), "Illegal field signature \"{}\"", text(field.descriptor));
        }
        Constant::Method(method) => {
            require!(is_method(method.descriptor), "Illegal method signature \"{}\"", text(method.descriptor));
            require!(method.is_interface || method.name != b"<clinit>", "Bad method name \"<clinit>\"");
        }
        Constant::MethodHandle { kind, member_index } => {
            require!(
                is_handle_target(pool, kind, member_index),
                "Bad target {member_index} of a {kind:?} method handle"
            );
        }
        Constant::MethodType(descriptor) => {
            budget.spend(descriptor.len())?;
            require!(names::is_method_descriptor(descriptor), "Illegal method signature \"{}\"", text(descriptor));
        }
        Constant::Dynamic(site) | Constant::InvokeDynamic(site) => {
            let (descriptor, bootstrap) = (site.descriptor, usize::from(site.bootstrap_index));
            require!(
                is_method(descriptor) == (tag == tag::INVOKE_DYNAMIC),
                "Illegal signature \"{}\"",
                text(descriptor)
            );
            require!(bootstrap < bootstrap_count, "Missing bootstrap method {bootstrap}");
        }
        Constant::Module(_) | Constant::Package(_) => {
            return Err(FormatError::malformed(format!("Constant tag {tag} belongs in a module descriptor")));
        }
        Constant::Integer(_) | Constant::Float(_) | Constant::Long(_) | Constant::Double(_) | Constant::String(_) => {}
    }
    Ok(())
}

fn is_handle_target(pool: &ConstantPool<'_>, kind: ReferenceKind, index: u16) -> bool {
    use ReferenceKind::*;
    match pool.get(index) {
        Some(Constant::Field(_)) => kind.is_field(),
        Some(Constant::Method(method)) => {
            let suits_holder = match kind {
                InvokeVirtual | NewInvokeSpecial => !method.is_interface,
                InvokeStatic | InvokeSpecial => !method.is_interface || pool.major >= 52,
                InvokeInterface => method.is_interface,
                GetField | GetStatic | PutField | PutStatic => false,
            };
            suits_holder && (kind == NewInvokeSpecial) == (method.name == b"<init>")
        }
        _ => false,
    }
}
