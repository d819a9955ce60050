//! Classes, fields and methods of the class library that Rust code names. Each is looked up once, on first use.

use std::marker::PhantomData;
use std::sync::OnceLock;

use crate::{Class, Field, Handle, JResult, Method, Obj, Primitive, Thread, Value, vm};

fn missing(class: &str, member: &str) -> ! {
    vm().fatal(&format!("the JDK at {} has no {class}.{member}; Rung needs OpenJDK 17", vm().java_home.display()))
}

/// A class of the boot loader.
pub struct KnownClass {
    name: &'static str,
    class: OnceLock<&'static Class>,
}

impl KnownClass {
    /// `name` is an internal name or an array descriptor.
    pub const fn new(name: &'static str) -> Self {
        Self { name, class: OnceLock::new() }
    }

    /// Loads the class.
    pub fn get(&self, t: &mut Thread) -> JResult<&'static Class> {
        if let Some(class) = self.class.get() {
            return Ok(class);
        }
        let class = vm().boot_loader.load(t, self.name.as_bytes())?;
        Ok(self.class.get_or_init(|| class))
    }

    pub fn initialized(&self, t: &mut Thread) -> JResult<&'static Class> {
        let class = self.get(t)?;
        class.initialize(t)?;
        Ok(class)
    }

    pub fn if_loaded(&self) -> Option<&'static Class> {
        self.class.get().copied().or_else(|| {
            let class = vm().boot_loader.find_loaded(self.name.as_bytes())?;
            Some(*self.class.get_or_init(|| class))
        })
    }

    /// Whether `class` is this class or a subtype of it.
    pub fn is_supertype_of(&self, class: &Class) -> bool {
        self.if_loaded().is_some_and(|known| class.is_subtype_of(known))
    }
}

/// Marks a [`KnownField`] that holds a reference.
pub enum Reference {}

/// A field of a boot class, which is loaded by the time that there is an object to read it from.
/// A static field is read from its class's mirror. Fields that the VM injects can be named too.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    field: OnceLock<&'static Field>,
    value: PhantomData<fn() -> T>,
}

impl<T> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        Self { class, name, field: OnceLock::new(), value: PhantomData }
    }

    pub fn field(&self) -> &'static Field {
        self.field.get_or_init(|| {
            let class = vm().boot_loader.find_loaded(self.class.as_bytes());
            let fits = |field: &&Field| match size_of::<T>() {
                0 => field.value_type.is_reference(),
                size => !field.value_type.is_reference() && field.value_type.size() == size,
            };
            let field = class.and_then(|class| class.field_named(self.name.as_bytes())).filter(fits);
            field.unwrap_or_else(|| missing(self.class, self.name))
        })
    }

    fn offset_in(&self, object: Obj<'_>) -> usize {
        object.offset_of(self.field())
    }
}

impl<T: Primitive> KnownField<T> {
    pub fn get(&self, object: Obj<'_>) -> T {
        // SAFETY: `offset_in` checked that the object has the field, and `field` checked its size.
        unsafe { object.read(self.offset_in(object)) }
    }

    pub fn set(&self, object: Obj<'_>, value: T) {
        // SAFETY: as in `get`.
        unsafe { object.write(self.offset_in(object), value) }
    }
}

impl KnownField<Reference> {
    pub fn get<'t>(&self, object: Obj<'t>) -> Option<Obj<'t>> {
        // SAFETY: `offset_in` checked that the object has the field, and `field` that it is a reference.
        unsafe { object.read_reference(self.offset_in(object)) }
    }

    pub fn set<'t>(&self, object: Obj<'t>, value: Option<Obj<'t>>) {
        // SAFETY: as in `get`.
        unsafe { object.write_reference(self.offset_in(object), value) }
    }

    /// [`Self::get`], from handle to handle.
    pub fn load(&self, t: &Thread, object: Handle) -> Option<Handle> {
        t.handle_of(self.get(object.get(t)))
    }

    /// [`Self::set`], from handle to handle.
    pub fn store(&self, t: &Thread, object: Handle, value: impl Into<Option<Handle>>) {
        self.set(object.get(t), value.into().map(|value| value.get(t)));
    }
}

