//! Loaded classes, array classes and the primitive types.

mod array;
mod constants;
mod define;
mod describe;
mod init;
mod layout;
mod mirror;
mod nest;
mod sealed;
mod supertypes;
mod verify;
mod vtable;

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

pub(crate) use define::load_core_classes;
pub use define::{Definition, Hidden};
pub use layout::Field;
use rung_abi::Low;
use rung_classfile::{AccessFlags, ClassFile, ConstantPool, mutf8};

use crate::link::PoolCache;
use crate::metadata::low_address;
use crate::module::Module;
use crate::{BasicType, Domain, Loader, Method};

/// A class, an interface, an array class or a primitive type. Classes compare by identity.
#[repr(C)]
pub struct Class {
    abi: rung_abi::class::Class,
    /// The internal name, the descriptor of an array, or the keyword of a primitive. A hidden class's ends in `+0x…`.
    pub name: &'static [u8],
    /// The class file's own flags; `modifiers` has those of the source.
    pub flags: AccessFlags,
    pub loader: &'static Loader,
    pub domain: &'static Domain,
    pub module: &'static Module,
    /// `Object` for interfaces and arrays.
    pub superclass: Option<&'static Class>,
    /// The direct superinterfaces.
    pub interfaces: &'static [&'static Class],
    /// All supertypes that are not in the display: interfaces, for the most part.
    pub secondary_supertypes: &'static [&'static Class],
    /// The declared fields in class-file order, and after them any that the VM injects.
    pub fields: &'static [Field],
    /// The declared methods in class-file order.
    pub methods: &'static [Method],
    /// `None` for arrays and primitives.
    pub file: Option<&'static ClassFile<'static>>,
    pub is_hidden: bool,
    /// A subclass of `MagicAccessorImpl`, which is exempt from verification and access checks.
    pub is_magic_accessor: bool,
    /// The VM honours the JDK's internal annotations in this class.
    pub(crate) is_privileged: bool,
    /// How many superclasses a subtype check sees.
    depth: u32,
    vtable_length: u32,
    /// Where the last instance field ends, before padding.
    fields_end: u32,
    init: init::Initialization,
    nest_host: OnceLock<&'static Class>,
    pub(crate) pool_cache: PoolCache,
}

impl Deref for Class {
    type Target = rung_abi::class::Class;

    fn deref(&self) -> &Self::Target {
        &self.abi
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Class {}

impl std::hash::Hash for Class {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

/// As `Class.getName`.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&mutf8::to_string_lossy(&self.java_name()))
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Class {
    /// # Safety
    /// `address` is that of a class.
    #[inline]
    pub unsafe fn from_address(address: u32) -> &'static Self {
        // SAFETY: the caller's promise.
        unsafe { &*std::ptr::with_exposed_provenance(address as usize) }
    }

    pub fn from_low(class: Low<rung_abi::class::Class>) -> &'static Self {
        // SAFETY: in a running VM, every such struct is the first field of a `Class`.
        unsafe { Self::from_address(class.address()) }
    }

    #[inline]
    pub fn address(&self) -> u32 {
        low_address(self)
    }

    pub fn low(&'static self) -> Low<rung_abi::class::Class> {
        Low::new(&self.abi)
    }

    /// Reads a slot that holds a class's address or 0.
    fn load(slot: &AtomicU32) -> Option<&'static Self> {
        // SAFETY: the slots that this is used on hold only addresses of finished classes.
        Some(slot.load(Ordering::Acquire)).filter(|&address| address != 0).map(|at| unsafe { Self::from_address(at) })
    }

    /// What `Class.getName` returns, in modified UTF-8.
    pub fn java_name(&self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if self.innermost_element().is_hidden
            && let Some(plus) = name.iter().rposition(|&byte| byte == b'+')
        {
            name[plus] = b'/';
        }
        name
    }

    /// The field descriptor of this type.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.basic_type() {
            _ if self.is_array() => self.name.to_vec(),
            BasicType::Reference => [b"L", self.name, b";"].concat(),
            primitive => vec![primitive.letter()],
        }
    }

    /// The primitive type that this class stands for, or `Reference`.
    pub fn basic_type(&self) -> BasicType {
        if !self.is_primitive {
            return BasicType::Reference;
        }
        BasicType::PRIMITIVES.into_iter().find(|ty| ty.name().as_bytes() == self.name).unwrap_or(BasicType::Void)
    }

    /// The package's internal name; empty for the unnamed package.
    pub fn package(&self) -> &'static [u8] {
        package_of(self.innermost_element().name)
    }

    pub fn is_in_package_of(&self, other: &Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    pub fn is_interface(&self) -> bool {
        self.flags.is_interface()
    }

    pub fn is_array(&self) -> bool {
        self.element.is_some()
    }

    /// Whether an object can have exactly this class.
    pub fn is_concrete(&self) -> bool {
        self.is_array() || !(self.flags.is_abstract() || self.is_interface())
    }

    /// Whether no other class can be a subtype of this one.
    pub fn is_final(&self) -> bool {
        self.innermost_element().flags.is_final()
    }

    pub fn is_record(&self) -> bool {
        self.flags.is_final()
            && self.superclass.is_some_and(|superclass| superclass.is_boot_class(b"java/lang/Record"))
            && self.file.is_some_and(|file| file.attributes.find(&file.pool, b"Record").is_some())
    }

    pub fn is_boot_class(&self, name: &[u8]) -> bool {
        self.name == name && self.loader.is_boot()
    }

    pub fn element(&self) -> Option<&'static Class> {
        self.element.map(Self::from_low)
    }

    /// The class itself, unless it is an array.
    pub fn innermost_element(&self) -> &Class {
        self.element().map_or(self, Self::innermost_element)
    }

    /// The class and its superclasses, nearest first.
    pub fn ancestors(&'static self) -> impl Iterator<Item = &'static Class> + Clone {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// All superinterfaces, direct or not, and an interface itself.
    pub fn all_interfaces(&self) -> impl Iterator<Item = &'static Class> + Clone + use<> {
        self.secondary_supertypes.iter().copied().filter(|class| class.is_interface())
    }

    /// Panics for arrays and primitives.
    pub fn pool(&self) -> &'static ConstantPool<'static> {
        &self.file.expect("only classes with a file have a constant pool").pool
    }

    pub fn source_file(&self) -> Option<&'static [u8]> {
        self.file.and_then(|file| file.attributes.source_file(&file.pool))
    }

    pub fn declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let index = self.file?.methods.iter().position(|method| method.name == name && method.descriptor == descriptor);
        Some(&self.methods[index?])
    }

    /// The fields of the class file, without injected ones.
    pub fn declared_fields(&self) -> &'static [Field] {
        &self.fields[..self.file.map_or(0, |file| file.fields.len())]
    }

    /// A declared or injected field.
    pub fn field_named(&self, name: &[u8]) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The instance field, perhaps inherited, at `offset`.
    pub fn instance_field_at(&'static self, offset: u32) -> Option<&'static Field> {
        self.ancestors().flat_map(|class| class.fields).find(|field| !field.flags.is_static() && field.offset == offset)
    }

    pub fn static_field_at(&self, offset: u32) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.flags.is_static() && field.offset == offset)
    }
}

/// The package part of an internal class name.
pub fn package_of(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}
