//! From bytecode to a graph.
//!
//! A [`Builder`] appends nodes at one place in the graph and folds them as it goes. A parser drives it through one
//! method's bytecode, with a frame of values for the locals and the operand stack. The inliner starts further
//! parsers, during the first one or at a call that is already in the graph.

mod arrays;
mod checks;
mod control;
mod cursor;
mod exceptions;
mod expansions;
mod instructions;
mod intrinsics;
mod invoke;
mod parser;
mod plan;

use std::rc::Rc;

use hashbrown::HashMap;
use rung_abi::frame;
use rung_classfile::descriptor;
use rung_events::CompileFailure;

pub(crate) use cursor::{Ended, Flowing, RARELY};
pub(crate) use exceptions::JUMP_TO_HANDLERS;
pub(crate) use expansions::EXPAND_LIBRARY_CALLS;
pub(crate) use parser::{Caller, Parser};
pub(crate) use plan::Plan;

use crate::context::Context;
use crate::inline::Inliner;
use crate::ir::{Block, Facts, Graph, MethodRef, Node, Op, Type};

pub(crate) struct Builder<'a> {
    pub cx: &'a Context<'a>,
    pub graph: Graph,
    /// The block that nodes are appended to. It has no terminator yet.
    pub block: Block,
    pub inliner: Inliner,
    plans: HashMap<MethodRef, Result<Rc<Plan>, CompileFailure>>,
}

impl<'a> Builder<'a> {
    /// Parses the method that is being compiled.
    pub fn parse(cx: &'a Context<'a>, method: MethodRef, osr_bci: Option<u16>) -> Result<Self, CompileFailure> {
        let graph = Graph::new(method, osr_bci);
        let mut builder = Self { cx, block: graph.entry(), graph, inliner: Inliner::default(), plans: HashMap::new() };
        match osr_bci {
            None => builder.parse_from_entry(method)?,
            Some(bci) => builder.parse_from_loop(method, bci)?,
        }
        Ok(builder)
    }

    pub fn plan(&mut self, method: MethodRef) -> Result<Rc<Plan>, CompileFailure> {
        self.plans.entry(method).or_insert_with(|| Plan::new(self.cx, method, None).map(Rc::new)).clone()
    }

    fn parse_from_entry(&mut self, method: MethodRef) -> Result<(), CompileFailure> {
        let plan = self.plan(method)?;
        let mut slot = 0;
        let mut arguments = Vec::new();
        for (ty, facts) in self.parameters(method) {
            arguments.push(self.append(Node::new(Op::Parameter(slot), ty, &[]).with_facts(facts)));
            slot += ty.slots() as u16;
        }
        Parser::new(self, &plan, None).run_from_entry(&arguments);
        Ok(())
    }

    /// The type of each of a method's parameters, and what its declaration says of it.
    pub fn parameters(&self, method: MethodRef) -> Vec<(Type, Facts)> {
        let info = self.cx.host.method(method);
        let this = (!info.flags.is_static()).then(|| {
            (
                Type::Ref,
                Facts { non_null: true, ..self.cx.declared(descriptor::BasicType::Reference, Some(info.class)) },
            )
        });
        let declared = descriptor::parameters(info.descriptor).map(|parameter| {
            let ty = Type::of(descriptor::BasicType::of(parameter));
            // The verifier lets any int pass for a byte.
            (ty, if ty == Type::Ref { self.cx.described(info.class, parameter) } else { Facts::of_type(ty) })
        });
        this.into_iter().chain(declared).collect()
    }

    fn parse_from_loop(&mut self, method: MethodRef, bci: u16) -> Result<(), CompileFailure> {
        let plan = Plan::new(self.cx, method, Some(bci))?;
        let kinds = plan.flow.slots_at(bci.into());
        let kinds = kinds.ok_or_else(|| CompileFailure::Internal(format!("no code reaches the loop at bci {bci}")))?;
        // A parameter that is never assigned still has its declared type.
        let mut declared = Vec::new();
        for (ty, facts) in self.parameters(method) {
            let facts = (!plan.assigns(declared.len())).then_some(facts);
            declared.extend(std::iter::repeat_n(facts, ty.slots()));
        }
        let mut load = |offset, ty, facts: Option<Facts>| {
            self.append(Node::new(Op::OsrSlot(offset), ty, &[]).with_facts(facts.unwrap_or(Facts::of_type(ty))))
        };
        let slots = kinds.all().iter().enumerate().map(|(slot, kind)| {
            Some(load(frame::slot_offset(slot), kind.value_kind()?.into(), declared.get(slot).copied().flatten()))
        });
        let slots = slots.collect();
        let lock = plan.info.flags.is_synchronized().then(|| load(frame::LOCK, Type::Ref, Some(Facts::NON_NULL)));
        Parser::new(self, &plan, None).run_from_loop(slots, lock);
        Ok(())
    }
}
