//! The invoke instructions: takes the arguments off the stack and hands the call to the inliner.

use rung_classfile::bytecode::InvokeKind;
use rung_classfile::descriptor;
use smallvec::SmallVec;

use super::{Flowing, Parser};
use crate::fold;
use crate::host::{Callee, Link};
use crate::inline::{Call, Site};
use crate::ir::{Type, Value};

impl Parser<'_, '_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Flowing {
        let (callee, appendix) = match self.link()? {
            Link::Call(callee) => (callee, None),
            Link::CallWithAppendix(method, appendix) => (Callee::Direct(method), Some(appendix)),
            _ => return Err(self.unresolved()),
        };
        let signature = self.plan.flow.pool().descriptor_of(index).expect("the flow analysis has checked the operand");
        let first = self.slots.len() - descriptor::parameter_slots(signature) - usize::from(kind.has_receiver());
        if kind.has_receiver()
            && let Some(receiver) = self.slots[first]
        {
            self.null_checked(receiver)?;
        }
        let mut arguments: SmallVec<[Value; 4]> = self.slots.drain(first..).flatten().collect();
        let operands = arguments.len();
        arguments.extend(appendix.map(|appendix| fold::constant(&mut self.b.graph, Type::Ref, appendix)));
        let state = self.state_with(self.bci, self.slots.clone());
        let result = Type::of(descriptor::return_type(signature));
        let site =
            Site { method: self.plan.method, bci: self.bci, inside: self.caller.map(|caller| caller.call), operands };
        let id = self.b.record_call(site, callee);
        let value = self.catching(|parser, catcher| parser.b.call(Call { id, arguments, result, state, catcher }))?;
        // A signature-polymorphic call may go to an adapter with a result that the caller does not want.
        if let (Some(value), false) = (value, result == Type::Void) {
            self.push(value);
        }
        Ok(())
    }
}
