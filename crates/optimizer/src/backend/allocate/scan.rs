//! The scan itself: registers for each instruction in turn.

use smallvec::SmallVec;

use super::Snapshot;
use super::boundaries::LoopSummary;
use super::file::RegisterFile;
use super::liveness::{Demand, LiveSet, Liveness, NEVER, Outlook, UNLIKELY};
use crate::backend::lir::{Function, Instruction, Need};
use crate::backend::registers::{Register, RegisterSet};
use crate::ir::{Block, LoopId, Table, Type, Value};

/// How many phis and overwriting instructions a value looks through for the register that it will end up in.
const MAX_AFFINITY_DEPTH: usize = 8;

/// One of the copies that happen at once before an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub value: Value,
    /// Without a register, the value comes from its slot or is a constant.
    pub from: Option<Register>,
    /// Whether it is in its slot, whatever `from` is.
    pub is_stored: bool,
    pub to: Destination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    Register(Register),
    /// The slot of the value itself, or of a phi that it flows into.
    SlotOf(Value),
}

/// An instruction's registers, before slots are known.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub transfers: Vec<Transfer>,
    pub uses: SmallVec<[Option<Register>; 8]>,
    pub temporaries: SmallVec<[Register; 2]>,
    pub result: Option<Register>,
    pub snapshot: Option<Box<Snapshot>>,
}

pub struct Scanned {
    pub steps: Table<Block, Vec<Step>>,
    pub entries: Table<Block, RegisterFile>,
}

pub fn scan(function: &Function, liveness: &Liveness) -> Scanned {
    let (blocks, values) = (function.blocks.len(), function.graph.nodes.len());
    let mut scanner = Scanner {
        function,
        liveness,
        loops: LoopSummary::of_all(function, liveness),
        successor_of: affinities(function, liveness),
        entries: Table::filled(blocks, RegisterFile::default()),
        exits: Table::filled(blocks, None),
        usual_register: Table::filled(values, None),
        demands: Table::filled(values, Demand::NONE),
        live: LiveSet::new(function),
        file: RegisterFile::default(),
        spoken_for: RegisterSet::EMPTY,
    };
    let mut steps: Table<Block, Vec<Step>> = Table::filled(blocks, Vec::new());
    for &block in &function.cfg.order {
        steps[block] = scanner.block(block);
    }
    for &block in function.cfg.order.iter().filter(|&&block| function.graph[block].predecessors.len() > 1) {
        for &from in &function.graph[block].predecessors {
            assert_eq!(function.graph[from].successors.len(), 1, "{from} to {block} is a critical edge");
            steps[from].last_mut().expect("a block has a terminator").transfers = scanner.edge_transfers(from, block);
        }
    }
    Scanned { steps, entries: scanner.entries }
}

/// For each value, the one that it had best share a register with: the phi that it most often flows into, or else
/// the result that overwrites it.
fn affinities(function: &Function, liveness: &Liveness) -> Table<Value, Option<Value>> {
    let mut successor_of = Table::filled(function.graph.nodes.len(), None);
    let mut weights = Table::filled(function.graph.nodes.len(), 0.0);
    let mut offer = |value: Value, successor: Value, weight: f32| {
        if weight > weights[value] && value != successor && !function.is_constant(value) {
            (successor_of[value], weights[value]) = (Some(successor), weight);
        }
    };
    for &block in &function.cfg.order {
        for &from in &function.graph[block].predecessors {
            function.phi_inputs(from, block).for_each(|(phi, input)| offer(input, phi, function.frequency(from)));
        }
        for (instruction, outlook) in function.blocks[block].iter().zip(&liveness.blocks[block].outlooks) {
            if let Some(result) = instruction.result.filter(|_| instruction.overwrites_input())
                && let Some(death) = outlook.deaths.iter().find(|death| !death.is_late)
            {
                offer(death.value, result, function.frequency(block));
            }
        }
    }
    successor_of
}

pub(super) struct Scanner<'a> {
    pub function: &'a Function,
    pub liveness: &'a Liveness,
    pub loops: Table<LoopId, LoopSummary>,
    successor_of: Table<Value, Option<Value>>,
    pub entries: Table<Block, RegisterFile>,
    /// For the blocks that are done.
    pub exits: Table<Block, Option<RegisterFile>>,
    /// The register that each value had last, so that paths that meet tend to agree.
    usual_register: Table<Value, Option<Register>>,
    /// Current for the values in registers.
    demands: Table<Value, Demand>,
    live: LiveSet<'a>,
    pub file: RegisterFile,
    /// Registers that will be wanted for something else: they are handed out last.
    pub spoken_for: RegisterSet,
}

