//! Turning class bytes into a class.

use std::alloc::Layout as Allocation;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use rung_abi::class::Shape;
use rung_classfile::descriptor::display_class;
use rung_classfile::{AccessFlags, Checks, ClassFile, mutf8};

use super::layout::{Layout, aligned};
use super::supertypes::Supertypes;
use super::vtable::{Occupant, Vtable};
use super::{Class, init, package_of};
use crate::metadata::{self, Arena};
use crate::module::Module;
use crate::{Domain, Handle, JResult, Loader, Method, Thread, known, vm};

const INCOMPATIBLE: &str = "java/lang/IncompatibleClassChangeError";

/// How a class is to be defined.
#[derive(Clone, Copy, Default)]
pub struct Definition<'a> {
    /// The name that the bytes must have. A hidden class gets this name whatever its bytes say.
    pub name: Option<&'a [u8]>,
    pub protection_domain: Option<Handle>,
    pub class_data: Option<Handle>,
    pub hidden: Option<Hidden>,
}

#[derive(Clone, Copy, Default)]
pub struct Hidden {
    /// The host of the nest that the class joins.
    pub nest_host: Option<&'static Class>,
    /// Whether the JDK's internal annotations count in it.
    pub is_privileged: bool,
    /// Whether it stays loaded as long as its loader does.
    pub is_strong: bool,
}

/// What a class takes from its supertypes.
pub(crate) struct Ancestry {
    superclass: Option<&'static Class>,
    interfaces: Vec<&'static Class>,
    vtable: Vtable,
}

/// The memory of a class that is being built: its vtable, and then the class itself.
pub(super) struct Site {
    pub address: u32,
    vtable_length: usize,
}

impl Site {
    pub fn new(arena: &Arena, vtable_length: usize) -> Self {
        let vtable_bytes = (4 * vtable_length).next_multiple_of(align_of::<Class>());
        let allocation = Allocation::from_size_align(vtable_bytes + size_of::<Class>(), align_of::<Class>());
        let start = arena.allocate(allocation.expect("a vtable is small"));
        Self { address: (start + vtable_bytes) as u32, vtable_length }
    }

    /// A class without members, for the caller to fill in before [`Self::finish`].
    pub fn blank(
        &self,
        name: &'static [u8],
        loader: &'static Loader,
        domain: &'static Domain,
        module: &'static Module,
        types: &mut Supertypes,
    ) -> Class {
        Class {
            abi: std::mem::take(&mut types.abi),
            name,
            flags: AccessFlags(0),
            loader,
            domain,
            module,
            superclass: None,
            interfaces: &[],
            secondary_supertypes: &[],
            fields: &[],
            methods: &[],
            file: None,
            is_hidden: false,
            is_magic_accessor: false,
            is_privileged: false,
            depth: types.depth,
            vtable_length: self.vtable_length as u32,
            fields_end: 0,
            init: init::Initialization::default(),
            nest_host: OnceLock::new(),
            pool_cache: Default::default(),
        }
    }

    pub fn finish(self, class: Class, types: Supertypes, vtable: &[Occupant]) -> &'static Class {
        assert_eq!(vtable.len(), self.vtable_length);
        let place = std::ptr::with_exposed_provenance_mut::<Class>(self.address as usize);
        let (arena, methods) = (&class.domain.arena, class.methods);
        // SAFETY: `new` allocated the class and its vtable, and nothing refers to them yet. The list of supertypes
        // may name the class itself, so it is made once the class is in place.
        unsafe {
            for (slot, occupant) in vtable.iter().enumerate() {
                let method = match *occupant {
                    Occupant::Inherited(method) => method,
                    Occupant::Own(index) => &methods[index],
                };
                place.cast::<u32>().sub(slot + 1).write(method.address());
            }
            place.write(class);
            arena.drop_later(place, 1);
            let supertypes = arena.add_all(types.secondaries.iter().map(|&address| Class::from_address(address)));
            (&raw mut (*place).secondary_supertypes).write(supertypes);
            &*place
        }
    }
}