/// A method or constructor that a boot class declares.
pub struct KnownMethod {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<&'static Method>,
}

impl KnownMethod {
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> Self {
        Self { class: KnownClass::new(class), name, descriptor, method: OnceLock::new() }
    }

    pub fn class_name(&self) -> &'static str {
        self.class.name
    }

    /// Initializes the class.
    pub fn get(&self, t: &mut Thread) -> JResult<&'static Method> {
        let class = self.class.initialized(t)?;
        Ok(self.method.get_or_init(|| {
            let method = class.declared_method(self.name.as_bytes(), self.descriptor.as_bytes());
            method.unwrap_or_else(|| missing(self.class.name, self.name))
        }))
    }

    /// Calls a static method or a constructor directly, and any other method virtually.
    pub fn call(&self, t: &mut Thread, arguments: &[Value]) -> JResult<Value> {
        let method = self.get(t)?;
        t.call_virtual(method, arguments)
    }

    /// Makes an object with this constructor; `arguments` leaves out the receiver.
    pub fn construct(&self, t: &mut Thread, arguments: &[Value]) -> JResult<Handle> {
        let constructor = self.get(t)?;
        t.construct(constructor, arguments)
    }
}

pub static OBJECT: KnownClass = KnownClass::new("java/lang/Object");
pub static CLASS: KnownClass = KnownClass::new("java/lang/Class");
pub static STRING: KnownClass = KnownClass::new("java/lang/String");
pub static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
pub static ERROR: KnownClass = KnownClass::new("java/lang/Error");
pub static LINKAGE_ERROR: KnownClass = KnownClass::new("java/lang/LinkageError");
pub static CLASS_NOT_FOUND: KnownClass = KnownClass::new("java/lang/ClassNotFoundException");
pub static CLONEABLE: KnownClass = KnownClass::new("java/lang/Cloneable");
pub static SERIALIZABLE: KnownClass = KnownClass::new("java/io/Serializable");
pub static METHOD_HANDLE: KnownClass = KnownClass::new("java/lang/invoke/MethodHandle");

pub static CLASS_LOADER_OF_CLASS: KnownField<Reference> = KnownField::new("java/lang/Class", "classLoader");
pub static CLASS_MODULE: KnownField<Reference> = KnownField::new("java/lang/Class", "module");
pub static CLASS_DATA: KnownField<Reference> = KnownField::new("java/lang/Class", "classData");
pub static CLASS_COMPONENT_TYPE: KnownField<Reference> = KnownField::new("java/lang/Class", "componentType");
pub static CLASS_PROTECTION_DOMAIN: KnownField<Reference> = KnownField::new("java/lang/Class", "vm.protectionDomain");
pub static CLASS_SIGNERS: KnownField<Reference> = KnownField::new("java/lang/Class", "vm.signers");
pub static THREAD_STATUS: KnownField<i32> = KnownField::new("java/lang/Thread", "threadStatus");
pub static THREAD_INTERRUPTED: KnownField<bool> = KnownField::new("java/lang/Thread", "interrupted");
pub static THROWABLE_MESSAGE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "detailMessage");
pub static THROWABLE_CAUSE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "cause");
pub static THROWABLE_STACK_TRACE: KnownField<Reference> = KnownField::new("java/lang/Throwable", "stackTrace");
pub static REFERENCE_REFERENT: KnownField<Reference> = KnownField::new("java/lang/ref/Reference", "referent");
/// The address of the resolved [`Method`]; see [`rung_abi::object::MEMBER_METHOD_OFFSET`].
pub static MEMBER_METHOD: KnownField<u32> = KnownField::new("java/lang/invoke/MemberName", "vm.method");
/// See [`rung_abi::object::MEMBER_INDEX_OFFSET`].
pub static MEMBER_INDEX: KnownField<i32> = KnownField::new("java/lang/invoke/MemberName", "vm.index");
pub static CALL_SITE_TARGET: KnownField<Reference> = KnownField::new("java/lang/invoke/CallSite", "target");
