//! Loads of what cannot change, and `Unsafe` accesses that turn out to be of a field.

use std::mem::offset_of;

use rung_abi::RootSlot;
use rung_abi::class::Class;
use rung_abi::object::MIRROR_CLASS_OFFSET;
use rung_classfile::BasicType;

use crate::context::Context;
use crate::host::{Constancy, Constant, Field};
use crate::ir::{Access, Alias, CallTarget, ClassRef, Effects, Facts, Graph, Node, Op, Order, Type, Value};

pub(crate) fn constant(graph: &mut Graph, ty: Type, constant: Constant) -> Value {
    match constant {
        Constant::Bits(bits) => graph.constant(ty, bits),
        Constant::Object(object) => graph.object(object.slot, object.class),
    }
}

pub(crate) fn field_access(field: &Field, order: Order) -> Access {
    let Field { holder, offset, .. } = *field;
    let alias = match field.is_static {
        true => Alias::Static { holder, offset },
        false => Alias::Field { holder, offset, is_final: field.constancy == Constancy::Final },
    };
    Access { ty: field.ty, offset: offset as i32, shift: 0, alias, order }
}

pub(super) fn access(graph: &mut Graph, cx: &Context<'_>, node: &mut Node) -> Option<Value> {
    name_unsafe_field(graph, cx, node);
    let base = node.inputs[0];
    match node.op {
        Op::Load(access) if graph[base].ty == Type::Int => metadata(graph, cx, access, base),
        Op::Load(access) if access.alias == Alias::Immutable => header(graph, cx, access, base),
        Op::Load(access @ Access { alias: Alias::Element(_), .. }) => {
            if node.ty == Type::Ref {
                node.facts = cx.meet(&node.facts, &cx.element_of(&graph[base].facts));
            }
            stable_element(graph, cx, access, object_in(graph, base)?, *node.inputs.get(1)?)
        }
        Op::Load(access @ Access { alias: Alias::Field { .. } | Alias::Static { .. }, .. }) => {
            let unboxed = boxed_value(graph, cx, graph.unrefined(base)).filter(|&value| graph[value].ty == node.ty);
            unboxed.or_else(|| constant_field(graph, cx, access, object_in(graph, base)?))
        }
        Op::LoadRoot => {
            let class = graph.class_of_constant(class_of_mirror_slot(graph, base)?)?;
            Some(constant(graph, Type::Ref, Constant::Object(cx.host.mirror(class))))
        }
        _ => None,
    }
}

/// The primitive that a call of `valueOf` puts in its box.
pub(crate) fn boxed_value(graph: &Graph, cx: &Context<'_>, node: Value) -> Option<Value> {
    let Op::Call { target: CallTarget::Direct(method), effects: Effects::None, .. } = graph[node].op else {
        return None;
    };
    cx.host.method(method).boxes.then(|| graph.input(node, 0))
}

fn object_in(graph: &Graph, value: Value) -> Option<RootSlot> {
    if let Op::Object(slot) = graph[graph.unrefined(value)].op { Some(slot) } else { None }
}

fn class_of_mirror_slot(graph: &Graph, slot: Value) -> Option<Value> {
    (graph[slot].op == Op::Load(Access::MIRROR_SLOT)).then(|| graph.input(slot, 0))
}

/// The class that a mirror stands for, where that takes no load.
pub(super) fn class_behind_mirror(graph: &mut Graph, cx: &Context<'_>, mirror: Value) -> Option<Value> {
    let mirror = graph.unrefined(mirror);
    match graph[mirror].op {
        Op::LoadRoot => class_of_mirror_slot(graph, graph.input(mirror, 0)),
        Op::Object(slot) => Some(graph.class(cx.host.mirrored_class(slot)?)),
        _ => None,
    }
}

fn header(graph: &mut Graph, cx: &Context<'_>, access: Access, object: Value) -> Option<Value> {
    // One access serves both, so the object says which is meant.
    const _: () = assert!(MIRROR_CLASS_OFFSET == Access::ARRAY_LENGTH.offset);
    if access == Access::CLASS {
        return Some(graph.class(graph[object].facts.exact_class()?));
    }
    let object = graph.unrefined(object);
    if graph[object].op == Op::NewArray {
        return Some(graph.input(object, 1));
    }
    class_behind_mirror(graph, cx, object).or_else(|| Some(graph.int(cx.host.array_length(object_in(graph, object)?)?)))
}

