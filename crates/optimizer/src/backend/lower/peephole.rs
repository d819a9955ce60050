//! Improvements that span several instructions of a block.

use rung_abi::memory_map::NULL_GUARD;
use rung_masm::{AluOp, Cond};

use crate::backend::lir::{Address, Check, Instruction, Kind, Source};
use crate::ir::{Graph, Type, Value};

/// How many instructions either improvement looks ahead.
const WINDOW: usize = 48;

/// Drops each null guard that is followed by an access of the same object, and lets that access fault instead.
pub fn fold_null_checks(graph: &Graph, instructions: &mut Vec<Instruction>) {
    let mut is_folded = vec![false; instructions.len()];
    for index in 0..instructions.len() {
        let (guard, later) = instructions[index..].split_first_mut().expect("the index is in range");
        let Kind::Guard(Check::Compare(Cond::NotEqual, _, Source::Input(tested), Source::Imm(0)), trap) = guard.kind
        else {
            continue;
        };
        let object = guard.value_of(tested);
        // A signal is too slow for a trap that may be taken again and again.
        if !trap.invalidates || !matches!(graph[object].ty, Type::Ref | Type::Narrow) {
            continue;
        }
        let next = later.iter_mut().take(WINDOW).find(|instruction| !only_computes(instruction.kind));
        if let Some(access) = next
            && faulting_object(graph, access) == Some(object)
        {
            access.null_check = guard.state.map(|state| (state, trap));
            is_folded[index] = true;
        }
    }
    remove_marked(instructions, is_folded);
}

/// Whether the operation touches no memory and cannot fail.
fn only_computes(kind: Kind) -> bool {
    let is_plain = |source| !matches!(source, Source::Mem(_));
    match kind {
        Kind::Move(_) | Kind::Lea(_) | Kind::Shift(..) | Kind::Unary(_) | Kind::CurrentThread => true,
        Kind::Alu(_, left, right) | Kind::Multiply(left, right) => is_plain(left) && is_plain(right),
        Kind::Float(_, right) => is_plain(right),
        _ => false,
    }
}

/// The reference for which, if it is null, the instruction's first machine instruction faults.
fn faulting_object(graph: &Graph, instruction: &Instruction) -> Option<Value> {
    let address = match instruction.kind {
        Kind::Load(_, address) | Kind::Store(_, address, _) | Kind::Update(_, _, address, _) => address,
        Kind::Alu(op, _, Source::Mem(address)) if op != AluOp::Sub => address,
        Kind::Guard(check, _) | Kind::Branch(check) | Kind::Select(check, ..) | Kind::Flag(check) => match check {
            Check::Compare(_, _, Source::Mem(address), _) | Check::Compare(_, _, _, Source::Mem(address)) => address,
            Check::Bits(_, _, Source::Mem(address), _) => address,
            _ => return None,
        },
        _ => return None,
    };
    let object = match (address.base, address.index) {
        (Some(base), None) => instruction.value_of(base),
        (None, Some(narrow)) if graph[instruction.value_of(narrow)].ty == Type::Narrow => instruction.value_of(narrow),
        _ => return None,
    };
    usize::try_from(address.displacement).is_ok_and(|offset| offset + 8 <= NULL_GUARD.end).then_some(object)
}

/// Tells each allocation which of its words are about to be filled, and drops the stores of zero that follow it.
pub fn skip_needless_zeroing(instructions: &mut Vec<Instruction>) {
    if !instructions.iter().any(|instruction| matches!(instruction.kind, Kind::New { .. })) {
        return;
    }
    let mut is_needless = vec![false; instructions.len()];
    for index in 0..instructions.len() {
        let (allocation, later) = instructions[index..].split_first_mut().expect("the index is in range");
        if let (Kind::New { filled, .. }, Some(object)) = (&mut allocation.kind, allocation.result) {
            let bytes = bytes_stored_unseen(object, later.iter().zip(&mut is_needless[index + 1..]).take(WINDOW));
            *filled = (0..16).map(|word| u32::from((bytes >> (8 * word)) as u8 == u8::MAX) << word).sum();
        }
    }
    remove_marked(instructions, is_needless);
}

/// A bit for each of the object's first bytes that is written before the object can be read, by anyone. Marks the
/// stores that would write zero over zero.
fn bytes_stored_unseen<'a>(object: Value, later: impl Iterator<Item = (&'a Instruction, &'a mut bool)>) -> u128 {
    let mut bytes = 0;
    for (instruction, is_needless) in later.take_while(|(it, _)| it.state.is_none() && it.null_check.is_none()) {
        let uses = instruction.uses.iter().filter(|used| used.value == object).count();
        match (instruction.kind, uses) {
            (_, 0) | (Kind::MarkCard(_), _) => {}
            (
                Kind::Store(size, Address { base: Some(base), index: None, displacement: offset @ 0..=120, .. }, value),
                1,
            ) if instruction.value_of(base) == object => {
                let stored = ((1u128 << (1 << size.shift())) - 1) << offset;
                *is_needless = value == Source::Imm(0) && bytes & stored == 0;
                bytes |= if *is_needless { 0 } else { stored };
            }
            _ => break,
        }
    }
    bytes
}

fn remove_marked(instructions: &mut Vec<Instruction>, marks: Vec<bool>) {
    let mut marks = marks.into_iter();
    instructions.retain(|_| marks.next() == Some(false));
}
