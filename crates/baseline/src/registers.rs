//! Handing out registers.

use rung_classfile::ValueKind;
use rung_masm::Operand;
use rung_masm::registers::*;

use crate::compiler::Compiler;
use crate::state::{Bank, Register, Slot, Value};

/// Temporaries are taken from the front, and the homes of locals from the back.
const GENERAL: [Register; 11] = {
    let names = [RAX, RCX, RDX, RSI, RDI, R8, R9, RBX, R12, R13, R14];
    let (mut all, mut position) = ([Register::general(RAX); 11], 0);
    while position < names.len() {
        all[position] = Register::general(names[position]);
        position += 1;
    }
    all
};
/// `xmm15` is the assembler's.
const FLOAT: [Register; 15] = {
    let (mut all, mut number) = ([Register::float(0); 15], 0);
    while number < all.len() {
        all[number] = Register::float(number as u8);
        number += 1;
    }
    all
};
/// In each bank, the registers that are never a home. They include those that instructions demand by name.
const TEMPORARIES: usize = 3;

fn registers_of(bank: Bank) -> &'static [Register] {
    if bank == Bank::General { &GENERAL } else { &FLOAT }
}

/// The registers that a loop may keep locals in.
pub fn possible_homes(bank: Bank) -> &'static [Register] {
    &registers_of(bank)[TEMPORARIES..]
}

impl Compiler<'_> {
    /// Keeps a register from being handed out during the current instruction.
    pub fn reserve(&mut self, register: Register) -> Register {
        self.reserved.set(register, true);
        self.clock += 1;
        self.last_used[register.index()] = self.clock;
        register
    }

    /// Reserves a register that is about to be overwritten.
    pub fn overwrite(&mut self, register: Register) -> Register {
        self.state.cache.forget_register(register);
        self.reserve(register)
    }

    pub fn holds_operand(&self, register: Register) -> bool {
        self.state.has_operand(Value::InRegister(register))
    }

    /// Whether nothing on the stack or in the cache needs the register.
    pub fn is_spare(&self, register: Register) -> bool {
        self.state.cache.slot_in(register).is_none() && !self.holds_operand(register)
    }

    /// The register whose loss costs least.
    pub fn acquire(&mut self, bank: Bank) -> Register {
        let mut unavailable = self.reserved;
        for entry in &self.state.stack {
            if let Value::InRegister(register) = entry.value {
                unavailable.set(register, true);
            }
        }
        let cost = |&register: &Register| match (self.state.cache.slot_in(register), self.homes().slot_in(register)) {
            (None, None) => (0, 0),
            (Some(slot), Some(resident)) if slot == resident => (3, self.last_used[register.index()]),
            (None, Some(_)) => (1, 0),
            (Some(_), _) => (2, self.last_used[register.index()]),
        };
        let available = registers_of(bank).iter().copied().filter(|&register| !unavailable.contains(register));
        let register = available.min_by_key(cost).unwrap_or_else(|| self.spill_deepest(bank));
        self.overwrite(register)
    }

    fn spill_deepest(&mut self, bank: Bank) -> Register {
        let deepest = self.state.stack.iter().find_map(|entry| match entry.value {
            Value::InRegister(register) if register.bank() == bank && !self.reserved.contains(register) => {
                Some(register)
            }
            _ => None,
        });
        let register = deepest.expect("no instruction needs every register");
        self.has_moved_operands = true;
        for position in 0..self.state.stack.len() {
            if self.state.stack[position].value == Value::InRegister(register) {
                self.state.spill(&mut self.masm, position);
            }
        }
        register
    }

    /// Moves any operands out of a register, and reserves it to be overwritten.
    pub fn vacate(&mut self, register: Register) -> Register {
        self.reserve(register);
        if self.holds_operand(register) {
            let other = self.acquire(register.bank());
            self.copy_register(other, register);
            self.replace_operands(Value::InRegister(register), other);
            self.has_moved_operands = true;
        }
        self.overwrite(register)
    }

    pub fn copy_register(&mut self, destination: Register, source: Register) {
        Value::InRegister(source).read_into(&mut self.masm, destination, false);
        let cache = &mut self.state.cache;
        cache.ints.set(destination, cache.ints.contains(source));
        cache.not_null.set(destination, cache.not_null.contains(source));
    }

    pub fn replace_operands(&mut self, old: Value, new: Register) {
        for entry in self.state.stack.iter_mut().filter(|entry| entry.value == old) {
            entry.value = Value::InRegister(new);
        }
    }

    /// The register that the enclosing loop keeps a local in.
    pub fn home_of(&self, slot: Slot, bank: Bank) -> Option<Register> {
        self.homes().copy_of(slot).filter(|home| home.bank() == bank)
    }

    /// Reserves a register of the right bank with a copy of `slot`.
    pub fn fetch(&mut self, slot: Slot, kind: ValueKind) -> Register {
        let (bank, source) = (Bank::of(kind), self.state.nearest(Value::InSlot(slot)));
        if let Value::InRegister(copy) = source
            && self.reserve(copy).bank() == bank
        {
            return copy;
        }
        let register = match self.home_of(slot, bank) {
            Some(home) if !self.reserved.contains(home) && !self.holds_operand(home) => self.overwrite(home),
            _ => self.acquire(bank),
        };
        source.read_into(&mut self.masm, register, kind == ValueKind::Int);
        self.state.cache.ints.set(register, kind == ValueKind::Int);
        self.state.cache.note_copy(register, slot);
        register
    }

    /// Where the result should go if the next instruction stores it in a local, provided that nothing else is there.
    pub fn register_of_next_store(&self) -> Option<Register> {
        let (slot, bank) = self.next_store?;
        let copy = self.state.cache.copy_of(slot).filter(|copy| copy.bank() == bank);
        let register = self.home_of(slot, bank).or(copy)?;
        let is_free = Some(register) == copy || !self.reserved.contains(register);
        (is_free && !self.holds_operand(register) && !self.state.has_operand(Value::InSlot(slot))).then_some(register)
    }

    pub fn result_register(&mut self, bank: Bank, reuse: Operand, keep: Operand) -> Register {
        let fits = |&register: &Register| register.bank() == bank && keep != register.into();
        let spare = Register::of(reuse).filter(|&register| self.is_spare(register));
        match self.register_of_next_store().filter(fits).or(spare.filter(fits)) {
            // What is known of the operand in it still holds until the result is pushed.
            Some(register) if Some(register) == spare => self.reserve(register),
            Some(register) => self.overwrite(register),
            None => self.acquire(bank),
        }
    }
}