impl Loader {
    /// Defines a class from a copy of `bytes`. It is a `LinkageError` if this loader already has one of that name.
    pub fn define(&'static self, t: &mut Thread, bytes: &[u8], definition: Definition<'_>) -> JResult<&'static Class> {
        t.unload_if_due(bytes.len());
        if !metadata::has_room_for_class(bytes.len()) {
            return Err(t.throw_out_of_memory("Metaspace"));
        }
        let checks = if self.is_boot() { Checks::Trusted } else { Checks::Full };
        let class = self.create_from_copy(t, bytes, checks, definition)?;
        // Nothing else holds a hidden class yet.
        class.mirror_handle(t);
        let recorded = if class.is_hidden { class } else { self.record(t, class)? };
        if recorded != class {
            let (loader, kind, place) = (self.describe(t), class.kind_name(), recorded.lineage(t));
            let message = format!("loader {loader} attempted duplicate {kind} definition for {class}. ({place})");
            return Err(t.throw("java/lang/LinkageError", message));
        }
        Ok(class)
    }

    /// An arena frees nothing, so the bytes go there only once the usual failures are past.
    pub(crate) fn create_from_copy(
        &'static self,
        t: &mut Thread,
        bytes: &[u8],
        checks: Checks,
        definition: Definition<'_>,
    ) -> JResult<&'static Class> {
        let file = self.parse(t, bytes, checks, &definition)?;
        let ancestry = self.ancestry(t, &file)?;
        let has_own_domain = definition.hidden.is_some_and(|hidden| !hidden.is_strong);
        let domain = if has_own_domain { Domain::for_hidden_class() } else { &self.domain };
        let file =
            ClassFile::parse(domain.arena.copy(bytes), Checks::Trusted).expect("the same bytes have just parsed");
        self.create(t, domain, file, ancestry, definition).inspect_err(|_| domain.abandon())
    }

    pub(crate) fn ancestry(&'static self, t: &mut Thread, file: &ClassFile<'_>) -> JResult<Ancestry> {
        t.check_stack()?;
        let (superclass, interfaces) = self.load_supertypes(t, file)?;
        let vtable = Vtable::of(file, self, superclass).map_err(|method| {
            let [name, descriptor] = [method.name(), method.descriptor()].map(mutf8::to_string_lossy);
            let message = format!(
                "class {} overrides final method {}.{name}{descriptor}",
                display_class(file.name),
                method.class()
            );
            t.throw(INCOMPATIBLE, message)
        })?;
        Ok(Ancestry { superclass, interfaces, vtable })
    }

    /// Builds a class, with its mirror, that nobody can find yet.
    pub(crate) fn create(
        &'static self,
        t: &mut Thread,
        domain: &'static Domain,
        file: ClassFile<'static>,
        ancestry: Ancestry,
        definition: Definition<'_>,
    ) -> JResult<&'static Class> {
        let class = self.build(domain, domain.arena.add(file), ancestry, &definition);
        class.check_supertypes(t)?;
        publish_stub_offsets(class);
        t.scope(|t| class.create_mirror(t, &definition))?;
        definition.hidden.and_then(|hidden| hidden.nest_host).inspect(|host| domain.keep_class(t, host));
        domain.contents.lock().classes.push(class);
        vm().statistics.classes_loaded.add(1);
        tracing::debug!(%class, "defined");
        Ok(class)
    }

    pub(crate) fn parse<'a>(
        &self,
        t: &mut Thread,
        bytes: &'a [u8],
        checks: Checks,
        definition: &Definition<'_>,
    ) -> JResult<ClassFile<'a>> {
        let file = ClassFile::parse(bytes, checks).map_err(|error| {
            let name = definition.name.map_or("<Unknown>".into(), mutf8::to_string_lossy);
            t.throw(error.java_class(), error.message_for(&name))
        })?;
        if file.version.uses_preview() && !vm().enable_preview {
            let message = format!("{} uses preview features; run with --enable-preview", display_class(file.name));
            return Err(t.throw("java/lang/UnsupportedClassVersionError", message));
        }
        if let Some(expected) = definition.name.filter(|&name| name != file.name && definition.hidden.is_none()) {
            let [expected, found] = [expected, file.name].map(mutf8::to_string_lossy);
            return Err(t.throw("java/lang/NoClassDefFoundError", format!("{expected} (wrong name: {found})")));
        }
        if file.name.starts_with(b"java/") && !self.is_privileged {
            let (loader, package) = (self.describe(t), display_class(package_of(file.name)));
            let message =
                format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}");
            return Err(t.throw("java/lang/SecurityException", message));
        }
        Ok(file)
    }

    fn load_supertypes(
        &'static self,
        t: &mut Thread,
        file: &ClassFile<'_>,
    ) -> JResult<(Option<&'static Class>, Vec<&'static Class>)> {
        let name = || display_class(file.name);
        let is_own_supertype = file.super_name == Some(file.name) || file.interfaces.contains(&file.name);
        let Some(_defining) = self.begin_defining(t, file.name).filter(|_| !is_own_supertype) else {
            return Err(t.throw("java/lang/ClassCircularityError", mutf8::to_string_lossy(file.name)));
        };
        let superclass = file.super_name.map(|name| self.load(t, name)).transpose()?;
        match superclass {
            Some(superclass) if superclass.is_interface() => {
                return Err(
                    t.throw(INCOMPATIBLE, format!("class {} has interface {superclass} as super class", name()))
                );
            }
            Some(superclass) if superclass.flags.is_final() => {
                return Err(
                    t.throw(INCOMPATIBLE, format!("class {} cannot inherit from final class {superclass}", name()))
                );
            }
            _ => {}
        }
        let interfaces = file.interfaces.iter().map(|name| self.load(t, name)).collect::<JResult<Vec<_>>>()?;
        if let Some(class) = interfaces.iter().find(|class| !class.is_interface()) {
            let place = class.whereabouts(t);
            let message =
                format!("class {} can not implement {class}, because it is not an interface ({place})", name());
            return Err(t.throw(INCOMPATIBLE, message));
        }
        Ok((superclass, interfaces))
    }

    fn build(
        &'static self,
        domain: &'static Domain,
        file: &'static ClassFile<'static>,
        Ancestry { superclass, interfaces, vtable }: Ancestry,
        definition: &Definition<'_>,
    ) -> &'static Class {
        let arena = &domain.arena;
        let site = Site::new(arena, vtable.slots.len());
        let name = match definition.hidden {
            None => file.name,
            Some(_) => {
                let suffix = format!("+{:#018x}", site.address);
                arena.copy(&[definition.name.unwrap_or(file.name), suffix.as_bytes()].concat())
            }
        };
        let mut types = Supertypes::of(arena, site.address, superclass, &interfaces, file.flags.is_interface());
        let mut class = site.blank(name, self, domain, self.module_of_package(package_of(name)), &mut types);

        let layout = Layout::of(file, site.address, superclass, self.is_boot(), super::mirror::STATICS_START);
        class.abi.shape = layout.shape;
        class.abi.instance_bytes = aligned(layout.fields_end);
        class.abi.references = arena.copy(&layout.references);
        class.abi.mirror_bytes = layout.mirror_bytes;
        class.abi.static_references = layout.static_references;
        class.abi.modifiers = source_modifiers(file);
        class.abi.is_declared_interface = file.flags.is_interface();
        class.fields_end = layout.fields_end;
        class.fields = arena.add_all(layout.fields.into_iter());
        class.methods = Method::all_of(arena, site.address, file, &vtable.slot_of_method, self.is_boot());
        class.flags = file.flags;
        class.file = Some(file);
        class.superclass = superclass;
        class.abi.reported_superclass = superclass.filter(|_| !file.flags.is_interface()).map(Class::low);
        let is_cloneable =
            |supertype: &&Class| supertype.is_cloneable || supertype.is_boot_class(b"java/lang/Cloneable");
        class.abi.is_cloneable = layout.shape == Shape::Plain && superclass.iter().chain(&interfaces).any(is_cloneable);
        class.interfaces = arena.copy(&interfaces);
        class.is_hidden = definition.hidden.is_some();
        class.is_privileged = self.is_privileged || definition.hidden.is_some_and(|hidden| hidden.is_privileged);
        class.abi.has_finalizer = has_finalizer(file, superclass);
        class.is_magic_accessor = superclass.is_some_and(|superclass| superclass.is_magic_accessor)
            || class.is_boot_class(b"jdk/internal/reflect/MagicAccessorImpl");
        if let Some(host) = definition.hidden.and_then(|hidden| hidden.nest_host) {
            class.nest_host = host.into();
        }
        site.finish(class, types, &vtable.slots)
    }
}

