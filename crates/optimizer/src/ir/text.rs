//! The text form of a graph, for dumps and tests.

use std::fmt::{self, Display, Formatter};

use super::{Access, Alias, Cfg, Facts, Graph, Op, Order, StateId, Test, Type, Value};

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for block in Cfg::reverse_postorder(self) {
            let data = &self[block];
            writeln!(f, "{block}: from {:?}, frequency {:.3}", data.predecessors, data.frequency)?;
            for &value in data.phis.iter().chain(&data.nodes).filter(|&&value| !self.is_replaced(value)) {
                writeln!(f, "    {}", self.describe(value))?;
            }
            for edge in &data.successors {
                writeln!(f, "      -> {} {:.1}%", edge.target, edge.probability * 100.0)?;
            }
        }
        Ok(())
    }
}

impl Graph {
    /// One node on one line.
    pub fn describe(&self, value: Value) -> String {
        let node = &self[value];
        let mut line = if node.ty == Type::Void { format!("{value}: ") } else { format!("{value}: {:?} = ", node.ty) };
        line += &format!("{}({})", node.op, self.operands(node.inputs.iter().map(|&input| Some(input))));
        if node.facts != Facts::of_type(node.ty) {
            line += &format!(" {{{}}}", node.facts);
        }
        if let Some(state) = node.state {
            line += &self.describe_state(state);
        }
        line
    }

    fn describe_state(&self, state: StateId) -> String {
        let frame = &self[state];
        let lock = frame.lock.map(|lock| format!(" lock {}", self.operand(lock))).unwrap_or_default();
        let caller = frame.caller.map(|caller| format!(" in {caller}")).unwrap_or_default();
        format!("  {state} {:?}@{} [{}]{lock}{caller}", frame.method, frame.bci, self.operands(frame.slots.clone()))
    }

    fn operands(&self, values: impl IntoIterator<Item = Option<Value>>) -> String {
        let texts = values.into_iter().map(|value| value.map_or_else(|| "_".to_owned(), |value| self.operand(value)));
        texts.collect::<Vec<_>>().join(", ")
    }

    fn operand(&self, value: Value) -> String {
        let value = self.resolve(value);
        match (self[value].op, self[value].ty) {
            (Op::Const(_), Type::Ref | Type::Narrow) => "null".to_owned(),
            (Op::Const(bits), Type::Long) => format!("{bits}L"),
            (Op::Const(bits), Type::Float) => format!("{:?}f", f32::from_bits(bits as u32)),
            (Op::Const(bits), Type::Double) => format!("{:?}", f64::from_bits(bits as u64)),
            (Op::Const(bits), _) => bits.to_string(),
            (Op::Object(slot), _) => format!("object {:#x}", slot.address()),
            (Op::Class(class), _) => format!("class {class:?}"),
            (Op::Virtual(_), _) => format!("virtual {value}{:?}", self[value].inputs),
            _ => value.to_string(),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unary(op) => write!(f, "{op:?}"),
            Self::Binary(op) => write!(f, "{op:?}"),
            Self::Select(test) => write!(f, "Select {test}"),
            Self::Branch(test) => write!(f, "Branch {test}"),
            Self::Guard(test, trap) => write!(f, "Guard {:?} unless {test}", trap.reason),
            Self::Trap(trap) => write!(f, "Trap {:?}", trap.reason),
            Self::Load(access) => write!(f, "Load {access}"),
            Self::Store { access, marks_card } => write!(f, "Store {access}{}", if *marks_card { " card" } else { "" }),
            Self::Atomic(op, access) => write!(f, "{op:?} {access}"),
            Self::Call { target, .. } => write!(f, "Call {target:?}"),
            Self::MonitorExit(_) => write!(f, "MonitorExit"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl Display for Test {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compare(condition) | Self::Float { condition, if_unordered: false } => write!(f, "{condition:?}"),
            Self::Float { condition, if_unordered: true } => write!(f, "{condition:?}OrNaN"),
            Self::Subtype { expected } => f.write_str(if *expected { "Subtype" } else { "NotSubtype" }),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kind = match self.alias {
            Alias::Immutable => "immutable",
            Alias::Field { .. } => "field",
            Alias::Static { .. } => "static",
            Alias::Vm => "vm",
            Alias::Element(_) => "element",
            Alias::Any => "any",
        };
        write!(f, "{:?} {kind}{:+}", self.ty, self.offset)?;
        if self.order == Order::Plain { Ok(()) } else { write!(f, " {:?}", self.order) }
    }
}

impl Display for Facts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if (self.min, self.max) != (i64::MIN, i64::MAX) {
            return write!(f, "{}..={}", self.min, self.max);
        }
        f.write_str(if self.non_null { "non-null" } else { "nullable" })?;
        self.class.map_or(Ok(()), |class| write!(f, " {}{class:?}", if self.exact { "exactly " } else { "" }))
    }
}
