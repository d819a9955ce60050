//! Library methods that become a few nodes.

use std::mem::offset_of;

use rung_abi::class::Class;
use rung_abi::code::Trap;
use rung_abi::intrinsics::{BitFunction, Intrinsic, MathFunction, StringFunction, UnsafeAccess};
use rung_abi::object::{HASH_SHIFT, MIRROR_CLASS_OFFSET, REFERENT_OFFSET, STATUS_OFFSET};
use rung_classfile::BasicType;
use rung_events::TrapReason;
use smallvec::SmallVec;

use super::{Builder, Ended, Flowing};
use crate::fold::{self, Question};
use crate::host::Constant;
use crate::inline::Call;
use crate::ir::{Access, Alias, AtomicOp, BinaryOp, CallTarget, Condition, Facts, MethodRef, Node, Op, Order};
use crate::ir::{StateId, Test, Type, UnaryOp, Value};

const MODIFIERS: Access = Access::immutable(BasicType::Int, offset_of!(Class, modifiers) as i32);
const SUPERCLASS: Access = Access::immutable(BasicType::Int, offset_of!(Class, reported_superclass) as i32);
const IS_PRIMITIVE: Access = Access::immutable(BasicType::Boolean, offset_of!(Class, is_primitive) as i32);
const IS_INTERFACE: Access = Access::immutable(BasicType::Boolean, offset_of!(Class, is_declared_interface) as i32);

