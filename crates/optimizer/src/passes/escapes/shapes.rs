//! Which allocations can be taken apart, and into which fields.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use rung_abi::calls::RuntimeCall;
use rung_abi::code::{Trace, VirtualKind, VirtualObject};
use rung_abi::object::{HEADER_BYTES, REFERENT_OFFSET};
use rung_classfile::BasicType;
use rung_events::Escape;

use super::ledger::Lessons;
use crate::context::Context;
use crate::fold;
use crate::ir::{Access, Alias, Cfg, ClassRef, Facts, Graph, Op, Order, Table, Type, Value};

const MAX_ARRAY_LENGTH: u32 = 16;
/// A set of fields is one word.
const MAX_FIELDS: u32 = u64::BITS;

pub(super) struct Candidate {
    pub node: Value,
    class: ClassRef,
    kind: VirtualKind,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    /// Plain, whatever the program's accesses are: no other thread sees the object.
    pub access: Access,
    /// For an array.
    pub index: Option<i32>,
    pub facts: Facts,
}

impl Field {
    /// Holds an exception's [`Trace`] until it is allocated.
    const TRACE: Self = Self {
        access: Access::immutable(BasicType::Int, VirtualObject::TRACE as i32),
        index: None,
        facts: Facts::NON_NEGATIVE_INT,
    };

    pub fn offset(&self) -> u32 {
        (self.access.offset + (self.index.unwrap_or(0) << self.access.shift)) as u32
    }

    pub fn ty(&self) -> Type {
        Type::of(self.access.ty)
    }

    pub fn is_trace(&self) -> bool {
        self.offset() == VirtualObject::TRACE
    }
}

/// The fields are those that this code reads or writes.
pub(super) struct Shape {
    pub class: ClassRef,
    pub kind: VirtualKind,
    pub fields: Vec<Field>,
}

impl Shape {
    pub fn position(&self, access: Access, index: Option<i32>) -> Option<usize> {
        let access = Access { order: Order::Plain, ..access };
        self.fields.iter().position(|field| field.access == access && field.index == index)
    }
}

/// The allocations to follow, and for each value whether it may come from one.
pub(super) fn candidates(
    graph: &Graph,
    cx: &Context<'_>,
    cfg: &Cfg,
    lessons: &mut Lessons,
) -> (Vec<Candidate>, Table<Value, bool>) {
    let mut found = Vec::new();
    let mut tracked = Table::filled(graph.nodes.len(), false);
    for &node in cfg.order.iter().flat_map(|&block| &graph[block].nodes) {
        match classify(graph, cx, node) {
            Some(Ok((class, kind))) => {
                found.push(Candidate { node, class, kind });
                tracked[node] = true;
            }
            Some(Err(why)) => lessons.keep_real(node, why.into()),
            None => {}
        }
    }
    let mut is_growing = !found.is_empty();
    while std::mem::take(&mut is_growing) {
        for &value in cfg.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes)) {
            let node = &graph[value];
            let sources = match node.op {
                _ if node.ty != Type::Ref || tracked[value] => continue,
                Op::Phi => &node.inputs[..],
                Op::Refine | Op::Load(_) => &node.inputs[..1],
                _ => continue,
            };
            tracked[value] = sources.iter().any(|&source| tracked[source]);
            is_growing |= tracked[value] && (!cfg.loops.is_empty() || cfg.has_irreducible_loop);
        }
    }
    (found, tracked)
}

fn classify(graph: &Graph, cx: &Context<'_>, node: Value) -> Option<Result<(ClassRef, VirtualKind), Escape>> {
    let kind = match graph[node].op {
        Op::New(class) => {
            let referent = cx.host.instance_field(class, REFERENT_OFFSET as u32);
            if referent.is_some_and(|field| field.is_referent()) {
                Err(Escape::Reference)
            } else {
                Ok(VirtualKind::Instance)
            }
        }
        Op::NewArray => match graph.bits_of(graph.unrefined(graph[node].inputs[1])).map(u32::try_from) {
            Some(Ok(length @ ..=MAX_ARRAY_LENGTH)) => Ok(VirtualKind::Array { length }),
            Some(_) => Err(Escape::TooLarge { limit: MAX_ARRAY_LENGTH }),
            None => Err(Escape::UnknownLength),
        },
        Op::Call { .. } => Ok(fold::boxed_value(graph, cx, node).map(|_| VirtualKind::Box)?),
        _ => return None,
    };
    Some(kind.and_then(|kind| Ok((graph[node].facts.exact_class().ok_or(Escape::UnknownLength)?, kind))))
}

