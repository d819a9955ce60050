//! The answers to the optimizer's questions.

use std::num::NonZeroI16;

use rung_abi::RootSlot;
use rung_abi::calls::RuntimeCall;
use rung_abi::class::Shape;
use rung_abi::code::Instruction;
use rung_abi::intrinsics::Intrinsic;
use rung_classfile::bytecode::{self, InvokeKind, Operation};
use rung_classfile::flow::Flow;
use rung_events::{MethodName, TrapReason};
use rung_optimizer::host::{Assumed, Assumption, Callee, ClassInfo, Constant, Dispatch, Field, Host, Link};
use rung_optimizer::host::{Lead, MethodInfo, Object, TypeProfile};
use rung_optimizer::ir::{CallTarget, ClassRef, MethodRef};
use rung_runtime::known::{CALL_SITE_TARGET, MEMBER_INDEX, MEMBER_METHOD};
use rung_runtime::{BasicType, Class, Failure, KnownField, Method, Obj, Reference, vm};
use smallvec::SmallVec;

use super::RuntimeHost;
use super::links::{describe_field, describe_method, dispatched};
use crate::counters::Counts;
use crate::policy::{Stage, state_of};
use crate::queue::Task;
use crate::sampling::Mix;

static HANDLE_FORM: KnownField<Reference> = KnownField::new("java/lang/invoke/MethodHandle", "form");
static FORM_ENTRY: KnownField<Reference> = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");

fn operation_at(method: &Method, bci: u16) -> Option<Operation<'static>> {
    Some(bytecode::decode(method.flow()?.code().bytes, bci.into()).ok()?.operation)
}

fn counted_classes(Instruction { method, bci }: Instruction) -> Option<TypeProfile> {
    use Operation::{CheckCast, InstanceOf, Invoke};
    let method = Method::from_low(method);
    let profile = method.profile()?;
    let (CheckCast { .. } | InstanceOf { .. } | Invoke { kind: InvokeKind::Virtual | InvokeKind::Interface, .. }) =
        operation_at(method, bci)?
    else {
        return None;
    };
    // SAFETY: the instruction is one that has a type cell.
    let types = unsafe { profile.types(bci) }?;
    Some(TypeProfile {
        classes: types.classes.iter().map(|&(class, count)| (class.low(), count.max(1))).collect(),
        others: types.others,
        null_seen: types.null_seen,
        changes: Some(types.changes),
        is_sampled: false,
    })
}

fn counted_mix(call: Instruction) -> Mix {
    Mix(counted_classes(call).unwrap_or_default().shares())
}

impl RuntimeHost<'_> {
    fn mention_classes(&self, profile: &TypeProfile) {
        profile.classes.iter().for_each(|&(class, _)| self.constants.borrow_mut().mention(Class::from_low(class)));
    }

    fn look<R>(&self, slot: RootSlot, look: impl FnOnce(Obj<'_>) -> R) -> R {
        self.constants.borrow_mut().inspect(slot, |object, _, _| look(object))
    }
}

