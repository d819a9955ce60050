//! Random programs over a set of variables, built straight into SSA form.

use rung_abi::BasicType;
use rung_abi::code::Trap;
use rung_events::TrapReason;
use rung_optimizer::ir::Type::{Double, Float, Int, Long, Ref, Void};
use rung_optimizer::ir::*;

use crate::world::{ELEMENTS, FIELDS, FIRST_OBJECTS, Metadata, SIGNATURE};

const NUMBERS: [Type; 6] = [Int, Int, Int, Long, Float, Double];

/// The graph, and the type and bits of each argument.
pub fn generate(seed: u64, statements: usize, metadata: Metadata) -> (Graph, Vec<(Type, u64)>) {
    let graph = Graph::new(metadata.callee, None);
    let (block, state) = (graph.entry(), seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1);
    let calls = seed % 4 != 1;
    let mut builder = Builder { graph, metadata, state, block, variables: Vec::new(), budget: statements, calls };
    let mut types = vec![Ref, Int, Long, Float, Double];
    (0..builder.below(statements.min(40))).for_each(|_| types.push(builder.any_type()));
    let (mut arguments, mut slot) = (Vec::new(), 0);
    for ty in types {
        let bits = if ty == Ref { 1 + builder.next() % FIRST_OBJECTS } else { builder.bits(ty) as u64 };
        arguments.push((ty, bits));
        let parameter = builder.node(Op::Parameter(slot), ty, &[]);
        builder.variables.push(parameter);
        slot += ty.slots() as u16;
    }
    builder.with_state(Op::StackCheck, Void, &[]);
    while builder.budget > 0 {
        builder.statement(0);
    }
    if seed.is_multiple_of(2) {
        builder.with_state(Op::Trap(builder.trap()), Void, &[]);
    } else {
        let result = builder.expression(Long, 3);
        builder.node(Op::Return, Void, &[result]);
    }
    (builder.graph, arguments)
}

struct Builder {
    graph: Graph,
    metadata: Metadata,
    state: u64,
    block: Block,
    /// References among them are never null.
    variables: Vec<Value>,
    budget: usize,
    calls: bool,
}