impl Class {
    fn check_supertypes(&'static self, t: &mut Thread) -> JResult<()> {
        for &supertype in self.superclass.iter().chain(self.interfaces).filter(|_| !self.is_trusted()) {
            let (relation, inheriting, check) = match supertype.is_interface() {
                true if self.is_interface() => ("superinterface", "extend sealed interface", "superinterface check"),
                true => ("superinterface", "implement sealed interface", "superinterface check"),
                false if supertype.is_concrete() => {
                    ("superclass", "inherit from sealed class", "superclass access check")
                }
                false => ("abstract superclass", "inherit from sealed class", "superclass access check"),
            };
            if !supertype.permits(self) {
                return Err(t.throw(INCOMPATIBLE, format!("class {self} cannot {inheriting} {supertype}")));
            }
            if let Err(barrier) = self.can_access_class(supertype) {
                let message = match self.explain_module_barrier(t, supertype, barrier) {
                    Some(reason) => format!("{check} failed: {reason}"),
                    None => format!(
                        "class {self} cannot access its {relation} {supertype} ({})",
                        self.whereabouts_with(t, supertype)
                    ),
                };
                return Err(t.throw("java/lang/IllegalAccessError", message));
            }
        }
        Ok(())
    }

    /// False if this class is sealed against `subtype`.
    fn permits(&self, subtype: &Class) -> bool {
        let Some(file) = self.file else { return true };
        file.attributes.permitted_subclasses(&file.pool).is_none_or(|mut permitted| {
            self.module == subtype.module
                && (subtype.flags.is_public() || self.is_in_package_of(subtype))
                && permitted.any(|index| file.pool.class_name(index) == Some(subtype.name))
        })
    }

