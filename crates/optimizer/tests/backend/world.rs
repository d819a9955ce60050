//! What the generator, the evaluator and the machine agree on.

use rung_abi::{BasicType, RootSlot};
use rung_optimizer::ir::{ClassRef, MethodRef, Type};

pub const OBJECT_BYTES: usize = 80;
pub type Object = [u8; OBJECT_BYTES];

pub const REFERENCE_FIELD: usize = 8;
pub const FIELDS: [(BasicType, usize); 9] = [
    (BasicType::Reference, REFERENCE_FIELD),
    (BasicType::Byte, 12),
    (BasicType::Boolean, 13),
    (BasicType::Char, 14),
    (BasicType::Short, 16),
    (BasicType::Int, 20),
    (BasicType::Long, 24),
    (BasicType::Float, 32),
    (BasicType::Double, 40),
];
/// Eight ints.
pub const ELEMENTS: usize = 48;

/// The objects that exist at the start. Outside the machine, a reference is an object's number, counted from 1.
pub const FIRST_OBJECTS: u64 = 3;

/// What the one callee takes: more than the registers hold. It returns its first argument plus 1, with garbage above,
/// or if that argument is a multiple of 4 and the caller catches, throws object 1.
pub const SIGNATURE: [Type; 7] = [Type::Int, Type::Ref, Type::Double, Type::Float, Type::Long, Type::Ref, Type::Long];

#[derive(Clone, Copy)]
pub struct Metadata {
    /// A class, its subclass, and an interface of the subclass.
    pub classes: [ClassRef; 3],
    pub callee: MethodRef,
    /// Holds object 1.
    pub root: RootSlot,
}

impl Metadata {
    pub fn first_objects(&self) -> Vec<Object> {
        (0..FIRST_OBJECTS as usize).map(|index| new_object(self.classes[index % 2].address())).collect()
    }
}

pub fn new_object(class: u32) -> Object {
    let mut object = [0; OBJECT_BYTES];
    object[..4].copy_from_slice(&class.to_le_bytes());
    object
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// The arguments of each call, and the frame state at each call and trap.
    pub seen: Vec<Vec<u64>>,
    /// The frame state at each poll.
    pub polled: Vec<Vec<u64>>,
    /// `None` after a trap.
    pub result: Option<u64>,
    pub heap: Vec<Object>,
}

/// Without the bits that may differ: those above a 32-bit value, and a NaN's.
pub fn canonical(ty: Type, bits: u64) -> u64 {
    match ty {
        Type::Float if f32::from_bits(bits as u32).is_nan() => f32::NAN.to_bits().into(),
        Type::Double if f64::from_bits(bits).is_nan() => f64::NAN.to_bits(),
        Type::Int | Type::Float => bits & u64::from(u32::MAX),
        _ => bits,
    }
}

pub fn read(object: &Object, offset: usize, size: usize) -> u64 {
    object[offset..offset + size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

pub fn write(object: &mut Object, offset: usize, size: usize, bits: u64) {
    object[offset..offset + size].copy_from_slice(&bits.to_le_bytes()[..size]);
}

pub fn field_size(ty: BasicType) -> usize {
    1 << rung_masm::Size::from(ty).shift()
}
