//! The tables that tell the runtime where references and interpreter state are.

use rung_abi::code::{Location, OptimizedTables, ProbePlace, Scope, Site, SiteKind, Trap, VirtualObject};
use rung_masm::{Code, Label};
use smallvec::SmallVec;

use super::Allocated;
use crate::backend::allocate::{Allocation, Place};
use crate::backend::lir::Function;
use crate::ir::{Op, StateId, Table, Type, Value};

/// Where a site is, before the code has offsets.
struct Position {
    label: Label,
    /// How far after the label the return address lies.
    skip: u32,
    landing: Option<Label>,
}

pub(super) struct SiteTables<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    tables: OptimizedTables,
    positions: Vec<Position>,
    probes: Vec<(Label, Label)>,
    /// The scope that was last made for each state, which the next site can often share.
    last_scope: Table<StateId, Option<u32>>,
    /// The virtual objects of the site being made, with their indices.
    virtuals: Vec<(Value, u32)>,
}

impl<'a> SiteTables<'a> {
    pub fn new(function: &'a Function, allocation: &'a Allocation) -> Self {
        let last_scope = Table::filled(function.graph.states.len(), None);
        let (tables, positions, probes, virtuals) = Default::default();
        Self { function, allocation, tables, positions, probes, last_scope, virtuals }
    }

    /// A site after which the code goes on, and needs every live reference.
    pub fn add_call(&mut self, label: Label, at: Allocated<'a>, kind: SiteKind, landing: Option<Label>) {
        let references = self.allocation.references_at(self.function, at.assignment);
        let state = at.instruction.state.expect("a safepoint has a state");
        self.add(Position { label, skip: 0, landing }, at, state, kind, references.map(|place| (place, false)));
    }

    pub fn add_trap(&mut self, label: Label, at: Allocated<'a>, trap: Trap) {
        let state = at.instruction.state.expect("a trap has a state");
        self.add_exit(Position { label, skip: 0, landing: None }, at, state, trap);
    }

    pub fn add_probe(&mut self, at: Label, slow_path: Label) {
        self.probes.push((at, slow_path));
    }

    /// For the machine instruction at `label`.
    pub fn add_fault(&mut self, label: Label, at: Allocated<'a>, state: StateId, trap: Trap) {
        self.add_exit(Position { label, skip: 1, landing: None }, at, state, trap);
    }

    /// A site that the code never comes back from, where only the references in the state matter.
    fn add_exit(&mut self, position: Position, at: Allocated<'a>, state: StateId, trap: Trap) {
        let (function, allocation) = (self.function, self.allocation);
        let references = [Type::Ref, Type::Narrow].into_iter().flat_map(|ty| {
            let values = function.values_of(state).iter().filter(move |&&value| function.type_of(value) == ty);
            values.map(move |&value| (allocation.place_at(function, at.assignment, value), ty == Type::Narrow))
        });
        self.add(position, at, state, SiteKind::Trap(trap), references);
    }

    /// Each reference says whether it is narrow; those that are come last.
    fn add(
        &mut self,
        position: Position,
        at: Allocated<'_>,
        state: StateId,
        kind: SiteKind,
        references: impl Iterator<Item = (Place, bool)>,
    ) {
        let slots = &mut self.tables.reference_slots;
        let (start, mut reference_registers, mut narrow_registers, mut narrow_slots) = (slots.len(), 0, 0, 0);
        for (place, is_narrow) in references {
            match place {
                Place::Register(register) => {
                    reference_registers |= 1 << register.reg().number();
                    narrow_registers |= u16::from(is_narrow) << register.reg().number();
                }
                Place::Stack(offset) => {
                    slots.push(offset);
                    narrow_slots += u16::from(is_narrow);
                }
                Place::Constant(_) => {}
            }
        }
        let wide_end = slots.len() - usize::from(narrow_slots);
        slots[start..wide_end].sort_unstable();
        let mut reference_slots = start as u32..slots.len() as u32;
        if let Some(previous) = self.tables.sites.last().map(|site| site.reference_slots.clone())
            && slots[previous.start as usize..previous.end as usize] == slots[start..]
        {
            slots.truncate(start);
            reference_slots = previous;
        }
        self.virtuals.clear();
        let scope = self.scope(at, state);
        let (return_offset, landing_offset) = (0, None);
        let site = Site {
            return_offset,
            scope,
            reference_slots,
            reference_registers,
            narrow_registers,
            narrow_slots,
            kind,
            landing_offset,
        };
        self.tables.sites.push(site);
        self.positions.push(position);
    }

