//! The grammar of names and descriptors (JVMS 4.2 and 4.3).

use crate::BasicType;

pub const MAX_DIMENSIONS: usize = 255;

/// The name of a field, local variable or record component, or one part of a class's name.
pub fn is_field_name(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

pub fn is_method_name(name: &[u8]) -> bool {
    matches!(name, b"<init>" | b"<clinit>")
        || !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/' | b'<' | b'>'))
}

/// The internal name of a class or interface; not of an array.
pub fn is_class_name(name: &[u8]) -> bool {
    name.split(|&byte| byte == b'/').all(is_field_name)
}

pub fn is_class_or_array_name(name: &[u8]) -> bool {
    if name.starts_with(b"[") { is_field_descriptor(name) } else { is_class_name(name) }
}

pub fn is_field_descriptor(descriptor: &[u8]) -> bool {
    after_field_descriptor(descriptor).is_some_and(<[u8]>::is_empty)
}

pub fn is_method_descriptor(descriptor: &[u8]) -> bool {
    let Some(mut rest) = descriptor.strip_prefix(b"(") else { return false };
    while let Some(next) = after_field_descriptor(rest) {
        rest = next;
    }
    rest.strip_prefix(b")").is_some_and(|result| result == b"V" || is_field_descriptor(result))
}

fn after_field_descriptor(text: &[u8]) -> Option<&[u8]> {
    let dimensions = text.iter().position(|&byte| byte != b'[').filter(|&count| count <= MAX_DIMENSIONS)?;
    let rest = &text[dimensions + 1..];
    match BasicType::from_letter(text[dimensions])? {
        BasicType::Void => None,
        BasicType::Reference => {
            let end = rest.iter().position(|&byte| byte == b';')?;
            is_class_name(&rest[..end]).then(|| &rest[end + 1..])
        }
        _ => Some(rest),
    }
}
