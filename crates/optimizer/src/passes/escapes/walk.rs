//! One walk over the graph, and what it does with each node.

use hashbrown::HashMap;
use rung_abi::calls::RuntimeCall;
use rung_abi::code::{Trace, VirtualKind};
use rung_classfile::bytecode::{self, Operation};
use rung_classfile::{BasicType, descriptor};
use rung_events::Escape;
use smallvec::smallvec;

use super::Survey;
use super::commit::{Edit, Edits};
use super::heap::{Aliases, Moment, Object, Path, Presence};
use super::ledger::{Cause, Ledger, Lessons};
use super::loops::LoopStart;
use crate::context::Context;
use crate::ir::{Access, Alias, Block, Cfg, Condition, Effects, Facts, Graph, Node, Op, Order, StateId, Table, Test};
use crate::ir::{Type, UnaryOp, Value};

/// How many objects are followed at once, which keeps the walk linear.
pub(super) const MAX_OBJECTS: usize = 48;

pub(super) struct Walk<'w> {
    /// Gains nodes that are in no block yet, and is otherwise left as it is.
    pub graph: &'w mut Graph,
    pub cx: &'w Context<'w>,
    pub cfg: &'w Cfg,
    pub survey: &'w Survey,
    pub lessons: &'w mut Lessons,
    pub ledger: Ledger,
    pub edits: Vec<Edit>,
    pub aliases: Aliases,
    pub exits: Table<Block, Path>,
    pub loops: HashMap<Block, LoopStart>,
    /// For a phi and the way into its loop: the input, behind guards for its class.
    pub checked_inputs: HashMap<(Value, Block), Value>,
}

/// A point in the code: new nodes go before `node`.
#[derive(Clone, Copy)]
pub(super) struct At {
    pub block: Block,
    pub node: Value,
}

impl<'w> Walk<'w> {
    pub fn new(
        graph: &'w mut Graph,
        cx: &'w Context<'w>,
        cfg: &'w Cfg,
        survey: &'w Survey,
        lessons: &'w mut Lessons,
    ) -> Self {
        let aliases = Aliases(Table::filled(graph.nodes.len(), None));
        let exits = Table::filled(graph.blocks.len(), Path::default());
        let (ledger, edits, loops, checked_inputs) = Default::default();
        Self { graph, cx, cfg, survey, lessons, ledger, edits, aliases, exits, loops, checked_inputs }
    }

    pub fn run(mut self) -> (Edits, Ledger) {
        for &block in &self.cfg.order {
            let mut path = self.enter(block);
            for position in 0..self.graph[block].nodes.len() {
                self.visit(&mut path, At { block, node: self.graph[block].nodes[position] }, position);
            }
            self.exits[block] = path;
            if let [edge] = self.graph[block].successors[..]
                && self.cfg.is_retreating(block, edge.target)
            {
                self.come_round(block, edge.target);
            }
        }
        (Edits { list: self.edits, aliases: self.aliases }, self.ledger)
    }

    pub fn name(&self, value: Value) -> Value {
        self.aliases.name(value)
    }

    /// What a field holds once `value` is stored. An ordinary value keeps its own node, which may have more facts.
    pub fn operand(&self, path: &Path, value: Value) -> Value {
        if path.heap.get(self.name(value)).is_some() { self.name(value) } else { value }
    }

    fn visit(&mut self, path: &mut Path, at: At, position: usize) {
        let (op, state) = (self.graph[at.node].op, self.graph[at.node].state);
        if self.allocate(path, at, position) || (!path.heap.is_empty() && self.absorb(path, at)) {
            return;
        }
        // The state of a call lacks its arguments, that of a lock comes after it, and that of a throw only unwinds.
        let before = state.filter(|_| !matches!(op, Op::Call { .. } | Op::MonitorEnter | Op::Throw));
        self.note_resume(path, before);
        if !path.heap.is_empty() {
            self.use_inputs(path, at);
            if let Some(state) = state {
                self.edits.push(Edit::State(at.node, Moment { state, heap: path.heap.clone() }));
            }
        }
        let stored = if let Op::Store { access, .. } | Op::Atomic(_, access) = op { Some(access.alias) } else { None };
        if stored.is_some() || op.effects() != Effects::None {
            path.resume = None;
            path.heap.expose(|alias| Some(alias) == stored || op.effects().may_change(alias));
        }
        self.note_resume(path, state.filter(|_| op == Op::MonitorEnter));
    }

    fn note_resume(&self, path: &mut Path, state: Option<StateId>) {
        if let Some(state) = state {
            path.resume = Some(Moment { state, heap: path.heap.clone() });
        }
    }

