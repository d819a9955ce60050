//! Which combinations of access flags are legal (JVMS 4.1, 4.5 and 4.6).
//!
//! Compilers before Java 5 broke some of the rules, and their classes are still in use.

use crate::{AccessFlags as Flags, ClassFile, Member};

const JAVA_5: u16 = 49;
const JAVA_8: u16 = 52;
const JAVA_17: u16 = 61;
const VISIBILITY: u16 = Flags::PUBLIC | Flags::PRIVATE | Flags::PROTECTED;

fn has_none(flags: Flags, bits: u16) -> bool {
    flags.0 & bits == 0
}

fn has_all(flags: Flags, bits: u16) -> bool {
    flags.0 & bits == bits
}

fn has_one_visibility(flags: Flags) -> bool {
    (flags.0 & VISIBILITY).count_ones() <= 1
}

fn since(first: u16, major: u16, bits: u16) -> u16 {
    if major >= first { bits } else { 0 }
}

pub(super) fn is_legal_class(flags: Flags, major: u16) -> bool {
    if flags.is_interface() {
        (flags.is_abstract() || major < 50)
            && has_none(flags, Flags::FINAL | since(JAVA_5, major, Flags::SUPER | Flags::ENUM))
    } else {
        !has_all(flags, Flags::ABSTRACT | Flags::FINAL) && has_none(flags, since(JAVA_5, major, Flags::ANNOTATION))
    }
}

pub(super) fn is_legal_field(class: &ClassFile<'_>, flags: Flags) -> bool {
    let suits_class = !class.flags.is_interface()
        || has_all(flags, Flags::PUBLIC | Flags::STATIC | Flags::FINAL)
            && has_none(flags, Flags::TRANSIENT | since(JAVA_5, class.version.major, Flags::ENUM));
    suits_class && has_one_visibility(flags) && !has_all(flags, Flags::FINAL | Flags::VOLATILE)
}

pub(super) fn is_legal_method(class: &ClassFile<'_>, method: &Member<'_>) -> bool {
    let (flags, major) = (method.flags, class.version.major);
    if method.name == b"<clinit>" {
        return true;
    }
    let needs_body = Flags::STATIC | Flags::FINAL | Flags::NATIVE;
    if class.flags.is_interface() && major < JAVA_5 {
        return has_all(flags, Flags::PUBLIC | Flags::ABSTRACT) && has_none(flags, needs_body);
    }
    let mut forbidden = 0;
    if flags.is_abstract() {
        let strict = if major < JAVA_17 { Flags::STRICT } else { 0 };
        forbidden |= needs_body | Flags::PRIVATE | since(JAVA_5, major, Flags::SYNCHRONIZED | strict);
    }
    if method.name == b"<init>" {
        forbidden |= needs_body | Flags::SYNCHRONIZED | Flags::ABSTRACT | since(JAVA_5, major, Flags::BRIDGE);
    }
    if class.flags.is_interface() {
        forbidden |= Flags::PROTECTED | Flags::FINAL | Flags::NATIVE | Flags::SYNCHRONIZED;
        if flags.is_package_private() || major < JAVA_8 && !flags.is_abstract() {
            return false;
        }
    }
    has_one_visibility(flags) && has_none(flags, forbidden)
}
