//! The rules for field accesses and calls.

use rung_classfile::bytecode::{FieldAccess, InvokeKind, Operation, decode};
use rung_classfile::mutf8::to_string_lossy as text;
use rung_classfile::{MemberRef, Overspent, descriptor};
use smallvec::SmallVec;

use super::{Method, bad_operand};
use crate::classes::Hierarchy;
use crate::error::{Fault, require};
use crate::frame::Frame;
use crate::operands::bad_constant;
use crate::types::{Type, comparison_steps};

/// The steps that comparing a member with another may take.
fn lookup_steps(member: &MemberRef<'_>) -> usize {
    [member.class_name, member.name, member.descriptor].into_iter().map(comparison_steps).sum()
}

impl<'a, H: Hierarchy<'a>> Method<'_, 'a, '_, H> {
    fn member_at(&self, index: u16) -> Result<MemberRef<'a>, Fault<H::Error>> {
        let member = self.class.pool.member_ref(index).ok_or_else(|| bad_constant(index))?;
        self.spend(lookup_steps(&member))?;
        Ok(member)
    }

    fn check_protected(&mut self, member: &MemberRef<'a>, object: Type<'a>) -> Result<(), Fault<H::Error>> {
        require!(
            self.classes.may_use_on(member, object)?,
            "Bad access to protected member {} of {} on an object of type {object}",
            text(member.name),
            Type::named(member.class_name),
        );
        Ok(())
    }

    fn pop_holder(&mut self, frame: &mut Frame<'a>, member: &MemberRef<'a>) -> Result<(), Fault<H::Error>> {
        let object = self.pop_as(frame, Type::named(member.class_name))?;
        self.check_protected(member, object)
    }

    pub(super) fn access_field(
        &mut self,
        frame: &mut Frame<'a>,
        access: FieldAccess,
        index: u16,
    ) -> Result<(), Fault<H::Error>> {
        let field = self.member_at(index)?;
        let value = Type::of_descriptor(field.descriptor);
        if access.is_put() {
            self.pop_as(frame, value)?;
        }
        // A constructor may set its class's own fields before it calls `super()`.
        if access == FieldAccess::PutField
            && frame.stack.last() == Some(&Type::UninitializedThis)
            && self.declares(&field)?
        {
            frame.pop()?;
        } else if !access.is_static() {
            self.pop_holder(frame, &field)?;
        }
        if !access.is_put() {
            frame.push(value);
        }
        Ok(())
    }

    fn declares(&self, field: &MemberRef<'a>) -> Result<bool, Overspent> {
        self.spend(self.class.fields.len() * lookup_steps(field))?;
        Ok(field.class_name == self.class.name
            && self.class.fields.iter().any(|own| own.name == field.name && own.descriptor == field.descriptor))
    }

    pub(super) fn invoke(
        &mut self,
        frame: &mut Frame<'a>,
        kind: InvokeKind,
        index: u16,
    ) -> Result<(), Fault<H::Error>> {
        let method = self.class.pool.descriptor_of(index).ok_or_else(|| bad_constant(index))?;
        let mut parameters = descriptor::parameters(method);
        let expected: SmallVec<[_; 8]> = parameters.by_ref().collect();
        for parameter in expected.into_iter().rev() {
            self.pop_as(frame, Type::of_descriptor(parameter))?;
        }
        if kind.has_receiver() {
            let callee = self.member_at(index)?;
            match kind {
                InvokeKind::Special if callee.name == b"<init>" => self.construct(frame, &callee)?,
                InvokeKind::Special => self.call_inherited(frame, &callee)?,
                InvokeKind::Interface => _ = self.pop_as(frame, Type::named(callee.class_name))?,
                _ => self.pop_holder(frame, &callee)?,
            }
        }
        match parameters.into_return() {
            b"V" => {}
            result => frame.push(Type::of_descriptor(result)),
        }
        Ok(())
    }

    fn call_inherited(&mut self, frame: &mut Frame<'a>, callee: &MemberRef<'a>) -> Result<(), Fault<H::Error>> {
        let (class, name) = (self.class, callee.class_name);
        let (this, holder) = (Type::class(class.name), Type::named(name));
        self.spend(class.interfaces.len() * comparison_steps(name))?;
        let is_direct = name == class.name || Some(name) == class.super_name || class.interfaces.contains(&name);
        require!(
            is_direct || !callee.is_interface && self.classes.is_assignable(this, holder)?,
            "Bad invokespecial: {holder} is not this class, a superclass or a direct superinterface"
        );
        self.pop_as(frame, this).map(drop)
    }

    fn construct(&mut self, frame: &mut Frame<'a>, callee: &MemberRef<'a>) -> Result<(), Fault<H::Error>> {
        let (object, holder) = (frame.pop()?, Type::named(callee.class_name));
        let initialized = match object {
            Type::UninitializedThis => {
                let is_own = callee.class_name == self.class.name || Some(callee.class_name) == self.class.super_name;
                require!(is_own, "Bad <init> method call: {holder} is neither this class nor its superclass");
                frame.is_this_uninitialized = false;
                Type::class(self.class.name)
            }
            Type::Uninitialized(bci) => {
                let Operation::New { index } = decode(self.code.bytes, bci)?.operation else {
                    return Err(format!("Expecting a new instruction at offset {bci}").into());
                };
                let created = Type::Object(self.class_at(index)?);
                require!(created == holder, "Call to wrong <init> method: that of {holder} on a new {created}");
                self.check_protected(callee, created)?;
                created
            }
            _ => return Err(bad_operand(object, "an uninitialized object").into()),
        };
        self.spend(frame.size())?;
        frame.replace(object, initialized);
        Ok(())
    }
}
