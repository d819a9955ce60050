//! Lowering of loads, stores and allocation.

use rung_abi::object::array_bytes;
use rung_classfile::BasicType;
use rung_masm::Size;
use rung_masm::registers::*;

use super::Lowering;
use super::arithmetic::alu_op;
use crate::backend::lir::{Address, Kind, Source};
use crate::backend::registers::Register;
use crate::ir::{Access, AtomicOp, BinaryOp, ClassRef, Op, Order, Type, UnaryOp, Value};

/// Up to this length, an array of a constant length is allocated as an instance is.
const MAX_FIXED_LENGTH: i32 = 64;

/// An address whose parts are not an instruction's uses yet, so that several instructions can take it.
#[derive(Clone, Copy)]
pub(super) struct AddressParts {
    base: Option<Value>,
    index: Option<Value>,
    shift: u8,
    displacement: i32,
}

impl AddressParts {
    /// Adds `count << shift` if the sum fits.
    fn displace(&mut self, count: i32, shift: u8) -> bool {
        let sum = i32::try_from(i64::from(self.displacement) + (i64::from(count) << shift));
        sum.map(|sum| self.displacement = sum).is_ok()
    }
}

impl Lowering {
    /// `inputs` are the base and perhaps the index.
    fn address_parts(&mut self, access: Access, inputs: &[Value]) -> AddressParts {
        let base = inputs[0];
        let mut parts =
            AddressParts { base: Some(base), index: None, shift: access.shift, displacement: access.offset };
        if self.graph[base].ty == Type::Narrow {
            let shift = rung_abi::object::REFERENCE_SHIFT as u8;
            return AddressParts { base: None, index: Some(base), shift, ..parts };
        }
        if self.immediate(base).is_some_and(|address| parts.displace(address, 0)) {
            parts.base = None;
        }
        let Some(mut index) = inputs.get(1).copied() else { return AddressParts { shift: 0, ..parts } };
        if self.immediate(index).is_some_and(|count| parts.displace(count, parts.shift)) {
            return AddressParts { shift: 0, ..parts };
        }
        let is_long = self.graph[index].ty == Type::Long;
        // An int is zero-extended, which is wrong for a negative part of a sum.
        if let Some((rest, count)) = self.absorbable_with_immediate(index, Op::Binary(BinaryOp::Add))
            && (is_long || self.graph[rest].facts.min >= 0)
            && parts.displace(count, parts.shift)
        {
            self.absorb(index);
            index = rest;
        }
        if is_long && parts.shift == 0 {
            (index, parts.shift) = self.absorb_scaling(index).unwrap_or((index, 0));
        }
        AddressParts { index: Some(index), ..parts }
    }

    fn address(&mut self, AddressParts { base, index, shift, displacement }: AddressParts) -> Address {
        let (base, index) = (base.map(|base| self.register(base)), index.map(|index| self.register(index)));
        Address { base, index, shift, displacement }
    }

    /// The field at `offset` from `base`.
    pub(super) fn field_address(&mut self, base: Value, offset: i32) -> Address {
        let parts = self.address_parts(Access::immutable(BasicType::Int, offset), &[base]);
        self.address(parts)
    }

    /// The access of `value`, if it is a load that can be absorbed.
    pub(super) fn absorbable_load(&self, value: Value) -> Option<Access> {
        match self.graph[value].op {
            Op::Load(access) if self.can_absorb(value) => Some(access),
            _ => None,
        }
    }

    /// Whether `value` is a load that can be absorbed, of memory that needs no conversion.
    pub(super) fn is_absorbable_operand(&self, value: Value) -> bool {
        self.absorbable_load(value)
            .is_some_and(|access| Size::from(access.ty) >= S32 && self.graph[value].ty != Type::Ref)
    }

    pub(super) fn absorb_load(&mut self, load: Value) -> Source {
        let Op::Load(access) = self.graph[load].op else { unreachable!("{load} was found to be a load") };
        self.absorb(load);
        let parts = self.address_parts(access, &self.graph[load].inputs.clone());
        Source::Mem(self.address(parts))
    }

    pub(super) fn operand_or_load(&mut self, value: Value) -> Source {
        if self.is_absorbable_operand(value) { self.absorb_load(value) } else { Source::Input(self.operand(value)) }
    }

    /// An immediate, an absorbed load, a register or memory.
    pub(super) fn source(&mut self, value: Value) -> Source {
        self.immediate(value).map_or_else(|| self.operand_or_load(value), Source::Imm)
    }

    pub(super) fn load(&mut self, node: Value, access: Access, inputs: &[Value]) {
        let parts = self.address_parts(access, inputs);
        let address = self.address(parts);
        self.define(node, Kind::Load(access.ty, address));
    }

    /// If `input` is an absorbable load of an int at least as wide as `ty`, defines `node` by loading a `ty` instead.
    pub(super) fn reload_as(&mut self, node: Value, input: Value, ty: BasicType) -> bool {
        let covers = |access: &Access| self.graph[input].ty == Type::Int && Size::from(access.ty) >= ty.into();
        let Some(access) = self.absorbable_load(input).filter(covers) else { return false };
        self.absorb(input);
        self.load(node, Access { ty, ..access }, &self.graph[input].inputs.clone());
        true
    }

