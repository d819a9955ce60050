//! Stores to locals, and the instructions that reorder operands.

use rung_abi::BasicType;
use rung_classfile::ValueKind;
use rung_classfile::bytecode::{BinaryOp, Operation, StackOp};
use rung_templates::Tier;
use smallvec::SmallVec;

use crate::compiler::Compiler;
use crate::state::{Bank, Entry, Slot, Value};

impl Compiler<'_> {
    pub fn store(&mut self, kind: ValueKind, local: Slot) {
        let value = self.pop_value(kind);
        if value == Value::InSlot(local) {
            return;
        }
        self.evaluate_loads_of(local);
        self.state.cache.forget_slot(local);
        let value = self.state.nearest(value);
        let source = if let Value::InRegister(source) = value { Some(self.reserve(source)) } else { None };
        let copy = match (self.home_of(local, Bank::of(kind)), source) {
            (Some(home), Some(source)) if home != source => {
                self.vacate(home);
                self.copy_register(home, source);
                Some(home)
            }
            (Some(home), None) => {
                self.vacate(home);
                value.read_into(&mut self.masm, home, kind == ValueKind::Int);
                self.state.cache.ints.set(home, kind == ValueKind::Int);
                Some(home)
            }
            _ => source.filter(|&source| self.state.cache.slot_in(source).is_none()),
        };
        source.or(copy).map_or(value, Value::InRegister).write_to(&mut self.masm, local);
        if let Some(copy) = copy {
            self.state.cache.note_copy(copy, local);
        }
    }

    /// Puts the operands that stand for the content of `slot` in a register, since that content is going to change.
    pub fn evaluate_loads_of(&mut self, slot: Slot) {
        if self.state.has_operand(Value::InSlot(slot)) {
            // A reference is loaded with all 64 bits, which suits any kind.
            let register = self.state.cache.copy_of(slot).unwrap_or_else(|| self.fetch(slot, ValueKind::Reference));
            self.reserve(register);
            self.replace_operands(Value::InSlot(slot), register);
        }
    }

    pub fn increment(&mut self, local: Slot, delta: i16) {
        let kind = ValueKind::Int;
        self.push_value(kind, Value::InSlot(local));
        self.push_constant(kind, delta.into());
        self.next_store = Some((local, Bank::General));
        rung_templates::emit(self, Operation::Binary { kind, op: BinaryOp::Add }, BasicType::Void);
        self.store(kind, local);
    }

    pub fn shuffle(&mut self, shuffle: StackOp) {
        let (count, order) = shuffle.shuffle();
        let depth = self.state.stack.len() - count;
        let unmoved = order.iter().zip(0..count).take_while(|&(&from, to)| from == to).count();
        if !order.is_empty() {
            let first_moved = self.state.max_locals + (depth + unmoved) as Slot;
            // A spill at this point would put an operand back in a slot that is about to be another's.
            for position in depth..depth + count {
                if let Value::InRegister(register) = self.state.stack[position].value {
                    self.reserve(register);
                }
            }
            (first_moved..self.state.next_slot()).for_each(|slot| self.evaluate_loads_of(slot));
        }
        let taken = SmallVec::<[Entry; 4]>::from(&self.state.stack[depth..]);
        self.state.truncate(depth + unmoved);
        self.state.stack.extend(order[unmoved..].iter().map(|&from| taken[from]));
    }
}
