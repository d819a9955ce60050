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

use rung_abi::BasicType;
use rung_abi::method::Preparation;
use rung_classfile::bytecode::{Instruction, Instructions, Literal, Operation, op};
use smallvec::SmallVec;

use crate::form::{Detail, Form};
use crate::patterns::{HandlerNumber, LONGEST_RUN, PATTERNS, representative};

/// Makes a method's private copy of its code ready for the interpreter. The code must be verified or trusted.
pub fn quicken(method: &mut Preparation<'_>) {
    let mut forms = SmallVec::<[(u32, Form); 64]>::new();
    for instruction in Instructions::new(method.original).flatten() {
        forms.push((instruction.bci, form_of(&instruction, method)));
        recode(&instruction, &mut method.copy[instruction.bci as usize..instruction.next_bci() as usize]);
    }
    choose_handlers(&forms, method.handlers);
}

/// Gives each instruction the longest run that starts there. As the tail of a run is a run, no choice does better.
fn choose_handlers(forms: &[(u32, Form)], handlers: &mut [HandlerNumber]) {
    let patterns = &*PATTERNS;
    // By length, the runs that start at the instruction after the current one.
    let mut runs: [Option<HandlerNumber>; LONGEST_RUN] = [None; LONGEST_RUN];
    for &(bci, form) in forms.iter().rev() {
        runs.rotate_right(1);
        runs[0] = patterns.find(form, None);
        for run in &mut runs[1..] {
            *run = run.and_then(|rest| patterns.find(form, Some(rest)));
        }
        handlers[bci as usize] = *runs.iter().flatten().next_back().expect("every form has a handler");
    }
}

fn form_of(instruction: &Instruction<'_>, method: &Preparation<'_>) -> Form {
    use BasicType::*;
    let bci = instruction.bci as usize;
    if instruction.opcode == op::WIDE {
        return Form { opcode: representative(method.original[bci + 1]), detail: Detail::Wide };
    }
    let linked_type = || {
        let index = match instruction.opcode {
            op::LDC => method.copy[bci + 1].into(),
            _ => u16::from_ne_bytes([method.copy[bci + 1], method.copy[bci + 2]]),
        };
        method.links[usize::from(index)].value_type
    };
    let detail = match instruction.operation {
        Operation::Ldc { .. } => Detail::Type(match linked_type() {
            kept @ (Long | Double | Reference) => kept,
            _ => Int,
        }),
        Operation::Field { .. } => Detail::Type(match linked_type() {
            Float => Int,
            kept => kept,
        }),
        Operation::Invoke { .. } => Detail::Type([Void, Int, Long][linked_type().slots()]),
        Operation::Return(_) => {
            // Returning a reference passes on all the bits of a slot.
            let result = if matches!(method.result, Int | Float) { Reference } else { method.result };
            if method.is_synchronized { Detail::Unlocking(result) } else { Detail::Type(result) }
        }
        Operation::If { target, .. } | Operation::Goto { target } if target <= instruction.bci => Detail::Backward,
        _ => Detail::None,
    };
    Form { opcode: representative(instruction.opcode), detail }
}

fn recode(instruction: &Instruction<'_>, bytes: &mut [u8]) {
    use Operation::*;
    match instruction.operation {
        Load { index, .. } | Store { index, .. } | Increment { index, .. } | Ret { index } => {
            if instruction.opcode == op::WIDE {
                bytes[2..4].copy_from_slice(&(!index).to_ne_bytes());
                bytes[4..].reverse();
            } else {
                bytes[0] = !index as u8;
            }
        }
        Const(Literal::Int(value)) if instruction.opcode != op::SIPUSH => bytes[0] = value as u8,
        Const(_) => {
            bytes[0] = 0;
            bytes[1..].reverse();
        }
        If { .. } | Goto { .. } | Jsr { .. } => bytes[1..].reverse(),
        NewPrimitiveArray(element) => bytes[0] = element as u8,
        Switch(_) => {
            let table = 4 - instruction.bci as usize % 4;
            bytes[0] = table as u8;
            bytes[table..].chunks_exact_mut(4).for_each(<[u8]>::reverse);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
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
