//! Resolving a `MemberName` as the instruction of its reference kind would be (JVMS 5.4.3.5).

use rung_classfile::ReferenceKind;
use rung_runtime::link::{method_handle_primitive, polymorphic_method};
use rung_runtime::{Arguments, Class, Handle, JResult, Method, Thread, Value, known};

use super::member_name::{MemberName, NAME};

const NO_SUCH_METHOD: &str = "java/lang/NoSuchMethodError";

/// What an unresolved `MemberName` asks for.
struct Request {
    class: &'static Class,
    name: Vec<u8>,
    descriptor: Vec<u8>,
    kind: ReferenceKind,
    /// `None` for a lookup that may access anything.
    caller: Option<&'static Class>,
}

/// `MethodHandleNatives.resolve`. A speculative lookup answers null where another would throw.
pub(super) fn resolve(t: &mut Thread, arguments: Arguments) -> JResult<Value> {
    let (object, is_speculative) = (arguments.non_null(t, 0)?, arguments.boolean(3));
    let member = MemberName(object.get(t));
    if member.method().is_some() {
        return Ok(object.into());
    }
    let is_field = member.is_field();
    let Some(mut request) = Request::of(member, arguments.object(1).map(|caller| caller.get(t).as_class())) else {
        return Err(t.throw("java/lang/IllegalArgumentException", "nothing to resolve"));
    };
    if request.class.is_array() {
        request.class = known::OBJECT.get(t)?;
    }
    request.class.link(t)?;
    // The library probes for pregenerated adapters, and most probes miss: those need no exception.
    if is_speculative && !is_field && request.class.find_method(&request.name, &request.descriptor).is_none() {
        return Ok(Value::NULL);
    }
    match if is_field { request.resolve_field(t, object) } else { request.resolve_method(t, object) } {
        Ok(()) => Ok(object.into()),
        Err(thrown) if is_speculative => t.catch_only(thrown, &known::LINKAGE_ERROR).map(|_| Value::NULL),
        Err(thrown) => Err(thrown),
    }
}

impl Request {
    fn of(member: MemberName<'_>, caller: Option<&'static Class>) -> Option<Self> {
        let (class, name, descriptor) = (member.class()?, NAME.get(member.0)?.string_mutf8(), member.descriptor()?);
        let kind = if member.is_constructor() { ReferenceKind::NewInvokeSpecial } else { member.kind()? };
        Some(Self { class, name, descriptor, kind, caller })
    }

    /// The library checks a field's access, and whether it is static.
    fn resolve_field(&self, t: &mut Thread, member: Handle) -> JResult<()> {
        let is_static =
            self.class.find_field(&self.name, &self.descriptor).is_some_and(|field| field.flags.is_static());
        let field = self.class.resolve_field(t, None, &self.name, &self.descriptor, is_static)?;
        let is_setter = matches!(self.kind, ReferenceKind::PutField | ReferenceKind::PutStatic);
        MemberName(member.get(t)).set_field(t, field, is_setter);
        Ok(())
    }

    fn resolve_method(&self, t: &mut Thread, member: Handle) -> JResult<()> {
        let method = self.find_method(t)?;
        match self.kind {
            ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface => {
                MemberName(member.get(t)).set_dispatched(t, self.class, method);
            }
            ReferenceKind::InvokeSpecial => {
                let target = match self.caller {
                    Some(caller) if method.index().is_some() => caller.select_special(t, self.class, method)?,
                    _ => method,
                };
                if target.flags().is_abstract() {
                    return Err(t.throw("java/lang/AbstractMethodError", target.signature()));
                }
                MemberName(member.get(t)).set_direct(t, target);
            }
            _ => MemberName(member.get(t)).set_direct(t, method),
        }
        Ok(())
    }

    fn find_method(&self, t: &mut Thread) -> JResult<&'static Method> {
        let is_interface = match self.kind {
            ReferenceKind::InvokeInterface => true,
            ReferenceKind::InvokeVirtual => false,
            _ => self.class.is_interface(),
        };
        if self.class.is_primitive || self.name == b"<clinit>" {
            return Err(t.throw(NO_SUCH_METHOD, "method resolution failed"));
        }
        let method = self.class.resolve_method(t, self.caller, &self.name, &self.descriptor, is_interface)?;
        method.check_static(t, self.kind == ReferenceKind::InvokeStatic)?;
        if !method.is_signature_polymorphic() {
            return Ok(method);
        }
        // The library has invokers of its own for the polymorphic methods that are not primitives.
        let primitive =
            method_handle_primitive(&self.name).ok_or_else(|| t.throw(NO_SUCH_METHOD, "method resolution failed"))?;
        Ok(polymorphic_method(method, primitive, &self.descriptor))
    }
}
