//! What each instruction needs of a frame and does to it (JVMS 4.10.1.9). Control flow is left to the caller.

mod members;

use rung_classfile::bytecode::{IfOperands, Instruction, Literal, Operation};
use rung_classfile::flow::{Flow, FlowError};
use rung_classfile::{BasicType, ClassFile, Code, Constant, Handler, Member, Overspent, ValueKind, descriptor};

use crate::classes::{Classes, Hierarchy};
use crate::error::{Fault, require};
use crate::frame::Frame;
use crate::operands::bad_constant;
use crate::types::{Element, OBJECT, Reference, THROWABLE, Type};

/// The method being verified.
pub(crate) struct Method<'m, 'a, 'h, H: Hierarchy<'a>> {
    pub(crate) class: &'m ClassFile<'a>,
    pub(crate) member: &'m Member<'a>,
    pub(crate) code: Code<'a>,
    pub(crate) classes: &'m mut Classes<'a, 'h, H>,
    /// The instruction to blame for a fault.
    pub(crate) bci: Option<u32>,
}

impl<'m, 'a, H: Hierarchy<'a>> Method<'m, 'a, '_, H> {
    #[inline]
    pub(crate) fn spend(&self, steps: usize) -> Result<(), Overspent> {
        self.classes.budget.spend(steps)
    }

    pub(crate) fn flow(&self) -> Result<Flow<'m>, FlowError> {
        let (member, budget) = (self.member, &self.classes.budget);
        Flow::compute_within(&self.code, &self.class.pool, member.descriptor, member.flags.is_static(), budget)
    }

    pub(crate) fn class_at(&self, index: u16) -> Result<Reference<'a>, String> {
        self.class.pool.class_name(index).map(Reference::named).ok_or_else(|| bad_constant(index))
    }

    pub(crate) fn caught_by(&self, handler: &Handler) -> Result<Type<'a>, String> {
        if handler.catch_type == 0 { Ok(THROWABLE) } else { self.class_at(handler.catch_type).map(Type::Object) }
    }

    pub(crate) fn check_catch_types(&mut self) -> Result<(), Fault<H::Error>> {
        for handler in self.code.handlers() {
            let caught = self.caught_by(&handler)?;
            require!(
                self.classes.is_assignable(caught, THROWABLE)?,
                "Catch type {caught} is not a subclass of Throwable"
            );
        }
        Ok(())
    }

    /// Whether `instruction` calls a constructor, which changes the type of every copy of its receiver.
    pub(crate) fn initializes(&self, instruction: &Instruction<'_>) -> bool {
        instruction.opcode == rung_classfile::bytecode::op::INVOKESPECIAL
            && matches!(instruction.operation, Operation::Invoke { index, .. }
                if self.class.pool.member_ref(index).is_some_and(|callee| callee.name == b"<init>"))
    }

    /// Applies an instruction whose operands have passed `operands::check`.
    pub(crate) fn execute(
        &mut self,
        frame: &mut Frame<'a>,
        instruction: &Instruction<'_>,
    ) -> Result<(), Fault<H::Error>> {
        use Operation::*;
        self.classes.budget.spend_on(instruction, &self.class.pool)?;
        match instruction.operation {
            Nop | Goto { .. } | Ret { .. } => {}
            Const(Literal::Null) => frame.push(Type::Null),
            Const(literal) => frame.push(Type::of_kind(literal.kind())),
            Ldc { index, .. } => frame.push(self.constant_type(index)?),
            Load { kind, index } => frame.push(read_local(frame, kind, index)?),
            Increment { index, .. } => _ = read_local(frame, ValueKind::Int, index)?,
            Store { kind, index } => {
                let value = match frame.stack.last() {
                    Some(Type::ReturnAddress { .. }) if kind == ValueKind::Reference => frame.pop()?,
                    _ => pop_kind(frame, kind)?,
                };
                self.spend(usize::from(index).saturating_sub(frame.locals.len()))?;
                frame.set_local(index.into(), value);
            }
            ArrayLoad(element) => {
                pop_kind(frame, ValueKind::Int)?;
                let component = pop_array(frame, element)?;
                frame.push(component);
            }
            ArrayStore(element) => {
                self.pop_as(frame, Type::of_basic(element))?;
                pop_kind(frame, ValueKind::Int)?;
                pop_array(frame, element)?;
            }
            ArrayLength => {
                let array = frame.pop()?;
                let is_array = matches!(array, Type::Null | Type::Object(Reference { dimensions: 1.., .. }));
                require!(is_array, "{}", bad_operand(array, "an array"));
                frame.push(Type::Int);
            }
            Stack(op) => frame.shuffle(op)?,
            Binary { kind, op } => {
                let right = if op.is_shift() { ValueKind::Int } else { kind };
                compute(frame, &[kind, right], Type::of_kind(kind))?;
            }
            Negate(kind) => compute(frame, &[kind], Type::of_kind(kind))?,
            Convert { from, to } => compute(frame, &[from], Type::of_basic(to))?,
            Compare { kind, .. } => compute(frame, &[kind, kind], Type::Int)?,
            If { operands, .. } => {
                let (kind, count) = match operands {
                    IfOperands::IntAndZero => (ValueKind::Int, 1),
                    IfOperands::Ints => (ValueKind::Int, 2),
                    IfOperands::ReferenceAndNull => (ValueKind::Reference, 1),
                    IfOperands::References => (ValueKind::Reference, 2),
                };
                (0..count).try_for_each(|_| pop_kind(frame, kind).map(drop))?;
            }
            Switch(_) => _ = pop_kind(frame, ValueKind::Int)?,
            Jsr { target } => {
                frame.push(Type::ReturnAddress { subroutine: target, returns_to: instruction.next_bci() })
            }
            Return(kind) => self.leave(frame, kind)?,
            Field { access, index } => self.access_field(frame, access, index)?,
            Invoke { kind, index } => self.invoke(frame, kind, index)?,
            New { .. } => {
                // An object from an earlier pass through here must not be initialized along with the new one.
                let object = Type::Uninitialized(instruction.bci);
                self.spend(frame.size())?;
                frame.replace(object, Type::Top);
                frame.push(object);
            }
            NewPrimitiveArray(basic) => {
                let array = Reference { dimensions: 1, element: Element::Primitive(basic) };
                compute(frame, &[ValueKind::Int], Type::Object(array))?;
            }
            NewReferenceArray { index } => {
                let component = self.class_at(index)?;
                let array = Reference { dimensions: component.dimensions + 1, ..component };
                compute(frame, &[ValueKind::Int], Type::Object(array))?;
            }
            NewMultiArray { index, dimensions } => {
                compute(frame, &[ValueKind::Int; 255][..dimensions.into()], Type::Object(self.class_at(index)?))?;
            }
            Throw => _ = self.pop_as(frame, THROWABLE)?,
            CheckCast { index } => {
                self.pop_as(frame, OBJECT)?;
                frame.push(Type::Object(self.class_at(index)?));
            }
            InstanceOf { .. } => {
                self.pop_as(frame, OBJECT)?;
                frame.push(Type::Int);
            }
            MonitorEnter | MonitorExit => _ = pop_kind(frame, ValueKind::Reference)?,
        }
        require!(frame.stack.len() <= self.code.max_stack.into(), "Operand stack overflow");
        Ok(())
    }

    /// Pops a value that is assignable to `expected`, and gives its own type.
    fn pop_as(&mut self, frame: &mut Frame<'a>, expected: Type<'a>) -> Result<Type<'a>, Fault<H::Error>> {
        let value = frame.pop()?;
        require!(self.classes.is_assignable(value, expected)?, "{}", bad_operand(value, expected));
        Ok(value)
    }

    fn constant_type(&self, index: u16) -> Result<Type<'a>, String> {
        Ok(match self.class.pool.get(index) {
            Some(Constant::Integer(_)) => Type::Int,
            Some(Constant::Float(_)) => Type::Float,
            Some(Constant::Long(_)) => Type::Long,
            Some(Constant::Double(_)) => Type::Double,
            Some(Constant::String(_)) => Type::class(b"java/lang/String"),
            Some(Constant::Class(_)) => Type::class(b"java/lang/Class"),
            Some(Constant::MethodHandle { .. }) => Type::class(b"java/lang/invoke/MethodHandle"),
            Some(Constant::MethodType(_)) => Type::class(b"java/lang/invoke/MethodType"),
            Some(Constant::Dynamic(constant)) => Type::of_descriptor(constant.descriptor),
            _ => return Err(bad_constant(index)),
        })
    }

    fn leave(&mut self, frame: &mut Frame<'a>, kind: Option<ValueKind>) -> Result<(), Fault<H::Error>> {
        self.spend(self.member.descriptor.len())?;
        let declared = descriptor::return_descriptor(self.member.descriptor);
        let suits_method = BasicType::of(declared).kind() == kind;
        require!(suits_method, "Wrong return instruction for the return type {}", descriptor::display_type(declared));
        require!(!frame.is_this_uninitialized, "Constructor must call super() or this() before return");
        if kind.is_some() {
            self.pop_as(frame, Type::of_descriptor(declared))?;
        }
        Ok(())
    }
}

