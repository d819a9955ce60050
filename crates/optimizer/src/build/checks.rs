//! The checks that instructions make. Each is a guard until it has failed once, and a path that throws from then on.

use rung_abi::calls::RuntimeCall;
use rung_abi::code::Trap;
use rung_events::TrapReason;

use super::{Ended, Flowing, Parser, RARELY};
use crate::fold::Question;
use crate::host::TypeProfile;
use crate::ir::{ClassRef, Facts, Test, Value};

/// How likely a value is not to be null, where null has been seen.
const NOT_NULL: f32 = 0.9;

impl Parser<'_, '_> {
    pub(super) fn guess_from_profile(&self, reason: TrapReason) -> Option<Trap> {
        self.b.cx.guess_from_profile(self.plan.method, self.bci, reason)
    }

    pub(super) fn unavoidable_trap(&self, reason: TrapReason) -> Trap {
        self.b.cx.unavoidable_trap(self.plan.method, self.bci, reason)
    }

    /// Goes on where the answer is yes; elsewhere `thrower` throws. Gives the guard, if there is one.
    pub(super) fn require(
        &mut self,
        mut question: Question,
        reason: TrapReason,
        thrower: RuntimeCall,
        operands: &[Value],
    ) -> Flowing<Option<Value>> {
        if self.b.settle(&mut question) == Some(true) {
            return Ok(Some(self.b.proven()));
        }
        let state = self.state();
        if let Some(trap) = self.b.cx.guess(self.plan.method, self.bci, reason) {
            return self.b.guard(question, trap, state).map(Some);
        }
        let (passed, failed) = self.b.branch(question, 1.0 - 10.0 * RARELY);
        if self.b.enter(failed).is_ok() {
            self.throw_failure(thrower, operands, state);
        }
        self.b.enter(passed).map(|()| None)
    }

    pub(super) fn null_checked(&mut self, object: Value) -> Flowing<Value> {
        if self.b.graph[object].facts.non_null {
            return Ok(object);
        }
        let exists = self.b.is_not_zero(object);
        let guard = self.require(exists, TrapReason::NullPointer, RuntimeCall::ThrowNullPointer, &[])?;
        Ok(self.learn(object, guard, Facts::NON_NULL))
    }

    /// Runs `check` where the value is not null. It must not change the frame.
    pub(super) fn unless_null(&mut self, value: Value, check: impl FnOnce(&mut Self, Value) -> Flowing) -> Flowing {
        let exists = self.b.is_not_zero(value);
        let (object, null) = self.b.branch(exists, NOT_NULL);
        let checked = self.b.enter(object).and_then(|()| {
            let object = self.b.refine(value, None, Facts::NON_NULL);
            check(self, object)
        });
        let checked = checked.ok().map(|()| self.b.block);
        self.b.meet(checked.into_iter().chain(null))
    }

    /// Guards that the operand of a cast or `instanceof` is as the profile has always seen it.
    fn assume_profile(&mut self, mut object: Value, profile: &TypeProfile) -> Flowing<Value> {
        if self.b.graph.is_null(object) || profile.null_seen || profile.total() == 0 {
            return Ok(object);
        }
        if !self.b.graph[object].facts.non_null {
            let Some(trap) = self.guess_from_profile(TrapReason::UnseenNull) else { return Ok(object) };
            let (exists, state) = (self.b.is_not_zero(object), self.state());
            let guard = self.b.guard(exists, trap, state)?;
            object = self.learn(object, Some(guard), Facts::NON_NULL);
        }
        if let Some(class) = profile.only_class()
            && let Some(trap) = self.guess_from_profile(TrapReason::UnseenClass)
        {
            let mut is_as_seen = self.b.class_test(Test::EQ, object, class);
            if self.b.settle(&mut is_as_seen).is_none() {
                let state = self.state();
                let guard = self.b.guard(is_as_seen, trap, state)?;
                object = self.learn(object, Some(guard), Facts::exactly(class));
            }
        }
        Ok(object)
    }

    /// The class that a cast or `instanceof` names; `None` if the operand is null, so that it need not be loaded.
    fn tested_class(&mut self) -> Flowing<Option<ClassRef>> {
        let object = self.peek(0);
        if self.b.cx.host.is_linked(self.plan.method, self.bci) {
            return self.linked_class().map(Some);
        }
        let (exists, trap, state) =
            (self.b.is_not_zero(object), self.unavoidable_trap(TrapReason::Unresolved), self.state());
        self.b.guard(exists.with_outcome(false), trap, state).map(|_| None)
    }

    fn profile(&self) -> TypeProfile {
        self.b.cx.host.type_profile(self.plan.method, self.bci).unwrap_or_default()
    }

    pub(super) fn check_cast(&mut self) -> Flowing {
        let cx = self.b.cx;
        let Some(class) = self.tested_class()? else {
            self.drop_operands(1);
            self.slots.push(Some(self.b.graph.null()));
            return Ok(());
        };
        let mut object = self.peek(0);
        if self.b.graph.is_null(object) || cx.is_instance(&self.b.graph[object].facts, class) == Some(true) {
            return Ok(());
        }
        object = self.assume_profile(object, &self.profile())?;
        let check = |parser: &mut Self, object: Value| {
            let fits = parser.b.class_test(Test::SUBTYPE, object, class);
            let operands = [object, parser.b.graph.class(class)];
            parser.require(fits, TrapReason::ClassCast, RuntimeCall::ThrowClassCast, &operands)
        };
        let guard = match self.b.graph[object].facts.non_null {
            true => check(self, object)?,
            false => self.unless_null(object, |parser, object| check(parser, object).map(drop)).map(|()| None)?,
        };
        self.learn(object, guard, cx.instance_of(class));
        Ok(())
    }

    pub(super) fn instance_of(&mut self) -> Flowing<Value> {
        let Some(class) = self.tested_class()? else {
            self.drop_operands(1);
            return Ok(self.b.graph.int(0));
        };
        let (cx, profile) = (self.b.cx, self.profile());
        let mut object = self.peek(0);
        if cx.is_instance(&self.b.graph[object].facts, class).is_none() {
            object = self.assume_profile(object, &profile)?;
        }
        self.drop_operands(1);
        let seen = profile.classes.iter().filter(|&&(seen, _)| cx.host.is_subtype(seen, class));
        let passes = seen.map(|&(_, count)| count as f32).sum::<f32>() + 0.5 * profile.others as f32;
        let class = self.b.graph.class(class);
        self.b.is_instance(object, class, (passes + 1.0) / (profile.total() as f32 + 2.0))
    }
}

impl super::Builder<'_> {
    /// 1 or 0, by way of branches, whose paths can skip a later branch on the result.
    pub(super) fn is_instance(&mut self, value: Value, class: Value, probability: f32) -> Flowing<Value> {
        let (exists, zero, one) = (self.is_not_zero(value), self.graph.int(0), self.graph.int(1));
        let (object, null) = self.branch(exists, NOT_NULL);
        let mut arms = vec![(null, zero)];
        if self.enter(object).is_ok() {
            let object = self.refine(value, None, Facts::NON_NULL);
            let fits = Question::new(Test::SUBTYPE, self.class_of(object), class);
            let (yes, no) = self.branch(fits, probability);
            arms.extend([(yes, one), (no, zero)]);
        }
        let arms: Vec<_> = arms.into_iter().filter_map(|(block, result)| Some((block?, Some(result)))).collect();
        self.join(&arms)?.ok_or(Ended)
    }
}
