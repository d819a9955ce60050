//! Modules, as far as the VM needs them: which module a package is in, and who may use it.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};
use rung_abi::RootSlot;

use crate::known::{self, CLASS_MODULE};
use crate::{BasicType, Class, KnownField, Loader, Obj, Reference, Thread, vm};

static NATIVE_MODULE: KnownField<u64> = KnownField::new("java/lang/Module", "vm.module");
static MODULE_NAME: KnownField<Reference> = KnownField::new("java/lang/Module", "name");
static MODULE_LOADER: KnownField<Reference> = KnownField::new("java/lang/Module", "loader");

const JAVA_BASE: &str = "java.base";

/// The VM's side of a `java.lang.Module`. Modules compare by identity.
pub struct Module {
    /// `None` for a loader's unnamed module.
    pub name: Option<String>,
    pub loader: &'static Loader,
    object: OnceLock<RootSlot>,
    description: OnceLock<Description>,
    reads: RwLock<Vec<&'static Module>>,
    reads_all_unnamed: AtomicBool,
}

/// What `Module.defineModule0` says of a named module.
pub struct Description {
    pub version: Option<String>,
    pub location: Option<String>,
    pub is_open: bool,
}

/// Who a package is exported to.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Everyone,
    AllUnnamed,
    Module(&'static Module),
}

struct Package {
    module: &'static Module,
    exports: Vec<Audience>,
}

/// The modules of one loader.
#[derive(Default)]
pub(crate) struct Modules {
    all: Mutex<Vec<&'static Module>>,
    unnamed: OnceLock<&'static Module>,
    /// Those of the named modules, by internal name.
    packages: RwLock<HashMap<Box<[u8]>, Package>>,
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "module {name}"),
            None => f.write_str("unnamed module"),
        }
    }
}

impl Module {
    fn new(name: Option<String>, loader: &'static Loader) -> &'static Self {
        let (object, description, reads, reads_all_unnamed) = Default::default();
        let module = loader.domain.arena.add(Self { name, loader, object, description, reads, reads_all_unnamed });
        loader.modules.all.lock().push(module);
        module
    }

    /// It exists before its `Module` object does, since that is made by its own classes.
    pub fn java_base() -> &'static Self {
        static MODULE: OnceLock<&'static Module> = OnceLock::new();
        MODULE.get_or_init(|| Self::new(Some(JAVA_BASE.to_owned()), vm().boot_loader))
    }

    /// The module behind a `Module` object; `None` for a named one that was never defined.
    pub fn of(t: &Thread, object: Obj<'_>) -> Option<&'static Self> {
        if MODULE_NAME.get(object).is_none() {
            return Some(Loader::of(t, MODULE_LOADER.get(object)).unnamed_module());
        }
        // SAFETY: only `bind` writes the injected field.
        unsafe { std::ptr::with_exposed_provenance::<Self>(NATIVE_MODULE.get(object) as usize).as_ref() }
    }

    /// Defines the named module `object` with its packages. Fails with a package that its loader already has.
    pub fn define(t: &Thread, object: Obj<'_>, description: Description, packages: &[Vec<u8>]) -> Result<(), Vec<u8>> {
        let name = MODULE_NAME.get(object).map(Obj::string_lossy);
        let loader = Loader::of(t, MODULE_LOADER.get(object));
        let is_base = loader.is_boot() && name.as_deref() == Some(JAVA_BASE);
        let module = if is_base { Self::java_base() } else { Self::new(name, loader) };
        let mut table = loader.modules.packages.write();
        if let Some(taken) = packages.iter().find(|package| table.contains_key(package.as_slice())) {
            return Err(taken.clone());
        }
        table.extend(packages.iter().map(|name| (name.as_slice().into(), Package { module, exports: Vec::new() })));
        drop(table);
        module.description.get_or_init(|| description);
        module.bind(t, object);
        if is_base {
            set_module_of_early_classes(t, object);
        }
        Ok(())
    }

    /// Ties the module to its `Module` object.
    pub fn bind(&self, _: &Thread, object: Obj<'_>) {
        self.object.get_or_init(|| self.loader.domain.keep(object));
        NATIVE_MODULE.set(object, std::ptr::from_ref(self).expose_provenance() as u64);
    }

    pub fn object<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        t.read_root(*self.object.get()?)
    }

    pub fn description(&self) -> Option<&Description> {
        self.description.get()
    }

    /// `None` stands for all unnamed modules.
    pub fn add_reads(&self, other: Option<&'static Module>) {
        match other {
            Some(other) => self.reads.write().push(other),
            None => self.reads_all_unnamed.store(true, Ordering::Release),
        }
    }

    /// False if the module has no such package.
    pub fn add_exports(&self, package: &[u8], audience: Audience) -> bool {
        let mut packages = self.loader.modules.packages.write();
        let package = packages.get_mut(package).filter(|package| package.module == self);
        package.map(|package| package.exports.push(audience)).is_some() || self.name.is_none()
    }

    pub fn reads(&self, other: &Module) -> bool {
        self == other
            || self.name.is_none()
            || other == Self::java_base()
            || (other.name.is_none() && self.reads_all_unnamed.load(Ordering::Acquire))
            || self.reads.read().contains(&other)
    }

    pub fn exports_to(&self, package: &[u8], other: &Module) -> bool {
        let includes = |audience: &Audience| match *audience {
            Audience::Everyone => true,
            Audience::AllUnnamed => other.name.is_none(),
            Audience::Module(module) => module == other,
        };
        self == other
            || self.description().is_none_or(|description| description.is_open)
            || self
                .loader
                .modules
                .packages
                .read()
                .get(package)
                .is_some_and(|package| package.exports.iter().any(includes))
    }
}

fn set_module_of_early_classes(t: &Thread, java_base: Obj<'_>) {
    let primitives = BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]).map(Class::primitive);
    for class in vm().boot_loader.classes().into_iter().chain(primitives) {
        for class in std::iter::successors(Some(class), |class| class.array_if_made()) {
            CLASS_MODULE.set(class.mirror(t), Some(java_base));
        }
    }
    debug_assert!(known::OBJECT.if_loaded().is_some_and(|object| CLASS_MODULE.get(object.mirror(t)).is_some()));
}

impl Loader {
    /// Drops the edges that lead to modules of loaders that are being unloaded.
    pub(crate) fn forget_dead_modules(&self) {
        let is_dead = |module: &Module| module.loader.domain.is_dead();
        self.modules.all.lock().iter().for_each(|module| module.reads.write().retain(|other| !is_dead(other)));
        for package in self.modules.packages.write().values_mut() {
            package.exports.retain(|audience| !matches!(audience, Audience::Module(other) if is_dead(other)));
        }
    }

    pub fn unnamed_module(&'static self) -> &'static Module {
        self.modules.unnamed.get_or_init(|| Module::new(None, self))
    }

    /// The module to which this loader's classes in `package` belong.
    pub fn module_of_package(&'static self, package: &[u8]) -> &'static Module {
        match self.modules.packages.read().get(package) {
            Some(package) => package.module,
            None if self.is_boot() && Module::java_base().description().is_none() => Module::java_base(),
            None => self.unnamed_module(),
        }
    }
}
