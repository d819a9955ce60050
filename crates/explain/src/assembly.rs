//! Machine code as Intel syntax, with the compiler's remarks between the instructions.

use std::collections::HashMap;

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, OpKind};
use rung_events::Assembly;

use crate::words::Lines;

const INSTRUCTION_WIDTH: usize = 44;

/// `margin` gives what to put before the instruction at an offset.
pub fn write(lines: &mut Lines, code: &Assembly, margin: &dyn Fn(u32) -> String) {
    for (offset, text) in rows(code) {
        match offset {
            Some(offset) => lines.push(0, format!("{:4}{text}", margin(offset))),
            None => lines.push(2, text),
        }
    }
}

/// Each instruction with its offset, and each remark without one.
pub fn rows(code: &Assembly) -> Vec<(Option<u32>, String)> {
    let mut rows = Vec::new();
    let symbols: HashMap<u64, &str> = code.symbols.iter().map(|(address, name)| (*address, name.as_str())).collect();
    let mut formatter = formatter();
    let mut comments = code.comments.iter().peekable();
    let mut offset = 0;
    while offset < code.bytes.len() {
        while let Some((_, comment)) = comments.next_if(|(at, _)| *at as usize <= offset) {
            rows.push((None, format!("; {comment}")));
        }
        // Decoding starts afresh at each remark, so a jump table in the code cannot garble what follows it.
        let end = comments.peek().map_or(code.bytes.len(), |(at, _)| code.bytes.len().min(*at as usize));
        let address = code.address + offset as u64;
        for instruction in Decoder::with_ip(64, &code.bytes[offset..end], address, DecoderOptions::NONE) {
            let mut text = String::new();
            formatter.format(&instruction, &mut text);
            let names: Vec<_> = addresses_in(&instruction).filter_map(|at| symbols.get(&at).copied()).collect();
            let note = if names.is_empty() { String::new() } else { format!(" ; {}", names.join(", ")) };
            let text = format!("{:#010x}  {text:INSTRUCTION_WIDTH$}{note}", instruction.ip());
            rows.push((Some((instruction.ip() - code.address) as u32), text.trim_end().to_owned()));
        }
        offset = end;
    }
    rows
}

fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    options.set_first_operand_char_index(8);
    formatter
}

/// The operands that could be the address of something with a name.
fn addresses_in(instruction: &Instruction) -> impl Iterator<Item = u64> {
    (0..instruction.op_count()).filter_map(|operand| match instruction.op_kind(operand) {
        OpKind::NearBranch64 => Some(instruction.near_branch64()),
        OpKind::Memory => Some(instruction.memory_displacement64()),
        _ => instruction.try_immediate(operand).ok(),
    })
}
