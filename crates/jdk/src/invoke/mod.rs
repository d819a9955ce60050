//! The natives of `java.lang.invoke`. The runtime makes the upcalls that link call sites and constants.

mod member_name;
mod resolve;

pub(crate) use member_name::MemberName;
use member_name::{NAME, TYPE};
use rung_classfile::ReferenceKind;
use rung_runtime::known::{self, MEMBER_INDEX};
use rung_runtime::{Arguments, BasicType, Field, JResult, Thread, Value, vm};

use crate::natives::{NO_OP, Natives};
use crate::reflect::{field_of, fill, method_of};

const INTERNAL_ERROR: &str = "java/lang/InternalError";

pub(crate) static NATIVES: Natives = &[
    (
        "java/lang/invoke/MethodHandleNatives",
        &[
            ("registerNatives", NO_OP),
            ("init", init),
            ("expand", expand),
            ("resolve", resolve::resolve),
            ("objectFieldOffset", |t, a| Ok(i64::from(field(t, a, false)?.offset).into())),
            ("staticFieldOffset", |t, a| Ok(i64::from(field(t, a, true)?.offset).into())),
            ("staticFieldBase", |t, a| Ok(field(t, a, true)?.class().mirror_handle(t).into())),
            ("getMemberVMInfo", vm_info),
            ("setCallSiteTargetNormal", set_call_site_target),
            ("setCallSiteTargetVolatile", set_call_site_target),
            // The VM keeps nothing in a call site's context.
            ("clearCallSiteContext", NO_OP),
            // Leaving the name empty ends the list of constants that the library's assertions compare.
            ("getNamedCon", |_, _| Ok(0.into())),
        ],
    ),
    ("java/lang/invoke/MethodHandle", &[("invoke", refuse_reflection), ("invokeExact", refuse_reflection)]),
];

/// Resolves a `MemberName` to the member of a reflection object.
fn init(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (member, source) = (arguments.non_null(t, 0)?, arguments.non_null(t, 1)?);
    let (member, source) = (MemberName(member.get(t)), source.get(t));
    match source.class().name {
        b"java/lang/reflect/Field" => member.set_field(t, field_of(source), false),
        b"java/lang/reflect/Method" | b"java/lang/reflect/Constructor" => {
            // A polymorphic method stays unresolved, which tells the library to make an invoker.
            let method = Some(method_of(source)).filter(|method| !method.is_signature_polymorphic());
            method.into_iter().for_each(|method| member.set_dispatched(t, method.class(), method));
        }
        _ => return Err(t.throw(INTERNAL_ERROR, "a MemberName needs a field, a method or a constructor")),
    }
    Ok(Value::Void)
}

/// Fills in whichever of a resolved member's class, name and type are missing.
fn expand(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let object = arguments.non_null(t, 0)?;
    let member = MemberName(object.get(t));
    let (class, name, descriptor) = match (member.method(), member.field()) {
        (Some(method), _) => (method.class(), method.name(), method.descriptor()),
        (_, Some(field)) => (field.class(), field.name, field.descriptor),
        _ => return Err(t.throw(INTERNAL_ERROR, "nothing to expand")),
    };
    if member.class().is_none() {
        member.set_class(t, class);
    }
    for (part, text) in [(&NAME, name), (&TYPE, descriptor)] {
        if part.get(object.get(t)).is_none() {
            fill(t, object, part, |t| t.intern_mutf8(text))?;
        }
    }
    Ok(Value::Void)
}

fn field(t: &mut Thread, arguments: Arguments, is_static: bool) -> JResult<&'static Field> {
    let field =
        MemberName(arguments.non_null(t, 0)?.get(t)).field().filter(|field| field.flags.is_static() == is_static);
    field.ok_or_else(|| {
        t.throw(INTERNAL_ERROR, if is_static { "static field required" } else { "non-static field required" })
    })
}

/// An index and a target for the library's assertions. The index is negative for a call without dispatch.
fn vm_info(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let object = arguments.non_null(t, 0)?;
    let member = MemberName(object.get(t));
    let index = i64::from(MEMBER_INDEX.get(member.0));
    let (index, target) = match member.kind() {
        _ if member.is_field() => (index, member.class().map(|class| class.mirror_handle(t))),
        Some(ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface) => (index.abs(), Some(object)),
        _ => (-1, Some(object)),
    };
    let (index, element) = (t.boxed(BasicType::Long, index.into())?, known::OBJECT.get(t)?);
    Ok(t.new_object_array(element, [index, target], |_, part| Ok(part))?.into())
}

fn set_call_site_target(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (site, target) = (arguments.non_null(t, 0)?, arguments.non_null(t, 1)?);
    vm().hierarchy.set_call_site_target(t, site, target);
    Ok(Value::Void)
}

/// Bytecode never reaches the body of a signature-polymorphic method.
fn refuse_reflection(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let name = String::from_utf8_lossy(arguments.method.name());
    Err(t.throw(
        "java/lang/UnsupportedOperationException",
        format!("MethodHandle.{name} cannot be invoked reflectively"),
    ))
}
