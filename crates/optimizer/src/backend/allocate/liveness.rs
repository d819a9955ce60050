//! Which values are live, and how soon each is needed in a register.
//!
//! Distances count instructions. An unlikely edge counts as many, and leaving a loop as very many, so the value that
//! is needed last is also the one whose reload runs least often. Constants are live only within a block.

use smallvec::SmallVec;

use crate::backend::lir::{Function, Instruction, Need};
use crate::backend::registers::{Register, bank_of};
use crate::ir::{Block, Edge, Table, Value};

/// Beyond this, a use lies behind an edge that is seldom taken.
pub const UNLIKELY: u32 = 400;
/// Beyond this, a use lies outside the current loop.
pub const OUTSIDE_LOOP: u32 = 1 << 20;
/// The value is only in frame states, or a call comes first: a register is of no use to it.
pub const NEVER: u32 = 1 << 30;

/// The next use of a value.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// From the start of the block.
    pub distance: u32,
    /// The register that a coming use insists on.
    pub hint: Option<Register>,
}

impl Demand {
    pub const NONE: Self = Self { distance: NEVER, hint: None };

    fn further(self, distance: u32) -> Self {
        Self { distance: self.distance.saturating_add(distance).min(NEVER), ..self }
    }
}

/// The last use of a value on all paths from an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Death {
    pub value: Value,
    /// Whether the value has to outlast the instruction itself.
    pub is_late: bool,
}

/// What comes after one instruction.
#[derive(Clone, Debug, Default)]
pub struct Outlook {
    /// In step with the instruction's uses.
    pub uses: SmallVec<[Demand; 4]>,
    /// `None` if there is no result, or nothing uses it.
    pub result: Option<Demand>,
    pub deaths: SmallVec<[Death; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockLiveness {
    /// Sorted. The block's own phis are included.
    pub live_in: Vec<(Value, Demand)>,
    pub outlooks: Vec<Outlook>,
    /// The most registers of each bank that the block would need if nothing were spilled.
    pub pressure: [usize; 2],
}

impl BlockLiveness {
    pub fn demand_at_entry(&self, value: Value) -> Option<Demand> {
        self.live_in.binary_search_by_key(&value, |entry| entry.0).ok().map(|index| self.live_in[index].1)
    }
}

pub struct Liveness {
    pub blocks: Table<Block, BlockLiveness>,
}

impl Liveness {
    pub fn compute(function: &Function) -> Self {
        let mut liveness = Self { blocks: Table::filled(function.blocks.len(), BlockLiveness::default()) };
        let mut walker = Walker {
            function,
            live: LiveSet::new(function),
            demands: Table::filled(function.graph.nodes.len(), Demand::NONE),
            next_call: NEVER,
        };
        let mut is_stale = Table::filled(function.blocks.len(), true);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in function.cfg.order.iter().rev() {
                if !std::mem::take(&mut is_stale[block]) {
                    continue;
                }
                let new = walker.walk(&liveness, block);
                let distances = |&(value, demand): &(Value, Demand)| (value, demand.distance);
                if !new.live_in.iter().map(distances).eq(liveness.blocks[block].live_in.iter().map(distances)) {
                    function.graph[block].predecessors.iter().for_each(|&from| is_stale[from] = true);
                    changed = true;
                }
                liveness.blocks[block] = new;
            }
        }
        liveness
    }
}

/// A set of values with constant-time changes, that counts its members by bank.
pub struct LiveSet<'a> {
    function: &'a Function,
    members: Vec<Value>,
    position: Table<Value, u32>,
    counts: [usize; 2],
}

impl<'a> LiveSet<'a> {
    pub fn new(function: &'a Function) -> Self {
        let position = Table::filled(function.graph.nodes.len(), 0);
        Self { function, members: Vec::new(), position, counts: [0; 2] }
    }

    pub fn members(&self) -> &[Value] {
        &self.members
    }

    pub fn contains(&self, value: Value) -> bool {
        self.members.get(self.position[value] as usize) == Some(&value)
    }

    /// Whether the value is new.
    pub fn insert(&mut self, value: Value) -> bool {
        let is_new = !self.contains(value);
        if is_new {
            self.position[value] = self.members.len() as u32;
            self.members.push(value);
            self.counts[bank_of(self.function.type_of(value))] += 1;
        }
        is_new
    }

    /// Whether the value was there.
    pub fn remove(&mut self, value: Value) -> bool {
        let was_member = self.contains(value);
        if was_member {
            let position = self.position[value];
            self.members.swap_remove(position as usize);
            if let Some(&moved) = self.members.get(position as usize) {
                self.position[moved] = position;
            }
            self.counts[bank_of(self.function.type_of(value))] -= 1;
        }
        was_member
    }