    /// Exempt from verification and access checks.
    pub fn is_trusted(&self) -> bool {
        self.loader.is_boot() || self.is_magic_accessor
    }
}

/// A nested class has the modifiers of its source in the `InnerClasses` attribute.
fn source_modifiers(file: &ClassFile<'_>) -> u32 {
    let mut inner_classes = file.attributes.inner_classes(&file.pool);
    let own = inner_classes.find(|inner| file.pool.class_name(inner.inner_index) == Some(file.name));
    u32::from(own.map_or(file.flags, |inner| inner.flags).bits() & !(AccessFlags::SUPER | AccessFlags::MODULE))
}

/// An empty `finalize` is none.
fn has_finalizer(file: &ClassFile<'_>, superclass: Option<&Class>) -> bool {
    match file.methods.iter().find(|method| method.name == b"finalize" && method.descriptor == b"()V") {
        Some(finalize) if !finalize.flags.is_static() => {
            finalize.code(&file.pool).is_none_or(|code| code.bytes.len() > 1)
        }
        _ => superclass.is_some_and(|superclass| superclass.has_finalizer),
    }
}

/// Tells the method-handle stubs and the routines where their fields are.
fn publish_stub_offsets(class: &Class) {
    let globals = vm().globals();
    for method in class.methods {
        if let Some(rung_abi::intrinsics::Intrinsic::Routine(routine)) = method.intrinsic
            && let Some(field) = routine.field().and_then(|[name, descriptor]| class.find_field(name, descriptor))
        {
            globals.routine_fields[routine as usize].store(field.offset, Ordering::Release);
        }
    }
    let (global, field): (_, &[u8]) = match class.name {
        b"java/lang/invoke/MethodHandle" => (&globals.method_handle_form, b"form"),
        b"java/lang/invoke/LambdaForm" => (&globals.lambda_form_vmentry, b"vmentry"),
        _ => return,
    };
    global.store(class.field_named(field).map_or(0, |field| field.offset), Ordering::Release);
}

/// Loads the classes that mirrors, arrays, strings and the collector need.
pub(crate) fn load_core_classes(t: &mut Thread) -> JResult<()> {
    let class_class = known::CLASS.get(t)?;
    assert_eq!(class_class.shape, Shape::Mirror);
    super::mirror::create_early_mirrors(t, class_class)?;
    super::array::create_primitives(t)?;
    known::STRING.get(t)?;
    let reference = vm().boot_loader.load(t, b"java/lang/ref/Reference")?;
    let soft = vm().boot_loader.load(t, b"java/lang/ref/SoftReference")?;
    let offset = |class: &Class, name: &[u8]| class.field_named(name).map_or(0, |field| field.offset);
    assert_eq!(offset(reference, b"referent"), rung_abi::object::REFERENT_OFFSET as u32);
    vm().heap.set_reference_layout(rung_heap::ReferenceLayout {
        referent: offset(reference, b"referent"),
        next: offset(reference, b"next"),
        discovered: offset(reference, b"discovered"),
        soft_timestamp: offset(soft, b"timestamp"),
    });
    Ok(())
}