    pub(super) fn load_root(&mut self, node: Value, slot: Value) {
        let address = self.field_address(slot, 0);
        self.define(node, Kind::LoadRoot(address));
    }

    /// The value as the heap stores it.
    fn encoded(&mut self, value: Value) -> Value {
        if self.graph[value].ty != Type::Ref || self.graph.is_null(value) {
            return value;
        }
        let narrow = self.intermediate(Type::Narrow);
        self.unary(narrow, UnaryOp::Encode, value);
        narrow
    }

    pub(super) fn store(&mut self, access: Access, marks_card: bool, inputs: &[Value]) {
        let (&value, place) = inputs.split_last().expect("a store has a value");
        if access.order == Order::Plain && self.update_in_place(access, place, value) {
            return;
        }
        let parts = self.address_parts(access, place);
        let value = match self.graph[value].op {
            // The store drops the same bits.
            Op::Unary(UnaryOp::Truncate(ty)) if Size::from(ty) >= access.ty.into() && self.can_absorb(value) => {
                self.absorb(value);
                self.graph[value].inputs[0]
            }
            _ => self.encoded(value),
        };
        let address = self.address(parts);
        let source = self.stored_source(value);
        self.push(Kind::Store(access.ty.into(), address, source));
        if marks_card {
            self.mark_card(parts);
        }
        if access.order == Order::Sequential {
            self.push(Kind::Fence);
        }
    }

    /// A register, or an immediate, which may be the bits of a float.
    pub(super) fn stored_source(&mut self, value: Value) -> Source {
        let bits = self.graph.bits_of(value).and_then(|bits| bits.try_into().ok());
        bits.map_or_else(|| self.register_or_immediate(value), Source::Imm)
    }

    /// Lowers `x.f = x.f op y` to one instruction.
    fn update_in_place(&mut self, access: Access, place: &[Value], value: Value) -> bool {
        let Op::Binary(op) = self.graph[value].op else { return false };
        let (Some(alu), Some((left, right))) = (alu_op(op), self.absorbable(value, Op::Binary(op))) else {
            return false;
        };
        let loads_place = |input| self.absorbable_load(input) == Some(access) && self.graph[input].inputs[..] == *place;
        let (load, operand) = if op.is_commutative() && loads_place(right) { (right, left) } else { (left, right) };
        if !matches!(access.ty, BasicType::Int | BasicType::Long) || !loads_place(load) {
            return false;
        }
        self.absorb(value);
        self.absorb(load);
        let parts = self.address_parts(access, place);
        let address = self.address(parts);
        let source = self.register_or_immediate(operand);
        self.push(Kind::Update(alu, access.ty.into(), address, source));
        true
    }

    fn mark_card(&mut self, parts: AddressParts) {
        let address = self.address(parts);
        // As a result, the scratch register can be that of an address part that dies here.
        let card = self.intermediate(Type::Long);
        self.define(card, Kind::MarkCard(address));
    }

    pub(super) fn atomic(&mut self, node: Value, op: AtomicOp, access: Access, inputs: &[Value]) {
        let compares = matches!(op, AtomicOp::CompareAndSet | AtomicOp::CompareAndExchange);
        let (place, operands) = inputs.split_at(inputs.len() - 1 - usize::from(compares));
        let parts = self.address_parts(access, place);
        let operands: Vec<Value> = operands.iter().map(|&operand| self.encoded(operand)).collect();
        let result = if self.graph[node].ty == Type::Ref { self.intermediate(Type::Narrow) } else { node };
        let operand = self.register(operands[operands.len() - 1]);
        let address = self.late(|this| this.address(parts));
        let kind = Kind::Atomic(op, access.ty.into(), address, operand);
        if compares {
            self.fixed(operands[0], Register::general(RAX));
            self.define_in(result, Register::general(RAX), kind);
        } else {
            self.define(result, kind);
        }
        if access.ty == BasicType::Reference {
            self.mark_card(parts);
        }
        if result != node {
            self.unary(node, UnaryOp::Decode, result);
        }
    }

    pub(super) fn new_instance(&mut self, node: Value, class: ClassRef) {
        self.draft.temporaries = 1;
        self.define(node, Kind::New { class, bytes: class.instance_bytes, array_length: None, filled: 0 });
    }

    pub(super) fn new_array(&mut self, node: Value, class: Value, length: Value, filled: Option<Value>) {
        let known_class = self.graph.class_of_constant(class);
        if let (Some(class), Some(length @ 0..=MAX_FIXED_LENGTH)) = (known_class, self.immediate(length)) {
            let bytes = array_bytes(length as usize, class.element_shift) as u32;
            self.draft.temporaries = 1;
            return self.define(node, Kind::New { class, bytes, array_length: Some(length), filled: 0 });
        }
        let (class, filled) = self.late(|this| {
            this.register(length);
            let class =
                known_class.map_or_else(|| Source::Input(this.register(class)), |it| Source::Imm(it.address() as i32));
            (class, filled.map(|filled| this.register(filled)))
        });
        self.draft.temporaries = 2;
        self.define(node, Kind::NewArray(class, known_class.map(|class| class.element_shift), filled));
    }

    pub(super) fn monitor(&mut self, kind: Kind, object: Value) {
        self.register(object);
        self.clobber(&[RAX]);
        self.draft.temporaries = 2;
        self.push(kind);
    }
}