    pub fn clear(&mut self) {
        self.members.clear();
        self.counts = [0; 2];
    }
}

/// Walks one block backwards.
struct Walker<'a> {
    function: &'a Function,
    live: LiveSet<'a>,
    /// Meaningful for live values only.
    demands: Table<Value, Demand>,
    /// The position of the nearest call ahead.
    next_call: u32,
}

impl Walker<'_> {
    fn walk(&mut self, liveness: &Liveness, block: Block) -> BlockLiveness {
        let instructions = &self.function.blocks[block];
        self.live.clear();
        self.next_call = NEVER;
        for &edge in &self.function.graph[block].successors {
            self.add_successor(&liveness.blocks[edge.target], block, edge);
        }
        let mut pressure = self.live.counts;
        let mut outlooks = vec![Outlook::default(); instructions.len()];
        for (position, instruction) in instructions.iter().enumerate().rev() {
            let after = self.live.counts;
            self.step_over(instruction, position as u32, &mut outlooks[position]);
            let own = [usize::from(instruction.temporaries), 0];
            pressure = [0, 1].map(|bank| pressure[bank].max(after[bank].max(self.live.counts[bank]) + own[bank]));
        }
        let live_in = self.live.members().iter().filter(|&&value| !self.function.is_constant(value));
        let mut live_in: Vec<_> = live_in.map(|&value| (value, self.demand(value))).collect();
        live_in.sort_unstable_by_key(|entry| entry.0);
        BlockLiveness { live_in, outlooks, pressure }
    }

    fn add_successor(&mut self, successor: &BlockLiveness, block: Block, edge: Edge) {
        let cfg = &self.function.cfg;
        let leaves_loop = cfg.loop_of(block).is_some_and(|id| !cfg.is_in_loop(edge.target, id));
        let rarity = (8.0 / edge.probability.clamp(1e-3, 1.0)) as u32 - 8;
        let length = self.function.blocks[block].len() as u32 + rarity + if leaves_loop { OUTSIDE_LOOP } else { 0 };
        for &(value, demand) in &successor.live_in {
            self.add_demand(value, demand.further(length));
        }
        // An input may be another of these phis, so all go before any input comes.
        for &phi in &self.function.graph[edge.target].phis {
            self.live.remove(phi);
        }
        for (phi, input) in self.function.phi_inputs(block, edge.target) {
            if let Some(demand) = successor.demand_at_entry(phi).filter(|_| !self.function.is_constant(input)) {
                self.add_demand(input, demand.further(length));
            }
        }
    }

    fn add_demand(&mut self, value: Value, demand: Demand) {
        if self.live.insert(value) || demand.distance < self.demands[value].distance {
            self.demands[value] = demand;
        }
    }

    fn demand(&self, value: Value) -> Demand {
        let demand = self.demands[value];
        if self.live.contains(value) && demand.distance <= self.next_call { demand } else { Demand::NONE }
    }

    fn step_over(&mut self, instruction: &Instruction, position: u32, outlook: &mut Outlook) {
        if let Some(result) = instruction.result {
            outlook.result = self.live.contains(result).then(|| self.demand(result));
            self.live.remove(result);
        }
        if instruction.is_call() {
            self.next_call = position;
        }
        outlook.uses.extend(instruction.uses.iter().map(|used| self.demand(used.value)));

        let function = self.function;
        let uses = |is_late| instruction.uses.iter().filter(move |it| it.is_late == is_late).map(|it| it.value);
        let values = |state: Option<_>| state.map_or(&[][..], |state| function.values_of(state)).iter().copied();
        let late = uses(true).chain(values(instruction.state)).map(|value| Death { value, is_late: true });
        let early = uses(false).chain(values(instruction.null_check.map(|(state, _)| state)));
        for death in late.chain(early.map(|value| Death { value, is_late: false })) {
            if self.live.insert(death.value) {
                self.demands[death.value] = Demand::NONE;
                outlook.deaths.push(death);
            }
        }

        // The input that the result overwrites is best in the register that the result is wanted in.
        let mut inherited = outlook.result.filter(|_| instruction.overwrites_input()).and_then(|demand| demand.hint);
        for (used, after) in instruction.uses.iter().zip(&outlook.uses) {
            let dies = outlook.deaths.iter().any(|death| death.value == used.value && !death.is_late);
            let hint = match used.need {
                Need::Alive => continue,
                Need::Fixed(register) if instruction.is_call() || dies => Some(register),
                _ if dies => inherited.take(),
                _ => after.hint,
            };
            self.demands[used.value] = Demand { distance: position, hint };
        }
    }
}
