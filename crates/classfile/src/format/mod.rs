//! Format checking (JVMS 4.8) of a class whose parts have been found. Bytecode is left to the verifier.

/// Returns a `ClassFormatError` unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::FormatError::malformed(format!($($message)+)));
        }
    };
}

mod attributes;
mod code;
mod constants;
mod flags;

use crate::mutf8::to_string_lossy as text;
use crate::{Budget, ClassFile, FormatError, Member, Overspent, descriptor, names};
use attributes::Owner;

type Checked = Result<(), FormatError>;

const MAX_ARGUMENT_SLOTS: usize = 255;

impl From<Overspent> for FormatError {
    fn from(error: Overspent) -> Self {
        Self::malformed(error.to_string())
    }
}

pub(crate) fn check(class: &ClassFile<'_>) -> Checked {
    let budget = &Budget::for_input(class.pool.file_size());
    constants::check(class, budget)?;
    check_outline(class, budget)?;
    for field in &class.fields {
        check_field(class, field, budget).map_err(|error| within(error, "field", field))?;
    }
    for method in &class.methods {
        check_method(class, method, budget).map_err(|error| within(error, "method", method))?;
    }
    for (what, members) in [("field", &class.fields), ("method", &class.methods)] {
        if let Some((name, descriptor)) = duplicate(members.iter().map(|member| (member.name, member.descriptor))) {
            let (name, descriptor) = (text(name), text(descriptor));
            return Err(FormatError::malformed(format!(
                "Duplicate {what} name \"{name}\" with signature \"{descriptor}\""
            )));
        }
    }
    attributes::check(class, Owner::Class, class.attributes, budget)
}

fn within(error: FormatError, what: &str, member: &Member<'_>) -> FormatError {
    FormatError::malformed(format!("{error} for {what} \"{}\"", text(member.name)))
}

fn duplicate<T: Ord + Copy>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut items: smallvec::SmallVec<[T; 16]> = items.collect();
    items.sort_unstable();
    items.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

fn check_outline(class: &ClassFile<'_>, budget: &Budget) -> Checked {
    require!(flags::is_legal_class(class.flags, class.version.major), "Illegal class modifiers {:#X}", class.flags.0);
    for &name in [class.name].iter().chain(&class.super_name).chain(&class.interfaces) {
        budget.spend(name.len())?;
        require!(!name.starts_with(b"["), "The array type {} stands where a class must", text(name));
    }
    require!(
        !class.flags.is_interface() || class.super_name == Some(b"java/lang/Object"),
        "Interfaces must have java.lang.Object as superclass"
    );
    require!(
        class.super_name.is_some() || class.interfaces.is_empty(),
        "java.lang.Object cannot implement an interface"
    );
    match duplicate(class.interfaces.iter()) {
        Some(name) => Err(FormatError::malformed(format!("Duplicate interface name \"{}\"", text(name)))),
        None => Ok(()),
    }
}

fn check_field(class: &ClassFile<'_>, field: &Member<'_>, budget: &Budget) -> Checked {
    check_variable(field.name, field.descriptor, budget)?;
    require!(flags::is_legal_field(class, field.flags), "Illegal field modifiers {:#X}", field.flags.0);
    attributes::check(class, Owner::Field(field), field.attributes, budget)
}

fn check_method(class: &ClassFile<'_>, method: &Member<'_>, budget: &Budget) -> Checked {
    check_method_signature(method.name, method.descriptor, class.version.major, budget)?;
    require!(method.name != b"<init>" || !class.flags.is_interface(), "An interface cannot have a constructor");
    require!(flags::is_legal_method(class, method), "Illegal method modifiers {:#X}", method.flags.0);
    require!(argument_slots(method) <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
    let has_code = method.attributes.find(&class.pool, b"Code").is_some();
    if method.flags.is_native() || method.flags.is_abstract() {
        require!(!has_code, "Code attribute in a native or abstract method");
    } else {
        require!(has_code, "Absent Code attribute in a method that is not native or abstract");
    }
    attributes::check(class, Owner::Method(method), method.attributes, budget)
}

fn argument_slots(method: &Member<'_>) -> usize {
    descriptor::parameter_slots(method.descriptor) + usize::from(!method.flags.is_static())
}

/// A field, local variable or record component.
fn check_variable(name: &[u8], descriptor: &[u8], budget: &Budget) -> Checked {
    budget.spend(name.len() + descriptor.len())?;
    require!(names::is_field_name(name), "Illegal field name \"{}\"", text(name));
    require!(names::is_field_descriptor(descriptor), "Illegal field signature \"{}\"", text(descriptor));
    Ok(())
}

fn check_method_signature(name: &[u8], descriptor: &[u8], major: u16, budget: &Budget) -> Checked {
    budget.spend(name.len() + descriptor.len())?;
    require!(names::is_method_name(name), "Illegal method name \"{}\"", text(name));
    let suits_name = match name {
        b"<clinit>" if major >= 51 => descriptor == b"()V",
        b"<clinit>" | b"<init>" => descriptor.ends_with(b")V"),
        _ => true,
    };
    require!(
        suits_name && names::is_method_descriptor(descriptor),
        "Illegal method signature \"{}\"",
        text(descriptor)
    );
    Ok(())
}