impl Host for RuntimeHost<'_> {
    fn method(&self, method: MethodRef) -> MethodInfo {
        *self.methods.borrow_mut().entry(method).or_insert_with(|| describe_method(Method::from_low(method)))
    }

    fn flow(&self, method: MethodRef) -> Option<&'static Flow<'static>> {
        Method::from_low(method).flow()
    }

    fn method_name(&self, method: MethodRef) -> MethodName {
        Method::from_low(method).event_name()
    }

    fn line(&self, method: MethodRef, bci: u16) -> Option<u16> {
        Method::from_low(method).line_of(bci)
    }

    fn optimized_bytes(&self, method: MethodRef) -> Option<u32> {
        Method::from_low(method).optimized_code(None).map(|code| code.bytes)
    }

    fn link(&self, method: MethodRef, bci: u16) -> Option<Link> {
        self.translate_link(Method::from_low(method), bci)
    }

    fn is_linked(&self, method: MethodRef, bci: u16) -> bool {
        Method::from_low(method).link_at(bci).is_some_and(|link| link.resolved().is_some())
    }

    fn catch_class(&self, method: MethodRef, pool_index: u16) -> Option<ClassRef> {
        Method::from_low(method).class().resolved_class(pool_index).map(Class::low)
    }

    fn declared_class(&self, context: ClassRef, descriptor: &[u8]) -> Option<ClassRef> {
        Class::from_low(context).loader.find_loaded_type(descriptor).map(Class::low)
    }

    fn has_mature_profile(&self, method: MethodRef) -> bool {
        let method = Method::from_low(method);
        method.profile().is_some() && Counts::of(method).total() >= self.mature_count
    }

    fn branch_counts(&self, method: MethodRef, bci: u16) -> Option<SmallVec<[u32; 2]>> {
        let method = Method::from_low(method);
        let profile = method.profile()?;
        match operation_at(method, bci)? {
            Operation::If { .. } => profile.branch(bci).map(|(taken, not_taken)| [taken, not_taken].into()),
            Operation::Switch(switch) => profile.switch(bci, switch.len()).map(SmallVec::from_vec),
            _ => None,
        }
    }

    fn type_profile(&self, method: MethodRef, bci: u16) -> Option<TypeProfile> {
        counted_classes(Instruction { method, bci }).inspect(|profile| self.mention_classes(profile))
    }

    fn sampled_receivers(&self, path: &[Instruction]) -> Option<TypeProfile> {
        self.contexts.receivers(path, || counted_mix(path[0])).inspect(|profile| self.mention_classes(profile))
    }

    fn leads(&self, path: &[Instruction]) -> Vec<Lead> {
        let leads = self.contexts.leads(path, counted_mix);
        leads.iter().for_each(|lead| self.constants.borrow_mut().mention(Class::from_low(lead.callee.class)));
        leads
    }

    fn copy_entry(&self, method: MethodRef, anchor: Instruction) -> Option<u32> {
        let method = Method::from_low(method);
        let may_reach_tier_2 = matches!(Stage::of(state_of(method)), Stage::Profiling | Stage::Busy);
        let copy = may_reach_tier_2.then(|| method.copy_for(anchor))??;
        self.copies.borrow_mut().push(Task::of_copy(method, copy));
        Some(copy.entry_address())
    }

    fn table(&self, method: MethodRef, words: &[i32]) -> u32 {
        Method::from_low(method).keep_table(words)
    }

    fn column_of_constants(&self, entries: &[(ClassRef, NonZeroI16)]) -> Option<usize> {
        let entries: Vec<_> = entries.iter().map(|&(class, value)| (Class::from_low(class), value)).collect();
        Class::column_of_constants(&entries)
    }

    fn times_trapped(&self, method: MethodRef, bci: u16, reason: TrapReason) -> u32 {
        let traps = Method::from_low(method).traps();
        traps.iter().find(|&&(at, why, _)| (at, why) == (bci, reason)).map_or(0, |trap| trap.2)
    }

    fn sealed_classes(&self, class: ClassRef) -> Option<Vec<ClassRef>> {
        Some(Class::from_low(class).sealed_classes()?.into_iter().map(Class::low).collect())
    }

    fn class(&self, class: ClassRef) -> ClassInfo {
        let class = Class::from_low(class);
        ClassInfo {
            is_interface: class.is_interface(),
            is_leaf: class.innermost_element().is_primitive || class.is_final(),
            can_allocate: class.allocation_bytes.load(std::sync::atomic::Ordering::Acquire)
                == class.instance_bytes as usize,
            superclass: class.superclass.map(Class::low),
            element: class.element_type.zip(class.element),
            array: class.array_if_made().map(Class::low),
        }
    }

    fn class_name(&self, class: ClassRef) -> String {
        Class::from_low(class).to_string()
    }

    fn is_subtype(&self, class: ClassRef, of: ClassRef) -> bool {
        Class::from_low(class).is_subtype_of(Class::from_low(of))
    }

    fn primitive_array_class(&self, element: BasicType) -> ClassRef {
        Class::primitive_array(element).low()
    }

    fn failure_class(&self, thrower: RuntimeCall) -> Option<ClassRef> {
        Failure::class_thrown_by(thrower)?.if_loaded().map(Class::low)
    }

    fn instance_field(&self, class: ClassRef, offset: u32) -> Option<Field> {
        Class::from_low(class).instance_field_at(offset).map(describe_field)
    }

    fn select(&self, class: ClassRef, call: &Dispatch) -> Option<MethodRef> {
        let selected =
            Class::from_low(class).select_checked(Class::from_low(call.through), Method::from_low(call.resolved));
        selected.ok().map(Method::low)
    }

    fn unique_target(&self, context: ClassRef, call: &Dispatch) -> Option<Assumed<MethodRef>> {
        let target = vm().hierarchy.unique_target(Class::from_low(context), Method::from_low(call.resolved))?.low();
        self.constants.borrow_mut().mention(Class::from_low(target.class));
        Some(Assumed::new(target, Assumption::UniqueTarget { context, resolved: call.resolved, target }))
    }

    fn sole_class(&self, of: ClassRef) -> Option<Assumed<ClassRef>> {
        let is = vm().hierarchy.sole_class(Class::from_low(of))?;
        self.constants.borrow_mut().mention(is);
        Some(Assumed::new(is.low(), Assumption::SoleClass { of, is: is.low() }))
    }

    fn mirror(&self, class: ClassRef) -> Object {
        match self.constants.borrow_mut().in_slot(Class::from_low(class).mirror_slot()) {
            Constant::Object(mirror) => mirror,
            Constant::Bits(_) => unreachable!("a class has its mirror before any code can see it"),
        }
    }

    fn caller_class(&self, methods: &[MethodRef]) -> Option<ClassRef> {
        let mut methods = methods.iter().copied().map(Method::from_low);
        methods.next().filter(|asker| asker.is_caller_sensitive())?;
        methods.find(|method| !method.is_call_plumbing()).map(|method| method.class().low())
    }

    fn mirrored_class(&self, object: RootSlot) -> Option<ClassRef> {
        self.look(object, |object| (object.class().shape == Shape::Mirror).then(|| object.as_class().low()))
    }

    fn array_length(&self, object: RootSlot) -> Option<i32> {
        self.look(object, |object| object.class().is_array().then(|| object.array_length() as i32))
    }

    fn array_element_type(&self, object: RootSlot) -> Option<BasicType> {
        self.look(object, |object| object.class().element_type)
    }

    fn field_in(&self, object: RootSlot, offset: u32) -> Option<Field> {
        let mirrored = self.mirrored_class(object).map(Class::from_low).filter(|class| class.is_initialized());
        let static_field = mirrored.and_then(|class| class.static_field_at(offset));
        static_field
            .or_else(|| self.look(object, |object| object.class()).instance_field_at(offset))
            .map(describe_field)
    }

    fn read(&self, object: RootSlot, offset: usize, ty: BasicType) -> Constant {
        self.constants.borrow_mut().inspect(object, |object, t, known| {
            // SAFETY: the optimizer asks only for a field or element that it has found to be there.
            unsafe {
                match ty {
                    BasicType::Reference => known.constant(t, object.read_reference(offset), None),
                    _ => Constant::Bits(object.read_bits(offset, ty) as i64),
                }
            }
        })
    }

    fn call_site_target(&self, site: RootSlot) -> Option<Assumed<Object>> {
        let mut constants = self.constants.borrow_mut();
        let target =
            constants.inspect(site, |site, t, known| Some(known.object(t, CALL_SITE_TARGET.get(site)?, None)))?;
        Some(Assumed::new(target, Assumption::CallSiteTarget { site, target: target.slot }))
    }

    fn handle_target(&self, primitive: Intrinsic, object: RootSlot) -> Option<Callee> {
        let (address, index) = self.look(object, |object| {
            let is = |field: &rung_runtime::Field| object.is_instance_of(field.class());
            let member = match primitive {
                Intrinsic::InvokeBasic if is(HANDLE_FORM.field()) => FORM_ENTRY.get(HANDLE_FORM.get(object)?)?,
                _ if primitive != Intrinsic::InvokeBasic && is(MEMBER_METHOD.field()) => object,
                _ => return None,
            };
            Some((MEMBER_METHOD.get(member), MEMBER_INDEX.get(member)))
        })?;
        // SAFETY: a `MemberName` holds 0 or a method's address there.
        let method = (address != 0).then(|| unsafe { Method::from_address(address) })?;
        self.constants.borrow_mut().mention(method.class());
        Some(match primitive {
            Intrinsic::LinkToVirtual | Intrinsic::LinkToInterface if index < 0 => {
                dispatched(method.class(), method, CallTarget::Virtual { offset: index })
            }
            Intrinsic::LinkToVirtual | Intrinsic::LinkToInterface => {
                let (through, resolved) = rung_runtime::link::selected_call(index as u32)?;
                self.constants.borrow_mut().mention(through);
                dispatched(through, resolved, CallTarget::Interface { selector: index as u32 })
            }
            _ => Callee::Direct(method.low()),
        })
    }
}