    /// Starts to follow the object, if the node allocates one that is worth it.
    fn allocate(&mut self, path: &mut Path, at: At, position: usize) -> bool {
        let is_possible = matches!(self.graph[at.node].op, Op::New(_) | Op::NewArray | Op::Call { .. });
        let shape = is_possible.then(|| self.survey.shapes.of(at.node)).flatten();
        let Some(shape) = shape.filter(|_| !self.lessons.is_real(at.node)) else { return false };
        if path.heap.len() >= MAX_OBJECTS {
            path.heap.keep_only(self.survey.liveness.from(self.graph, at.block, position).map(|it| self.name(it)));
        }
        if path.heap.len() >= MAX_OBJECTS {
            self.lessons.keep_real(at.node, Escape::TooComplex.into());
            return false;
        }
        let fields = if shape.kind == VirtualKind::Box {
            smallvec![self.graph[at.node].inputs[0]]
        } else {
            self.note_resume(path, self.graph[at.node].state);
            shape.fields.iter().map(|field| self.graph.constant(field.ty(), 0)).collect()
        };
        let (shape, origin) = (shape.clone(), self.graph[at.node].origin);
        path.heap.insert(at.node, Object { shape, origin, presence: Presence::Absent, fields, stale: 0, locks: 0 });
        self.ledger.savings.push((at.node, self.graph[at.block].frequency.max(f32::MIN_POSITIVE)));
        self.edits.push(Edit::Delete(at.node));
        true
    }

    /// Does to a followed object what the node would, and says whether that makes the node needless.
    fn absorb(&mut self, path: &mut Path, at: At) -> bool {
        let Node { op, ref inputs, state, .. } = self.graph[at.node];
        let Some((&first, &last)) = inputs.first().zip(inputs.last()) else { return false };
        let name = self.name(first);
        let Some(object) = path.heap.get(name) else { return false };
        let is_absent = object.presence == Presence::Absent && object.shape.kind != VirtualKind::Box;
        match op {
            Op::Refine => self.aliases.0[at.node] = Some(name),
            Op::Load(access) => {
                let Some(value) = self.read(object, at.node, access) else { return false };
                self.aliases.0[at.node] = Some(self.name(value));
                if path.heap.get(value).is_none() {
                    self.edits.push(Edit::Forward(at.node, value));
                    return true;
                }
            }
            Op::Store { access, .. } if is_absent => {
                let Some(field) = self.field_of(object, at.node, access) else { return false };
                let value = self.operand(path, last);
                path.heap.change(name).fields[field] = self.as_stored(at, value, access.ty);
            }
            Op::MonitorEnter if is_absent => {
                path.heap.change(name).locks += 1;
                self.note_resume(path, state);
                self.edits.push(Edit::RemoveLock(at.node));
                return true;
            }
            Op::MonitorExit(_) if is_absent && object.locks > 0 => path.heap.change(name).locks -= 1,
            Op::Runtime(RuntimeCall::RecordTrace) if is_absent => {
                let Some(field) = object.shape.fields.iter().position(|field| field.is_trace()) else { return false };
                path.heap.change(name).fields[field] = self.deferred_trace(last, state);
            }
            _ => return false,
        }
        self.edits.push(Edit::Delete(at.node));
        true
    }

    fn read(&mut self, object: &Object, load: Value, access: Access) -> Option<Value> {
        match (access, object.shape.kind) {
            (Access::CLASS, _) => Some(self.graph.class(object.shape.class)),
            (Access::ARRAY_LENGTH, VirtualKind::Array { length }) => Some(self.graph.int(length as i32)),
            _ => {
                let field = self.field_of(object, load, access)?;
                let is_known = match object.presence {
                    Presence::Absent => true,
                    Presence::Maybe(_) => access.order == Order::Plain && !object.is_stale(field),
                    Presence::Present(_) => false,
                };
                is_known.then(|| object.fields[field])
            }
        }
    }

    fn field_of(&self, object: &Object, node: Value, access: Access) -> Option<usize> {
        if !matches!(access.alias, Alias::Element(_)) {
            return object.shape.position(access, None);
        }
        let index = self.name(self.graph.unrefined(*self.graph[node].inputs.get(1)?));
        object.shape.position(access, Some(self.graph.bits_of(self.graph.unrefined(index))? as i32))
    }

    /// What a load would read back.
    fn as_stored(&mut self, at: At, value: Value, ty: BasicType) -> Value {
        let (is_narrow, facts) =
            (matches!(ty, BasicType::Byte | BasicType::Char | BasicType::Short), Facts::of_basic(ty));
        if !is_narrow || self.graph[value].facts.is_within(&facts) {
            return value;
        }
        self.insert(at, Node::new(Op::Unary(UnaryOp::Truncate(ty)), Type::Int, &[value]).with_facts(facts))
    }

