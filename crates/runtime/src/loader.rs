//! Class loaders, and finding classes by name.

use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};
use rung_classfile::{Checks, descriptor, mutf8};

use crate::class::{Definition, package_of};
use crate::domain::{Domain, Owner};
use crate::module::Modules;
use crate::{BasicType, Class, Handle, JResult, KnownField, KnownMethod, Obj, Reference, Thread, known, vm};

const CLASS_LOADER: &str = "java/lang/ClassLoader";
static NATIVE_LOADER: KnownField<u64> = KnownField::new(CLASS_LOADER, "vm.loader");
static NAME_AND_ID: KnownField<Reference> = KnownField::new(CLASS_LOADER, "nameAndId");
static PARALLEL_LOCKS: KnownField<Reference> = KnownField::new(CLASS_LOADER, "parallelLockMap");
static UNNAMED_MODULE: KnownField<Reference> = KnownField::new(CLASS_LOADER, "unnamedModule");
static LOAD_CLASS: KnownMethod = KnownMethod::new(CLASS_LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");

/// The VM's side of a `ClassLoader`, or the boot loader. Loaders compare by identity.
#[derive(Default)]
pub struct Loader {
    /// The boot or the platform loader.
    pub is_privileged: bool,
    /// Its anchor is the `ClassLoader`.
    pub(crate) domain: Domain,
    /// The classes that this loader defined, or was asked for by the VM.
    classes: RwLock<HashMap<&'static [u8], &'static Class>>,
    /// The classes whose supertypes are being loaded, with the threads that do it.
    defining: Mutex<Vec<(usize, Box<[u8]>)>>,
    /// The names for which `loadClass` is running, with their threads, if the loader is not parallel capable.
    requests: Mutex<Vec<(usize, Box<[u8]>)>>,
    pub(crate) modules: Modules,
}

impl PartialEq for Loader {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Loader {}

impl std::hash::Hash for Loader {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl Loader {
    pub(crate) fn boot() -> &'static Self {
        Box::leak(Box::new(Self { is_privileged: true, ..Self::default() }))
    }

    /// The loader behind a `ClassLoader`; null stands for the boot loader.
    pub fn of(t: &Thread, object: Option<Obj<'_>>) -> &'static Self {
        static CREATING: Mutex<()> = Mutex::new(());
        let Some(object) = object else { return vm().boot_loader };
        // SAFETY: only the code below writes the injected field.
        let existing =
            || unsafe { std::ptr::with_exposed_provenance::<Self>(NATIVE_LOADER.get(object) as usize).as_ref() };
        existing().unwrap_or_else(|| {
            let _creating = CREATING.lock();
            existing().unwrap_or_else(|| {
                let is_privileged =
                    object.class().is_boot_class(b"jdk/internal/loader/ClassLoaders$PlatformClassLoader");
                let is_built_in =
                    is_privileged || object.class().is_boot_class(b"jdk/internal/loader/ClassLoaders$AppClassLoader");
                let domain = if is_built_in { Domain::default() } else { Domain::mortal() };
                domain.set_anchor(object);
                let loader: &'static Self = Box::leak(Box::new(Self { domain, is_privileged, ..Self::default() }));
                vm().unloader.owners.lock().push(Owner::Loader(loader));
                if let Some(module) = UNNAMED_MODULE.get(object) {
                    loader.unnamed_module().bind(t, module);
                }
                NATIVE_LOADER.set(object, std::ptr::from_ref(loader).expose_provenance() as u64);
                loader
            })
        })
    }

    pub fn is_boot(&self) -> bool {
        self.domain.anchor.get().is_none()
    }

    pub fn object<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        self.domain.anchor.get()?.get(t)
    }

    /// How error messages name this loader.
    pub fn describe(&self, t: &Thread) -> String {
        match self.object(t) {
            None => "'bootstrap'".to_owned(),
            Some(object) => NAME_AND_ID.get(object).map_or_else(|| object.class().to_string(), Obj::string_lossy),
        }
    }

    /// The classes that this loader has defined or initiated; neither hidden classes nor arrays.
    pub fn classes(&self) -> Vec<&'static Class> {
        self.classes.read().values().copied().collect()
    }

    /// Records `class` under its name, and returns whichever class has that name now.
    pub(crate) fn record(&'static self, t: &mut Thread, class: &'static Class) -> JResult<&'static Class> {
        self.domain.keep_class(t, class);
        let recorded = vm().constraints.admit(self, class, || *self.classes.write().entry(class.name).or_insert(class));
        recorded.map_err(|bound| self.throw_bound_to_other(t, bound))
    }

    /// Finds a class or an array class without loading or making anything.
    pub fn find_loaded(&self, name: &[u8]) -> Option<&'static Class> {
        match name.strip_prefix(b"[") {
            Some(element) => self.find_loaded_type(element)?.array_if_made(),
            None => self.classes.read().get(name).copied(),
        }
    }

    /// [`Self::find_loaded`] for a field descriptor.
    pub fn find_loaded_type(&self, descriptor: &[u8]) -> Option<&'static Class> {
        match parse_type(descriptor)? {
            Type::Primitive(class) => Some(class),
            Type::Named(name) => self.find_loaded(name),
        }
    }

    /// Loads a class by its internal name, or an array class by its descriptor.
    /// `None`, or a `ClassNotFoundException` from the loader's Java code, means that there is none.
    pub fn try_load(&'static self, t: &mut Thread, name: &[u8]) -> JResult<Option<&'static Class>> {
        if let Some(class) = self.find_loaded(name) {
            return Ok(Some(class));
        }
        if let Some(element) = name.strip_prefix(b"[") {
            let element = match parse_type(element).filter(|_| !name.starts_with(&[b'['; 256])) {
                Some(Type::Primitive(class)) => Some(class).filter(|class| class.basic_type() != BasicType::Void),
                Some(Type::Named(name)) => self.try_load(t, name)?,
                None => None,
            };
            return element.map(|element| element.array_of(t)).transpose();
        }
        t.scope(|t| match t.handle_of(self.object(t)) {
            None => self.load_from_image(t, name)?.map(|class| self.record(t, class)).transpose(),
            Some(loader) if PARALLEL_LOCKS.get(loader.get(t)).is_some() => self.ask(t, loader, name),
            Some(loader) => t.synchronized(loader, |t| self.ask_serially(t, loader, name)),
        })
    }

    /// For a loader that is not parallel capable, with its lock held.
    fn ask_serially(&'static self, t: &mut Thread, loader: Handle, name: &[u8]) -> JResult<Option<&'static Class>> {
        // The thread that held the lock before may have loaded the class.
        if let Some(class) = self.find_loaded(name) {
            return Ok(Some(class));
        }
        let request = (t.id(), Box::from(name));
        if self.requests.lock().contains(&request) {
            return Err(t.throw("java/lang/ClassCircularityError", mutf8::to_string_lossy(name)));
        }
        self.requests.lock().push(request.clone());
        let result = self.ask(t, loader, name);
        self.requests.lock().retain(|other| *other != request);
        result
    }

    /// Calls `loadClass`, and records the answer.
    fn ask(&'static self, t: &mut Thread, loader: Handle, name: &[u8]) -> JResult<Option<&'static Class>> {
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let arguments = [loader.into(), t.new_string_from_mutf8(&dotted)?.into()];
        let class = LOAD_CLASS.call(t, &arguments)?.object().map(|mirror| mirror.get(t).as_class());
        class.filter(|class| class.name == name && !class.is_primitive).map(|class| self.record(t, class)).transpose()
    }

    /// As [`Self::try_load`], with a `NoClassDefFoundError` if there is no such class.
    pub fn load(&'static self, t: &mut Thread, name: &[u8]) -> JResult<&'static Class> {
        t.scope(|t| {
            let cause = match self.try_load(t, name) {
                Ok(Some(class)) => return Ok(class),
                Ok(None) => None,
                Err(thrown) => Some(t.catch_only(thrown, &known::CLASS_NOT_FOUND)?),
            };
            Err(t.throw_with("java/lang/NoClassDefFoundError", Some(&mutf8::to_string_lossy(name)), cause))
        })
    }

    /// Loads the class of a field descriptor or of `V`.
    pub fn load_type(&'static self, t: &mut Thread, descriptor: &[u8]) -> JResult<&'static Class> {
        match parse_type(descriptor) {
            Some(Type::Primitive(class)) => Ok(class),
            Some(Type::Named(name)) => self.load(t, name),
            None => Err(t.throw("java/lang/NoClassDefFoundError", mutf8::to_string_lossy(descriptor))),
        }
    }

    /// Loads the parameter types of a method descriptor.
    pub fn load_parameter_types(&'static self, t: &mut Thread, method: &[u8]) -> JResult<Vec<&'static Class>> {
        descriptor::parameters(method).map(|parameter| self.load_type(t, parameter)).collect()
    }

    fn load_from_image(&'static self, t: &mut Thread, name: &[u8]) -> JResult<Option<&'static Class>> {
        let module = self.module_of_package(package_of(name));
        let definition = Definition { name: Some(name), ..Definition::default() };
        if let Some(path) = vm().boot_path.get()
            && let Some(bytes) = t.blocking(|| path.find_class(module.name.as_deref(), name))
        {
            return self.create_from_copy(t, &bytes, Checks::Full, definition).map(Some);
        }
        let Some(bytes) = module.name.as_ref().and_then(|module| vm().image.find_class(module.as_bytes(), name)) else {
            return Ok(None);
        };
        let file = self.parse(t, bytes, Checks::Trusted, &definition)?;
        let ancestry = self.ancestry(t, &file)?;
        self.create(t, &self.domain, file, ancestry, definition).map(Some)
    }

    /// `None` if this thread is already loading the supertypes of `name`, which is then its own supertype.
    pub(crate) fn begin_defining(&'static self, t: &Thread, name: &[u8]) -> Option<Defining> {
        let entry = (t.id(), name.into());
        let mut defining = self.defining.lock();
        (!defining.contains(&entry)).then(|| {
            defining.push(entry.clone());
            Defining { loader: self, entry }
        })
    }
}

pub(crate) struct Defining {
    loader: &'static Loader,
    entry: (usize, Box<[u8]>),
}

impl Drop for Defining {
    fn drop(&mut self) {
        self.loader.defining.lock().retain(|entry| *entry != self.entry);
    }
}

enum Type<'a> {
    Primitive(&'static Class),
    /// An internal name or an array descriptor.
    Named(&'a [u8]),
}

fn parse_type(descriptor: &[u8]) -> Option<Type<'_>> {
    match descriptor {
        [b'[', ..] => Some(Type::Named(descriptor)),
        [b'L', name @ .., b';'] if !name.starts_with(b"[") => Some(Type::Named(name)),
        [letter] => {
            let primitive = BasicType::from_letter(*letter).filter(|ty| !ty.is_reference())?;
            Some(Type::Primitive(Class::primitive(primitive)))
        }
        _ => None,
    }
}
