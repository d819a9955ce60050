//! Chooses the vector instructions for a loop.
//!
//! All values have the same number of lanes, so the widest type decides it: 8 for ints and floats, 4 with longs or
//! doubles. Bytes and shorts are widened to ints, unless the loop needs only their own bits: then 32 or 16 fit.

mod operands;
mod operations;

use hashbrown::HashMap;
use rung_classfile::BasicType;
use rung_events::NotVectorized;
use rung_masm::registers::*;
use rung_masm::{Avx, Size, Width};

use super::reductions::{Combination, Reduction};
use super::shape::{ElementAccess, Shape};
use super::{Fallible, Obstacle, registers};
use crate::ir::{Action, Element, Graph, Kernel, Op, Slot, Step, Type, Value};

/// Each takes a general register.
const MAX_STREAMS: usize = 8;
/// Accesses this close to each other share a stream.
const MAX_DISTANCE: u32 = 1 << 16;
/// Chooses a full vector's first and third long, which is where the halves of a packed result are.
const GATHER_HALVES: Avx = Avx::PermuteLongs(0b10_00);

pub(super) struct Selected {
    pub kernel: Kernel,
    pub reduction: Option<Reduction>,
    /// The first access of each stream.
    pub streams: Vec<ElementAccess>,
    /// Invariants, inductions and loads that do not move. The kernel wants each one's value on the first trip.
    pub scalars: Vec<Value>,
}

pub(super) fn select(graph: &mut Graph, shape: &Shape, reduction: Option<Reduction>) -> Fallible<Selected> {
    let mut attempt = |int_size: Size, lanes: u32| {
        let selected = Selected {
            kernel: Kernel { lanes, ..Kernel::default() },
            reduction,
            streams: Vec::new(),
            scalars: Vec::new(),
        };
        let (vectors, splats, increments) = Default::default();
        let section = Section::Turn;
        Selector { graph, shape, selected, int_size, vectors, splats, increments, section, slots: 0 }.run()
    };
    let mut sizes = shape.accesses.iter().map(|it| Size::from(it.access.ty));
    let narrow = sizes.next().filter(|&size| size < S32 && reduction.is_none() && sizes.all(|other| other == size));
    match narrow.and_then(|size| attempt(size, 32 >> size.shift()).ok()) {
        Some(selected) => Ok(selected),
        None => attempt(S32, 8).or_else(|_| attempt(S32, 4)),
    }
}

#[derive(Clone, Copy)]
enum Section {
    Setup,
    Turn,
    Finish,
}

struct Selector<'a> {
    graph: &'a mut Graph,
    shape: &'a Shape,
    selected: Selected,
    /// How much of an int a lane holds.
    int_size: Size,
    vectors: HashMap<Value, Slot>,
    splats: HashMap<Value, Slot>,
    /// The inductions in use, each with what a turn adds to it.
    increments: Vec<(Slot, Slot)>,
    section: Section,
    slots: usize,
}

