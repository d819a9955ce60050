//! Whether the code at an address has a frame.
//!
//! In a prologue, an epilogue, a leaf or a stub, `rbp` is still the caller's and the return address is near the top of
//! the stack. No table says where that is. The code itself does: it is followed until it makes a frame, uses one, or
//! returns.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use rung_abi::memory_map::CODE_CACHE;

use crate::code::unarmed_byte;
use crate::vm;

/// Code that has not shown its hand after this many instructions is taken to have a frame.
const MOST_INSTRUCTIONS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Stub,
    Interpreter,
    Compiled,
}

/// How many words lie on top of the return address; `None` if `rbp` is the code's own.
pub(super) fn words_above_return_address(address: u32) -> Option<usize> {
    let interpreter = &vm().stubs.interpreter.code;
    let kind = match address {
        _ if address < interpreter.start => Kind::Stub,
        _ if address < interpreter.end => Kind::Interpreter,
        _ => Kind::Compiled,
    };
    search(address.into(), kind, &decode_in_cache)
}

fn decode_in_cache(address: u64) -> Instruction {
    const LONGEST: usize = 15;
    if !(CODE_CACHE.start..CODE_CACHE.end - LONGEST).contains(&(address as usize)) {
        return Instruction::default();
    }
    // SAFETY: the whole code cache is readable.
    let mut bytes = unsafe { std::ptr::with_exposed_provenance::<[u8; LONGEST]>(address as usize).read_volatile() };
    bytes[0] = unarmed_byte(address as usize, bytes[0]);
    Decoder::with_ip(64, &bytes, address, DecoderOptions::NONE).decode()
}

fn search(start: u64, kind: Kind, decode: &dyn Fn(u64) -> Instruction) -> Option<usize> {
    // The interpreter lacks a frame only for the first two instructions of an entry, and the last of a return.
    let budget = if kind == Kind::Interpreter { 1 } else { MOST_INSTRUCTIONS };
    let words = |bytes: i64| usize::try_from(bytes / 8).ok();
    // Each path has the bytes by which the stack pointer has risen since `start`.
    let (mut paths, mut seen) = (vec![(start, 0)], hashbrown::HashSet::new());
    while let Some((address, mut risen)) = paths.pop().filter(|_| seen.len() < budget) {
        if !seen.insert(address) {
            continue;
        }
        let instruction = decode(address);
        let (first, mut next) = (instruction.op0_register(), instruction.next_ip());
        let is_branch = instruction.op0_kind() == OpKind::NearBranch64;
        match (instruction.mnemonic(), first) {
            (Mnemonic::Push, Register::RBP) => match end_of_leaf_call(next, decode) {
                Some(end) => next = end,
                None => return words(risen),
            },
            (Mnemonic::Mov, Register::RBP) if instruction.op1_register() == Register::RSP => return words(risen + 8),
            (Mnemonic::Ret, _) => return words(risen),
            (Mnemonic::Leave, _) | (_, Register::RBP) => return None,
            _ if instruction.memory_base() == Register::RBP => return None,
            (Mnemonic::Call, _) if kind == Kind::Compiled => return None,
            (Mnemonic::Call, _) => {}
            (Mnemonic::Jmp, _) if is_branch => next = instruction.near_branch64(),
            // A jump to a method's entry is a tail call.
            (Mnemonic::Jmp, _) if kind != Kind::Interpreter && is_through_method(&instruction) => return words(risen),
            (Mnemonic::Push, _) => risen -= 8,
            (Mnemonic::Pop, _) => risen += 8,
            (Mnemonic::Cmp, _) => {}
            (Mnemonic::Add, Register::RSP) => risen += instruction.try_immediate(1).ok()? as i64,
            (Mnemonic::Sub, Register::RSP) => risen -= instruction.try_immediate(1).ok()? as i64,
            (Mnemonic::Jmp | Mnemonic::Ud2 | Mnemonic::INVALID, _) | (_, Register::RSP) => continue,
            _ if is_branch => paths.push((instruction.near_branch64(), risen)),
            _ => {}
        }
        paths.push((next, risen));
    }
    None
}

fn is_through_method(jump: &Instruction) -> bool {
    jump.memory_base() == Register::RAX && jump.memory_index() == Register::None
}

/// Code aligns the stack for a C function in a frame that lasts for just that call. `address` follows a `push rbp`.
fn end_of_leaf_call(address: u64, decode: &dyn Fn(u64) -> Instruction) -> Option<u64> {
    let sequence = std::iter::successors(Some(decode(address)), |last| Some(decode(last.next_ip())));
    let mut after_frame = sequence.skip(1).take(6);
    after_frame.next().filter(|it| (it.mnemonic(), it.op0_register()) == (Mnemonic::And, Register::RSP))?;
    after_frame.find(|it| it.mnemonic() == Mnemonic::Leave).map(|leave| leave.next_ip())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answer at each instruction in turn.
    fn answers(kind: Kind, instructions: &[&[u8]]) -> Vec<Option<usize>> {
        let code = instructions.concat();
        let decode = |at: u64| Decoder::with_ip(64, &code[at as usize..], at, DecoderOptions::NONE).decode();
        let starts = instructions.iter().scan(0, |next, bytes| Some(std::mem::replace(next, *next + bytes.len())));
        starts.map(|start| search(start as u64, kind, &decode)).collect()
    }

    const PUSH_RBP: &[u8] = &[0x55];
    const MOV_RBP_RSP: &[u8] = &[0x48, 0x89, 0xe5];
    const SUB_RSP: &[u8] = &[0x48, 0x83, 0xec, 0x10];
    const ADD_RSP: &[u8] = &[0x48, 0x83, 0xc4, 0x10];
    const ALIGN_RSP: &[u8] = &[0x48, 0x83, 0xe4, 0xf0];
    const POP_RBP: &[u8] = &[0x5d];
    const PUSH_RSI: &[u8] = &[0x56];
    const POP_RSI: &[u8] = &[0x5e];
    const INC_EAX: &[u8] = &[0xff, 0xc0];
    const CALL_RAX: &[u8] = &[0xff, 0xd0];
    const LEAVE: &[u8] = &[0xc9];
    const RET: &[u8] = &[0xc3];

    #[test]
    fn a_frame_exists_between_prologue_and_epilogue() {
        let method = [PUSH_RBP, MOV_RBP_RSP, SUB_RSP, INC_EAX, ADD_RSP, POP_RBP, RET];
        assert_eq!(answers(Kind::Compiled, &method), [Some(0), Some(1), None, None, None, None, Some(0)]);
    }

    #[test]
    fn pushes_and_loops_of_a_stub_are_followed() {
        let (leave_loop, repeat): (&[u8], &[u8]) = (&[0x74, 0x02], &[0xeb, 0xfa]);
        let stub = [PUSH_RSI, INC_EAX, leave_loop, repeat, POP_RSI, RET];
        assert_eq!(answers(Kind::Stub, &stub), [Some(0), Some(1), Some(1), Some(1), Some(1), Some(0)]);
    }

    #[test]
    fn a_leaf_call_is_no_prologue() {
        let call = [INC_EAX, PUSH_RBP, MOV_RBP_RSP, ALIGN_RSP, CALL_RAX, LEAVE];
        assert_eq!(answers(Kind::Compiled, &[&call[..], &[ADD_RSP, POP_RBP, RET]].concat())[..2], [None, None]);
        assert_eq!(answers(Kind::Compiled, &[&call[..], &[RET]].concat())[..2], [Some(0), Some(0)]);
    }
}
