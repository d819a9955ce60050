//! Field and method descriptors. These readers expect legal descriptors; on others they give a harmless answer.

use crate::mutf8;

/// A type as fields, array elements and signatures have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum BasicType {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

/// A type as the operand stack has it: anything narrower than an int is an int.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ValueKind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl ValueKind {
    #[inline]
    pub const fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }

    #[inline]
    pub const fn basic_type(self) -> BasicType {
        match self {
            Self::Int => BasicType::Int,
            Self::Long => BasicType::Long,
            Self::Float => BasicType::Float,
            Self::Double => BasicType::Double,
            Self::Reference => BasicType::Reference,
        }
    }
}

impl BasicType {
    pub const PRIMITIVES: [Self; 8] =
        [Self::Boolean, Self::Byte, Self::Char, Self::Short, Self::Int, Self::Long, Self::Float, Self::Double];

    /// The type whose descriptor starts with `letter`.
    #[inline]
    pub const fn from_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'Z' => Self::Boolean,
            b'B' => Self::Byte,
            b'C' => Self::Char,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'L' | b'[' => Self::Reference,
            b'V' => Self::Void,
            _ => return None,
        })
    }

    /// The type of a field descriptor or return descriptor.
    #[inline]
    pub fn of(descriptor: &[u8]) -> Self {
        descriptor.first().and_then(|&letter| Self::from_letter(letter)).unwrap_or(Self::Void)
    }

    /// The element type that the operand of `newarray` stands for.
    pub const fn from_array_code(code: u8) -> Option<Self> {
        Some(match code {
            4 => Self::Boolean,
            5 => Self::Char,
            6 => Self::Float,
            7 => Self::Double,
            8 => Self::Byte,
            9 => Self::Short,
            10 => Self::Int,
            11 => Self::Long,
            _ => return None,
        })
    }

    pub const fn letter(self) -> u8 {
        b"ZBCSIJFDLV"[self as usize]
    }

    /// The keyword in Java source; `object` for a reference.
    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "object", "void"][self as usize]
    }

    /// `None` for void.
    #[inline]
    pub const fn kind(self) -> Option<ValueKind> {
        Some(match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => ValueKind::Int,
            Self::Long => ValueKind::Long,
            Self::Float => ValueKind::Float,
            Self::Double => ValueKind::Double,
            Self::Reference => ValueKind::Reference,
            Self::Void => return None,
        })
    }

    #[inline]
    pub const fn slots(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }

    /// Bytes in a field or array element; references are compressed there.
    #[inline]
    pub const fn size(self) -> usize {
        [1, 1, 2, 2, 4, 8, 4, 8, 4, 0][self as usize]
    }

    #[inline]
    pub const fn is_reference(self) -> bool {
        matches!(self, Self::Reference)
    }
}

/// The field descriptor of each parameter of a method.
#[derive(Clone, Debug)]
pub struct Parameters<'a>(&'a [u8]);

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let element = self.0.iter().position(|&byte| byte != b'[')?;
        let last = match self.0[element] {
            b')' => return None,
            b'L' => element + self.0[element..].iter().position(|&byte| byte == b';')?,
            _ => element,
        };
        self.0.split_off(..=last)
    }
}

impl<'a> Parameters<'a> {
    /// Skips the remaining parameters and gives the return descriptor.
    #[inline]
    pub fn into_return(mut self) -> &'a [u8] {
        while self.next().is_some() {}
        self.0.get(1..).unwrap_or_default()
    }
}

#[inline]
pub fn parameters(method: &[u8]) -> Parameters<'_> {
    Parameters(method.get(1..).unwrap_or_default())
}

pub fn parameter_types(method: &[u8]) -> impl Iterator<Item = BasicType> + Clone {
    parameters(method).map(BasicType::of)
}

/// The slots that the parameters take, not counting a receiver.
pub fn parameter_slots(method: &[u8]) -> usize {
    parameter_types(method).map(BasicType::slots).sum()
}

/// A field descriptor, or `V`.
pub fn return_descriptor(method: &[u8]) -> &[u8] {
    parameters(method).into_return()
}

pub fn return_type(method: &[u8]) -> BasicType {
    BasicType::of(return_descriptor(method))
}

/// The name to load a reference type by: `Lp/C;` gives `p/C`, an array's descriptor is its name, a primitive has none.
pub fn class_name(field: &[u8]) -> Option<&[u8]> {
    match field {
        [b'L', name @ .., b';'] => Some(name),
        [b'[', ..] => Some(field),
        _ => None,
    }
}

/// `java/lang/String` gives `java.lang.String`, as `Class.getName` would.
pub fn display_class(name: &[u8]) -> String {
    mutf8::to_string_lossy(name).replace('/', ".")
}

/// `[Ljava/lang/String;` gives `java.lang.String[]`, and `I` gives `int`.
pub fn display_type(field: &[u8]) -> String {
    let dimensions = field.iter().take_while(|&&byte| byte == b'[').count();
    let element = &field[dimensions..];
    let name = class_name(element).map_or_else(|| BasicType::of(element).name().to_owned(), display_class);
    name + &"[]".repeat(dimensions)
}

/// `(I[J)V` gives `int, long[]`.
pub fn display_parameters(method: &[u8]) -> String {
    parameters(method).map(display_type).collect::<Vec<_>>().join(", ")
}

/// A method as linkage errors name it: `void p.C.name(int, long[])`.
pub fn display_method(class: &[u8], name: &[u8], method: &[u8]) -> String {
    let (result, class) = (display_type(return_descriptor(method)), display_class(class));
    format!("{result} {class}.{}({})", mutf8::to_string_lossy(name), display_parameters(method))
}