fn bad_operand(found: Type<'_>, expected: impl std::fmt::Display) -> String {
    format!("Bad type on operand stack: expected {expected}, found {found}")
}

/// An uninitialized object counts as a reference here.
fn has_kind(value: Type<'_>, kind: ValueKind) -> bool {
    if kind == ValueKind::Reference { value.is_reference() } else { value == Type::of_kind(kind) }
}

fn pop_kind<'a>(frame: &mut Frame<'a>, kind: ValueKind) -> Result<Type<'a>, String> {
    let value = frame.pop()?;
    require!(has_kind(value, kind), "{}", bad_operand(value, kind.basic_type().name()));
    Ok(value)
}

fn read_local<'a>(frame: &Frame<'a>, kind: ValueKind, index: u16) -> Result<Type<'a>, String> {
    let (value, expected) = (frame.local(index.into()), kind.basic_type().name());
    require!(has_kind(value, kind), "Bad local variable type: expected {expected} in local {index}, found {value}");
    Ok(value)
}

fn compute<'a>(frame: &mut Frame<'a>, operands: &[ValueKind], result: Type<'a>) -> Result<(), String> {
    operands.iter().rev().try_for_each(|&kind| pop_kind(frame, kind).map(drop))?;
    frame.push(result);
    Ok(())
}

/// Pops an array of `element`, and gives the type of its components.
fn pop_array<'a>(frame: &mut Frame<'a>, element: BasicType) -> Result<Type<'a>, String> {
    let array = frame.pop()?;
    let component = match array {
        Type::Null if element.is_reference() => Some(Type::Null),
        Type::Null => Some(Type::of_basic(element)),
        Type::Object(array) if element.is_reference() => array.reference_component().map(Type::Object),
        Type::Object(Reference { dimensions: 1, element: Element::Primitive(actual) }) => (actual == element
            || (actual, element) == (BasicType::Boolean, BasicType::Byte))
            .then(|| Type::of_basic(element)),
        _ => None,
    };
    component.ok_or_else(|| bad_operand(array, format_args!("an array of {}", element.name())))
}
