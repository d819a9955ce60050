//! The natives of `java.lang.Class` that find a class or describe it as a whole.

use rung_classfile::{mutf8, names};
use rung_runtime::known::{CLASS_PROTECTION_DOMAIN, CLASS_SIGNERS};
use rung_runtime::{Arguments, BasicType, Class, Handle, JResult, KnownField, Loader, Reference, Thread, Value};

use super::members::{ANNOTATIONS, TYPE_ANNOTATIONS};
use super::{ClassNatives, bytes_or_null, class_argument, constant_pool, interned_or_null, this_class, with_slashes};
use crate::natives::NO_OP;

const CLASS_NOT_FOUND: &str = "java/lang/ClassNotFoundException";

static NAME: KnownField<Reference> = KnownField::new("java/lang/Class", "name");

pub(super) const NATIVES: ClassNatives = (
    "java/lang/Class",
    &[
        ("registerNatives", NO_OP),
        ("forName0", for_name),
        ("getPrimitiveClass", primitive_class),
        ("isInstance", |t, a| Ok(a.object(1).is_some_and(|it| it.get(t).is_instance_of(this_class(t, a))).into())),
        ("isAssignableFrom", |t, a| Ok(class_argument(t, a, 1)?.is_subtype_of(this_class(t, a)).into())),
        ("isInterface", |t, a| Ok(this_class(t, a).is_interface().into())),
        ("isArray", |t, a| Ok(this_class(t, a).is_array().into())),
        ("isPrimitive", |t, a| Ok(this_class(t, a).is_primitive.into())),
        ("isHidden", |t, a| Ok(this_class(t, a).is_hidden.into())),
        ("isRecord0", |t, a| Ok(this_class(t, a).is_record().into())),
        ("initClassName", |t, a| Ok(name_of(t, this_class(t, a))?.into())),
        ("getInterfaces0", |t, a| Ok(t.new_class_array(this_class(t, a).interfaces)?.into())),
        ("getSigners", signers),
        ("setSigners", set_signers),
        ("getProtectionDomain0", protection_domain),
        ("getGenericSignature0", generic_signature),
        ("getRawAnnotations", |t, a| attribute(t, a, ANNOTATIONS)),
        ("getRawTypeAnnotations", |t, a| attribute(t, a, TYPE_ANNOTATIONS)),
        ("getConstantPool", |t, a| Ok(constant_pool::of(t, this_class(t, a))?.into())),
    ],
);

pub(super) const SERIALIZATION_NATIVES: ClassNatives =
    ("java/io/ObjectStreamClass", &[("initNative", NO_OP), ("hasStaticInitializer", has_static_initializer)]);

fn for_name(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let name = arguments.non_null(t, 0)?.get(t).string_mutf8();
    if name.contains(&b'/') {
        return Err(t.throw(CLASS_NOT_FOUND, mutf8::to_string_lossy(&name)));
    }
    let name = with_slashes(name);
    let loader = Loader::of(t, arguments.object(2).map(|loader| loader.get(t)));
    let class = if names::is_class_or_array_name(&name) { loader.try_load(t, &name)? } else { None };
    let class = class.ok_or_else(|| t.throw(CLASS_NOT_FOUND, mutf8::to_string_lossy(&name)))?;
    if arguments.boolean(1) {
        class.initialize(t)?;
    }
    Ok(class.mirror_handle(t).into())
}

fn primitive_class(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let name = arguments.non_null(t, 0)?.get(t).string_lossy();
    let primitive = BasicType::PRIMITIVES.into_iter().chain([BasicType::Void]).find(|ty| ty.name() == name);
    let primitive = primitive.ok_or_else(|| t.throw(CLASS_NOT_FOUND, name))?;
    Ok(Class::primitive(primitive).mirror_handle(t).into())
}

/// What `Class.getName` returns: an interned string, which the mirror keeps.
pub(super) fn name_of(t: &mut Thread, class: &Class) -> JResult<Handle> {
    if let Some(name) = NAME.get(class.mirror(t)) {
        return Ok(t.handle(name));
    }
    let name = t.intern_mutf8(&class.java_name())?;
    NAME.set(class.mirror(t), Some(name.get(t)));
    Ok(name)
}

fn signers(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let signers = CLASS_SIGNERS.load(t, arguments.this());
    Ok(signers.map(|signers| t.clone_object(signers)).transpose()?.into())
}

fn set_signers(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    if this_class(t, arguments).file.is_some() {
        CLASS_SIGNERS.store(t, arguments.this(), arguments.object(1));
    }
    Ok(Value::Void)
}

fn protection_domain(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let mirror = this_class(t, arguments).innermost_element().mirror(t);
    Ok(t.handle_of(CLASS_PROTECTION_DOMAIN.get(mirror)).into())
}

fn generic_signature(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let signature = this_class(t, arguments).file.and_then(|file| file.attributes.signature(&file.pool));
    Ok(interned_or_null(t, signature)?.into())
}

fn attribute(t: &mut Thread, arguments: Arguments, name: &[u8]) -> JResult<Value> {
    let body = this_class(t, arguments).file.and_then(|file| file.attributes.find(&file.pool, name));
    Ok(bytes_or_null(t, body)?.into())
}

/// Initializes the class, as computing a default `serialVersionUID` does under `java`.
fn has_static_initializer(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let class = class_argument(t, arguments, 0)?;
    class.initialize(t)?;
    Ok(class.declared_method(b"<clinit>", b"()V").is_some().into())
}
