//! Finished code: choosing each jump's length, and placing the result.
//!
//! dynasm leaves the choice between a 2-byte and a 5- or 6-byte jump to its user. Here every jump starts short, and
//! those that cannot reach grow until all can.

use crate::assembler::{Fixup, Position};
use crate::encoding::{IMMEDIATE, template};
use crate::{Cond, Label, Masm};

const SHORT_JUMP_BYTES: u32 = 2;
const UNBOUND: u32 = u32::MAX;

/// The no-ops that the processor manuals recommend, by length.
const NO_OPS: [&[u8]; 9] = [
    &[],
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// Machine code that has no address yet.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// As if placed at address 0.
    bytes: Vec<u8>,
    /// Offsets of the 32-bit fields that hold an address within the code.
    inner_addresses: Vec<u32>,
    /// Offsets of the 32-bit fields that hold the distance to an address outside it.
    outer_distances: Vec<u32>,
    labels: Vec<u32>,
    comments: Vec<(u32, String)>,
    instructions_len: usize,
}

impl Code {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The length without the constants and jump tables at the end.
    pub fn instructions_len(&self) -> usize {
        self.instructions_len
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        let offset = self.labels[label.0 as usize];
        assert_ne!(offset, UNBOUND, "{label:?} was never bound");
        offset
    }

    /// The first byte of an instruction does not depend on where the code is placed.
    pub fn byte_at(&self, label: Label) -> u8 {
        self.bytes[self.offset_of(label) as usize]
    }

    /// Moves out each [`Masm::comment`] with its offset, in order.
    pub fn take_comments(&mut self) -> Vec<(u32, String)> {
        std::mem::take(&mut self.comments)
    }

    /// Writes the code as it must be to run at `address`.
    pub fn write_to(&self, destination: &mut [u8], address: u32) {
        destination[..self.len()].copy_from_slice(&self.bytes);
        for &offset in &self.inner_addresses {
            add_to_field(destination, offset, address);
        }
        for &offset in &self.outer_distances {
            add_to_field(destination, offset, address.wrapping_neg());
        }
    }

    /// The code as it must be to run at `address`.
    pub fn placed_at(&self, address: u32) -> Vec<u8> {
        let mut bytes = vec![0; self.len()];
        self.write_to(&mut bytes, address);
        bytes
    }

    pub(crate) fn lay_out(masm: Masm, instructions_end: Label) -> Self {
        let growth = relax(&masm.fixups, &masm.labels);
        let offset = |position: Position| position.bytes + growth[position.fixups as usize];
        let labels = masm.labels.iter().map(|position| position.map_or(UNBOUND, offset)).collect();
        let source = masm.ops.finalize();
        let bytes = Vec::with_capacity(source.len() + growth[masm.fixups.len()] as usize);
        let mut code = Self { bytes, labels, ..Self::default() };
        let (mut copied, mut additions) = (0, Vec::new());
        for (&(position, fixup), growth) in masm.fixups.iter().zip(growth.windows(2)) {
            code.bytes.extend_from_slice(&source[copied..position as usize]);
            copied = position as usize;
            let (start, length) = (code.bytes.len() as u32, growth[1] - growth[0]);
            match fixup {
                Fixup::Jump(condition, label) => code.push_jump(condition, label, length),
                Fixup::Align { .. } => code.push_no_ops(length as usize),
                Fixup::AddLabelAddress(label) => {
                    additions.push((start, code.offset_of(label)));
                    code.inner_addresses.push(start);
                }
                Fixup::RelativeToLabel(label) => additions.push((start, code.offset_of(label).wrapping_sub(start + 4))),
                Fixup::RelativeToAddress => {
                    additions.push((start, (start + 4).wrapping_neg()));
                    code.outer_distances.push(start);
                }
            }
        }
        code.bytes.extend_from_slice(&source[copied..]);
        for (offset, amount) in additions {
            add_to_field(&mut code.bytes, offset, amount);
        }
        code.comments = masm.comments.into_iter().map(|(label, text)| (code.offset_of(label), text)).collect();
        code.instructions_len = code.offset_of(instructions_end) as usize;
        code
    }

    fn push_jump(&mut self, condition: Option<Cond>, label: Label, length: u32) {
        let distance = self.offset_of(label).wrapping_sub(self.bytes.len() as u32 + length);
        let is_short = length == SHORT_JUMP_BYTES;
        let template = match (condition, is_short) {
            (None, true) => template!(jmp BYTE IMMEDIATE),
            (None, false) => template!(jmp DWORD IMMEDIATE as i32),
            (Some(condition), true) => template!(jo BYTE IMMEDIATE).plus(condition as u8),
            (Some(condition), false) => template!(jo DWORD IMMEDIATE as i32).plus(condition as u8),
        };
        self.bytes.extend(template.opcode_bytes());
        self.bytes.extend_from_slice(&distance.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    fn push_no_ops(&mut self, mut length: usize) {
        while length > 0 {
            let no_op = NO_OPS[length.min(NO_OPS.len() - 1)];
            self.bytes.extend_from_slice(no_op);
            length -= no_op.len();
        }
    }
}

fn add_to_field(bytes: &mut [u8], offset: u32, amount: u32) {
    let field = bytes[offset as usize..].first_chunk_mut().expect("a fixup precedes its 4 bytes");
    *field = u32::from_le_bytes(*field).wrapping_add(amount).to_le_bytes();
}

/// For each count of fixups from 0 to all, the bytes that so many add. Jumps only grow, so this ends.
fn relax(fixups: &[(u32, Fixup)], labels: &[Option<Position>]) -> Vec<u32> {
    let mut is_long = vec![false; fixups.len()];
    let mut growth = vec![0; fixups.len() + 1];
    loop {
        for (index, &(position, fixup)) in fixups.iter().enumerate() {
            let length = match fixup {
                Fixup::Jump(condition, _) if is_long[index] => 5 + u32::from(condition.is_some()),
                Fixup::Jump(..) => SHORT_JUMP_BYTES,
                Fixup::Align { boundary, limit } => {
                    let padding = u32::wrapping_neg(position + growth[index]) % u32::from(boundary);
                    if padding <= u32::from(limit) { padding } else { 0 }
                }
                _ => 0,
            };
            growth[index + 1] = growth[index] + length;
        }
        let mut all_reach = true;
        for (index, &(position, fixup)) in fixups.iter().enumerate() {
            if let (Fixup::Jump(_, label), false) = (fixup, is_long[index]) {
                let target = labels[label.0 as usize].unwrap_or_else(|| panic!("{label:?} was never bound"));
                let target = target.bytes + growth[target.fixups as usize];
                if i8::try_from(i64::from(target) - i64::from(position + growth[index + 1])).is_err() {
                    is_long[index] = true;
                    all_reach = false;
                }
            }
        }
        if all_reach {
            return growth;
        }
    }
}
