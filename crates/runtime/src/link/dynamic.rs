//! Linking through the method-handle library: `invokedynamic`, signature-polymorphic calls and their constants.

use std::sync::LazyLock;

use hashbrown::HashMap;
use parking_lot::Mutex;
use rung_abi::intrinsics::Intrinsic;
use rung_abi::link::{Link, LinkState, Resolved};
use rung_classfile::{AccessFlags, Attributes, Constant, DynamicRef, Member, MemberRef, ReferenceKind, descriptor};

use crate::known::{self, MEMBER_METHOD};
use crate::metadata::low_address;
use crate::{BasicType, Class, Handle, JResult, KnownMethod, Method, Thread, Value};

macro_rules! upcall {
    ($constant:ident, $name:literal, $($descriptor:literal),+) => {
        static $constant: KnownMethod =
            KnownMethod::new("java/lang/invoke/MethodHandleNatives", $name, concat!($($descriptor),+));
    };
}

upcall!(FIND_TYPE, "findMethodHandleType", "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;");
upcall!(
    LINK_HANDLE,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;"
);
upcall!(
    LINK_CONSTANT,
    "linkDynamicConstant",
    "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"
);
upcall!(
    LINK_CALL_SITE,
    "linkCallSite",
    "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)",
    "Ljava/lang/invoke/MemberName;"
);
upcall!(
    LINK_METHOD,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)",
    "Ljava/lang/invoke/MemberName;"
);

impl Class {
    /// The signature-polymorphic method of this name (JVMS 2.9.3).
    pub(super) fn polymorphic_declaration(&self, name: &[u8]) -> Option<&'static Method> {
        let has_any =
            self.is_boot_class(b"java/lang/invoke/MethodHandle") || self.is_boot_class(b"java/lang/invoke/VarHandle");
        let methods = if has_any { self.methods } else { &[] };
        methods.iter().find(|method| method.name() == name && method.flags().is_native() && method.flags().is_varargs())
    }
}

impl Method {
    pub fn is_signature_polymorphic(&self) -> bool {
        self.class().polymorphic_declaration(self.name()) == Some(self)
    }
}

/// The signature-polymorphic methods that the VM implements; the library links the others.
pub fn method_handle_primitive(name: &[u8]) -> Option<Intrinsic> {
    Some(match name {
        b"invokeBasic" => Intrinsic::InvokeBasic,
        b"linkToStatic" => Intrinsic::LinkToStatic,
        b"linkToSpecial" => Intrinsic::LinkToSpecial,
        b"linkToVirtual" => Intrinsic::LinkToVirtual,
        b"linkToInterface" => Intrinsic::LinkToInterface,
        _ => return None,
    })
}