impl Scanner<'_> {
    fn block(&mut self, block: Block) -> Vec<Step> {
        let liveness = &self.liveness.blocks[block];
        self.live.clear();
        for &(value, demand) in &liveness.live_in {
            self.live.insert(value);
            self.demands[value] = demand;
        }
        self.enter(block);
        self.entries[block] = self.file;
        for (register, value) in self.entries[block].iter() {
            self.usual_register[value] = Some(register);
        }
        let instructions = &self.function.blocks[block];
        self.spoken_for = fixed_clobbers(instructions);
        if let Some(id) = self.function.cfg.loop_of(block) {
            self.spoken_for |= self.entries[self.function.cfg.loops[id].header].occupied();
        }
        let steps = instructions.iter().zip(&liveness.outlooks).map(|(it, outlook)| self.step(it, outlook)).collect();
        self.exits[block] = Some(self.file);
        steps
    }

    fn step(&mut self, instruction: &Instruction, outlook: &Outlook) -> Step {
        let before = self.file;
        let mut step = Step::default();
        (instruction.clobbers & before.occupied()).iter().for_each(|register| self.file.clear(register));
        let mut locked = instruction.clobbers;
        self.place_uses(instruction, outlook, &before, &mut locked, &mut step);
        for _ in 0..instruction.temporaries {
            let register = self.any_free(RegisterSet::GENERAL - locked);
            let register = register.unwrap_or_else(|| self.evict(RegisterSet::GENERAL - locked));
            locked |= register;
            step.temporaries.push(register);
        }
        for (used, &demand) in instruction.uses.iter().zip(&outlook.uses) {
            self.demands[used.value] = demand;
        }
        if let Some(result) = instruction.result {
            self.demands[result] = outlook.result.unwrap_or(Demand::NONE);
            let register = self.place_result(instruction, outlook, result, locked);
            locked |= register;
            step.result = Some(register);
        }
        for death in outlook.deaths.iter().filter(|death| !death.is_late) {
            self.live.remove(death.value);
        }
        if !instruction.is_call() {
            self.rehouse(&before, instruction.clobbers, locked);
        }
        self.record_transfers(instruction, &before, &mut step);
        if instruction.state.is_some() || instruction.null_check.is_some() {
            let live = if instruction.is_safepoint() { self.live.members() } else { &[] };
            let references = live.iter().copied().filter(|&it| self.function.type_of(it) == Type::Ref).collect();
            step.snapshot = Some(Box::new(Snapshot { file: self.file, references }));
        }

        for death in &outlook.deaths {
            self.live.remove(death.value);
            if let Some(register) = self.file.find(death.value) {
                self.file.clear(register);
            }
        }
        if let (Some(result), Some(register), Some(_)) = (instruction.result, step.result, outlook.result) {
            self.live.insert(result);
            self.assign(register, result, false);
        }
        step
    }

    fn place_uses(
        &mut self,
        instruction: &Instruction,
        outlook: &Outlook,
        before: &RegisterFile,
        locked: &mut RegisterSet,
        step: &mut Step,
    ) {
        for used in instruction.uses.iter().filter(|used| matches!(used.need, Need::Register | Need::Operand)) {
            *locked |= self.file.find(used.value).map_or(RegisterSet::EMPTY, RegisterSet::from);
        }
        for (used, after) in instruction.uses.iter().zip(&outlook.uses) {
            let value = used.value;
            if self.live.insert(value) || self.file.find(value).is_none() {
                let hint = after.hint.or(outlook.result.filter(|_| after.distance == NEVER).and_then(|it| it.hint));
                self.demands[value] = Demand { hint, ..*after };
            }
            let allowed = RegisterSet::for_type(self.function.type_of(value)) - *locked;
            let register = match used.need {
                Need::Fixed(register) => Some(register),
                Need::Alive => self.file.find(value),
                Need::Register | Need::Operand => self.file.find(value).or_else(|| {
                    // Memory will do for an operand, unless it is not there yet or will be wanted again soon. A
                    // constant is as cheap to read as to load first.
                    let insists = used.need == Need::Register || !before.has_stored(value);
                    let is_worth_loading = after.distance < UNLIKELY && !self.function.is_constant(value);
                    let free = (insists || is_worth_loading).then(|| self.best_free(value, allowed)).flatten();
                    let register = free.or_else(|| insists.then(|| self.evict(allowed)))?;
                    self.assign(register, value, before.has_stored(value));
                    *locked |= register;
                    Some(register)
                }),
            };
            step.uses.push(register);
        }
    }

    fn place_result(
        &mut self,
        instruction: &Instruction,
        outlook: &Outlook,
        result: Value,
        locked: RegisterSet,
    ) -> Register {
        if let Some(register) = instruction.result_register {
            return register;
        }
        let bank = RegisterSet::for_type(self.function.type_of(result));
        let dying =
            outlook.deaths.iter().filter(|death| !death.is_late).filter_map(|death| self.file.find(death.value));
        let dying: SmallVec<[Register; 4]> = dying.filter(|&register| bank.contains(register)).collect();
        let available = dying.iter().fold(bank - self.file.occupied() - locked, |set, &register| set | register);
        let overwritten = dying.first().copied().filter(|_| instruction.overwrites_input());
        self.wished(result, available)
            .or(overwritten)
            .or_else(|| self.least_wanted(available))
            .unwrap_or_else(|| self.evict(bank - locked))
    }

    /// Moves the values that an instruction's clobbers drove out into free registers.
    fn rehouse(&mut self, before: &RegisterFile, clobbers: RegisterSet, locked: RegisterSet) {
        for register in (clobbers & before.occupied()).iter() {
            let value = before.get(register).expect("the register is occupied");
            let is_stored = before.is_stored(register);
            let is_worth_it = !is_stored || self.demands[value].distance < NEVER;
            if is_worth_it && self.live.contains(value) && self.file.find(value).is_none() {
                let allowed = RegisterSet::for_type(self.function.type_of(value)) - locked;
                if let Some(home) = self.best_free(value, allowed) {
                    self.assign(home, value, is_stored);
                }
            }
        }
    }

    fn record_transfers(&self, instruction: &Instruction, before: &RegisterFile, step: &mut Step) {
        let mut transfer = |value, to| {
            let from = before.find(value);
            if from.map(Destination::Register) != Some(to) {
                step.transfers.push(Transfer { value, from, is_stored: before.has_stored(value), to });
            }
        };
        let early_state = instruction.null_check.map_or(&[][..], |(state, _)| self.function.values_of(state));
        for register in (before.occupied() | self.file.occupied()).iter() {
            let (old, new) = (before.get(register), self.file.get(register));
            if old == new {
                continue;
            }
            if let Some(old) = old.filter(|&old| !before.is_stored(register) && self.file.find(old).is_none())
                && (self.live.contains(old) || early_state.contains(&old))
            {
                transfer(old, Destination::SlotOf(old));
            }
            if let Some(new) = new {
                transfer(new, Destination::Register(register));
            }
        }
        for used in &instruction.uses {
            if let Need::Fixed(register) = used.need {
                transfer(used.value, Destination::Register(register));
            }
        }
    }

    pub fn assign(&mut self, register: Register, value: Value, is_stored: bool) {
        self.file.put(register, value, is_stored);
        self.usual_register[value] = Some(register);
        // The other inputs of a phi that has no register yet should meet this one.
        if let Some(successor) = self.successor_of[value] {
            self.usual_register[successor].get_or_insert(register);
        }
    }

    /// The best of the free registers among `allowed`.
    pub fn best_free(&self, value: Value, allowed: RegisterSet) -> Option<Register> {
        let free = allowed - self.file.occupied();
        self.wished(value, free).or_else(|| self.least_wanted(free))
    }

    fn any_free(&self, allowed: RegisterSet) -> Option<Register> {
        self.least_wanted(allowed - self.file.occupied())
    }

    fn least_wanted(&self, available: RegisterSet) -> Option<Register> {
        (available - self.spoken_for).pick().or_else(|| available.pick())
    }

    /// A register among `available` that would save a move later.
    pub fn wished(&self, value: Value, available: RegisterSet) -> Option<Register> {
        let chain = std::iter::successors(Some(value), |&value| self.successor_of[value]).take(MAX_AFFINITY_DEPTH);
        let usual = chain.filter_map(|value| self.usual_register[value]);
        let demand = self.demands[value];
        let (urgent, distant) = if demand.distance < UNLIKELY { (demand.hint, None) } else { (None, demand.hint) };
        urgent.into_iter().chain(usual).chain(distant).find(|&register| available.contains(register))
    }

    /// Frees the register among `allowed` whose value is needed last. One that needs no store counts double.
    fn evict(&mut self, allowed: RegisterSet) -> Register {
        let remoteness = |&(register, value): &(Register, Value)| {
            (self.demands[value].distance + 1) << u32::from(self.file.is_stored(register))
        };
        let victim = self.file.iter().filter(|&(register, _)| allowed.contains(register)).max_by_key(remoteness);
        let (register, _) = victim.expect("no instruction needs every register");
        self.file.clear(register);
        register
    }
}

/// The registers that instructions other than calls insist on.
pub fn fixed_clobbers(instructions: &[Instruction]) -> RegisterSet {
    let ordinary = instructions.split_last().map_or(&[][..], |(_, body)| body).iter().filter(|it| !it.is_call());
    ordinary.fold(RegisterSet::EMPTY, |set, instruction| set | instruction.clobbers)
}
