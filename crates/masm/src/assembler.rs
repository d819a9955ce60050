//! The assembler's state: labels, jumps, data and comments.

use dynasm::dynasm;
use dynasmrt::{DynasmApi, SimpleAssembler};
use rung_abi::stubs::CodeAddress;

use crate::encoding::{IMMEDIATE, template};
use crate::{Code, Cond, Cpu, Mem, Operand, Reg};

/// A place in the code. Since jumps shrink at the end, offsets are known only then: see [`Code::offset_of`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u32);

/// Where a jump or call goes: a `Label`, a `CodeAddress`, or the address held in a `Reg` or the 64 bits at a `Mem`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Label(Label),
    Address(CodeAddress),
    Indirect(Operand),
}

impl From<Label> for Target {
    fn from(label: Label) -> Self {
        Self::Label(label)
    }
}

impl From<CodeAddress> for Target {
    fn from(address: CodeAddress) -> Self {
        Self::Address(address)
    }
}

impl From<Reg> for Target {
    fn from(register: Reg) -> Self {
        Self::Indirect(register.into())
    }
}

impl From<Mem> for Target {
    fn from(mem: Mem) -> Self {
        Self::Indirect(mem.into())
    }
}

/// Something that depends on the final layout.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fixup {
    /// A whole jump, of which no bytes are emitted yet.
    Jump(Option<Cond>, Label),
    /// No-ops up to a multiple of `boundary`, unless that takes more than `limit` bytes.
    Align { boundary: u8, limit: u8 },
    /// The label's address is to be added to the next 4 bytes.
    AddLabelAddress(Label),
    /// The next 4 bytes are the distance from their end to the label.
    RelativeToLabel(Label),
    /// The next 4 bytes hold an address, and are to hold the distance from their end to it.
    RelativeToAddress,
}

/// A point among the bytes and fixups emitted so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub bytes: u32,
    pub fixups: u32,
}

type Deferred = Box<dyn FnOnce(&mut Masm)>;

/// Emits x86-64 code. Operands are in Intel order, and every instruction takes its shortest form.
pub struct Masm {
    pub(crate) ops: SimpleAssembler,
    pub(crate) fixups: Vec<(u32, Fixup)>,
    pub(crate) labels: Vec<Option<Position>>,
    pub(crate) comments: Vec<(Label, String)>,
    constants: Vec<(Label, u64)>,
    vector_constants: Vec<(Label, u128)>,
    tables: Vec<(Label, Vec<Label>)>,
    deferred: Vec<Deferred>,
    cpu: Cpu,
}

