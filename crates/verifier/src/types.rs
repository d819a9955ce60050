//! Verification types.

use std::fmt;

use rung_classfile::{BasicType, ValueKind, descriptor};

/// What one slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type<'a> {
    /// Unusable.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a long or double.
    Half,
    Null,
    UninitializedThis,
    /// The result of the `new` at this bci, before its constructor has run.
    Uninitialized(u32),
    Object(Reference<'a>),
    ReturnAddress {
        subroutine: u32,
        returns_to: u32,
    },
}

/// A class, interface or array type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reference<'a> {
    pub(crate) dimensions: usize,
    pub(crate) element: Element<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element<'a> {
    Primitive(BasicType),
    Class(&'a [u8]),
}

pub(crate) const OBJECT_NAME: &[u8] = b"java/lang/Object";
pub(crate) const OBJECT: Type<'static> = Type::class(OBJECT_NAME);
pub(crate) const THROWABLE: Type<'static> = Type::class(b"java/lang/Throwable");

/// Names are compared and hashed many letters at a time.
pub(crate) fn comparison_steps(name: &[u8]) -> usize {
    1 + name.len() / 16
}

impl<'a> Reference<'a> {
    /// From a class entry's name, which is a descriptor for an array.
    pub(crate) fn named(name: &'a [u8]) -> Self {
        let dimensions = name.iter().take_while(|&&byte| byte == b'[').count();
        let element = match &name[dimensions..] {
            _ if dimensions == 0 => Element::Class(name),
            [b'L', class @ .., b';'] => Element::Class(class),
            letter => Element::Primitive(BasicType::of(letter)),
        };
        Self { dimensions, element }
    }

    /// The type of this array's components; `None` if they are primitive or this is no array.
    pub(crate) fn reference_component(self) -> Option<Self> {
        let dimensions = self.dimensions.checked_sub(1)?;
        (dimensions > 0 || matches!(self.element, Element::Class(_))).then_some(Self { dimensions, ..self })
    }
}

impl<'a> Type<'a> {
    pub(crate) const fn class(name: &'a [u8]) -> Self {
        Self::Object(Reference { dimensions: 0, element: Element::Class(name) })
    }

    pub(crate) fn named(name: &'a [u8]) -> Self {
        Self::Object(Reference::named(name))
    }

    /// A reference is an `Object`.
    pub(crate) fn of_kind(kind: ValueKind) -> Self {
        match kind {
            ValueKind::Int => Self::Int,
            ValueKind::Long => Self::Long,
            ValueKind::Float => Self::Float,
            ValueKind::Double => Self::Double,
            ValueKind::Reference => OBJECT,
        }
    }

    /// `Top` for void.
    pub(crate) fn of_basic(basic: BasicType) -> Self {
        basic.kind().map_or(Self::Top, Self::of_kind)
    }

    /// From a field descriptor; `Top` for void.
    pub(crate) fn of_descriptor(field: &'a [u8]) -> Self {
        descriptor::class_name(field).map_or_else(|| Self::of_basic(BasicType::of(field)), Self::named)
    }

    pub(crate) fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }

    /// The steps that comparing it with another type may take.
    pub(crate) fn weight(self) -> usize {
        match self {
            Self::Object(Reference { element: Element::Class(name), .. }) => comparison_steps(name),
            _ => 1,
        }
    }

    /// Initialized or not.
    pub(crate) fn is_reference(self) -> bool {
        matches!(self, Self::Null | Self::Object(_)) || self.is_uninitialized()
    }

    pub(crate) fn is_uninitialized(self) -> bool {
        matches!(self, Self::UninitializedThis | Self::Uninitialized(_))
    }

    /// Appends the one or two slots of a value.
    pub(crate) fn append_to(self, slots: &mut Vec<Self>) {
        slots.push(self);
        if self.slots() == 2 {
            slots.push(Self::Half);
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Top => out.write_str("no usable value"),
            Self::Int => out.write_str("int"),
            Self::Float => out.write_str("float"),
            Self::Long => out.write_str("long"),
            Self::Double => out.write_str("double"),
            Self::Half => out.write_str("half of a long or double"),
            Self::Null => out.write_str("null"),
            Self::UninitializedThis => out.write_str("uninitialized this"),
            Self::Uninitialized(bci) => write!(out, "the uninitialized object from offset {bci}"),
            Self::ReturnAddress { .. } => out.write_str("a return address"),
            Self::Object(Reference { dimensions, element }) => {
                match element {
                    Element::Primitive(basic) => out.write_str(basic.name())?,
                    Element::Class(name) => out.write_str(&descriptor::display_class(name))?,
                }
                out.write_str(&"[]".repeat(dimensions))
            }
        }
    }
}
