//! Links, fields and methods, in the optimizer's terms.

use std::num::NonZeroU32;

use rung_abi::RootSlot;
use rung_abi::link::{LinkState, Resolved};
use rung_classfile::bytecode::op;
use rung_optimizer::host::{self, Callee, Constancy, Constant, Dispatch, InlineHint, Link, MethodInfo};
use rung_optimizer::ir::{CallTarget, Order};
use rung_runtime::known::{CALL_SITE_TARGET, REFERENCE_REFERENT};
use rung_runtime::{Class, Field, Method};

use super::RuntimeHost;

const BOXES: [&[u8]; 4] = [b"java/lang/Integer", b"java/lang/Long", b"java/lang/Float", b"java/lang/Double"];

impl RuntimeHost<'_> {
    pub(super) fn translate_link(&self, method: &'static Method, bci: u16) -> Option<Link> {
        let link = method.link_at(bci)?;
        let Resolved { state, target, offset } = link.resolved()?;
        let holder = method.class();
        let member = || holder.pool().member_ref(link.pool_index);
        let named_class = || holder.resolved_class(member()?.class_index);
        let in_slot = |address: u32| Some(self.constants.borrow_mut().in_slot(RootSlot(NonZeroU32::new(address)?)));
        // SAFETY: this is called only in the states in which the target is a method.
        let callee = || unsafe { Method::from_address(target) };
        let dispatched = |target| Some(Link::Call(dispatched(named_class()?, callee(), target)));
        Some(match state {
            LinkState::Unresolved => return None,
            LinkState::Field | LinkState::VolatileField if matches!(link.opcode, op::GETFIELD | op::PUTFIELD) => {
                Link::Field(describe_field(named_class()?.instance_field_at(offset as u32)?))
            }
            LinkState::Field | LinkState::VolatileField => {
                Link::Field(describe_field(named_class()?.find_field(member()?.name, member()?.descriptor)?))
            }
            // SAFETY: in this state the target is a class.
            LinkState::Class => Link::Class(unsafe { Class::from_address(target) }.low()),
            LinkState::Primitive => Link::Constant(Constant::Bits(i64::from(offset) << 32 | i64::from(target))),
            LinkState::Object => Link::Constant(in_slot(target)?),
            LinkState::Direct => Link::Call(Callee::Direct(callee().low())),
            LinkState::Virtual => dispatched(CallTarget::Virtual { offset })?,
            LinkState::Interface => dispatched(CallTarget::Interface { selector: offset as u32 })?,
            LinkState::WithAppendix => Link::CallWithAppendix(callee().low(), in_slot(offset as u32)?),
        })
    }
}

pub(super) fn dispatched(through: &'static Class, resolved: &'static Method, target: CallTarget) -> Callee {
    Callee::Dispatched(Dispatch { resolved: resolved.low(), through: through.low(), target })
}

pub(super) fn describe_field(field: &'static Field) -> host::Field {
    let holder = field.class();
    let is = |class: &[u8], known: fn() -> &'static Field| holder.is_boot_class(class) && std::ptr::eq(field, known());
    // The collector clears a referent, so that no load of it may stand for a later one.
    let is_referent = is(b"java/lang/ref/Reference", || REFERENCE_REFERENT.field());
    let constancy = match () {
        () if is(b"java/lang/invoke/CallSite", || CALL_SITE_TARGET.field()) => Constancy::CallSiteTarget,
        () if is_constant_once_set(field) => Constancy::Final,
        () => Constancy::Mutable,
    };
    let is_volatile = field.flags.is_volatile();
    host::Field {
        holder: holder.low(),
        offset: field.offset,
        holds_trace: holder.is_boot_class(b"java/lang/Throwable") && matches!(field.name, b"backtrace" | b"depth"),
        ty: field.value_type,
        class: field
            .value_type
            .is_reference()
            .then(|| holder.loader.find_loaded_type(field.descriptor))
            .flatten()
            .map(Class::low),
        is_static: field.flags.is_static(),
        load_order: if is_volatile || is_referent { Order::Ordered } else { Order::Plain },
        store_order: if is_volatile { Order::Sequential } else { Order::Plain },
        constancy,
        is_stable: field.is_stable(),
    }
}

fn is_constant_once_set(field: &Field) -> bool {
    let holder = field.class();
    if !field.flags.is_final() || !holder.loader.is_boot() {
        return field.is_trusted_final();
    }
    match (holder.name, field.name) {
        (b"java/lang/System", b"in" | b"out" | b"err") => false,
        // The library's own immutable values, which its modules keep from reflection.
        (name, _) => {
            field.is_trusted_final()
                || name == b"java/lang/String"
                || BOXES.contains(&name)
                || name.starts_with(b"java/lang/invoke/")
                || name.starts_with(b"java/util/concurrent/atomic/") && name.ends_with(b"FieldUpdaterImpl")
        }
    }
}

pub(super) fn describe_method(method: &'static Method) -> MethodInfo {
    let class = method.class();
    let hint = match () {
        () if method.is_dont_inline() => InlineHint::Never,
        () if method.is_lambda_form() => InlineHint::Adapter,
        () if method.is_force_inline() => InlineHint::Force,
        () => InlineHint::None,
    };
    let takes_one_primitive = matches!(method.descriptor(), [b'(', _, b')', ..]);
    MethodInfo {
        class: class.low(),
        descriptor: method.descriptor(),
        flags: method.flags(),
        bytecode_bytes: method.bytecode().map_or(0, |code| code.bytes.len() as u32),
        intrinsic: method.intrinsic,
        hint,
        has_run: method.is_prepared(),
        boxes: takes_one_primitive && method.name() == b"valueOf" && BOXES.iter().any(|name| class.is_boot_class(name)),
    }
}