/// The instance of a method-handle primitive for one descriptor, in which every reference type becomes `Object`.
pub fn polymorphic_method(declaration: &'static Method, primitive: Intrinsic, descriptor: &[u8]) -> &'static Method {
    type Instances = HashMap<(Intrinsic, Vec<u8>), &'static Method>;
    static INSTANCES: LazyLock<Mutex<Instances>> = LazyLock::new(Mutex::default);
    let erase = |ty: BasicType| if ty.is_reference() { b"Ljava/lang/Object;".to_vec() } else { vec![ty.letter()] };
    let parameters: Vec<u8> = descriptor::parameter_types(descriptor).flat_map(erase).collect();
    let erased = [b"(", &*parameters, b")", &erase(descriptor::return_type(descriptor))].concat();
    INSTANCES.lock().entry((primitive, erased)).or_insert_with_key(|(_, erased)| {
        let class = declaration.class();
        let flags = declaration.flags().bits() & !AccessFlags::VARARGS | AccessFlags::SYNTHETIC;
        let member = Member {
            flags: AccessFlags(flags),
            name: declaration.name(),
            descriptor: class.domain.arena.copy(erased),
            attributes: Attributes::default(),
        };
        let method = Method::synthetic(class, member, Some(primitive));
        // The only case that the stubs leave to the body is a null receiver.
        method.bind_native(Box::new(|t: &mut Thread, _| Err(t.throw_null_pointer())));
        method
    })
}

fn accessible_type(t: &mut Thread, caller: &'static Class, descriptor: &[u8]) -> JResult<&'static Class> {
    let class = caller.loader.load_type(t, descriptor)?;
    caller.check_class_access(t, class)?;
    Ok(class)
}

pub(super) fn method_type(t: &mut Thread, caller: &'static Class, method: &[u8]) -> JResult<Option<Handle>> {
    let parameters =
        descriptor::parameters(method).map(|ty| accessible_type(t, caller, ty)).collect::<JResult<Vec<_>>>()?;
    let result = accessible_type(t, caller, descriptor::return_descriptor(method))?;
    let arguments = [result.mirror_handle(t).into(), t.new_class_array(&parameters)?.into()];
    Ok(FIND_TYPE.call(t, &arguments)?.object())
}

/// The `Class` of a field descriptor, or the `MethodType` of a method descriptor.
fn type_object(t: &mut Thread, caller: &'static Class, descriptor: &[u8]) -> JResult<Value> {
    Ok(match descriptor.starts_with(b"(") {
        true => method_type(t, caller, descriptor)?.into(),
        false => accessible_type(t, caller, descriptor)?.mirror_handle(t).into(),
    })
}

/// The leading arguments of the upcalls that link a member: caller, kind, class, name and type.
fn member_arguments(t: &mut Thread, caller: &'static Class, kind: ReferenceKind, index: u16) -> JResult<Vec<Value>> {
    let member = caller.member_ref(t, index)?;
    Ok(vec![
        caller.mirror_handle(t).into(),
        (kind as i32).into(),
        caller.resolve_class(t, member.class_index)?.mirror_handle(t).into(),
        t.intern_mutf8(member.name)?.into(),
        type_object(t, caller, member.descriptor)?,
    ])
}

pub(super) fn method_handle(
    t: &mut Thread,
    caller: &'static Class,
    kind: ReferenceKind,
    index: u16,
) -> JResult<Option<Handle>> {
    let arguments = member_arguments(t, caller, kind, index)?;
    if !kind.is_field() {
        // The library knows nothing of the entry's tag, and would report these errors as ones of access.
        let MemberRef { class_index, name, descriptor, is_interface, .. } = caller.member_ref(t, index)?;
        let method =
            caller.resolve_class(t, class_index)?.resolve_method(t, Some(caller), name, descriptor, is_interface)?;
        method.check_static(t, kind == ReferenceKind::InvokeStatic)?;
    }
    Ok(LINK_HANDLE.call(t, &arguments)?.object())
}

/// The leading arguments of the upcalls that run a bootstrap method: caller, index, method, name, type, constants.
fn bootstrap_arguments(
    t: &mut Thread,
    caller: &'static Class,
    index: u16,
    reference: DynamicRef<'_>,
) -> JResult<Vec<Value>> {
    let file = caller.file.expect("only classes with a file have code");
    let bootstrap = file.attributes.bootstrap_methods(&file.pool).nth(reference.bootstrap_index.into());
    let bootstrap = bootstrap.ok_or_else(|| caller.throw_bad_constant(t, index))?;
    let method = caller.resolve_constant(t, bootstrap.method_handle_index)?;
    let (name, ty) = (t.intern_mutf8(reference.name)?, type_object(t, caller, reference.descriptor)?);
    let object = known::OBJECT.get(t)?;
    let constants = t.new_object_array(object, bootstrap.arguments, |t, index| {
        let value = caller.resolve_constant(t, index)?;
        let value_type = match caller.pool().get(index) {
            Some(Constant::Dynamic(dynamic)) => BasicType::of(dynamic.descriptor),
            _ => value.kind().map_or(BasicType::Void, |kind| kind.basic_type()),
        };
        t.boxed(value_type, value)
    })?;
    // The library has fast paths for no constant and for a lone one; null and arrays would be ambiguous alone.
    let constants = match constants.get(t) {
        array if array.array_length() == 0 => None,
        array if array.array_length() == 1 => {
            Some(array.element(0).filter(|only| !only.class().is_array()).unwrap_or(array))
        }
        array => Some(array),
    };
    let constants = t.handle_of(constants);
    Ok(vec![caller.mirror_handle(t).into(), i32::from(index).into(), method, name.into(), ty, constants.into()])
}

pub(super) fn dynamic_constant(
    t: &mut Thread,
    caller: &'static Class,
    index: u16,
    reference: DynamicRef<'_>,
) -> JResult<Option<Handle>> {
    let arguments = bootstrap_arguments(t, caller, index, reference)?;
    Ok(LINK_CONSTANT.call(t, &arguments)?.object())
}

pub(super) fn link_call_site(t: &mut Thread, caller: &'static Class, link: &Link) -> JResult<Resolved> {
    let index = link.pool_index;
    let reference = caller.pool().dynamic_ref(index).ok_or_else(|| caller.throw_bad_constant(t, index))?;
    caller.remembering_failure(t, low_address(link), |t| {
        let arguments = bootstrap_arguments(t, caller, index, reference)?;
        link_with_appendix(t, caller, link, &LINK_CALL_SITE, arguments)
    })
}

pub(super) fn link_handle_call(t: &mut Thread, caller: &'static Class, link: &Link) -> JResult<Resolved> {
    let arguments = member_arguments(t, caller, ReferenceKind::InvokeVirtual, link.pool_index)?;
    link_with_appendix(t, caller, link, &LINK_METHOD, arguments)
}

/// Makes an upcall that returns an invoker and leaves an appendix in a box. The first thread to finish wins.
fn link_with_appendix(
    t: &mut Thread,
    caller: &Class,
    link: &Link,
    upcall: &KnownMethod,
    mut arguments: Vec<Value>,
) -> JResult<Resolved> {
    static PUBLISHING: Mutex<()> = Mutex::new(());
    let appendix_box = t.new_array(Class::primitive_array(BasicType::Reference), 1)?;
    arguments.push(appendix_box.into());
    let member = upcall.call(t, &arguments)?.object();
    let Some(target) = member.map(|member| MEMBER_METHOD.get(member.get(t))).filter(|&target| target != 0) else {
        return Err(t.throw("java/lang/LinkageError", "the method-handle library gave no invoker"));
    };
    // SAFETY: only the VM writes this field, with a method's address.
    let invoker = unsafe { Method::from_address(target) }.class();
    invoker.initialize(t)?;
    caller.domain.keep_class(t, invoker);
    let _publishing = PUBLISHING.lock();
    Ok(link.resolved().unwrap_or_else(|| {
        let resolved = match appendix_box.get(t).element(0) {
            None => Resolved { state: LinkState::Direct, target, offset: 0 },
            Some(appendix) => {
                let offset = caller.domain.keep(appendix).address() as i32;
                Resolved { state: LinkState::WithAppendix, target, offset }
            }
        };
        link.publish(resolved);
        resolved
    }))
}
