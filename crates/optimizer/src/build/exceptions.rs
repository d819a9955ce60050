//! Where exceptions go.
//!
//! Only a handler that has been entered gets code, and only what it covers gets exception edges. Any other exception
//! is left to the runtime, which deoptimizes the frame if one of its methods turns out to catch it.

use rung_abi::calls::RuntimeCall;
use rung_abi::code::Trace;
use rung_events::AllocationOutcome;

use super::{Builder, Ended, Flowing, Parser};
use crate::inline::Call;
use crate::ir::{Block, Facts, Node, Op, StateId, Test, Type, Value};

pub(crate) const JUMP_TO_HANDLERS: &str = "jump-to-handlers";

impl Builder<'_> {
    /// Escape analysis can put this off until the exception is allocated.
    pub(super) fn record_trace(&mut self, call: &Call) -> Value {
        let (inputs, state) = ([call.arguments[0], self.graph.int(Trace::HERE.0)], self.state_before(call));
        self.append(Node::new(Op::Runtime(RuntimeCall::RecordTrace), Type::Void, &inputs).with_state(state));
        call.arguments[0]
    }
}

impl Parser<'_, '_> {
    /// Throws for a check that has failed. On the way to a compiled handler, the exception is made only if it is used.
    pub(super) fn throw_failure(&mut self, thrower: RuntimeCall, operands: &[Value], state: StateId) {
        let (cx, origin) = (self.b.cx, self.b.graph.origin);
        let is_enabled = cx.options.enables(JUMP_TO_HANDLERS);
        let class = (is_enabled && self.may_catch()).then(|| cx.host.failure_class(thrower)).flatten();
        if let Some(class) = class {
            cx.decisions.record(JUMP_TO_HANDLERS, origin, AllocationOutcome::FailureJumps);
            let mut node = Node::new(Op::Runtime(RuntimeCall::NewCheckFailure), Type::Ref, operands);
            node.inputs.insert(0, self.b.graph.int(thrower as i32));
            let exception = self.b.append(node.with_state(state).with_facts(Facts::exactly(class)));
            self.dispatch_exception(exception);
            return;
        }
        cx.decisions.record(JUMP_TO_HANDLERS, origin.filter(|_| is_enabled), AllocationOutcome::FailureUnwinds);
        let _: Flowing = self.catching(|parser, catcher| {
            parser.b.append_throwing(Node::new(Op::Runtime(thrower), Type::Void, operands).with_state(state), catcher);
            Err(parser.b.unreachable())
        });
    }

    fn outer_catcher(&self) -> Option<Block> {
        self.caller.and_then(|caller| caller.catcher)
    }

    /// Whether compiled code goes on with some of the exceptions that the current instruction throws.
    fn may_catch(&self) -> bool {
        let mut rows = self.plan.flow.code().handlers();
        self.outer_catcher().is_some()
            || rows.any(|row| row.covers(self.bci.into()) && self.plan.compiles_handler(row.handler))
    }

    /// Runs `body` with the catcher for the current instruction, and then sends what it caught on its way.
    pub(super) fn catching<T>(&mut self, body: impl FnOnce(&mut Self, Option<Block>) -> Flowing<T>) -> Flowing<T> {
        let is_covered = self.plan.flow.code().handlers().any(|row| row.covers(self.bci.into()));
        if !self.may_catch() || (!is_covered && self.lock.is_none()) {
            return body(self, self.outer_catcher());
        }
        let catcher = self.b.new_catcher();
        let outcome = body(self, Some(catcher));
        if !self.b.graph[catcher].predecessors.is_empty() {
            let resume = std::mem::replace(&mut self.b.block, catcher);
            self.dispatch_exception(self.b.graph[catcher].phis[0]);
            self.b.block = resume;
        }
        outcome
    }

    /// Throws `exception`, which is not null, at the current instruction. Leaves the frame as it was.
    pub(super) fn dispatch_exception(&mut self, exception: Value) -> Ended {
        let slots = self.slots.clone();
        self.slots.truncate(self.max_locals());
        self.push(exception);
        if !self.may_catch() {
            self.unwind(exception);
        } else if self.try_handlers(exception).is_ok() {
            self.leave_method(exception);
        }
        self.slots = slots;
        Ended
    }

    /// Goes on where no handler of this method catches the exception.
    fn try_handlers(&mut self, exception: Value) -> Flowing {
        let bci = self.bci.into();
        for row in self.plan.flow.code().handlers().filter(|row| row.covers(bci)) {
            let is_compiled = self.plan.compiles_handler(row.handler);
            let (caught, missed) = if row.catch_type == 0 {
                (Some(self.b.block), None)
            } else {
                let class = self.b.cx.host.catch_class(self.plan.method, row.catch_type);
                let class = class.ok_or_else(|| self.unwind(exception))?;
                let matches = self.b.class_test(Test::SUBTYPE, exception, class);
                self.b.branch(matches, if is_compiled { 0.9 } else { 0.0 })
            };
            if self.b.enter(caught).is_ok() {
                _ = if is_compiled { self.goto(row.handler) } else { self.unwind(exception) };
            }
            self.b.enter(missed)?;
        }
        Ok(())
    }

    fn leave_method(&mut self, exception: Value) -> Ended {
        let Some(catcher) = self.outer_catcher() else { return self.unwind(exception) };
        if let Some(lock) = self.lock {
            self.b.append(Node::new(Op::MonitorExit(None), Type::Void, &[lock]));
        }
        self.b.throw_to(catcher, exception)
    }

    fn unwind(&mut self, exception: Value) -> Ended {
        let state = self.state_with(self.bci, self.slots.clone());
        self.b.append(Node::new(Op::Throw, Type::Void, &[exception]).with_state(state));
        self.b.unreachable()
    }
}