    /// A [`Trace`] that means anywhere in this code what `trace` means at `state`.
    fn deferred_trace(&mut self, trace: Value, state: Option<StateId>) -> Value {
        let Some(state) = state.filter(|_| self.graph.bits_of(trace) == Some(Trace::HERE.0.into())) else {
            return trace;
        };
        let frames: Vec<_> = self.graph.frames(state).map(|frame| (frame.method, frame.bci)).collect();
        let traces = &mut self.graph.traces;
        let index = traces.iter().position(|known| *known == frames).unwrap_or_else(|| {
            traces.push(frames);
            traces.len() - 1
        });
        self.graph.int(index as i32 + 1)
    }

    /// Gives a node that stays the real objects that it needs.
    fn use_inputs(&mut self, path: &mut Path, at: At) {
        let first = if self.settle_identity(path, at.node) { 2 } else { 0 };
        let mut has_resume = false;
        for index in first..self.graph[at.node].inputs.len() {
            let name = self.name(self.graph[at.node].inputs[index]);
            let Some(presence) = path.heap.get(name).map(|object| object.presence) else { continue };
            if !matches!(presence, Presence::Present(_)) && !std::mem::replace(&mut has_resume, true) {
                let before = self.state_before_call(at.node);
                self.note_resume(path, before);
            }
            let cause = Cause { why: self.escape(at.node, index, presence), at: self.graph[at.node].origin };
            let real = self.materialize(path, at, name, cause);
            self.edits.push(Edit::Input(at.node, index, real));
        }
        self.take_owed_locks(path, at);
    }

    /// Turns a comparison of references whose outcome is known into one of two constants.
    fn settle_identity(&mut self, path: &Path, node: Value) -> bool {
        let (Op::Branch(test) | Op::Guard(test, _) | Op::Select(test)) = self.graph[node].op else { return false };
        let [left, right] = [0, 1].map(|index| self.name(self.graph[node].inputs[index]));
        let differs = |name: Value, other: Value| {
            let is_unique = |it: &Object| it.presence == Presence::Absent && it.shape.kind != VirtualKind::Box;
            path.heap.get(name).is_some_and(|object| is_unique(object) || self.graph.is_null(other))
        };
        let is_same = left == right && path.heap.get(left).is_some();
        let is_known = is_same || differs(left, right) || differs(right, left);
        if !is_known || !matches!(test, Test::Compare(Condition::Eq | Condition::Ne)) {
            return false;
        }
        let (zero, other) = (self.graph.int(0), self.graph.int((!is_same).into()));
        self.edits.extend([Edit::Input(node, 0, zero), Edit::Input(node, 1, other)]);
        true
    }

    /// The state in which the interpreter would make the call, if the node has all that the instruction pops.
    fn state_before_call(&mut self, call: Value) -> Option<StateId> {
        let Node { op: Op::Call { .. }, state: Some(state), ref inputs, .. } = self.graph[call] else { return None };
        let mut frame = self.graph[state].clone();
        let flow = self.cx.host.flow(frame.method)?;
        let instruction = bytecode::decode(flow.code().bytes, frame.bci.into()).ok()?;
        let Operation::Invoke { kind, index } = instruction.operation else { return None };
        let popped = descriptor::parameter_slots(flow.pool().descriptor_of(index)?) + usize::from(kind.has_receiver());
        let depth = frame.slots.len() + popped;
        frame.slots.extend(inputs.iter().flat_map(|&it| [Some(it), None].into_iter().take(self.graph[it].ty.slots())));
        frame.slots.truncate(depth);
        (frame.slots.len() == depth).then(|| self.graph.states.push(frame))
    }

    fn escape(&self, user: Value, input: usize, presence: Presence) -> Escape {
        match self.graph[user].op {
            Op::Call { .. } | Op::Runtime(_) => Escape::Passed,
            Op::Return => Escape::Returned,
            Op::Throw => Escape::Thrown,
            Op::Store { access, .. } | Op::Atomic(_, access) if input > 0 => match access.alias {
                Alias::Static { .. } => Escape::StoredInStatic,
                _ => Escape::StoredInObject,
            },
            Op::Load(_) | Op::Store { .. } | Op::MonitorEnter if presence != Presence::Absent => {
                Escape::UsedAfterEscape
            }
            Op::Load(access) | Op::Store { access, .. } => match access.alias {
                Alias::Element(_) => Escape::VariableIndex,
                Alias::Vm => Escape::Identity,
                _ => Escape::RawAccess,
            },
            Op::Select(_) if input >= 2 => Escape::Merged,
            Op::Branch(_) | Op::Guard(..) | Op::Select(_) | Op::MonitorEnter | Op::MonitorExit(_) => Escape::Identity,
            _ => Escape::RawAccess,
        }
    }

    pub fn insert(&mut self, at: At, node: Node) -> Value {
        let value = self.graph.add(node);
        self.edits.push(Edit::Insert { before: at.node, node: value });
        value
    }
}
