//! The arenas of one compile, and how nodes and blocks are made.

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;
use rung_abi::RootSlot;
use smallvec::SmallVec;

use super::{BinaryOp, CallId, Kernel, KernelId, VirtualId, VirtualShape};
use super::{Block, ClassRef, Facts, FrameState, Id, MethodRef, Op, StateId, SwitchId, Table, Type, Value};

/// An instruction, in one copy of its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub method: MethodRef,
    pub bci: u16,
    /// The inlined call whose body this is in.
    pub inside: Option<CallId>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub inputs: SmallVec<[Value; 4]>,
    pub state: Option<StateId>,
    pub facts: Facts,
    /// What the node was made for. It serves reports and profiles, and never decides what the node computes.
    pub origin: Option<Origin>,
}

impl Node {
    pub fn new(op: Op, ty: Type, inputs: &[Value]) -> Self {
        Self { op, ty, inputs: SmallVec::from_slice(inputs), state: None, facts: Facts::of_type(ty), origin: None }
    }

    pub fn with_state(self, state: StateId) -> Self {
        Self { state: Some(state), ..self }
    }

    pub fn with_facts(self, facts: Facts) -> Self {
        Self { facts, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub target: Block,
    /// The part of the block's executions that leave this way.
    pub probability: f32,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub phis: Vec<Value>,
    /// The terminator is last.
    pub nodes: Vec<Value>,
    /// In the order of the phis' inputs. There is at most one edge from one block to another.
    pub predecessors: SmallVec<[Block; 2]>,
    pub successors: SmallVec<[Edge; 2]>,
    /// Executions for each entry into the compiled code.
    pub frequency: f32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SwitchTable {
    /// `(key, index of the successor)`, sorted by key. Any other key goes to successor 0.
    pub cases: Vec<(i32, u32)>,
}

impl SwitchTable {
    pub fn successor_for(&self, key: i32) -> usize {
        self.cases.binary_search_by_key(&key, |case| case.0).map_or(0, |found| self.cases[found].1 as usize)
    }
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub method: MethodRef,
    /// The loop header at which OSR code is entered.
    pub osr_bci: Option<u16>,
    pub nodes: Table<Value, Node>,
    pub blocks: Table<Block, BlockData>,
    pub states: Table<StateId, FrameState>,
    pub switches: Table<SwitchId, SwitchTable>,
    pub virtuals: Table<VirtualId, VirtualShape>,
    pub kernels: Table<KernelId, Kernel>,
    /// Becomes [`rung_abi::code::OptimizedTables::traces`].
    pub traces: Vec<Vec<(MethodRef, u16)>>,
    /// The origin of new nodes that bring none of their own.
    pub origin: Option<Origin>,
    pub(super) replacements: Table<Value, Option<Value>>,
    pub(super) has_replacements: bool,
    constants: HashMap<(Op, Type), Value>,
}

impl Graph {
    /// A graph with an empty entry block.
    pub fn new(method: MethodRef, osr_bci: Option<u16>) -> Self {
        let (nodes, blocks, states, switches, virtuals, replacements, constants) = Default::default();
        let mut graph = Self {
            method,
            osr_bci,
            nodes,
            blocks,
            states,
            switches,
            virtuals,
            kernels: Table::default(),
            traces: Vec::new(),
            origin: None,
            replacements,
            has_replacements: false,
            constants,
        };
        graph.new_block(1.0);
        graph
    }

    /// It has no predecessors.
    pub fn entry(&self) -> Block {
        Block::from_index(0)
    }

    pub fn new_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData { frequency, ..BlockData::default() })
    }

    /// Makes a node that is in no block yet.
    pub fn add(&mut self, node: Node) -> Value {
        self.replacements.push(None);
        self.nodes.push(Node { origin: node.origin.or(self.origin), ..node })
    }

    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.add(node);
        self[block].nodes.push(value);
        value
    }

    pub fn add_phi(&mut self, block: Block, ty: Type, inputs: &[Value]) -> Value {
        let phi = self.add(Node::new(Op::Phi, ty, inputs));
        self[block].phis.push(phi);
        phi
    }

    /// Ends `block`. The caller gives the successors' phis their inputs.
    pub fn terminate(&mut self, block: Block, terminator: Node, successors: &[(Block, f32)]) {
        self.append(block, terminator);
        for &(target, probability) in successors {
            self[block].successors.push(Edge { target, probability });
            self[target].predecessors.push(block);
        }
    }

