//! Finding the one method that a call runs.

use rung_abi::code::Trap;
use rung_abi::intrinsics::Intrinsic;
use rung_classfile::BasicType;
use rung_events::{Binding, TrapReason};

use super::{Call, Site};
use crate::build::{Builder, Flowing};
use crate::host::{Assumed, Callee, Dispatch};
use crate::ir::{CallId, ClassRef, Facts, MethodRef, Op, Test, Value};

pub(super) enum Bound {
    Exact(MethodRef),
    /// With a trap if the receiver must be checked to implement the interface.
    Unique(Assumed<MethodRef>, Dispatch, Option<Trap>),
    OnlySeen(MethodRef, ClassRef, Trap),
    /// With a trap if the receiver must be checked for null.
    Handle(Callee, Intrinsic, Option<Trap>),
}

pub(super) fn is_handle_primitive(intrinsic: Option<Intrinsic>) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Some(InvokeBasic | LinkToStatic | LinkToSpecial | LinkToVirtual | LinkToInterface))
}

impl Builder<'_> {
    pub(super) fn find_binding(&mut self, id: CallId, arguments: &[Value]) -> Option<Bound> {
        let site = self.inliner.records[id].site;
        let dispatch = match self.inliner.records[id].callee {
            Callee::Direct(method) => return self.bind_handle(id, self.cx.host.method(method).intrinsic?, arguments),
            Callee::Dispatched(dispatch) => dispatch,
        };
        let (host, receiver) = (self.cx.host, self.graph[arguments[0]].facts);
        if let Some(class) = receiver.exact_class() {
            return host.select(class, &dispatch).map(Bound::Exact);
        }
        self.bind_by_hierarchy(site, dispatch, &receiver).or_else(|| {
            let class = self.profile(id, &dispatch).only_class().filter(|&class| self.can_be(&receiver, class))?;
            let trap = self.guess_receivers(id, &dispatch)?;
            Some(Bound::OnlySeen(host.select(class, &dispatch)?, class, trap))
        })
    }

    /// Whether an object with these facts can be of just `class`.
    pub(super) fn can_be(&self, facts: &Facts, class: ClassRef) -> bool {
        facts.class.is_none_or(|known| self.cx.host.is_subtype(class, known))
    }

    fn bind_by_hierarchy(&self, site: Site, dispatch: Dispatch, receiver: &Facts) -> Option<Bound> {
        let host = self.cx.host;
        let known = receiver.class.filter(|&class| host.is_subtype(class, dispatch.through));
        let is_unchecked = known.is_none() && host.class(dispatch.through).is_interface;
        let trap = if is_unchecked { Some(self.cx.guess(site.method, site.bci, TrapReason::ClassCast)?) } else { None };
        Some(Bound::Unique(host.unique_target(known.unwrap_or(dispatch.through), &dispatch)?, dispatch, trap))
    }

    fn bind_handle(&self, id: CallId, primitive: Intrinsic, arguments: &[Value]) -> Option<Bound> {
        let record = &self.inliner.records[id];
        let (&handle, passed) = match primitive {
            Intrinsic::InvokeBasic => (arguments.first()?, arguments),
            _ if is_handle_primitive(Some(primitive)) && record.member.is_none() => arguments.split_last()?,
            _ => return None,
        };
        let Op::Object(handle) = self.graph[self.graph.unrefined(handle)].op else { return None };
        let callee = self.cx.host.handle_target(primitive, handle)?;
        let expected = self.parameters(callee.method()).into_iter().map(|parameter| parameter.0);
        if !expected.eq(passed.iter().map(|&argument| self.graph[argument].ty)) {
            return None;
        }
        let may_be_null = primitive != Intrinsic::LinkToStatic && !self.graph[passed[0]].facts.non_null;
        let guess = || self.cx.guess(record.site.method, record.site.bci, TrapReason::NullPointer);
        Some(Bound::Handle(callee, primitive, if may_be_null { Some(guess()?) } else { None }))
    }

    /// Emits the guards that a binding needs, and tells the arguments what they prove.
    pub(super) fn bind(&mut self, call: &mut Call, bound: Bound) -> Flowing {
        let host = self.cx.host;
        let (callee, binding) = match bound {
            Bound::Exact(method) => (Callee::Direct(method), Binding::ExactReceiver),
            Bound::Unique(assumed, dispatch, trap) => {
                let method = self.cx.rely_on(assumed);
                let holder = host.method(method).class;
                // A class is quicker to test for than an interface.
                let tested = if host.is_subtype(holder, dispatch.through) { holder } else { dispatch.through };
                let guard = match trap {
                    Some(trap) => self.guard_receiver(call, Test::SUBTYPE, tested, trap)?,
                    None => self.proven(),
                };
                let facts = self.cx.declared(BasicType::Reference, Some(holder));
                call.arguments[0] = self.refine(call.arguments[0], Some(guard), facts);
                (Callee::Direct(method), Binding::ClassHierarchy)
            }
            Bound::OnlySeen(method, class, trap) => {
                let guard = self.guard_receiver(call, Test::EQ, class, trap)?;
                call.arguments[0] = self.refine(call.arguments[0], Some(guard), Facts::exactly(class));
                self.inliner.records[call.id].share = Some(1.0);
                (Callee::Direct(method), Binding::Guarded { others_trap: true })
            }
            Bound::Handle(callee, primitive, trap) => {
                if let Some(trap) = trap {
                    let (exists, state) = (self.is_not_zero(call.arguments[0]), self.state_before(call));
                    let guard = self.guard(exists, trap, state)?;
                    call.arguments[0] = self.refine(call.arguments[0], Some(guard), Facts::NON_NULL);
                }
                if primitive != Intrinsic::InvokeBasic {
                    self.inliner.records[call.id].member =
                        call.arguments.pop().map(|member| self.graph.unrefined(member));
                    // The adapters on the way here have cast the arguments, in ways that the verifier does not see.
                    for (argument, (_, facts)) in call.arguments.iter_mut().zip(self.parameters(callee.method())) {
                        if facts.class.is_some() {
                            *argument = self.refine(*argument, None, facts);
                        }
                    }
                }
                (callee, Binding::MethodHandle)
            }
        };
        let record = &mut self.inliner.records[call.id];
        (record.callee, record.binding) = (callee, binding);
        Ok(())
    }

    pub(super) fn guard_receiver(&mut self, call: &Call, test: Test, class: ClassRef, trap: Trap) -> Flowing<Value> {
        let (question, state) = (self.class_test(test, call.arguments[0], class), self.state_before(call));
        self.guard(question, trap, state)
    }
}
