//! The constant pool: one offset per entry, decoded on demand.

use crate::{FormatError, Reader};

/// The tags of constant pool entries.
pub mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD_REF: u8 = 9;
    pub const METHOD_REF: u8 = 10;
    pub const INTERFACE_METHOD_REF: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// An entry, with the names that it points at already looked up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    /// An internal name, or an array's descriptor.
    Class(&'a [u8]),
    String(&'a [u8]),
    Field(MemberRef<'a>),
    /// A method of a class or, if `is_interface`, of an interface.
    Method(MemberRef<'a>),
    NameAndType {
        name: &'a [u8],
        descriptor: &'a [u8],
    },
    MethodHandle {
        kind: ReferenceKind,
        member_index: u16,
    },
    MethodType(&'a [u8]),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
    Module(&'a [u8]),
    Package(&'a [u8]),
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub class_name: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub is_interface: bool,
}

/// A constant or call site that a bootstrap method computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// The position in the `BootstrapMethods` attribute.
    pub bootstrap_index: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// What a method handle constant does; the values are those of JVMS 5.4.3.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub fn from_u8(value: u8) -> Option<Self> {
        use ReferenceKind::*;
        let all = [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ];
        all.get(usize::from(value).checked_sub(1)?).copied()
    }

    pub fn is_field(self) -> bool {
        self as u8 <= Self::PutStatic as u8
    }
}

/// Every accessor gives `None` for an index that is out of range or holds another kind of entry.
#[derive(Clone, Debug, Default)]
pub struct ConstantPool<'a> {
    bytes: &'a [u8],
    /// Where each entry's tag is in `bytes`; 0 for index 0 and after a long or double.
    offsets: Box<[u32]>,
    /// The class's major version, which decides what attribute names mean.
    pub(crate) major: u16,
}

impl<'a> ConstantPool<'a> {
    /// Scans the pool at `reader`, which must be a cursor into `bytes`.
    pub(crate) fn parse(bytes: &'a [u8], reader: &mut Reader<'a>, major: u16) -> Result<Self, FormatError> {
        let count = usize::from(reader.u16().ok_or_else(FormatError::truncated)?);
        if count == 0 {
            return Err(FormatError::malformed("Illegal constant pool size 0"));
        }
        let mut offsets = vec![0; count].into_boxed_slice();
        let mut index = 1;
        while index < count {
            offsets[index] = (bytes.len() - reader.rest().len()) as u32;
            let length = match reader.u8().ok_or_else(FormatError::truncated)? {
                tag::UTF8 => usize::from(reader.u16().ok_or_else(FormatError::truncated)?),
                tag::CLASS | tag::STRING | tag::METHOD_TYPE | tag::MODULE | tag::PACKAGE => 2,
                tag::METHOD_HANDLE => 3,
                tag::INTEGER | tag::FLOAT | tag::FIELD_REF..=tag::NAME_AND_TYPE => 4,
                tag::DYNAMIC | tag::INVOKE_DYNAMIC => 4,
                tag::LONG | tag::DOUBLE if index + 1 < count => {
                    index += 1;
                    8
                }
                tag::LONG | tag::DOUBLE => {
                    return Err(FormatError::malformed(format!("Invalid constant pool entry {index}")));
                }
                other => return Err(FormatError::malformed(format!("Unknown constant tag {other}"))),
            };
            reader.take(length).ok_or_else(FormatError::truncated)?;
            index += 1;
        }
        Ok(Self { bytes, offsets, major })
    }

    /// The size of the class file in bytes.
    pub fn file_size(&self) -> usize {
        self.bytes.len()
    }

    /// The `constant_pool_count`: one more than the largest index.
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    pub fn is_empty(&self) -> bool {
        self.offsets.len() <= 1
    }

    #[inline]
    fn entry(&self, index: u16) -> Option<(u8, Reader<'a>)> {
        let offset = *self.offsets.get(usize::from(index)).filter(|&&offset| offset != 0)?;
        let mut reader = Reader::new(self.bytes.get(offset as usize..)?);
        Some((reader.u8()?, reader))
    }

    #[inline]
    fn body(&self, index: u16, wanted: u8) -> Option<Reader<'a>> {
        self.entry(index).and_then(|(tag, body)| (tag == wanted).then_some(body))
    }

    /// One of the constants in [`tag`].
    #[inline]
    pub fn tag(&self, index: u16) -> Option<u8> {
        self.entry(index).map(|(tag, _)| tag)
    }

    pub fn get(&self, index: u16) -> Option<Constant<'a>> {
        let (tag, mut body) = self.entry(index)?;
        Some(match tag {
            tag::UTF8 => Constant::Utf8(self.utf8(index)?),
            tag::INTEGER => Constant::Integer(body.u32()? as i32),
            tag::FLOAT => Constant::Float(f32::from_bits(body.u32()?)),
            tag::LONG => Constant::Long(body.u64()? as i64),
            tag::DOUBLE => Constant::Double(f64::from_bits(body.u64()?)),
            tag::CLASS => Constant::Class(self.utf8(body.u16()?)?),
            tag::STRING => Constant::String(self.utf8(body.u16()?)?),
            tag::FIELD_REF => Constant::Field(self.member_ref(index)?),
            tag::METHOD_REF | tag::INTERFACE_METHOD_REF => Constant::Method(self.member_ref(index)?),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.name_and_type(index)?;
                Constant::NameAndType { name, descriptor }
            }
            tag::METHOD_HANDLE => {
                Constant::MethodHandle { kind: ReferenceKind::from_u8(body.u8()?)?, member_index: body.u16()? }
            }
            tag::METHOD_TYPE => Constant::MethodType(self.utf8(body.u16()?)?),
            tag::DYNAMIC => Constant::Dynamic(self.dynamic_ref(index)?),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(self.dynamic_ref(index)?),
            tag::MODULE => Constant::Module(self.utf8(body.u16()?)?),
            tag::PACKAGE => Constant::Package(self.utf8(body.u16()?)?),
            _ => return None,
        })
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Option<&'a [u8]> {
        let mut body = self.body(index, tag::UTF8)?;
        let length = body.u16()?;
        body.take(usize::from(length))
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> Option<&'a [u8]> {
        self.utf8(self.body(index, tag::CLASS)?.u16()?)
    }

    /// The name and the descriptor.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> Option<(&'a [u8], &'a [u8])> {
        let mut body = self.body(index, tag::NAME_AND_TYPE)?;
        Some((self.utf8(body.u16()?)?, self.utf8(body.u16()?)?))
    }

    /// A field, method or interface method reference.
    pub fn member_ref(&self, index: u16) -> Option<MemberRef<'a>> {
        let (tag @ tag::FIELD_REF..=tag::INTERFACE_METHOD_REF, mut body) = self.entry(index)? else { return None };
        let class_index = body.u16()?;
        let (name, descriptor) = self.name_and_type(body.u16()?)?;
        let is_interface = tag == tag::INTERFACE_METHOD_REF;
        Some(MemberRef { class_index, class_name: self.class_name(class_index)?, name, descriptor, is_interface })
    }

    /// A dynamic constant or an `invokedynamic` call site.
    pub fn dynamic_ref(&self, index: u16) -> Option<DynamicRef<'a>> {
        let (tag::DYNAMIC | tag::INVOKE_DYNAMIC, mut body) = self.entry(index)? else { return None };
        let bootstrap_index = body.u16()?;
        let (name, descriptor) = self.name_and_type(body.u16()?)?;
        Some(DynamicRef { bootstrap_index, name, descriptor })
    }

    /// The descriptor alone of a member reference, dynamic constant or call site.
    #[inline]
    pub fn descriptor_of(&self, index: u16) -> Option<&'a [u8]> {
        let (tag::FIELD_REF..=tag::INTERFACE_METHOD_REF | tag::DYNAMIC | tag::INVOKE_DYNAMIC, mut body) =
            self.entry(index)?
        else {
            return None;
        };
        body.u16()?;
        let mut name_and_type = self.body(body.u16()?, tag::NAME_AND_TYPE)?;
        name_and_type.u16()?;
        self.utf8(name_and_type.u16()?)
    }

    /// The kind of value that `ldc` pushes for this entry; `None` if it is not loadable.
    pub fn loadable_kind(&self, index: u16) -> Option<crate::ValueKind> {
        use crate::ValueKind::*;
        match self.tag(index)? {
            tag::INTEGER => Some(Int),
            tag::FLOAT => Some(Float),
            tag::LONG => Some(Long),
            tag::DOUBLE => Some(Double),
            tag::CLASS | tag::STRING | tag::METHOD_HANDLE | tag::METHOD_TYPE => Some(Reference),
            tag::DYNAMIC => crate::BasicType::of(self.descriptor_of(index)?).kind(),
            _ => None,
        }
    }
}