impl Builder<'_> {
    /// Gives the call's result, or `None` if it is left to the method's own code.
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        method: MethodRef,
        call: &Call,
    ) -> Option<Flowing<Option<Value>>> {
        if let Some(result) = self.expand(intrinsic, call) {
            return Some(result);
        }
        let arguments = &call.arguments[..];
        let mut effect = |op, inputs: &[Value]| {
            self.append(Node::new(op, Type::Void, inputs));
            Some(Ok(None))
        };
        let result = match intrinsic {
            Intrinsic::OnSpinWait => return effect(Op::SpinWait, &[]),
            Intrinsic::ReachabilityFence => return effect(Op::KeepAlive, arguments),
            Intrinsic::CompilerFence => return effect(Op::Fence { full: false }, &[]),
            Intrinsic::FullFence => return effect(Op::Fence { full: true }, &[]),
            Intrinsic::Unsafe(access, ty) => return Some(Ok(self.unsafe_access(access, ty, &arguments[1..]))),
            Intrinsic::FillInStackTrace => Ok(self.record_trace(call)),
            Intrinsic::ObjectInit => return Some(self.object_constructor(method, call).map(|()| None)),
            Intrinsic::IdentityHash => self.identity_hash(method, call),
            Intrinsic::Strings(StringFunction::Equals) => self.equal_bytes(method, call)?,
            Intrinsic::IsInstance => {
                let class = self.class_in(arguments[0]);
                self.is_instance(arguments[1], class, 0.9)
            }
            Intrinsic::GetSuperclass => return Some(self.superclass_of(arguments[0])),
            Intrinsic::IsAssignableFrom => self.is_assignable_from(call)?,
            Intrinsic::GetCallerClass => Ok(self.caller_class(call)?),
            Intrinsic::NewArray => self.reflective_array(call)?,
            Intrinsic::AllocateInstance => Ok(self.allocate_instance(call)?),
            _ => Ok(self.pure_intrinsic(intrinsic, arguments)?),
        };
        Some(result.map(Some))
    }

    fn pure_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Option<Value> {
        Some(match intrinsic {
            Intrinsic::GetClass => {
                let class = self.class_of(arguments[0]);
                self.mirror_of(class)
            }
            Intrinsic::CurrentThread => {
                self.emit(Node::new(Op::CurrentThread, Type::Ref, &[]).with_facts(Facts::NON_NULL))
            }
            Intrinsic::IsArray => self.class_has(arguments[0], Access::ELEMENT_CLASS),
            Intrinsic::IsPrimitive => self.class_has(arguments[0], IS_PRIMITIVE),
            Intrinsic::IsInterface => self.class_has(arguments[0], IS_INTERFACE),
            Intrinsic::GetModifiers => {
                let class = self.class_in(arguments[0]);
                self.load(MODIFIERS, &[class], Facts::of_type(Type::Int))
            }
            Intrinsic::IsCompileConstant => {
                self.graph.int(self.graph[self.graph.unrefined(arguments[0])].op.is_constant().into())
            }
            Intrinsic::RefersTo => {
                // The collector clears the referent, so no load of it may stand for a later one.
                let access = Access {
                    alias: Alias::Any,
                    order: Order::Ordered,
                    ..Access::immutable(BasicType::Reference, REFERENT_OFFSET)
                };
                let referent = self.load(access, &arguments[..1], Facts::of_basic(BasicType::Reference));
                self.select(Question::compare(Condition::Eq, referent, arguments[1]), 1, 0)
            }
            Intrinsic::ProfileBoolean => arguments[0],
            Intrinsic::Reinterpret(to) => self.unary(UnaryOp::Reinterpret, Type::of(to), arguments[0]),
            Intrinsic::Math(function) => {
                let op = match function {
                    MathFunction::Sqrt => UnaryOp::Sqrt,
                    MathFunction::Abs => UnaryOp::Abs,
                    MathFunction::Floor => UnaryOp::Floor,
                    MathFunction::Ceil => UnaryOp::Ceil,
                    MathFunction::Rint => UnaryOp::Rint,
                    _ => return None,
                };
                self.unary(op, Type::Double, arguments[0])
            }
            Intrinsic::Bits(function, ty) => match function {
                BitFunction::BitCount => self.unary(UnaryOp::BitCount, Type::Int, arguments[0]),
                BitFunction::LeadingZeros => self.unary(UnaryOp::LeadingZeros, Type::Int, arguments[0]),
                BitFunction::TrailingZeros => self.unary(UnaryOp::TrailingZeros, Type::Int, arguments[0]),
                BitFunction::ReverseBytes => self.unary(UnaryOp::ReverseBytes, Type::of(ty), arguments[0]),
            },
            _ => return None,
        })
    }

    pub(super) fn not_null(&mut self, value: Value, trap: Trap, state: StateId) -> Flowing<Value> {
        let exists = self.is_not_zero(value);
        let guard = self.guard(exists, trap, state)?;
        Ok(self.refine(value, Some(guard), Facts::NON_NULL))
    }

    /// The class that a mirror stands for.
    fn class_in(&mut self, mirror: Value) -> Value {
        self.load(Access::immutable(BasicType::Int, MIRROR_CLASS_OFFSET), &[mirror], Facts::NON_NEGATIVE_INT)
    }

    fn mirror_of(&mut self, class: Value) -> Value {
        let slot = self.load(Access::MIRROR_SLOT, &[class], Facts::NON_NEGATIVE_INT);
        let facts = Facts::exactly(self.cx.host.mirror(self.graph.method.class).class);
        self.emit(Node::new(Op::LoadRoot, Type::Ref, &[slot]).with_facts(facts))
    }

    fn superclass_of(&mut self, mirror: Value) -> Flowing<Option<Value>> {
        const HAS_ONE: f32 = 0.9;
        let class = self.class_in(mirror);
        let superclass = self.load(SUPERCLASS, &[class], Facts::NON_NEGATIVE_INT);
        let exists = self.is_not_zero(superclass);
        let (some, none) = self.branch(exists, HAS_ONE);
        let mut arms = Vec::from_iter(none.map(|block| (block, Some(self.graph.null()))));
        if self.enter(some).is_ok() {
            let superclass = self.refine(superclass, None, Facts::range(1, i32::MAX.into()));
            let mirror = self.mirror_of(superclass);
            arms.push((self.block, Some(mirror)));
        }
        self.join(&arms)
    }

    /// Whether a field of a mirror's class is not 0.
    fn class_has(&mut self, mirror: Value, field: Access) -> Value {
        let class = self.class_in(mirror);
        let bits = self.load(field, &[class], Facts::of_basic(field.ty));
        let has_any = self.is_not_zero(bits);
        self.select(has_any, 1, 0)
    }

    /// Only an object with a finalizer needs the call.
    fn object_constructor(&mut self, method: MethodRef, call: &Call) -> Flowing {
        let exact = self.graph[call.arguments[0]].facts.exact_class();
        if exact.is_some_and(|class| self.cx.host.class(class).can_allocate) {
            return Ok(());
        }
        let Some((trap, state)) = self.guess_at(call, TrapReason::Intrinsic).filter(|_| exact.is_none()) else {
            self.real_call(call, CallTarget::Direct(method));
            return Ok(());
        };
        let class = self.class_of(call.arguments[0]);
        let access = Access::immutable(BasicType::Boolean, offset_of!(Class, has_finalizer) as i32);
        let has_finalizer = self.load(access, &[class], Facts::of_basic(BasicType::Boolean));
        let has_none = Question::compare(Condition::Eq, has_finalizer, self.graph.int(0));
        self.guard(has_none, trap, state).map(drop)
    }

    /// Reads a hash that is assigned already, and calls the method for one that is not.
    fn identity_hash(&mut self, method: MethodRef, call: &Call) -> Flowing<Value> {
        let (exists, zero) = (self.is_not_zero(call.arguments[0]), self.graph.int(0));
        let (object, null) = self.branch(exists, 0.99);
        let mut arms: Vec<_> = null.map(|block| (block, Some(zero))).into_iter().collect();
        if self.enter(object).is_ok() {
            let object = self.refine(call.arguments[0], None, Facts::NON_NULL);
            let access = Access { alias: Alias::Vm, ..Access::immutable(BasicType::Int, STATUS_OFFSET) };
            let status = self.load(access, &[object], Facts::of_type(Type::Int));
            let hash = self.binary_with_int(BinaryOp::Ushr, status, HASH_SHIFT as i32);
            let is_assigned = self.is_not_zero(hash);
            let (assigned, unassigned) = self.branch(is_assigned, 0.99);
            arms.extend(assigned.map(|block| (block, Some(hash))));
            if self.enter(unassigned).is_ok() {
                let hash = self.real_call(call, CallTarget::Direct(method));
                arms.push((self.block, hash));
            }
        }
        self.join(&arms)?.ok_or(Ended)
    }

    /// Calls the method only for arrays of one length.
    fn equal_bytes(&mut self, method: MethodRef, call: &Call) -> Option<Flowing<Value>> {
        let (trap, state) = self.guess_at(call, TrapReason::Intrinsic)?;
        let mut expand = || {
            let mut length_of = |array| self.not_null(array, trap, state).map(|array| self.length_of(array));
            let lengths_match = Question::new(Test::EQ, length_of(call.arguments[0])?, length_of(call.arguments[1])?);
            let ((matching, differing), no) = (self.branch(lengths_match, 0.5), self.graph.int(0));
            let mut arms: Vec<_> = differing.map(|block| (block, Some(no))).into_iter().collect();
            if self.enter(matching).is_ok() {
                let answer = self.real_call(call, CallTarget::Direct(method));
                arms.push((self.block, answer));
            }
            self.join(&arms)?.ok_or(Ended)
        };
        Some(expand())
    }

    fn is_assignable_from(&mut self, call: &Call) -> Option<Flowing<Value>> {
        let (trap, state) = self.guess_at(call, TrapReason::Intrinsic)?;
        Some(self.not_null(call.arguments[1], trap, state).map(|other| {
            let fits = Question::new(Test::SUBTYPE, self.class_in(other), self.class_in(call.arguments[0]));
            self.select(fits, 1, 0)
        }))
    }

    fn reflective_array(&mut self, call: &Call) -> Option<Flowing<Value>> {
        let (trap, state) = self.guess_at(call, TrapReason::Intrinsic)?;
        let (mirror, length) = (call.arguments[0], call.arguments[1]);
        let mut expand = || {
            let mirror = self.not_null(mirror, trap, state)?;
            let element = self.class_in(mirror);
            let access = Access::immutable(BasicType::Int, offset_of!(Class, array_class) as i32);
            let class = self.load(Access { alias: Alias::Vm, ..access }, &[element], Facts::NON_NEGATIVE_INT);
            let is_made = self.is_not_zero(class);
            self.guard(is_made, trap, state)?;
            let fits = Question::compare(Condition::Ge, length, self.graph.int(0));
            let guard = self.guard(fits, trap, state)?;
            let length = self.refine(length, Some(guard), Facts::NON_NEGATIVE_INT);
            let facts = self.graph.class_of_constant(class).map_or(Facts::NON_NULL, Facts::exactly);
            Ok(self.append(Node::new(Op::NewArray, Type::Ref, &[class, length]).with_state(state).with_facts(facts)))
        };
        Some(expand())
    }

    /// Known when the method that asks is inlined into its caller.
    fn caller_class(&mut self, call: &Call) -> Option<Value> {
        let methods: Vec<MethodRef> = self.inliner.sites_around(call.id).map(|site| site.method).collect();
        let mirror = self.cx.host.mirror(self.cx.host.caller_class(&methods)?);
        Some(fold::constant(&mut self.graph, Type::Ref, Constant::Object(mirror)))
    }

    fn allocate_instance(&mut self, call: &Call) -> Option<Value> {
        let Op::Object(mirror) = self.graph[self.graph.unrefined(call.arguments[1])].op else { return None };
        let class = self.cx.host.mirrored_class(mirror).filter(|&class| self.cx.host.class(class).can_allocate)?;
        let state = self.state_before(call);
        Some(self.append(Node::new(Op::New(class), Type::Ref, &[]).with_state(state).with_facts(Facts::exactly(class))))
    }

    /// The operands are the base, the offset, and what the access takes.
    pub(super) fn unsafe_access(&mut self, kind: UnsafeAccess, ty: BasicType, operands: &[Value]) -> Option<Value> {
        let mut inputs: SmallVec<[Value; 4]> = operands.into();
        if self.graph.is_null(inputs[0]) {
            inputs.remove(0);
        }
        let access = |order| Access { ty, offset: 0, shift: 0, alias: Alias::Any, order };
        let (op, result) = match kind {
            UnsafeAccess::Get | UnsafeAccess::GetVolatile => {
                let order = if kind == UnsafeAccess::Get { Order::Plain } else { Order::Ordered };
                if ty != BasicType::Boolean {
                    return Some(self.load(access(order), &inputs, Facts::of_basic(ty)));
                }
                let byte = self.load(access(order), &inputs, Facts::range(0, 255));
                let is_set = self.is_not_zero(byte);
                return Some(self.select(is_set, 1, 0));
            }
            UnsafeAccess::Put | UnsafeAccess::PutRelease | UnsafeAccess::PutVolatile => {
                let order = match kind {
                    UnsafeAccess::Put => Order::Plain,
                    UnsafeAccess::PutRelease => Order::Ordered,
                    _ => Order::Sequential,
                };
                self.store(access(order), &inputs);
                return None;
            }
            UnsafeAccess::CompareAndSet => (AtomicOp::CompareAndSet, BasicType::Boolean),
            UnsafeAccess::CompareAndExchange => (AtomicOp::CompareAndExchange, ty),
            UnsafeAccess::GetAndAdd => (AtomicOp::GetAndAdd, ty),
            UnsafeAccess::GetAndSet => (AtomicOp::GetAndSet, ty),
        };
        let node = Node::new(Op::Atomic(op, access(Order::Sequential)), Type::of(result), &inputs);
        Some(self.append(node.with_facts(Facts::of_basic(result))))
    }
}
