//! Checks an allocation by running it on symbols.
//!
//! Each register and slot holds the set of values that it is known to equal, on every path. A safepoint empties
//! whatever holds a reference and is not in its map, as a moving collector would. Then every operand, every value of
//! a frame state and every entry of a map has to be where the allocation says.

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{Allocation, Assignment, Move, Place};
use crate::backend::lir::{Function, Instruction, Need, size_of_type};
use crate::backend::registers::{Register, RegisterSet};
use crate::ir::{Block, Table, Type, Value};

type Outcome = Result<(), String>;

#[derive(Clone, Default)]
struct Contents(HashMap<Place, SmallVec<[Value; 2]>>);

impl Contents {
    fn at(&self, place: Place) -> SmallVec<[Value; 2]> {
        match place {
            Place::Constant(value) => smallvec![value],
            _ => self.0.get(&place).cloned().unwrap_or_default(),
        }
    }

    fn expect(&self, place: Place, value: Value) -> Outcome {
        let found = self.at(place);
        if found.contains(&value) { Ok(()) } else { Err(format!("{place:?} holds {found:?}, not {value}")) }
    }

    fn forget(&mut self, register: Register) {
        self.0.remove(&Place::Register(register));
    }

    /// Keeps what holds in `other` too, and says whether anything went.
    fn intersect(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (&place, values) in &mut self.0 {
            let (count, allowed) = (values.len(), other.at(place));
            values.retain(|value| allowed.contains(value));
            changed |= values.len() != count;
        }
        changed
    }
}

/// Contents only shrink as paths are added, so a fault that is seen early is a fault in the end.
pub fn check(function: &Function, allocation: &Allocation) -> Outcome {
    let checker = Checker { function, allocation };
    let mut entries: Table<Block, Option<Contents>> = Table::filled(function.blocks.len(), None);
    let mut is_stale = Table::filled(function.blocks.len(), true);
    entries[function.graph.entry()] = Some(Contents::default());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &function.cfg.order {
            if !std::mem::take(&mut is_stale[block]) {
                continue;
            }
            let mut contents = entries[block].clone().expect("a block follows one of its predecessors");
            checker.block(block, &mut contents).map_err(|fault| format!("{block}: {fault}"))?;
            for to in function.graph.successors(block) {
                let arriving = checker.cross_edge(block, to, &contents);
                match &mut entries[to] {
                    Some(known) => is_stale[to] |= known.intersect(&arriving),
                    unknown => *unknown = Some(arriving),
                }
                changed |= is_stale[to];
            }
        }
    }
    Ok(())
}

struct Checker<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
}

