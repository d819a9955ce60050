//! The contents of the registers at one point.

use crate::backend::registers::{Register, RegisterSet};
use crate::ir::Value;

/// A value is in at most one register. A live value that is in none is in its slot, or is a constant.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegisterFile {
    values: [Option<Value>; Register::COUNT],
    occupied: RegisterSet,
    /// The registers whose value is in its slot too, or is a constant, so that dropping it is free.
    stored: RegisterSet,
}

impl RegisterFile {
    pub fn get(&self, register: Register) -> Option<Value> {
        self.values[register.index()]
    }

    pub fn find(&self, value: Value) -> Option<Register> {
        self.occupied.iter().find(|register| self.values[register.index()] == Some(value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Register, Value)> {
        self.occupied.iter().filter_map(|register| Some((register, self.get(register)?)))
    }

    pub fn occupied(&self) -> RegisterSet {
        self.occupied
    }

    pub fn is_stored(&self, register: Register) -> bool {
        self.stored.contains(register)
    }

    /// Whether a live value can be had without its register.
    pub fn has_stored(&self, value: Value) -> bool {
        self.find(value).is_none_or(|register| self.is_stored(register))
    }

    pub fn put(&mut self, register: Register, value: Value, is_stored: bool) {
        self.values[register.index()] = Some(value);
        self.occupied.set(register, true);
        self.stored.set(register, is_stored);
    }

    pub fn clear(&mut self, register: Register) {
        self.values[register.index()] = None;
        self.occupied.set(register, false);
    }
}
