//! Emits the handler of one pattern.

use rung_abi::calls::RuntimeCall;
use rung_abi::frame::slot_offset;
use rung_classfile::ValueKind;
use rung_classfile::bytecode::{Operation, StackOp, info, op};
use rung_masm::registers::*;
use rung_masm::{Label, Mem, Operand, Precision, Reg};
use rung_templates::{self as templates, NOTHING, Tier};

use crate::form::{Detail, Form, wanted_on_entry};
use crate::generator::Generator;

/// Whether control can pass from an instruction to the rest of its handler.
#[derive(PartialEq)]
enum Outcome {
    Continues,
    Leaves,
}

impl Generator<'_> {
    /// Returns the entries, by `Cached as usize`.
    pub fn handler(&mut self, pattern: &[Form]) -> [Label; 4] {
        self.masm.align(16);
        let entries = self.enter_handler(wanted_on_entry(pattern));
        self.offset = 0;
        for (position, &form) in pattern.iter().enumerate() {
            if info(form.opcode).is_some_and(|info| info.can_throw) && !self.is_plain_return(form) {
                self.catch_up();
            }
            self.has_short_link = form.opcode == op::LDC;
            let next = pattern.get(position + 1).map(|&next| (next, next.operation()));
            if let (Operation::Compare { kind, nan_is_greater }, Some((branch, Operation::If { condition, .. }))) =
                (form.operation(), next)
            {
                let taken = templates::fused_condition(self, kind, nan_is_greater, condition);
                self.offset += form.length();
                self.branch(branch, taken);
                return entries;
            }
            if self.instruction(form) == Outcome::Leaves {
                return entries;
            }
            self.operands.end_instruction();
            self.offset += form.length();
        }
        let cached = self.cache_top();
        self.dispatch(cached);
        entries
    }

    fn is_plain_return(&self, form: Form) -> bool {
        form.opcode == op::RETURN && matches!(form.detail, Detail::Type(_))
    }

    fn instruction(&mut self, form: Form) -> Outcome {
        use Operation::*;
        match form.operation() {
            Const(_) if matches!(form.opcode, op::ICONST_0 | op::BIPUSH | op::SIPUSH) => self.integer_constant(form),
            Load { kind, .. } => self.load(form, kind),
            Store { kind, .. } => self.store(form, kind),
            Increment { .. } => self.increment(form),
            Stack(shuffle) => self.shuffle(shuffle),
            NewPrimitiveArray(_) => {
                let element = self.temp();
                self.masm.movzx(S8, element, self.operand(0));
                templates::new_primitive_array(self, element.into());
            }
            NewMultiArray { .. } => self.new_multi_array(),
            If { operands, condition, .. } => {
                let taken = templates::branch_condition(self, operands, condition);
                self.branch(form, taken);
                return Outcome::Leaves;
            }
            operation @ (Goto { .. } | Jsr { .. } | Ret { .. } | Switch(_) | Return(_) | Throw | Invoke { .. }) => {
                self.transfer(form, operation);
                return Outcome::Leaves;
            }
            operation => templates::emit(self, operation, form.value_type()),
        }
        Outcome::Continues
    }

    fn integer_constant(&mut self, form: Form) {
        let (size, position) = if form.opcode == op::SIPUSH { (S16, 1) } else { (S8, 0) };
        let value = self.temp();
        self.masm.movsx(S32, size, value, self.operand(position));
        self.push(ValueKind::Int, value);
    }

    /// The local that the instruction names; `index` is overwritten.
    pub fn local(&mut self, form: Form, index: Reg) -> Mem {
        // Locals lie at falling addresses, so the operand is the complement of the index.
        let (size, position, highest) = if form.detail == Detail::Wide { (S16, 2, 0xffff) } else { (S8, 0, 0xff) };
        self.masm.movzx(size, index, self.operand(position));
        RBP.at(slot_offset(highest)).indexed(index, 3)
    }

    fn load(&mut self, form: Form, kind: ValueKind) {
        let register = self.temp();
        let local = self.local(form, register);
        if kind == ValueKind::Double {
            let value = self.in_float(kind, local.into());
            self.push(kind, value);
        } else {
            self.masm.mov(S64, register, local);
            self.push(kind, register);
        }
    }

    fn store(&mut self, form: Form, kind: ValueKind) {
        let (value, index) = (self.pop(kind), self.temp());
        let local = self.local(form, index);
        match value {
            Operand::Xmm(_) => self.masm.fmov(Precision::Double, local, value),
            _ => self.masm.mov(S64, local, value),
        }
    }

    fn increment(&mut self, form: Form) {
        let (size, position) = if form.detail == Detail::Wide { (S16, 4) } else { (S8, 2) };
        let (delta, index) = (self.temp(), self.temp());
        let local = self.local(form, index);
        self.masm.movsx(S32, size, delta, self.operand(position));
        // A store of 32 bits could not be forwarded to the load of 64 that follows.
        self.masm.add(S32, delta, local);
        self.masm.mov(S64, local, delta);
    }

    fn shuffle(&mut self, shuffle: StackOp) {
        let (count, order) = shuffle.shuffle();
        let mut slots = [NOTHING; 4];
        for slot in slots[..count].iter_mut().rev() {
            *slot = self.pop(ValueKind::Int);
        }
        order.iter().for_each(|&slot| self.push(ValueKind::Int, slots[slot]));
        // The top slot may be half of a value, which no cache state describes.
        if shuffle != StackOp::Dup {
            self.spill_operands();
        }
    }

    fn new_multi_array(&mut self) {
        let class = self.link().target();
        self.masm.mov(S32, ARGUMENTS[0], class);
        self.masm.movzx(S8, ARGUMENTS[1], self.operand(3));
        self.masm.lea(S64, ARGUMENTS[2], RSP.at(-8).indexed(ARGUMENTS[1], 3));
        self.call_runtime(RuntimeCall::NewMultiArray);
        self.masm.movzx(S8, RCX, self.operand(3));
        self.masm.lea(S64, RSP, RSP.at(0).indexed(RCX, 3));
        self.push(ValueKind::Reference, RAX);
    }
}
