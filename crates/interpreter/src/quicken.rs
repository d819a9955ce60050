//! Chooses each instruction's handler, and recodes its operands so that the handler reads them with one load.
//!
//! All of it happens before the method first runs, so threads never race to rewrite code. Every instruction keeps a
//! handler and operands of its own, even inside a run, so execution can enter or resume anywhere.
//!
//! | instruction | in the copy |
//! |---|---|
//! | load, store, `iinc`, `ret` | byte 0 is the complement of the local's index; after `wide`, bytes 2 and 3 |
//! | one-byte `int` constants, `aconst_null`, `fconst_0`, `bipush` | byte 0 is the value |
//! | `newarray` | byte 0 is the element's `BasicType` |
//! | switch | byte 0 is the distance to the default offset |
//! | all numbers of 2 and 4 bytes | native-endian |

use rung_abi::BasicType::{self, *};
use rung_abi::method::Preparation;
use rung_classfile::bytecode::op::*;
use rung_classfile::bytecode::{OPCODES, decode};
use smallvec::SmallVec;

use crate::form::{Detail, Form};
use crate::patterns::{HandlerNumber, LONGEST_RUN, PATTERNS, Patterns, representative};

/// Makes a method's private copy of its code ready for the interpreter. The code must be verified or trusted.
pub fn quicken(method: &mut Preparation<'_>) {
    let patterns = &*PATTERNS;
    let mut starts = SmallVec::<[u16; 256]>::new();
    let mut bci = 0;
    // Every method that runs comes through here, so this reads opcodes directly, which is quicker than decoding.
    while let Some(&opcode) = method.original.get(bci) {
        let length = match OPCODES[usize::from(opcode)].length {
            0 => decode(method.original, bci as u32).expect("the code is verified").length as usize,
            length => length.into(),
        };
        let form = form_at(method, bci);
        recode(opcode, bci, &mut method.copy[bci..bci + length]);
        method.handlers[bci] = patterns.single(form);
        starts.push(bci as u16);
        bci += length;
    }
    join_runs(patterns, &starts, method.handlers);
}

/// Gives each instruction the longest run that starts there. As the tail of a run is a run, no choice does better.
fn join_runs(patterns: &Patterns, starts: &[u16], handlers: &mut [HandlerNumber]) {
    // By length, the runs that start at the instruction after the current one.
    let mut runs: [Option<HandlerNumber>; LONGEST_RUN] = [None; LONGEST_RUN];
    for &bci in starts.iter().rev() {
        let handler = &mut handlers[usize::from(bci)];
        let (single, rests) = (*handler, runs);
        runs[0] = Some(single);
        for (run, rest) in runs[1..].iter_mut().zip(rests) {
            *run = rest.and_then(|rest| patterns.run(single, rest));
            *handler = run.unwrap_or(*handler);
        }
    }
}

fn form_at(method: &Preparation<'_>, bci: usize) -> Form {
    let (original, copy) = (&method.original[bci..], &method.copy[bci..]);
    let linked_type = || {
        let index = if original[0] == LDC { copy[1].into() } else { u16::from_ne_bytes([copy[1], copy[2]]) };
        method.links[usize::from(index)].value_type
    };
    let is_backward = |offset: &[u8]| offset[0] >= 0x80 || offset.iter().all(|&byte| byte == 0);
    let detail = match original[0] {
        WIDE => return Form { opcode: representative(original[1]), detail: Detail::Wide },
        LDC..=LDC2_W => Detail::Type(match linked_type() {
            kept @ (Long | Double | Reference) => kept,
            _ => Int,
        }),
        GETSTATIC..=PUTFIELD => Detail::Type(match linked_type() {
            Float => Int,
            kept => kept,
        }),
        INVOKEVIRTUAL..=INVOKEDYNAMIC => Detail::Type([Void, Int, Long][linked_type().slots()]),
        IRETURN..=RETURN => {
            // Returning a reference passes on all the bits of a slot.
            let result = if matches!(method.result, Int | Float) { Reference } else { method.result };
            if method.is_synchronized { Detail::Unlocking(result) } else { Detail::Type(result) }
        }
        IFEQ..=GOTO | IFNULL | IFNONNULL if is_backward(&original[1..3]) => Detail::Backward,
        GOTO_W if is_backward(&original[1..5]) => Detail::Backward,
        _ => Detail::None,
    };
    Form { opcode: representative(original[0]), detail }
}

fn recode(opcode: u8, bci: usize, bytes: &mut [u8]) {
    match opcode {
        ACONST_NULL | FCONST_0 => bytes[0] = 0,
        ICONST_M1..=ICONST_5 => bytes[0] = opcode.wrapping_sub(ICONST_0),
        BIPUSH => bytes[0] = bytes[1],
        ILOAD..=ALOAD | ISTORE..=ASTORE | IINC | RET => bytes[0] = !bytes[1],
        ILOAD_0..=ALOAD_3 => bytes[0] = !((opcode - ILOAD_0) % 4),
        ISTORE_0..=ASTORE_3 => bytes[0] = !((opcode - ISTORE_0) % 4),
        WIDE => {
            (bytes[2], bytes[3]) = (!bytes[3], !bytes[2]);
            bytes[4..].reverse();
        }
        SIPUSH | IFEQ..=JSR | IFNULL..=JSR_W => bytes[1..].reverse(),
        NEWARRAY => bytes[0] = BasicType::from_array_code(bytes[1]).expect("the code is verified") as u8,
        TABLESWITCH | LOOKUPSWITCH => {
            let table = 4 - bci % 4;
            bytes[0] = table as u8;
            bytes[table..].chunks_exact_mut(4).for_each(<[u8]>::reverse);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use rung_classfile::bytecode::{Instruction, Instructions, op};

    use super::*;

    /// The opcodes that each instruction's handler executes, and the copy.
    fn quickened(original: &[u8]) -> (Vec<Vec<u8>>, Vec<u8>) {
        let (mut copy, mut handlers) = (original.to_vec(), vec![0; original.len()]);
        let (links, result) = (&[], BasicType::Int);
        quicken(&mut Preparation {
            original,
            copy: &mut copy,
            handlers: &mut handlers,
            links,
            is_synchronized: false,
            result,
        });
        let run_at = |at: Instruction<'_>| &PATTERNS.all[usize::from(handlers[at.bci as usize])];
        let runs = Instructions::new(original).flatten().map(run_at);
        (runs.map(|run| run.iter().map(|form| form.opcode).collect()).collect(), copy)
    }

    #[test]
    fn instructions_inside_a_run_keep_handlers_of_their_own() {
        let (runs, copy) = quickened(&[op::ALOAD_2, op::ILOAD, 9, op::IALOAD, op::IRETURN]);
        assert_eq!(runs[0], [op::ILOAD_0, op::ILOAD, op::IALOAD]);
        assert_eq!(runs[1], [op::ILOAD, op::IALOAD]);
        assert_eq!(runs[2], [op::IALOAD]);
        assert_eq!(copy[..2], [!2, !9]);
    }

    #[test]
    fn a_backward_branch_is_not_fused_with_a_handler_that_does_not_poll() {
        let (runs, _) = quickened(&[op::ILOAD_1, op::IFNE, 0xff, 0xff]);
        assert_eq!(runs[0], [op::ILOAD_0]);
    }
}
