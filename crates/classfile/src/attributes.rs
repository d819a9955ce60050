//! Lazy views of attribute lists. A typed reader gives `None`, or nothing, if its attribute is absent or malformed;
//! `Checks::Full` rules out the second.

use crate::annotations::AnnotationTypes;
use crate::reader::column;
use crate::{AccessFlags, Code, Constant, ConstantPool, Reader};

/// The attributes of a class, member, method body or record component.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes<'a>(&'a [u8]);

/// A list of constant pool indices.
#[derive(Clone, Copy, Debug, Default)]
pub struct Indices<'a>(&'a [[u8; 2]]);

impl<'a> Indices<'a> {
    pub(crate) fn parse(reader: &mut Reader<'a>) -> Option<Self> {
        reader.table().map(Self)
    }
}

impl Iterator for Indices<'_> {
    type Item = u16;

    fn next(&mut self) -> Option<u16> {
        self.0.split_off_first().map(|&row| u16::from_be_bytes(row))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl ExactSizeIterator for Indices<'_> {}

/// A row of `InnerClasses`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass {
    pub inner_index: u16,
    /// 0 unless the class is a member of another.
    pub outer_index: u16,
    /// 0 for an anonymous class.
    pub name_index: u16,
    pub flags: AccessFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod<'a> {
    pub class_index: u16,
    /// Name and descriptor; `None` inside an initializer.
    pub method: Option<(&'a [u8], &'a [u8])>,
}

#[derive(Clone, Copy, Debug)]
pub struct BootstrapMethod<'a> {
    pub method_handle_index: u16,
    pub arguments: Indices<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct RecordComponent<'a> {
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub attributes: Attributes<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    /// 0 for a parameter without a name. Reflection, not class loading, refuses a bad index.
    pub name_index: u16,
    pub flags: AccessFlags,
}

impl<'a> Attributes<'a> {
    /// Steps over a count and that many attributes.
    pub(crate) fn parse(reader: &mut Reader<'a>) -> Option<Self> {
        let count = reader.u16()?;
        let start = reader.rest();
        for _ in 0..count {
            next_attribute(reader)?;
        }
        Some(Self(&start[..start.len() - reader.rest().len()]))
    }

    /// Each attribute's name index and body.
    pub fn iter(self) -> impl Iterator<Item = (u16, &'a [u8])> + Clone {
        let mut reader = Reader::new(self.0);
        std::iter::from_fn(move || next_attribute(&mut reader))
    }

