//! One bytecode instruction at a time: the simple ones here, the others by family in the files beside this.

use rung_abi::calls::RuntimeCall;
use rung_classfile::bytecode::{self, FieldAccess, Instruction, Literal, Operation};
use rung_classfile::{BasicType, ValueKind};
use rung_events::TrapReason;
use smallvec::SmallVec;

use super::{Ended, Flowing, Parser};
use crate::fold;
use crate::host::Link;
use crate::ir::{BinaryOp, ClassRef, Facts, Node, Op, Type, UnaryOp, Value};

impl Parser<'_, '_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction<'static>) -> Flowing {
        let result = match instruction.operation {
            Operation::Const(literal) => self.literal(literal),
            Operation::Ldc { index, .. } => self.pool_constant(index)?,
            Operation::Load { index, .. } => self.local(index),
            Operation::ArrayLoad(ty) => self.array_load(ty)?,
            Operation::ArrayLength => self.array_length()?,
            Operation::Binary { kind, op } => self.binary(kind, op)?,
            Operation::Negate(kind) => self.unary(UnaryOp::Negate, kind.into()),
            Operation::Convert { to: to @ (BasicType::Byte | BasicType::Char | BasicType::Short), .. } => {
                self.unary(UnaryOp::Truncate(to), Type::Int)
            }
            Operation::Convert { to, .. } => self.unary(UnaryOp::Convert, Type::of(to)),
            Operation::Compare { nan_is_greater, .. } => {
                let (right, left) = (self.pop(), self.pop());
                self.b.emit(Node::new(Op::Compare { nan_is_greater }, Type::Int, &[left, right]))
            }
            Operation::New { .. } => self.new_instance()?,
            Operation::NewPrimitiveArray(ty) => self.new_array(self.b.cx.host.primitive_array_class(ty))?,
            Operation::NewReferenceArray { .. } => self.linked_class().and_then(|class| self.new_array(class))?,
            Operation::NewMultiArray { dimensions, .. } => self.new_multi_array(dimensions.into())?,
            Operation::InstanceOf { .. } => self.instance_of()?,
            _ => return self.statement(instruction),
        };
        self.push(result);
        Ok(())
    }

    /// An instruction that does not just push a result.
    fn statement(&mut self, instruction: &Instruction<'static>) -> Flowing {
        match instruction.operation {
            Operation::Nop => {}
            Operation::Store { kind, index } => {
                let (value, local) = (self.pop(), usize::from(index));
                self.slots[local..local + kind.slots()].fill(None);
                self.slots[local] = Some(value);
            }
            Operation::Increment { index, delta } => {
                let sum = self.b.binary_with_int(BinaryOp::Add, self.local(index), delta.into());
                self.slots[usize::from(index)] = Some(sum);
            }
            Operation::Stack(op) => {
                let (popped, pushed) = op.shuffle();
                let popped: SmallVec<[_; 4]> = self.slots.drain(self.slots.len() - popped..).collect();
                self.slots.extend(pushed.iter().map(|&from| popped[from]));
            }
            Operation::ArrayStore(ty) => self.array_store(ty)?,
            Operation::Field { access, .. } => self.field(access)?,
            Operation::Invoke { kind, index } => self.invoke(kind, index)?,
            Operation::CheckCast { .. } => self.check_cast()?,
            Operation::MonitorEnter => {
                let object = self.null_checked(self.peek(0))?;
                self.drop_operands(1);
                let after = self.state_with(instruction.next_bci() as u16, self.slots.clone());
                self.b.append(Node::new(Op::MonitorEnter, Type::Void, &[object]).with_state(after));
            }
            Operation::MonitorExit => {
                let object = self.null_checked(self.peek(0))?;
                self.unlock(object);
                self.drop_operands(1);
            }
            Operation::If { operands, condition, target } => {
                return Err(self.conditional(operands, condition.into(), target, instruction.next_bci()));
            }
            Operation::Goto { target } => return Err(self.goto(target)),
            Operation::Switch(switch) => return Err(self.switch(switch)),
            Operation::Return(kind) => return Err(self.return_from_method(kind.is_some())),
            Operation::Throw => {
                let exception = self.null_checked(self.peek(0))?;
                return Err(self.dispatch_exception(exception));
            }
            other => unreachable!("{other:?} pushes a result, or is in a method that has no plan"),
        }
        Ok(())
    }

    fn local(&self, index: u16) -> Value {
        self.slots[usize::from(index)].expect("a local that is read is live")
    }

    fn literal(&mut self, literal: Literal) -> Value {
        let bits = match literal {
            Literal::Null => 0,
            Literal::Int(value) => value.into(),
            Literal::Long(value) => value,
            Literal::Float(value) => value.to_bits().into(),
            Literal::Double(value) => value.to_bits() as i64,
        };
        self.b.graph.constant(literal.kind().into(), bits)
    }

    fn pool_constant(&mut self, index: u16) -> Flowing<Value> {
        match (self.link()?, self.plan.flow.pool().loadable_kind(index)) {
            (Link::Constant(constant), Some(kind)) => Ok(fold::constant(&mut self.b.graph, kind.into(), constant)),
            _ => Err(self.unresolved()),
        }
    }

    fn unary(&mut self, op: UnaryOp, ty: Type) -> Value {
        let value = self.pop();
        self.b.unary(op, ty, value)
    }

    fn binary(&mut self, kind: ValueKind, op: bytecode::BinaryOp) -> Flowing<Value> {
        use BinaryOp::*;
        let op = [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor][op as usize];
        if matches!(op, Div | Rem) && Type::from(kind).is_integer() {
            let divides = self.b.is_not_zero(self.peek(0));
            self.require(divides, TrapReason::DivideByZero, RuntimeCall::ThrowDivideByZero, &[])?;
        }
        let (right, left) = (self.pop(), self.pop());
        Ok(self.b.binary(op, left, right))
    }

    fn field(&mut self, kind: FieldAccess) -> Flowing {
        let Link::Field(field) = self.link()? else { return Err(self.unresolved()) };
        let base = match kind.is_static() {
            true => self.b.mirror(field.holder),
            false => self.null_checked(self.peek(kind.is_put().into()))?,
        };
        let state = kind.is_put().then(|| self.spare_state()).flatten();
        let stored = kind.is_put().then(|| self.pop());
        self.drop_operands((!kind.is_static()).into());
        if let Some(value) = stored {
            let value = if field.ty == BasicType::Boolean { self.b.narrowed(value, field.ty) } else { value };
            self.b.store_with_state(fold::field_access(&field, field.store_order), &[base, value], state);
        } else {
            let facts = self.b.cx.declared(field.ty, field.class);
            let value = self.b.load(fold::field_access(&field, field.load_order), &[base], facts);
            self.push(value);
        }
        Ok(())
    }

    fn new_instance(&mut self) -> Flowing<Value> {
        let class = self.linked_class()?;
        let node = match self.b.cx.host.class(class).can_allocate {
            true => Node::new(Op::New(class), Type::Ref, &[]),
            false => Node::new(Op::Runtime(RuntimeCall::NewInstance), Type::Ref, &[self.b.graph.class(class)]),
        };
        Ok(self.append_with_state(node.with_facts(Facts::exactly(class))))
    }

    pub(super) fn link(&mut self) -> Flowing<Link> {
        self.b.cx.host.link(self.plan.method, self.bci).ok_or_else(|| self.unresolved())
    }

    pub(super) fn linked_class(&mut self) -> Flowing<ClassRef> {
        if let Link::Class(class) = self.link()? { Ok(class) } else { Err(self.unresolved()) }
    }

    /// Leaves the instruction to the interpreter, which can load classes.
    pub(super) fn unresolved(&mut self) -> Ended {
        let (trap, state) = (self.unavoidable_trap(TrapReason::Unresolved), self.state());
        self.b.trap(trap, state)
    }
}