/// Allocations that can stand in for each other share one shape.
pub(super) struct Shapes {
    of_node: HashMap<Value, Rc<Shape>>,
}

impl Shapes {
    pub fn find(
        graph: &Graph,
        cx: &Context<'_>,
        cfg: &Cfg,
        candidates: &[Candidate],
        tracked: &Table<Value, bool>,
    ) -> Self {
        let (mut used, mut seen): (HashMap<ClassRef, Vec<Field>>, HashSet<Access>) = Default::default();
        for node in cfg.order.iter().flat_map(|&block| &graph[block].nodes).map(|&node| &graph[node]) {
            match node.op {
                _ if !node.inputs.first().is_some_and(|&base| tracked[base]) => {}
                Op::Load(access) | Op::Store { access, .. } => {
                    let access = Access { order: Order::Plain, ..access };
                    if let Alias::Field { holder, offset, .. } = access.alias
                        && seen.insert(access)
                    {
                        let declared = cx.host.instance_field(holder, offset);
                        let facts = cx.declared(access.ty, declared.and_then(|field| field.class));
                        let field = (!declared.is_some_and(|it| it.holds_trace)).then_some(Field {
                            access,
                            index: None,
                            facts,
                        });
                        used.entry(holder).or_default().extend(field);
                    }
                }
                Op::Runtime(RuntimeCall::RecordTrace)
                    if graph.bits_of(node.inputs[1]) == Some(Trace::HERE.0.into())
                        && seen.insert(Field::TRACE.access) =>
                {
                    // Only `Throwable` itself asks for the trace of the current instruction.
                    let throwable = node.state.map(|state| cx.host.method(graph[state].method).class);
                    throwable.into_iter().for_each(|class| used.entry(class).or_default().push(Field::TRACE));
                }
                _ => {}
            }
        }
        let mut shared = HashMap::new();
        let of_node = candidates.iter().map(|&Candidate { node, class, kind }| {
            let length = if let VirtualKind::Array { length } = kind { Some(length) } else { None };
            let shape = shared.entry((class, length, kind == VirtualKind::Box)).or_insert_with(|| {
                let fields = match kind {
                    VirtualKind::Array { length } => elements(cx, class, length),
                    VirtualKind::Box => vec![boxed_field(class, graph[graph[node].inputs[0]].ty)],
                    VirtualKind::Instance => {
                        let holders = std::iter::successors(Some(class), |&class| cx.host.class(class).superclass);
                        holders.filter_map(|holder| used.get(&holder)).flatten().copied().collect()
                    }
                };
                Rc::new(Shape { class, kind, fields })
            });
            (node, shape.clone())
        });
        Self { of_node: of_node.collect() }
    }

    pub fn of(&self, allocation: Value) -> Option<&Rc<Shape>> {
        self.of_node.get(&allocation)
    }

    pub fn refuse_the_large(&self, candidates: &[Candidate], lessons: &mut Lessons) {
        for candidate in candidates.iter().filter(|it| self.of_node[&it.node].fields.len() > MAX_FIELDS as usize) {
            lessons.keep_real(candidate.node, Escape::TooLarge { limit: MAX_FIELDS }.into());
        }
    }
}

fn elements(cx: &Context<'_>, class: ClassRef, length: u32) -> Vec<Field> {
    let (ty, element) = cx.host.class(class).element.expect("an array has elements");
    let ty = if ty == BasicType::Boolean { BasicType::Byte } else { ty };
    let (access, facts) = (Access::element(ty), cx.declared(ty, Some(element)));
    (0..length as i32).map(|index| Field { access, index: Some(index), facts }).collect()
}

fn boxed_field(holder: ClassRef, ty: Type) -> Field {
    let ty = [BasicType::Int, BasicType::Long, BasicType::Float, BasicType::Double][ty as usize];
    let alias = Alias::Field { holder, offset: HEADER_BYTES as u32, is_final: true };
    Field { access: Access { alias, ..Access::immutable(ty, HEADER_BYTES) }, index: None, facts: Facts::of_basic(ty) }
}