impl Builder {
    fn next(&mut self) -> u64 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        self.state
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() >> 8) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn any_type(&mut self) -> Type {
        if self.below(4) == 0 { Ref } else { self.pick(&NUMBERS) }
    }

    fn bits(&mut self, ty: Type) -> i64 {
        let (wide, small) = (self.next() as i64, self.below(12) as i64 - 2);
        let real = self.pick(&[0.0, -0.0, 1.5, f64::NAN, f64::INFINITY, -1e30, small as f64, wide as f64 / 1e9]);
        match ty {
            Float => (real as f32).to_bits().into(),
            Double => real.to_bits() as i64,
            _ => self.pick(&[small, small, small, wide, wide >> 40, 0xff, 0xffff_ffff, i64::MIN, i32::MIN.into()]),
        }
    }

    fn node(&mut self, op: Op, ty: Type, inputs: &[Value]) -> Value {
        self.graph.append(self.block, Node::new(op, ty, inputs))
    }

    fn with_state(&mut self, op: Op, ty: Type, inputs: &[Value]) -> Value {
        let density = if matches!(op, Op::Trap(_)) { 4 } else { self.below(4) };
        let mut slots: Vec<_> =
            self.variables.clone().into_iter().map(|it| (self.below(4) < density).then_some(it)).collect();
        let (method, inner) = (self.metadata.callee, slots.split_off(slots.len() / 2));
        let caller = Some(self.graph.states.push(FrameState { method, bci: 0, caller: None, slots, lock: None }));
        // The machine finds a state, and so its types, by this bci.
        let bci = self.graph.states.len() as u16;
        let state = self.graph.states.push(FrameState { method, bci, caller, slots: inner, lock: None });
        self.graph.append(self.block, Node::new(op, ty, inputs).with_state(state))
    }

    fn trap(&self) -> Trap {
        Trap { reason: TrapReason::Unusual, invalidates: true, method: self.metadata.callee, bci: 0 }
    }

    fn variable(&mut self, ty: Type) -> usize {
        let fitting: Vec<usize> =
            (0..self.variables.len()).filter(|&it| self.graph[self.variables[it]].ty == ty).collect();
        self.pick(&fitting)
    }

    fn leaf(&mut self, ty: Type) -> Value {
        match (self.below(4), ty) {
            (0, Ref) => self.graph.object(self.metadata.root, self.metadata.classes[0]),
            (0, _) => {
                let bits = self.bits(ty);
                self.graph.constant(ty, bits)
            }
            _ => {
                let variable = self.variable(ty);
                self.variables[variable]
            }
        }
    }

    fn expression(&mut self, ty: Type, depth: usize) -> Value {
        if depth == 0 {
            return self.leaf(ty);
        }
        let depth = self.below(depth);
        match self.below(8) {
            0 if !ty.is_float() => {
                let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
                let (a, b) = if ty == Int && depth == 0 { (self.graph.int(1), self.graph.int(0)) } else { (a, b) };
                let (test, left, right) = self.test(depth);
                self.node(Op::Select(test), ty, &[left, right, a, b])
            }
            _ if ty == Ref => self.leaf(ty),
            1 | 2 => {
                let (access, place) = self.place(ty);
                self.node(Op::Load(access), ty, &place)
            }
            3 => self.unary(ty, depth),
            _ => self.binary(ty, depth),
        }
    }

    fn unary(&mut self, ty: Type, depth: usize) -> Value {
        use UnaryOp::*;
        let others: Vec<Type> = NUMBERS.into_iter().filter(|&other| other != ty).collect();
        let (other, integer) = (self.pick(&others), self.pick(&[Int, Long]));
        let mut choices = vec![(Negate, ty), (Convert, other), (Convert, other)];
        match ty {
            Int if other != Int && self.below(4) == 0 => {
                let inputs = [self.expression(other, depth), self.expression(other, depth)];
                let nan_is_greater = self.below(2) == 0;
                return self.node(Op::Compare { nan_is_greater }, Int, &inputs);
            }
            Int => {
                choices.extend([BasicType::Byte, BasicType::Char, BasicType::Short].map(|to| (Truncate(to), Int)));
                choices.extend([(BitCount, integer), (LeadingZeros, integer), (TrailingZeros, integer)]);
            }
            Long => choices.push((ReverseBytes, ty)),
            Float => choices.push((Reinterpret, Int)),
            _ => choices.extend([(Reinterpret, Long), (Sqrt, ty), (Abs, ty), (Floor, ty), (Ceil, ty), (Rint, ty)]),
        }
        let (op, from) = self.pick(&choices);
        let input = self.expression(from, depth);
        self.node(Op::Unary(op), ty, &[input])
    }

    fn binary(&mut self, ty: Type, depth: usize) -> Value {
        use BinaryOp::*;
        let integer_ops =
            [Add, Add, Add, Sub, Mul, Div, Rem, Shl, Shl, Shr, Ushr, And, And, Or, Xor, RotateLeft, MulHigh];
        let op = match self.pick(if ty.is_float() { &integer_ops[..6 + usize::from(self.calls)] } else { &integer_ops })
        {
            MulHigh if ty == Int => Mul,
            op => op,
        };
        let left = self.expression(ty, depth);
        let mut right = self.expression(if matches!(op, Shl | Shr | Ushr | RotateLeft) { Int } else { ty }, depth);
        if matches!(op, Div | Rem) && !ty.is_float() {
            let one = self.graph.constant(ty, 1);
            right = self.node(Op::Binary(Or), ty, &[right, one]);
        }
        self.node(Op::Binary(op), ty, &[left, right])
    }

    fn place(&mut self, ty: Type) -> (Access, Vec<Value>) {
        let object = self.leaf(Ref);
        let access =
            |(ty, offset), shift| Access { ty, offset: offset as i32, shift, alias: Alias::Any, order: Order::Plain };
        if ty == Int && self.below(3) == 0 {
            let inputs = [self.leaf(Int), self.graph.int(3), self.graph.int(4)];
            let mut index = self.node(Op::Binary(BinaryOp::And), Int, &inputs[..2]);
            self.graph[index].facts = Facts::range(0, 3);
            if self.below(2) == 0 {
                index = self.node(Op::Binary(BinaryOp::Add), Int, &[index, inputs[2]]);
            }
            return (access((BasicType::Int, ELEMENTS), 2), vec![object, index]);
        }
        let fields: Vec<(BasicType, usize)> = FIELDS.into_iter().filter(|field| Type::of(field.0) == ty).collect();
        (access(self.pick(&fields), 0), vec![object])
    }

    fn test(&mut self, depth: usize) -> (Test, Value, Value) {
        use Condition::*;
        let (ty, coin) = (self.any_type(), self.below(2) == 0);
        let (left, right) = (self.expression(ty, depth), self.expression(ty, depth));
        let conditions = [Eq, Ne, Lt, Ge, Gt, Le, Below, AboveEq, Above, BelowEq];
        match ty {
            Ref if self.below(2) == 0 => {
                let class = self.node(Op::Load(Access::CLASS), Int, &[left]);
                let choice = self.below(4);
                let target = match self.metadata.classes.get(choice) {
                    Some(&known) => self.graph.class(known),
                    None => self.node(Op::Load(Access::CLASS), Int, &[right]),
                };
                (Test::Subtype { expected: coin }, class, target)
            }
            Ref => (Test::Compare(self.pick(&conditions[..2])), left, right),
            Float | Double => (Test::Float { condition: self.pick(&conditions[..6]), if_unordered: coin }, left, right),
            _ => (Test::Compare(self.pick(&conditions)), left, if coin { right } else { self.graph.constant(ty, 0) }),
        }
    }

    fn assign(&mut self, value: Value) {
        let variable = self.variable(self.graph[value].ty);
        self.variables[variable] = value;
    }

    fn statement(&mut self, nesting: usize) {
        self.budget = self.budget.saturating_sub(1);
        let ty = self.any_type();
        match self.below(24) {
            0..=2 if nesting < 4 => self.branch(nesting),
            3 if nesting < 4 => self.switch(nesting),
            4 | 5 if nesting < 3 => self.repeat(nesting),
            6 | 7 if self.calls => self.call(nesting),
            8 => _ = self.with_state(Op::Poll, Void, &[]),
            9 => self.allocate(),
            10 => self.follow_reference(),
            11..=13 => self.store(ty),
            14 => {
                let (a, b) = (self.variable(ty), self.variable(ty));
                self.variables.swap(a, b);
            }
            15 if self.below(self.budget + 1) < 8 => {
                let (test, left, right) = self.test(2);
                self.with_state(Op::Guard(test, self.trap()), Void, &[left, right]);
            }
            _ => {
                let value = self.expression(ty, 4);
                self.assign(value);
            }
        }
    }

    fn store(&mut self, ty: Type) {
        let (access, mut inputs) = self.place(ty);
        let mut value = self.expression(ty, 2);
        if ty == Ref && self.budget < 4 {
            let (access, place) = self.place(Ref);
            value = self.node(Op::Load(access), Ref, &place);
        }
        match (access.ty, self.below(4)) {
            (BasicType::Int | BasicType::Long, 0) => {
                let old = self.node(Op::Load(access), ty, &inputs);
                let op = self.pick(&[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor]);
                value = self.node(Op::Binary(op), ty, &[old, value]);
            }
            (BasicType::Int | BasicType::Long, 1) => {
                use AtomicOp::*;
                let op = self.pick(&[CompareAndSet, CompareAndExchange, GetAndAdd, GetAndSet]);
                if matches!(op, CompareAndSet | CompareAndExchange) {
                    inputs.push(self.expression(ty, 1));
                }
                inputs.push(value);
                let result = self.node(Op::Atomic(op, access), if op == CompareAndSet { Int } else { ty }, &inputs);
                return self.assign(result);
            }
            _ => {}
        }
        inputs.push(value);
        self.node(Op::Store { access, marks_card: ty == Ref }, Void, &inputs);
    }

    fn allocate(&mut self) {
        let class = self.metadata.classes[self.below(2)];
        let object = self.with_state(Op::New(class), Ref, &[]);
        for _ in 0..self.below(4) {
            let ty = self.any_type();
            let (access, mut inputs) = self.place(ty);
            inputs[0] = object;
            inputs.push(self.leaf(ty));
            self.node(Op::Store { access, marks_card: false }, Void, &inputs);
        }
        self.assign(object);
    }

    /// Loads a reference, which near the end of the program may be null, and reads through it.
    fn follow_reference(&mut self) {
        let (access, place) = self.place(Ref);
        if self.budget > 4 {
            let value = self.leaf(Ref);
            self.node(Op::Store { access, marks_card: true }, Void, &[place[0], value]);
        }
        let (object, null) = (self.node(Op::Load(access), Ref, &place), self.graph.null());
        self.variables.push(object);
        self.with_state(Op::Guard(Test::NE, self.trap()), Void, &[object, null]);
        self.variables.pop();
        let (access, mut place) = self.place(Long);
        place[0] = object;
        let field = self.node(Op::Load(access), Long, &place);
        self.assign(field);
        if self.below(2) == 0 {
            self.assign(object);
        }
    }

    fn call(&mut self, nesting: usize) {
        let arguments = SIGNATURE.map(|ty| self.expression(ty, 1));
        let (target, id) = (CallTarget::Direct(self.metadata.callee), CallId::from_index(0));
        let result = self.with_state(Op::Call { target, id, effects: Effects::All }, Int, &arguments);
        if self.below(3) > 0 {
            return self.assign(result);
        }
        self.fork(Node::new(Op::Catch, Void, &[]), 2, nesting, |this, arm| {
            let value = if arm == 0 { result } else { this.node(Op::Exception, Ref, &[]) };
            this.assign(value);
        });
    }

    fn branch(&mut self, nesting: usize) {
        let (test, left, right) = self.test(3);
        self.fork(Node::new(Op::Branch(test), Void, &[left, right]), 2, nesting, |_, _| {});
    }

    fn switch(&mut self, nesting: usize) {
        let (arms, spacing) = (2 + self.below(4), self.pick(&[1, 1, 3, 1000]));
        let keys = 0..(arms + self.below(12)) as i32;
        let cases = keys.map(|key| (key * spacing - 2, key as u32 % arms as u32)).collect();
        let (table, key) = (self.graph.switches.push(SwitchTable { cases }), self.expression(Int, 2));
        self.fork(Node::new(Op::Switch(table), Void, &[key]), arms, nesting, |_, _| {});
    }

    fn fork(&mut self, terminator: Node, arms: usize, nesting: usize, mut begin: impl FnMut(&mut Self, usize)) {
        let frequency = self.graph[self.block].frequency;
        let weights: Vec<f32> = (0..arms).map(|_| self.pick(&[0.001, 0.1, 1.0, 1.0])).collect();
        let shares = weights.iter().map(|weight| weight / weights.iter().sum::<f32>());
        let edges: Vec<_> = shares.map(|share| (self.graph.new_block(frequency * share), share)).collect();
        self.graph.terminate(self.block, terminator, &edges);
        let (before, merge, mut ends) = (self.variables.clone(), self.graph.new_block(frequency), Vec::new());
        for (arm, &(block, _)) in edges.iter().enumerate() {
            (self.block, self.variables) = (block, before.clone());
            begin(self, arm);
            (0..self.below(4)).for_each(|_| self.statement(nesting + 1));
            self.graph.jump(self.block, merge);
            ends.push(self.variables.clone());
        }
        self.block = merge;
        for variable in 0..before.len() {
            let inputs: Vec<Value> = ends.iter().map(|end| end[variable]).collect();
            if inputs.iter().any(|&input| input != inputs[0]) {
                self.variables[variable] = self.graph.add_phi(merge, self.graph[inputs[0]].ty, &inputs);
            }
        }
    }

    /// A loop of a few turns, which may have a second way in, at its body. Only some variables carry changes round.
    fn repeat(&mut self, nesting: usize) {
        let frequency = self.graph[self.block].frequency;
        let [header, to_body, body, exit] = [5.0, 4.0, 4.0, 1.0].map(|turns| self.graph.new_block(frequency * turns));
        let (turns, one, zero) = (1 + self.below(3) as i32, self.graph.int(1), self.graph.int(0));
        let mut initial = self.variables.clone();
        initial.push(self.graph.int(turns));
        let carried: Vec<usize> =
            (0..initial.len()).filter(|&it| it + 1 == initial.len() || self.below(2) == 0).collect();
        let has_side_entry = self.below(6) == 0;
        if has_side_entry {
            let (test, left, right) = self.test(1);
            let [front, side] = [(); 2].map(|()| self.graph.new_block(frequency / 2.0));
            self.graph.terminate(
                self.block,
                Node::new(Op::Branch(test), Void, &[left, right]),
                &[(front, 0.5), (side, 0.5)],
            );
            self.graph.jump(side, body);
            self.block = front;
        }
        self.graph.jump(self.block, header);
        let mut at_header = initial.clone();
        carried
            .iter()
            .for_each(|&it| at_header[it] = self.graph.add_phi(header, self.graph[initial[it]].ty, &[initial[it]]));
        let test = Node::new(Op::Branch(Test::Compare(Condition::Gt)), Void, &[at_header[initial.len() - 1], zero]);
        let leaving = self.pick(&[0.2, 0.01]);
        self.graph.terminate(header, test, &[(to_body, 1.0 - leaving), (exit, leaving)]);
        self.graph.jump(to_body, body);
        self.variables = at_header.clone();
        for &it in carried.iter().filter(|_| has_side_entry) {
            self.variables[it] = self.graph.add_phi(body, self.graph[initial[it]].ty, &[initial[it], at_header[it]]);
        }

        let counter = self.variables.pop().unwrap();
        self.block = body;
        (0..1 + self.below(6)).for_each(|_| self.statement(nesting + 1));
        let counter = self.node(Op::Binary(BinaryOp::Sub), Int, &[counter, one]);
        self.variables.push(counter);
        carried.iter().for_each(|&it| self.graph[at_header[it]].inputs.push(self.variables[it]));
        self.graph.jump(self.block, header);
        at_header.pop();
        (self.block, self.variables) = (exit, at_header);
    }
}