    fn scope(&mut self, at: Allocated<'_>, state: StateId) -> u32 {
        let frame = &self.function.graph[state];
        let caller = frame.caller.map(|caller| self.scope(at, caller));
        let mut locate = |value: &Option<Value>| value.map_or(Location::Dead, |value| self.location(at, value));
        let values: SmallVec<[Location; 16]> = frame.slots.iter().map(&mut locate).collect();
        let lock = locate(&frame.lock);
        let tables = &mut self.tables;
        let is_alike = |&index: &u32| {
            let known = &tables.scopes[index as usize];
            (known.caller, known.lock) == (caller, lock)
                && tables.values[known.slots.start as usize..known.slots.end as usize] == values[..]
        };
        let index = self.last_scope[state].filter(is_alike).unwrap_or_else(|| {
            let slots = tables.values.len() as u32..(tables.values.len() + values.len()) as u32;
            tables.values.extend_from_slice(&values);
            tables.scopes.push(Scope { method: frame.method, bci: frame.bci, caller, slots, lock });
            tables.scopes.len() as u32 - 1
        });
        self.last_scope[state] = Some(index);
        index
    }

    fn location(&mut self, at: Allocated<'_>, value: Value) -> Location {
        match self.function.graph[value].op {
            Op::Const(bits) => {
                i32::try_from(bits).map_or(Location::WideConstant(bits as u32, (bits >> 32) as u32), Location::Constant)
            }
            Op::Class(class) => Location::Constant(class.address() as i32),
            Op::Object(slot) => Location::Object(slot),
            Op::Virtual(_) => Location::Virtual(self.virtual_object(at, value)),
            Op::VirtualSum(addend) => match self.location(at, self.function.graph[value].inputs[0]) {
                Location::Register(number) => Location::RegisterPlus(number, addend),
                Location::Stack(offset) => Location::StackPlus(offset, addend),
                location => unreachable!("{value} adds to {location:?}"),
            },
            _ => match self.allocation.place_at(self.function, at.assignment, value) {
                Place::Register(register) if register.is_vector() => Location::Xmm(register.xmm().number()),
                Place::Register(register) => Location::Register(register.reg().number()),
                Place::Stack(offset) => Location::Stack(offset),
                Place::Constant(_) => unreachable!("{value} is not a constant"),
            },
        }
    }

    fn virtual_object(&mut self, at: Allocated<'_>, object: Value) -> u32 {
        if let Some(&(_, index)) = self.virtuals.iter().find(|entry| entry.0 == object) {
            return index;
        }
        let graph = &self.function.graph;
        let Op::Virtual(shape) = graph[object].op else { unreachable!("{object} was found to be virtual") };
        let shape = &graph.virtuals[shape];
        // It is entered before its fields, which may lead back to it.
        let index = self.tables.virtual_objects.len();
        self.virtuals.push((object, index as u32));
        let (class, kind, lock_count) = (shape.class, shape.kind, shape.lock_count);
        self.tables.virtual_objects.push(VirtualObject { class, kind, fields: Vec::new(), lock_count });
        let fields = shape.fields.iter().zip(&graph[object].inputs);
        let fields = fields.map(|(&(offset, ty), &value)| (offset, ty, self.location(at, value)));
        self.tables.virtual_objects[index].fields = fields.collect();
        index as u32
    }

    pub fn finish(mut self, code: &Code) -> OptimizedTables {
        for (site, position) in self.tables.sites.iter_mut().zip(self.positions) {
            site.return_offset = code.offset_of(position.label) + position.skip;
            site.landing_offset = position.landing.map(|label| code.offset_of(label));
        }
        let place = |&(at, slow)| ProbePlace {
            offset: code.offset_of(at),
            slow_path: code.offset_of(slow),
            first_byte: code.byte_at(at),
        };
        self.tables.probes = self.probes.iter().map(place).collect();
        self.tables.traces.clone_from(&self.function.graph.traces);
        debug_assert!(self.tables.sites.is_sorted_by(|a, b| a.return_offset < b.return_offset));
        self.tables
    }
}