    /// The body of the first attribute called `name`, unless the class is older than that attribute.
    pub fn find(self, pool: &ConstantPool<'_>, name: &[u8]) -> Option<&'a [u8]> {
        let (_, body) = self.iter().find(|&(index, _)| pool.utf8(index) == Some(name))?;
        (pool.major >= first_version(name)).then_some(body)
    }

    fn reader(self, pool: &ConstantPool<'_>, name: &[u8]) -> Option<Reader<'a>> {
        self.find(pool, name).map(Reader::new)
    }

    pub fn constant_value_index(self, pool: &ConstantPool<'a>) -> Option<u16> {
        self.reader(pool, b"ConstantValue")?.u16()
    }

    /// Means something on static fields only.
    pub fn constant_value(self, pool: &ConstantPool<'a>) -> Option<Constant<'a>> {
        pool.get(self.constant_value_index(pool)?)
    }

    pub fn code(self, pool: &ConstantPool<'a>) -> Option<Code<'a>> {
        Code::parse(&mut self.reader(pool, b"Code")?)
    }

    /// The class entries of a method's `throws` clause.
    pub fn exceptions(self, pool: &ConstantPool<'a>) -> Indices<'a> {
        self.indices(pool, b"Exceptions").unwrap_or_default()
    }

    pub fn source_file(self, pool: &ConstantPool<'a>) -> Option<&'a [u8]> {
        pool.utf8(self.reader(pool, b"SourceFile")?.u16()?)
    }

    pub fn signature(self, pool: &ConstantPool<'a>) -> Option<&'a [u8]> {
        pool.utf8(self.reader(pool, b"Signature")?.u16()?)
    }

    pub fn inner_classes(self, pool: &ConstantPool<'a>) -> impl ExactSizeIterator<Item = InnerClass> + use<'a> {
        let rows = self.reader(pool, b"InnerClasses").and_then(|mut body| body.table::<8>());
        rows.unwrap_or_default().iter().map(|row| InnerClass {
            inner_index: column(row, 0),
            outer_index: column(row, 1),
            name_index: column(row, 2),
            flags: AccessFlags(column(row, 3)),
        })
    }

    pub fn enclosing_method(self, pool: &ConstantPool<'a>) -> Option<EnclosingMethod<'a>> {
        let mut body = self.reader(pool, b"EnclosingMethod")?;
        Some(EnclosingMethod { class_index: body.u16()?, method: pool.name_and_type(body.u16()?) })
    }

    pub fn bootstrap_methods(self, pool: &ConstantPool<'a>) -> impl Iterator<Item = BootstrapMethod<'a>> + use<'a> {
        let mut body = self.reader(pool, b"BootstrapMethods").unwrap_or(Reader::new(&[]));
        (0..body.u16().unwrap_or(0)).map_while(move |_| {
            Some(BootstrapMethod { method_handle_index: body.u16()?, arguments: Indices::parse(&mut body)? })
        })
    }

    /// The host's class entry.
    pub fn nest_host(self, pool: &ConstantPool<'a>) -> Option<u16> {
        self.reader(pool, b"NestHost")?.u16()
    }

    /// The members' class entries.
    pub fn nest_members(self, pool: &ConstantPool<'a>) -> Indices<'a> {
        self.indices(pool, b"NestMembers").unwrap_or_default()
    }

    /// The subclasses' class entries; `None` if the class is not sealed.
    pub fn permitted_subclasses(self, pool: &ConstantPool<'a>) -> Option<Indices<'a>> {
        self.indices(pool, b"PermittedSubclasses")
    }

    /// `None` if the class is not a record.
    pub fn record_components(self, pool: &ConstantPool<'a>) -> Option<Vec<RecordComponent<'a>>> {
        let mut body = self.reader(pool, b"Record")?;
        (0..body.u16()?).map(|_| RecordComponent::parse(&mut body, pool)).collect()
    }

    pub fn method_parameters(self, pool: &ConstantPool<'a>) -> Option<Vec<MethodParameter>> {
        let mut body = self.reader(pool, b"MethodParameters")?;
        (0..body.u8()?)
            .map(|_| Some(MethodParameter { name_index: body.u16()?, flags: AccessFlags(body.u16()?) }))
            .collect()
    }

    /// The descriptor of each run-time visible annotation, such as `Ljdk/internal/vm/annotation/Stable;`.
    pub fn annotation_types<'p>(self, pool: &'p ConstantPool<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a, 'p> {
        AnnotationTypes::new(self.find(pool, b"RuntimeVisibleAnnotations").unwrap_or_default())
            .filter_map(|index| pool.utf8(index))
    }

    fn indices(self, pool: &ConstantPool<'a>, name: &[u8]) -> Option<Indices<'a>> {
        Indices::parse(&mut self.reader(pool, name)?)
    }
}

impl<'a> RecordComponent<'a> {
    pub(crate) fn parse(reader: &mut Reader<'a>, pool: &ConstantPool<'a>) -> Option<Self> {
        let (name, descriptor) = (pool.utf8(reader.u16()?)?, pool.utf8(reader.u16()?)?);
        Some(Self { name, descriptor, attributes: Attributes::parse(reader)? })
    }
}

/// The major version that brought the attribute `name` in. In older classes the name means nothing.
pub(crate) fn first_version(name: &[u8]) -> u16 {
    match name {
        b"Signature" | b"EnclosingMethod" | b"LocalVariableTypeTable" | b"AnnotationDefault" => 49,
        _ if name.starts_with(b"Runtime") => 49,
        b"StackMapTable" => 50,
        b"BootstrapMethods" => 51,
        b"NestHost" | b"NestMembers" => 55,
        b"Record" => 60,
        b"PermittedSubclasses" => 61,
        _ => 0,
    }
}

#[inline]
fn next_attribute<'a>(reader: &mut Reader<'a>) -> Option<(u16, &'a [u8])> {
    let (name_index, length) = (reader.u16()?, reader.u32()?);
    Some((name_index, reader.take(length as usize)?))
}
