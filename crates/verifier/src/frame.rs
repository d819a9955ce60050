//! The types of the locals and the operand stack at one point.

use rung_classfile::bytecode::StackOp;
use rung_classfile::{Budget, ClassFile, Member, descriptor};

use crate::error::{Fault, require};
use crate::types::{OBJECT_NAME, Type};

/// The most slots that all saved frames of a method may have together.
const MAX_SAVED_SLOTS: usize = 1 << 23;
/// Keeping a slot costs more than looking at it, so that the budget bounds memory too.
const STEPS_PER_SAVED_SLOT: usize = 8;

/// Local indices are checked against `max_locals` before they get here.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frame<'a> {
    /// Locals past the end are `Top`.
    pub(crate) locals: Vec<Type<'a>>,
    pub(crate) stack: Vec<Type<'a>>,
    /// Whether this constructor has yet to call another.
    pub(crate) is_this_uninitialized: bool,
}

impl<'a> Frame<'a> {
    pub(crate) fn on_entry(class: &ClassFile<'a>, method: &Member<'a>) -> Self {
        let is_this_uninitialized = method.name == b"<init>" && class.name != OBJECT_NAME;
        let mut locals = Vec::new();
        if !method.flags.is_static() {
            locals.push(if is_this_uninitialized { Type::UninitializedThis } else { Type::class(class.name) });
        }
        descriptor::parameters(method.descriptor).for_each(|field| Type::of_descriptor(field).append_to(&mut locals));
        Self { locals, stack: Vec::new(), is_this_uninitialized }
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = Type<'a>> {
        self.locals.iter().chain(&self.stack).copied()
    }

    pub(crate) fn size(&self) -> usize {
        self.locals.len() + self.stack.len()
    }

    /// Accounts for keeping the frame, beside the method's `saved_slots` so far.
    pub(crate) fn pay_for_saving<E>(&self, saved_slots: &mut usize, budget: &Budget) -> Result<(), Fault<E>> {
        *saved_slots += self.size();
        require!(*saved_slots <= MAX_SAVED_SLOTS, "The method has too many branch targets and locals to verify");
        Ok(budget.spend(self.size() * STEPS_PER_SAVED_SLOT)?)
    }

    pub(crate) fn local(&self, index: usize) -> Type<'a> {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    pub(crate) fn set_local(&mut self, index: usize, value: Type<'a>) {
        let end = index + value.slots();
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        // Overwriting one slot of a long or double ruins the other.
        if index > 0 && self.locals[index - 1].slots() == 2 {
            self.locals[index - 1] = Type::Top;
        }
        if self.local(end) == Type::Half {
            self.locals[end] = Type::Top;
        }
        self.locals[index..end].fill(Type::Half);
        self.locals[index] = value;
    }

    pub(crate) fn push(&mut self, value: Type<'a>) {
        value.append_to(&mut self.stack);
    }

    /// Pops one value, of one slot or two.
    pub(crate) fn pop(&mut self) -> Result<Type<'a>, &'static str> {
        self.stack.pop_if(|top| *top == Type::Half);
        self.stack.pop().ok_or("Operand stack underflow")
    }

    pub(crate) fn shuffle(&mut self, op: StackOp) -> Result<(), String> {
        let (pops, pushes) = op.shuffle();
        let base = self.stack.len().checked_sub(pops).ok_or("Operand stack underflow")?;
        let popped = &self.stack[base..];
        // The first slot pushed is where the part that moves begins.
        let splits_value = popped[0] == Type::Half || pushes.first().is_some_and(|&cut| popped[cut] == Type::Half);
        require!(!splits_value, "Bad type on operand stack: the instruction would split a long or double");
        require!(!popped.contains(&Type::Top), "Bad type on operand stack: found no usable value");
        pushes.iter().for_each(|&from| self.stack.push(self.stack[base + from]));
        self.stack.drain(base..base + pops);
        Ok(())
    }

    pub(crate) fn replace(&mut self, old: Type<'a>, new: Type<'a>) {
        self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
    }
}