impl Checker<'_> {
    fn block(&self, block: Block, contents: &mut Contents) -> Outcome {
        self.allocation.entry_moves[block].iter().for_each(|&step| self.apply(step, contents));
        for (instruction, assignment) in self.function.blocks[block].iter().zip(&self.allocation.blocks[block]) {
            assignment.moves.iter().for_each(|&step| self.apply(step, contents));
            self.constraints(instruction, assignment)
                .and_then(|()| self.instruction(instruction, assignment, contents))
                .map_err(|fault| format!("{fault}, at {instruction:?} with {:?}", assignment.uses))?;
        }
        Ok(())
    }

    fn apply(&self, step: Move, contents: &mut Contents) {
        match step {
            Move::Copy { from, to, ty, is_scratch_busy } => {
                let mut values = contents.at(from);
                values.retain(|value| size_of_type(self.function.type_of(*value)) <= size_of_type(ty));
                if !is_scratch_busy && !matches!((from, to), (Place::Register(_), _) | (_, Place::Register(_))) {
                    contents.forget(Register::SCRATCH);
                }
                contents.0.insert(to, values);
            }
            Move::Swap(first, second) => {
                let [first, second] = [first, second].map(Place::Register);
                let swapped = [(first, contents.at(second)), (second, contents.at(first))];
                contents.0.extend(swapped);
            }
        }
    }

    /// The registers are of the kinds that the instruction asks for, and apart where they must be.
    fn constraints(&self, instruction: &Instruction, assignment: &Assignment) -> Outcome {
        let mut own = instruction.clobbers;
        for &temporary in &assignment.temporaries {
            if own.contains(temporary) || assignment.result == Some(temporary) {
                return Err(format!("temporary {temporary:?} is shared"));
            }
            own |= temporary;
        }
        for (used, &place) in instruction.uses.iter().zip(&assignment.uses) {
            let bank = RegisterSet::for_type(self.function.type_of(used.value));
            let fits = match (used.need, place) {
                (Need::Fixed(register), _) => place == Place::Register(register),
                (Need::Alive, _) => true,
                (_, Place::Register(it)) => {
                    (bank - own).contains(it) && !(used.is_late && assignment.result == Some(it))
                }
                (need, _) => need == Need::Operand,
            };
            if !fits {
                return Err(format!("{place:?} does not suit {used:?}"));
            }
        }
        Ok(())
    }

    fn instruction(&self, instruction: &Instruction, assignment: &Assignment, contents: &mut Contents) -> Outcome {
        let check_state = |state, contents: &Contents| {
            let place = |value| self.allocation.place_at(self.function, assignment, value);
            self.function.values_of(state).iter().try_for_each(|&value| contents.expect(place(value), value))
        };
        for (used, &place) in instruction.uses.iter().zip(&assignment.uses).filter(|it| it.0.need != Need::Alive) {
            contents.expect(place, used.value)?;
        }
        instruction.null_check.map_or(Ok(()), |(state, _)| check_state(state, contents))?;

        let written = assignment.temporaries.iter().chain(&assignment.result).copied();
        written.chain(instruction.clobbers.iter()).chain([Register::SCRATCH]).for_each(|it| contents.forget(it));
        if instruction.is_safepoint() {
            self.move_objects(assignment, contents)?;
        }
        instruction.state.map_or(Ok(()), |state| check_state(state, contents))?;

        if let (Some(result), Some(register)) = (instruction.result, assignment.result) {
            let places = [Place::Register(register)].into_iter().chain(assignment.result_slot.map(Place::Stack));
            contents.0.extend(places.map(|place| (place, smallvec![result])));
        }
        Ok(())
    }

    fn move_objects(&self, assignment: &Assignment, contents: &mut Contents) -> Outcome {
        let has_reference = |values: &[Value]| values.iter().any(|&value| self.function.type_of(value) == Type::Ref);
        let map: Vec<Place> = self.allocation.references_at(self.function, assignment).collect();
        for (index, &place) in map.iter().enumerate() {
            if !has_reference(&contents.at(place)) || map[..index].contains(&place) {
                return Err(format!("{place:?} is in the map twice, or without a reference"));
            }
        }
        contents.0.retain(|place, values| {
            let is_narrow = values.iter().any(|&value| self.function.type_of(value) == Type::Narrow);
            !is_narrow && (!has_reference(values) || map.contains(place))
        });
        Ok(())
    }

    /// Phis take on their inputs. Dead values are forgotten, so that none is mistaken for its next instance.
    fn cross_edge(&self, from: Block, to: Block, contents: &Contents) -> Contents {
        let phis: Vec<_> = self.function.phi_inputs(from, to).collect();
        let is_live = |&value: &Value| self.allocation.liveness.blocks[to].demand_at_entry(value).is_some();
        let renamed = contents.0.iter().map(|(&place, values)| {
            let kept = values.iter().copied().filter(|value| phis.iter().all(|(phi, _)| phi != value));
            let gained = phis.iter().filter(|(_, input)| values.contains(input)).map(|&(phi, _)| phi);
            (place, kept.chain(gained).filter(is_live).collect::<SmallVec<_>>())
        });
        Contents(renamed.filter(|(_, values)| !values.is_empty()).collect())
    }
}

#[cfg(test)]
mod tests {
    use rung_abi::Low;
    use rung_abi::calls::RuntimeCall;
    use rung_abi::method::Method;
    use rung_masm::Cpu;

    use super::*;
    use crate::backend::allocate::allocate;
    use crate::backend::lower::lower;
    use crate::ir::{FrameState, Graph, Node, Op};

    /// Returns its argument after a call, which is instruction 1.
    fn reference_across_a_call() -> (Function, Allocation, Block) {
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the page is new and never freed, and all zeros is a `Method` once its class is not null.
        let method = unsafe {
            let page = libc::mmap(std::ptr::null_mut(), 4096, protection, flags | libc::MAP_32BIT, -1, 0);
            assert_ne!(page, libc::MAP_FAILED);
            page.byte_add(std::mem::offset_of!(Method, class)).cast::<u32>().write(page as u32 + 2048);
            Low::new(&*page.cast::<Method>())
        };
        let mut graph = Graph::new(method, None);
        let entry = graph.entry();
        let state = graph.states.push(FrameState { method, bci: 0, caller: None, slots: Vec::new(), lock: None });
        let argument = graph.append(entry, Node::new(Op::Parameter(0), Type::Ref, &[]));
        graph.append(entry, Node::new(Op::Runtime(RuntimeCall::Poll), Type::Void, &[]).with_state(state));
        graph.append(entry, Node::new(Op::Return, Type::Void, &[argument]));
        let function = lower(graph, Cpu::default());
        let allocation = allocate(&function);
        assert_eq!(check(&function, &allocation), Ok(()));
        (function, allocation, entry)
    }

    #[test]
    fn a_reference_that_a_map_leaves_out_is_lost() {
        let (function, mut allocation, entry) = reference_across_a_call();
        allocation.blocks[entry][1].snapshot.as_mut().unwrap().references.clear();
        assert!(check(&function, &allocation).unwrap_err().contains("holds [], not v0"));
    }

    #[test]
    fn a_map_may_not_list_a_slot_that_was_never_filled() {
        let (function, mut allocation, entry) = reference_across_a_call();
        allocation.blocks[entry][0].result_slot = None;
        assert!(check(&function, &allocation).unwrap_err().contains("without a reference"));
    }
}