    pub fn jump(&mut self, from: Block, to: Block) {
        self.terminate(from, Node::new(Op::Jump, Type::Void, &[]), &[(to, 1.0)]);
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].nodes.last().expect("a finished block has a terminator")
    }

    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self[block].successors.iter().map(|edge| edge.target)
    }

    /// Which input of the phis of `to` comes from `from`.
    pub fn predecessor_index(&self, from: Block, to: Block) -> usize {
        self[to].predecessors.iter().position(|&block| block == from).expect("edges are recorded at both ends")
    }

    fn floating(&mut self, op: Op, ty: Type, facts: Facts) -> Value {
        if let Some(&known) = self.constants.get(&(op, ty)) {
            return known;
        }
        let value = self.add(Node::new(op, ty, &[]).with_facts(facts));
        self.constants.insert((op, ty), value);
        value
    }

    /// The constant with these bits; a 32-bit type takes the low half.
    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        let bits = if matches!(ty, Type::Int | Type::Float) { i64::from(bits as i32) } else { bits };
        let facts = if ty.is_integer() { Facts::range(bits, bits) } else { Facts::NONE };
        self.floating(Op::Const(bits), ty, facts)
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Type::Int, value.into())
    }

    pub fn null(&mut self) -> Value {
        self.constant(Type::Ref, 0)
    }

    pub fn class(&mut self, class: ClassRef) -> Value {
        self.floating(Op::Class(class), Type::Int, Facts::range(1, i32::MAX.into()))
    }

    /// The object in `slot`, which is an instance of just `class`.
    pub fn object(&mut self, slot: RootSlot, class: ClassRef) -> Value {
        self.floating(Op::Object(slot), Type::Ref, Facts::exactly(class))
    }

    /// The bits of an [`Op::Const`].
    #[inline]
    pub fn bits_of(&self, value: Value) -> Option<i64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    #[inline]
    pub fn class_of_constant(&self, value: Value) -> Option<ClassRef> {
        if let Op::Class(class) = self[value].op { Some(class) } else { None }
    }

    pub fn is_null(&self, value: Value) -> bool {
        self[value].op == Op::Const(0) && matches!(self[value].ty, Type::Ref | Type::Narrow)
    }

    /// An integer as an unrefined value plus a constant.
    pub fn as_wrapping_sum(&self, value: Value) -> (Value, i64) {
        let value = self.unrefined(value);
        let constant = matches!(self[value].op, Op::Binary(BinaryOp::Add)).then(|| self.bits_of(self.input(value, 1)));
        constant.flatten().map_or((value, 0), |constant| (self.unrefined(self.input(value, 0)), constant))
    }

    /// As [`Self::as_wrapping_sum`], where the sum cannot wrap.
    pub fn as_sum(&self, value: Value) -> (Value, i64) {
        let (base, constant) = self.as_wrapping_sum(value);
        let (facts, whole) = (&self[base].facts, Facts::of_type(self[base].ty));
        let extreme = if constant < 0 { facts.min } else { facts.max };
        let fits = extreme.checked_add(constant).is_some_and(|sum| (whole.min..=whole.max).contains(&sum));
        if fits { (base, constant) } else { (self.unrefined(value), 0) }
    }

    /// Whether the value is an object that this code allocates.
    pub fn is_fresh(&self, value: Value) -> bool {
        matches!(self[self.unrefined(value)].op, Op::New(_) | Op::NewArray)
    }

    /// Whether two references differ, by where they come from.
    pub fn are_distinct_objects(&self, a: Value, b: Value) -> bool {
        let (a, b) = (self.unrefined(a), self.unrefined(b));
        let is_older = |value: Value| matches!(self[value].op, Op::Object(_) | Op::Parameter(_) | Op::OsrSlot(_));
        let differs_from_fresh = |fresh, other| self.is_fresh(fresh) && (self.is_fresh(other) || is_older(other));
        let are_constants = matches!((self[a].op, self[b].op), (Op::Object(_), Op::Object(_)));
        a != b && (are_constants || differs_from_fresh(a, b) || differs_from_fresh(b, a))
    }

    /// The value without its refinements. Equal results mean the same value at run time.
    #[inline]
    pub fn unrefined(&self, value: Value) -> Value {
        let mut value = self.resolve(value);
        while matches!(self[value].op, Op::Refine) {
            value = self.resolve(self[value].inputs[0]);
        }
        value
    }
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $item:ty,)*) => {$(
        impl Index<$id> for Graph {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id]
            }
        }

        impl IndexMut<$id> for Graph {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id]
            }
        }
    )*};
}

index_by! {
    Value => nodes: Node,
    Block => blocks: BlockData,
    StateId => states: FrameState,
}