fn metadata(graph: &mut Graph, cx: &Context<'_>, access: Access, class: Value) -> Option<Value> {
    let class = graph.class_of_constant(class)?;
    let info = cx.host.class(class);
    match access.offset as usize {
        offset if offset == offset_of!(Class, element) => Some(match info.element {
            Some((_, element)) => graph.class(element),
            None => graph.int(0),
        }),
        offset if offset == offset_of!(Class, array_class) => Some(graph.class(info.array?)),
        offset if offset == offset_of!(Class, is_primitive) => Some(graph.int(class.is_primitive.into())),
        offset if offset == offset_of!(Class, is_declared_interface) => Some(graph.int(info.is_interface.into())),
        offset if offset == offset_of!(Class, modifiers) => Some(graph.int(class.modifiers as i32)),
        _ => None,
    }
}

fn constant_field(graph: &mut Graph, cx: &Context<'_>, access: Access, object: RootSlot) -> Option<Value> {
    let field = cx.host.field_in(object, access.offset as u32)?;
    // Code that is dead, but not yet known to be, may read a field of the wrong kind of object.
    if field_access(&field, access.order) != access || (field.constancy == Constancy::Mutable && !field.is_stable) {
        return None;
    }
    let value = match field.constancy {
        Constancy::CallSiteTarget => Constant::Object(cx.rely_on(cx.host.call_site_target(object)?)),
        _ => cx.host.read(object, field.offset as usize, field.ty),
    };
    if field.is_stable && !accept_stable(cx, value, field.class) && field.constancy == Constancy::Mutable {
        return None;
    }
    Some(constant(graph, Type::of(field.ty), value))
}

fn stable_element(graph: &mut Graph, cx: &Context<'_>, access: Access, array: RootSlot, index: Value) -> Option<Value> {
    let declared = *cx.stable_arrays.borrow().get(&array)?;
    let index = graph.bits_of(graph.unrefined(index))?;
    let ty = cx.host.array_element_type(array).filter(|&ty| Access::element(ty).alias == access.alias)?;
    if !(0..cx.host.array_length(array)?.into()).contains(&index) {
        return None;
    }
    let value = cx.host.read(array, access.offset as usize + ((index as usize) << access.shift), ty);
    accept_stable(cx, value, Some(declared)).then(|| constant(graph, Type::of(ty), value))
}

/// Whether a value read from a stable place is final. If the place is declared as an array, so are its elements.
fn accept_stable(cx: &Context<'_>, value: Constant, declared: Option<ClassRef>) -> bool {
    if let Constant::Object(object) = value
        && let Some((_, element)) = declared.and_then(|class| cx.host.class(class).element)
    {
        cx.stable_arrays.borrow_mut().insert(object.slot, element);
    }
    value != Constant::Bits(0)
}

fn name_unsafe_field(graph: &Graph, cx: &Context<'_>, node: &mut Node) -> Option<()> {
    let (Op::Load(access) | Op::Store { access, .. }) = &mut node.op else { return None };
    let base = node.inputs[0];
    if access.alias != Alias::Any || !graph[base].facts.non_null {
        return None;
    }
    let offset = u32::try_from(graph.bits_of(*node.inputs.get(1)?)?).ok()?;
    let field = match object_in(graph, base) {
        Some(object) => cx.host.field_in(object, offset),
        None => cx.host.instance_field(graph[base].facts.class?, offset),
    };
    // `Unsafe` can put any byte in a boolean, and the collector may clear a referent.
    let field =
        field.filter(|field| field.ty == access.ty && field.ty != BasicType::Boolean && !field.is_referent())?;
    *access = field_access(&field, access.order);
    node.inputs.remove(1);
    if node.ty != Type::Void {
        node.facts =
            cx.meet(&node.facts, &if node.ty == Type::Ref { cx.declared(field.ty, field.class) } else { Facts::NONE });
    }
    Some(())
}