impl Masm {
    pub fn new(cpu: Cpu) -> Self {
        let (fixups, labels, comments, constants, vector_constants, tables, deferred) = Default::default();
        Self {
            ops: SimpleAssembler::new(),
            fixups,
            labels,
            comments,
            constants,
            vector_constants,
            tables,
            deferred,
            cpu,
        }
    }

    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    /// A label that is not bound yet.
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let position = Position { bytes: self.ops.offset().0 as u32, fixups: self.fixups.len() as u32 };
        let previous = self.labels[label.0 as usize].replace(position);
        assert!(previous.is_none(), "{label:?} is bound twice");
    }

    /// A label bound to the next instruction.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Attaches text to the next instruction, for listings.
    pub fn comment(&mut self, text: impl Into<String>) {
        let label = self.here();
        self.comments.push((label, text.into()));
    }

    /// Queues code that is to lie out of line, and returns its label. It must not fall through.
    pub fn defer(&mut self, emit: impl FnOnce(&mut Self) + 'static) -> Label {
        let label = self.label();
        self.deferred.push(Box::new(move |masm| {
            masm.bind(label);
            emit(masm);
        }));
        label
    }

    /// Emits the queued code here, where execution does not fall through. `finish` does it otherwise.
    pub fn emit_deferred(&mut self) {
        while !self.deferred.is_empty() {
            std::mem::take(&mut self.deferred).into_iter().for_each(|emit| emit(self));
        }
    }

    pub(crate) fn fixup(&mut self, fixup: Fixup) {
        self.fixups.push((self.ops.offset().0 as u32, fixup));
    }

    /// Pads with no-ops to a multiple of `boundary`, a power of two that the code's address is a multiple of.
    pub fn align(&mut self, boundary: u8) {
        self.align_within(boundary, boundary);
    }

    /// As `align`, unless that takes more than `limit` bytes.
    pub fn align_within(&mut self, boundary: u8, limit: u8) {
        assert!(boundary.is_power_of_two());
        self.fixup(Fixup::Align { boundary, limit });
    }

    pub fn jmp(&mut self, target: impl Into<Target>) {
        match target.into() {
            Target::Label(label) => self.fixup(Fixup::Jump(None, label)),
            Target::Address(address) => {
                self.encode_short(template!(jmp DWORD IMMEDIATE as i32), 0);
                self.distance_to(address);
            }
            Target::Indirect(operand) => self.encode_unary(template!(jmp QWORD [rax]), operand),
        }
    }

    /// Jumps to a label or an address if `condition` holds.
    pub fn jcc(&mut self, condition: Cond, target: impl Into<Target>) {
        match target.into() {
            Target::Label(label) => self.fixup(Fixup::Jump(Some(condition), label)),
            Target::Address(address) => {
                self.encode_short(template!(jo DWORD IMMEDIATE as i32).plus(condition as u8), 0);
                self.distance_to(address);
            }
            Target::Indirect(_) => panic!("x86-64 has no indirect conditional jump"),
        }
    }

    pub fn call(&mut self, target: impl Into<Target>) {
        let direct = template!(call DWORD IMMEDIATE as i32);
        match target.into() {
            Target::Label(label) => {
                self.encode_short(direct, 0);
                self.fixup(Fixup::RelativeToLabel(label));
                self.ops.push_u32(0);
            }
            Target::Address(address) => {
                self.encode_short(direct, 0);
                self.distance_to(address);
            }
            Target::Indirect(operand) => self.encode_unary(template!(call QWORD [rax]), operand),
        }
    }

    fn distance_to(&mut self, address: CodeAddress) {
        self.fixup(Fixup::RelativeToAddress);
        self.ops.push_u32(address);
    }

    pub fn ret(&mut self) {
        dynasm!(self.ops; .arch x64; ret);
    }

    /// Marks a place that execution never reaches.
    pub fn ud2(&mut self) {
        dynasm!(self.ops; .arch x64; ud2);
    }

    pub fn nop(&mut self) {
        dynasm!(self.ops; .arch x64; nop);
    }

    pub fn mov_label(&mut self, destination: Reg, label: Label) {
        self.encode_short(template!(mov eax, DWORD IMMEDIATE as i32), destination.number());
        self.data_label32(label);
    }

    /// Emits a label's address as 4 bytes of data.
    pub fn data_label32(&mut self, label: Label) {
        self.fixup(Fixup::AddLabelAddress(label));
        self.ops.push_u32(0);
    }

    /// Emits a label's address as 8 bytes of data.
    pub fn data_label64(&mut self, label: Label) {
        self.data_label32(label);
        self.ops.push_u32(0);
    }

    pub fn data(&mut self, bytes: &[u8]) {
        self.ops.extend(bytes);
    }

    /// The address of 8 constant bytes, which follow the code.
    pub fn constant(&mut self, bits: u64) -> Mem {
        // Looking only at recent constants keeps huge methods linear.
        let known = self.constants.iter().rev().take(64).find(|entry| entry.1 == bits).map(|entry| entry.0);
        Mem::label(known.unwrap_or_else(|| {
            let label = self.label();
            self.constants.push((label, bits));
            label
        }))
    }

    /// The address of 16 aligned constant bytes, which follow the code.
    pub fn vector_constant(&mut self, bits: u128) -> Mem {
        let known = self.vector_constants.iter().find(|entry| entry.1 == bits).map(|entry| entry.0);
        Mem::label(known.unwrap_or_else(|| {
            let label = self.label();
            self.vector_constants.push((label, bits));
            label
        }))
    }

    /// The address of a table of 8-byte code addresses, which follows the code: `jmp(table.indexed(index, 3))`.
    pub fn jump_table(&mut self, targets: Vec<Label>) -> Mem {
        let label = self.label();
        self.tables.push((label, targets));
        Mem::label(label)
    }

    /// Lays the code out. Panics if a label was used but never bound.
    pub fn finish(mut self) -> Code {
        self.emit_deferred();
        let instructions_end = self.here();
        if !self.vector_constants.is_empty() {
            self.align(16);
        } else if !self.constants.is_empty() || !self.tables.is_empty() {
            self.align(8);
        }
        for (label, bits) in std::mem::take(&mut self.vector_constants) {
            self.bind(label);
            self.data(&bits.to_le_bytes());
        }
        for (label, bits) in std::mem::take(&mut self.constants) {
            self.bind(label);
            self.data(&bits.to_le_bytes());
        }
        for (label, targets) in std::mem::take(&mut self.tables) {
            self.bind(label);
            targets.into_iter().for_each(|target| self.data_label64(target));
        }
        Code::lay_out(self, instructions_end)
    }
}
