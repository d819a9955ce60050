//! The outline of a class file.

use crate::{AccessFlags, Attributes, Code, ConstantPool, FormatError, FormatErrorKind, Reader};

/// How much of JVMS 4.8 to check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// Only what finding the parts takes. For the JDK's own classes.
    Trusted,
    /// Names, descriptors, flags, constants and attributes too.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl Version {
    pub const OLDEST_MAJOR: u16 = 45;
    pub const NEWEST_MAJOR: u16 = 61;
    /// From Java 12 on, the minor version says only whether preview features are used.
    const FIRST_MAJOR_WITH_PREVIEW: u16 = 56;

    /// Parsing accepts such a class; whether it may be loaded is the VM's choice.
    pub fn uses_preview(self) -> bool {
        self == Self { major: Self::NEWEST_MAJOR, minor: u16::MAX }
    }

    fn check(self) -> Result<(), FormatError> {
        let Self { major, minor } = self;
        let message = if major > Self::NEWEST_MAJOR {
            format!(
                "compiled by a more recent version of the Java Runtime (class file version {major}.{minor}, Java {}); \
                 this runtime recognizes class file versions up to {}.0, so recompile with --release {}",
                major - 44,
                Self::NEWEST_MAJOR,
                Self::NEWEST_MAJOR - 44,
            )
        } else if major < Self::OLDEST_MAJOR {
            format!("class file version {major}.{minor} has an invalid major version")
        } else if major < Self::FIRST_MAJOR_WITH_PREVIEW || minor == 0 || self.uses_preview() {
            return Ok(());
        } else if minor == u16::MAX {
            format!(
                "class file version {major}.{minor} needs the preview features of an older release; \
                 recompile without --enable-preview"
            )
        } else {
            format!("class file version {major}.{minor} has an invalid non-zero minor version")
        };
        Err(FormatError { kind: FormatErrorKind::UnsupportedVersion, message })
    }
}

/// A field or a method.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub flags: AccessFlags,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub attributes: Attributes<'a>,
}

impl<'a> Member<'a> {
    /// The body of a method that is neither native nor abstract.
    pub fn code(&self, pool: &ConstantPool<'a>) -> Option<Code<'a>> {
        self.attributes.code(pool)
    }
}

#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    pub version: Version,
    pub flags: AccessFlags,
    pub pool: ConstantPool<'a>,
    /// The pool index of this class's own entry.
    pub this_index: u16,
    pub name: &'a [u8],
    /// `None` for `java/lang/Object`.
    pub super_name: Option<&'a [u8]>,
    pub interfaces: Vec<&'a [u8]>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub attributes: Attributes<'a>,
}

/// The bits that have a meaning; JVMS 4.1, 4.5 and 4.6 say to ignore the others.
const CLASS_FLAGS: u16 = 0x7631;
const FIELD_FLAGS: u16 = 0x50df;
const METHOD_FLAGS: u16 = 0x1dff;

impl<'a> ClassFile<'a> {
    /// Finds the parts of a class. Flags come back as the VM must read them: undefined bits are cleared, an old
    /// interface is abstract, and `<clinit>` is static and nothing else.
    pub fn parse(bytes: &'a [u8], checks: Checks) -> Result<Self, FormatError> {
        if i32::try_from(bytes.len()).is_err() {
            return Err(FormatError::malformed("Class file is larger than 2 GiB"));
        }
        let reader = &mut Reader::new(bytes);
        let magic = reader.u32().ok_or_else(FormatError::truncated)?;
        let (minor, major) = (u16_from(reader)?, u16_from(reader)?);
        if magic != 0xCAFE_BABE {
            return Err(FormatError::malformed(format!("Incompatible magic value {magic}")));
        }
        let version = Version { major, minor };
        version.check()?;
        let pool = ConstantPool::parse(bytes, reader, major)?;
        let flags = class_flags(u16_from(reader)?, version)?;

        let class_at = |index: u16, role: &str| {
            pool.class_name(index).ok_or_else(|| FormatError::malformed(format!("Invalid {role} index {index}")))
        };
        let this_index = u16_from(reader)?;
        let name = class_at(this_index, "this class")?;
        let super_name = match u16_from(reader)? {
            0 if name == b"java/lang/Object" => None,
            index => Some(class_at(index, "superclass")?),
        };
        let interfaces = reader.table().ok_or_else(FormatError::truncated)?;
        let interfaces =
            interfaces.iter().map(|&row| class_at(u16::from_be_bytes(row), "interface")).collect::<Result<_, _>>()?;
        let fields = parse_members(reader, &pool, FIELD_FLAGS)?;
        let mut methods = parse_members(reader, &pool, METHOD_FLAGS)?;
        for initializer in methods.iter_mut().filter(|method| method.name == b"<clinit>") {
            if major >= 51 && !initializer.flags.is_static() {
                return Err(FormatError::malformed("Method <clinit> is not static"));
            }
            initializer.flags = AccessFlags(AccessFlags::STATIC);
        }
        let attributes = Attributes::parse(reader).ok_or_else(FormatError::truncated)?;
        if !reader.rest().is_empty() {
            return Err(FormatError::malformed("Extra bytes at the end of class file"));
        }
        let class =
            Self { version, flags, pool, this_index, name, super_name, interfaces, fields, methods, attributes };
        if checks == Checks::Full {
            crate::format::check(&class)?;
        }
        Ok(class)
    }
}

#[inline]
fn u16_from(reader: &mut Reader<'_>) -> Result<u16, FormatError> {
    reader.u16().ok_or_else(FormatError::truncated)
}

fn class_flags(bits: u16, version: Version) -> Result<AccessFlags, FormatError> {
    if version.major >= 53 && AccessFlags(bits).is_module() {
        let message = "not a class because access_flag ACC_MODULE is set".to_owned();
        return Err(FormatError { kind: FormatErrorKind::NotAClass, message });
    }
    let implied = if version.major < 50 && AccessFlags(bits).is_interface() { AccessFlags::ABSTRACT } else { 0 };
    Ok(AccessFlags(bits & CLASS_FLAGS | implied))
}

fn parse_members<'a>(
    reader: &mut Reader<'a>,
    pool: &ConstantPool<'a>,
    defined_flags: u16,
) -> Result<Vec<Member<'a>>, FormatError> {
    let text = |index: u16| {
        pool.utf8(index).ok_or_else(|| {
            FormatError::malformed(format!("Invalid constant pool index {index} for a member's name or descriptor"))
        })
    };
    let count = u16_from(reader)?;
    let mut members = Vec::with_capacity(usize::from(count));
    for _ in 0..count {
        members.push(Member {
            flags: AccessFlags(u16_from(reader)? & defined_flags),
            name: text(u16_from(reader)?)?,
            descriptor: text(u16_from(reader)?)?,
            attributes: Attributes::parse(reader).ok_or_else(FormatError::truncated)?,
        });
    }
    Ok(members)
}
