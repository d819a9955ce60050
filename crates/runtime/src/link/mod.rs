//! Resolving the symbolic references of instructions (JVMS 5.4.3).

mod access;
mod constant;
mod constraints;
mod dynamic;
mod member;
mod select;

pub use access::Barrier;
pub(crate) use constant::PoolCache;
pub(crate) use constraints::Constraints;
pub use dynamic::{method_handle_primitive, polymorphic_method};
pub use member::Dispatch;
use rung_abi::link::{Link, LinkState, Resolved};
use rung_classfile::bytecode::op;
use rung_classfile::{Constant, MemberRef, descriptor, mutf8};
pub(crate) use select::Selectors;
pub use select::{SelectionFailure, selected_call, selector};

use crate::{Class, JResult, Method, Thread};

/// The first class-file version in which only initializers may write final fields.
const FIRST_VERSION_WITH_STRICT_FINALS: u16 = 53;

impl Thread {
    /// Resolves a link of `method`, and publishes it unless other threads must still wait there for a class.
    pub(crate) fn resolve_link(&mut self, method: &'static Method, link: &'static Link) -> JResult<Resolved> {
        let (holder, index) = (method.class(), link.pool_index);
        let class_link = |class: &Class| Resolved { state: LinkState::Class, target: class.address(), offset: 0 };
        let (resolved, must_initialize) = match link.opcode {
            op::LDC | op::LDC_W | op::LDC2_W => (holder.link_constant(self, index)?, None),
            op::GETSTATIC..=op::PUTFIELD => self.link_field(method, link)?,
            op::INVOKEVIRTUAL..=op::INVOKEINTERFACE => match self.link_call(holder, link)? {
                Some(resolved) => resolved,
                None => return dynamic::link_handle_call(self, holder, link),
            },
            op::INVOKEDYNAMIC => return dynamic::link_call_site(self, holder, link),
            op::NEW => {
                let class = holder.resolve_class(self, index)?;
                if !class.is_concrete() {
                    return Err(self.throw("java/lang/InstantiationError", class.to_string()));
                }
                (class_link(class), Some(class))
            }
            op::ANEWARRAY => (class_link(holder.resolve_class(self, index)?.array_of(self)?), None),
            _ => (class_link(holder.resolve_class(self, index)?), None),
        };
        if let Some(class) = must_initialize {
            class.initialize(self)?;
        }
        // An initializer runs once, on a thread that may use the class already; and no thread enters a static method
        // without having waited for its class.
        let is_past_the_wait = |class| method.name() == b"<clinit>" || (method.is_static && class == holder);
        if must_initialize.is_none_or(|class| class.is_initialized() || is_past_the_wait(class)) {
            link.publish(resolved);
        }
        Ok(resolved)
    }

    fn link_field(&mut self, method: &Method, link: &Link) -> JResult<(Resolved, Option<&'static Class>)> {
        let holder = method.class();
        let reference = holder.member_ref(self, link.pool_index)?;
        let class = holder.resolve_class(self, reference.class_index)?;
        let is_static = matches!(link.opcode, op::GETSTATIC | op::PUTSTATIC);
        let field = class.resolve_field(self, Some(holder), reference.name, reference.descriptor, is_static)?;
        if matches!(link.opcode, op::PUTSTATIC | op::PUTFIELD) && field.flags.is_final() && !holder.is_trusted() {
            let is_strict = holder.file.is_some_and(|file| file.version.major >= FIRST_VERSION_WITH_STRICT_FINALS);
            let initializer: &[u8] = if is_static { b"<clinit>" } else { b"<init>" };
            let culprit = if field.class() != holder {
                Some(format!("class ({holder}) than the field's declaring class"))
            } else {
                let [name, wanted] = [method.name(), initializer].map(mutf8::to_string_lossy);
                (is_strict && name != wanted).then(|| format!("method ({name}) than the initializer method {wanted} "))
            };
            if let Some(culprit) = culprit {
                let kind = if is_static { "static" } else { "non-static" };
                let message = format!("Update to {kind} final field {field} attempted from a different {culprit}");
                return Err(self.throw("java/lang/IllegalAccessError", message));
            }
        }
        let state = if field.flags.is_volatile() { LinkState::VolatileField } else { LinkState::Field };
        let target = if is_static { field.class().mirror_slot().address() } else { 0 };
        Ok((Resolved { state, target, offset: field.offset as i32 }, is_static.then(|| field.class())))
    }

    /// `None` for a call that the method-handle library links.
    fn link_call(
        &mut self,
        holder: &'static Class,
        link: &Link,
    ) -> JResult<Option<(Resolved, Option<&'static Class>)>> {
        let reference = holder.member_ref(self, link.pool_index)?;
        let class = holder.resolve_class(self, reference.class_index)?;
        if matches!(link.opcode, op::INVOKESTATIC | op::INVOKESPECIAL) && class.is_interface() != reference.is_interface
        {
            let method = descriptor::display_method(class.name, reference.name, reference.descriptor);
            let wanted = if class.is_interface() { "InterfaceMethodref" } else { "Methodref" };
            let message = format!("Method '{method}' must be {wanted} constant");
            return Err(self.throw("java/lang/IncompatibleClassChangeError", message));
        }
        let mut method =
            class.resolve_method(self, Some(holder), reference.name, reference.descriptor, reference.is_interface)?;
        let is_static = link.opcode == op::INVOKESTATIC;
        method.check_static(self, is_static)?;
        if method.is_signature_polymorphic() {
            match method_handle_primitive(method.name()) {
                Some(primitive) => method = polymorphic_method(method, primitive, reference.descriptor),
                None => return Ok(None),
            }
        }
        let dispatch = match link.opcode {
            op::INVOKESTATIC => Dispatch::Direct(method),
            op::INVOKESPECIAL => Dispatch::Direct(holder.select_special(self, class, method)?),
            _ => Dispatch::of(class, method),
        };
        let (state, method, offset) = match dispatch {
            Dispatch::Direct(method) => (LinkState::Direct, method, 0),
            Dispatch::Virtual { offset } => (LinkState::Virtual, method, offset),
            Dispatch::Interface { selector } => (LinkState::Interface, method, selector as i32),
        };
        Ok(Some((Resolved { state, target: method.address(), offset }, is_static.then(|| method.class()))))
    }
}

impl Class {
    fn member_ref(&self, t: &mut Thread, index: u16) -> JResult<MemberRef<'static>> {
        self.pool().member_ref(index).ok_or_else(|| self.throw_bad_constant(t, index))
    }

    fn link_constant(&'static self, t: &mut Thread, index: u16) -> JResult<Resolved> {
        let is_primitive = !matches!(self.pool().loadable_kind(index), Some(rung_classfile::ValueKind::Reference));
        if is_primitive {
            let bits = self.resolve_constant(t, index)?.bits(t);
            return Ok(Resolved { state: LinkState::Primitive, target: bits as u32, offset: (bits >> 32) as i32 });
        }
        let slot = match self.pool().get(index) {
            Some(Constant::Class(_)) => self.resolve_class(t, index)?.mirror_slot(),
            _ => self.resolve_object(t, index)?,
        };
        Ok(Resolved { state: LinkState::Object, target: slot.address(), offset: 0 })
    }
}