impl Selector<'_> {
    fn run(mut self) -> Fallible<Selected> {
        let reduction = self.selected.reduction;
        let accumulator = reduction.map(|reduction| self.start_reduction(reduction)).transpose()?;
        // Only stores fix the order of the loads.
        for access in self.shape.accesses.iter().filter(|_| self.shape.has_stores()) {
            match access.is_store {
                true => self.store(access)?,
                false => _ = self.vector(access.node)?,
            }
        }
        if let Some((reduction, accumulator)) = reduction.zip(accumulator) {
            self.accumulate(reduction, accumulator)?;
        }
        for (induction, increment) in std::mem::take(&mut self.increments) {
            self.push(Action::Compute(Avx::Add(S32), self.width(Type::Int)), Some(induction), &[induction, increment]);
        }
        if let Some((reduction, accumulator)) = reduction.zip(accumulator) {
            self.selected.kernel.result = Some(self.combine_lanes(reduction, accumulator)?);
        }
        operands::fold_loads(&mut self.selected.kernel.turn);
        let fits = self.slots <= Slot::MAX.into()
            && self.selected.streams.len() <= MAX_STREAMS
            && registers::assign(&mut self.selected.kernel).is_some();
        if fits { Ok(self.selected) } else { Err(Obstacle(NotVectorized::TooComplex, None)) }
    }

    fn start_reduction(&mut self, Reduction { phi, combination, .. }: Reduction) -> Fallible<Slot> {
        let ty = self.lane_type(phi)?;
        let accumulator = self.in_setup(|this| match combination {
            Combination::Hash { .. } => {
                let last = this.constant(ty, (this.selected.kernel.lanes - 1).into());
                let (first, numbers) = (this.splat(phi), this.define(Action::NumberLanes(this.width(ty)), &[]));
                let is_last = this.compute(Avx::Equal(S32), ty, &[numbers, last]);
                this.compute(Avx::And, ty, &[first, is_last])
            }
            _ => {
                let identity = this.constant(ty, combination.identity(ty));
                this.compute(Avx::Move, ty, &[identity])
            }
        });
        self.vectors.insert(phi, accumulator);
        Ok(accumulator)
    }

    fn accumulate(&mut self, reduction: Reduction, accumulator: Slot) -> Fallible<()> {
        let next = match reduction.combination {
            Combination::Hash { factor, term } => {
                let term = self.vector(term)?;
                self.hash(accumulator, factor, self.selected.kernel.lanes, term)
            }
            _ => self.vector(reduction.next)?,
        };
        let width = self.width(self.graph[reduction.phi].ty);
        match self.selected.kernel.turn.last_mut().filter(|last| last.result == Some(next)) {
            Some(last) => last.result = Some(accumulator),
            None => self.push(Action::Compute(Avx::Move, width), Some(accumulator), &[next]),
        }
        Ok(())
    }

    /// `earlier * factor^trips + later`
    fn hash(&mut self, earlier: Slot, factor: i32, trips: u32, later: Slot) -> Slot {
        let weight = self.constant(Type::Int, factor.wrapping_pow(trips).into());
        let weighted = self.compute(Avx::Mul(S32), Type::Int, &[earlier, weight]);
        self.compute(Avx::Add(S32), Type::Int, &[weighted, later])
    }

    /// Folds the vector in half until one lane is left.
    fn combine_lanes(&mut self, reduction: Reduction, mut vector: Slot) -> Fallible<Slot> {
        self.section = Section::Finish;
        let ty = self.graph[reduction.phi].ty;
        let halves = [
            (self.width(ty) == Width::Full).then_some(Avx::PermuteLongs(0b11_10)),
            Some(Avx::ShuffleInts(0b11_10)),
            (ty == Type::Int).then_some(Avx::ShuffleInts(0b01)),
        ];
        for (upper_half, halvings) in halves.into_iter().flatten().zip(1..) {
            let upper = self.compute(upper_half, ty, &[vector]);
            vector = match reduction.combination {
                Combination::Hash { factor, .. } => {
                    self.hash(vector, factor, self.selected.kernel.lanes >> halvings, upper)
                }
                Combination::Extremum(relation) => self.extremum(relation, ty, vector, upper),
                Combination::Arithmetic(op) => {
                    self.arithmetic(op, ty, vector, upper).ok_or(unsupported(reduction.next))?
                }
            };
        }
        Ok(vector)
    }

    /// The value on each of a turn's trips.
    fn vector(&mut self, value: Value) -> Fallible<Slot> {
        if let Some(&known) = self.vectors.get(&value) {
            return Ok(known);
        }
        let (shape, ty) = (self.shape, self.lane_type(value)?);
        let vector = if let Some(step) = shape.step_of(value) {
            self.induction(value, step)?
        } else if let Some(&choice) = shape.choices.get(&value) {
            self.choice(value, ty, choice)?
        } else {
            match (self.graph[value].op, shape.accesses.iter().find(|access| access.node == value)) {
                (_, Some(access)) if access.moves => self.load(access, ty),
                (_, access) if access.is_some() || shape.is_invariant(value) => self.splat(value),
                (Op::Unary(op), _) => self.unary(value, op, ty)?,
                (Op::Binary(op), _) => self.binary(value, op, ty)?,
                _ => return Err(unsupported(value)),
            }
        };
        self.vectors.insert(value, vector);
        Ok(vector)
    }

    fn induction(&mut self, phi: Value, step: i64) -> Fallible<Slot> {
        self.require_whole_ints(phi)?;
        let (first, stride) = (self.splat(phi), self.constant(Type::Int, step));
        let induction = self.in_setup(|this| {
            let numbers = this.define(Action::NumberLanes(this.width(Type::Int)), &[]);
            let offsets = this.compute(Avx::Mul(S32), Type::Int, &[numbers, stride]);
            this.compute(Avx::Add(S32), Type::Int, &[first, offsets])
        });
        let increment = self.constant(Type::Int, step * i64::from(self.selected.kernel.lanes));
        self.increments.push((induction, increment));
        Ok(induction)
    }

    fn load(&mut self, access: &ElementAccess, ty: Type) -> Slot {
        let (from, to) = (Size::from(access.access.ty), self.size(ty));
        let signed = matches!(access.access.ty, BasicType::Byte | BasicType::Short);
        let op = if from == to { Avx::Move } else { Avx::Widen { from, to, signed } };
        let (element, result) = (Some(self.element(access)), self.new_slot());
        let action = Action::Compute(op, self.width(ty));
        self.selected.kernel.turn.push(Step { action, result: Some(result), sources: Default::default(), element });
        result
    }

    fn store(&mut self, access: &ElementAccess) -> Fallible<()> {
        let (value, size) = (self.graph[access.node].inputs[2], Size::from(access.access.ty));
        let mut vector = self.vector(self.without_truncation(value, size))?;
        if size < self.size(self.graph[value].ty) {
            let mask = self.constant(Type::Int, (1 << size.bits()) - 1);
            vector = self.compute(Avx::And, Type::Int, &[vector, mask]);
            vector = self.compute(Avx::Pack(S32), Type::Int, &[vector, vector]);
            if self.width(Type::Int) == Width::Full {
                vector = self.compute(GATHER_HALVES, Type::Int, &[vector]);
            }
            if size == S8 {
                vector = self.define(Action::Compute(Avx::Pack(S16), Width::Half), &[vector, vector]);
            }
        }
        let (element, action) = (Some(self.element(access)), Action::Store(self.selected.kernel.lanes << size.shift()));
        self.selected.kernel.turn.push(Step { action, result: None, sources: [vector][..].into(), element });
        Ok(())
    }

    fn element(&mut self, access: &ElementAccess) -> Element {
        let near = self.selected.streams.iter().zip(0..).find_map(|(first, stream)| {
            let distance = first.distance_to(self.graph, access).filter(|_| first.array == access.array)?;
            (distance.unsigned_abs() < MAX_DISTANCE).then_some(Element { stream, distance })
        });
        near.unwrap_or_else(|| {
            self.selected.streams.push(*access);
            self.selected.kernel.streams.push(access.access.ty.into());
            Element { stream: self.selected.streams.len() - 1, distance: 0 }
        })
    }

    /// The same in every lane.
    fn splat(&mut self, scalar: Value) -> Slot {
        if let Some(&known) = self.splats.get(&scalar) {
            return known;
        }
        let (arrival, ty) = (self.new_slot(), self.graph[scalar].ty);
        self.selected.scalars.push(scalar);
        self.selected.kernel.scalars.push(arrival);
        let splat = self.in_setup(|this| this.compute(Avx::Broadcast(this.size(ty)), ty, &[arrival]));
        self.splats.insert(scalar, splat);
        splat
    }

    fn constant(&mut self, ty: Type, bits: i64) -> Slot {
        let constant = self.graph.constant(ty, bits);
        self.splat(constant)
    }

    /// The value's type, if so many lanes of it fit a register.
    fn lane_type(&self, value: Value) -> Fallible<Type> {
        let ty = self.graph[value].ty;
        let fits = (ty.is_integer() || ty.is_float()) && self.selected.kernel.lanes << self.size(ty).shift() <= 32;
        if fits { Ok(ty) } else { Err(unsupported(value)) }
    }

    fn require_whole_ints(&self, node: Value) -> Fallible<()> {
        if self.int_size == S32 { Ok(()) } else { Err(unsupported(node)) }
    }

    fn size(&self, ty: Type) -> Size {
        match ty {
            Type::Int => self.int_size,
            Type::Float => S32,
            _ => S64,
        }
    }

    fn width(&self, ty: Type) -> Width {
        if self.selected.kernel.lanes << self.size(ty).shift() == 32 { Width::Full } else { Width::Half }
    }

    /// An instruction as wide as a vector of `ty`.
    fn compute(&mut self, op: Avx, ty: Type, sources: &[Slot]) -> Slot {
        self.define(Action::Compute(op, self.width(ty)), sources)
    }

    fn define(&mut self, action: Action, sources: &[Slot]) -> Slot {
        let result = self.new_slot();
        self.push(action, Some(result), sources);
        result
    }

    /// A kernel whose numbers run out is refused at the end.
    fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        (self.slots - 1) as Slot
    }

    fn push(&mut self, action: Action, result: Option<Slot>, sources: &[Slot]) {
        let Kernel { setup, turn, finish, .. } = &mut self.selected.kernel;
        let steps = match self.section {
            Section::Setup => setup,
            Section::Turn => turn,
            Section::Finish => finish,
        };
        steps.push(Step { action, result, sources: sources.into(), element: None });
    }

    fn in_setup(&mut self, make: impl FnOnce(&mut Self) -> Slot) -> Slot {
        let section = std::mem::replace(&mut self.section, Section::Setup);
        let slot = make(self);
        self.section = section;
        slot
    }
}

fn unsupported(node: Value) -> Obstacle {
    Obstacle(NotVectorized::Operation, Some(node))
}
