//! Fields and loadable constants.

use std::mem::offset_of;

use rung_abi::BasicType;
use rung_abi::link::{Link, LinkState};
use rung_classfile::ValueKind;
use rung_masm::registers::*;
use rung_masm::{Cond, Mem, Operand, Reg};

use crate::{LinkOperand, NOTHING, Tier, kind_of, values};

pub fn get(tier: &mut impl Tier, is_static: bool, value_type: BasicType) {
    let link = tier.link();
    let holder = pop_holder(tier, link, is_static);
    let slot = slot_in(tier, holder, link);
    let spare = if is_static { link.register() } else { holder.into() };
    values::load(tier, value_type, slot, spare, (!is_static).then_some(holder));
}

pub fn put(tier: &mut impl Tier, is_static: bool, value_type: BasicType) {
    let link = tier.link();
    let value = values::pop_for_store(tier, value_type);
    let holder = pop_holder(tier, link, is_static);
    let slot = slot_in(tier, holder, link);
    if !is_static {
        tier.null_check(holder);
    }
    values::store(tier, value_type, slot, value);
    let masm = tier.masm();
    match link {
        LinkOperand::Known(link) if link.state == LinkState::VolatileField => masm.full_fence(),
        LinkOperand::Known(_) => {}
        LinkOperand::At(link) => {
            let done = masm.label();
            let fence = masm.defer(move |masm| {
                masm.full_fence();
                masm.jmp(done);
            });
            masm.cmp(S8, link.field(offset_of!(Link, state)), LinkState::VolatileField as i32);
            masm.jcc(Cond::Equal, fence);
            masm.bind(done);
        }
    }
}

pub fn load_constant(tier: &mut impl Tier, value_type: BasicType) {
    let (link, kind) = (tier.link(), kind_of(value_type));
    match link {
        _ if kind == ValueKind::Reference => {
            let result = tier.destination(link.register(), NOTHING);
            load_root(tier, result, link.target());
            tier.push(kind, result);
        }
        LinkOperand::Known(link) => tier.push_constant(kind, i64::from(link.offset) << 32 | i64::from(link.target)),
        LinkOperand::At(link) => {
            const _: () = assert!(offset_of!(Link, offset) == offset_of!(Link, target) + 4);
            let bits = link.field(offset_of!(Link, target)).into();
            if kind == ValueKind::Double {
                let result = tier.in_float(kind, bits);
                tier.push(kind, result);
            } else {
                tier.assign(kind, link, bits);
                tier.push(kind, link);
            }
        }
    }
}

/// The object that has the field: the top operand, or a mirror.
fn pop_holder(tier: &mut impl Tier, link: LinkOperand, is_static: bool) -> Reg {
    if !is_static {
        return tier.pop_register(ValueKind::Reference);
    }
    load_root(tier, R10, link.target());
    R10
}

fn load_root(tier: &mut impl Tier, destination: Reg, root_slot: Operand) {
    let slot = match root_slot {
        Operand::Imm(address) => Mem::absolute(address as u32),
        _ => {
            tier.masm().mov(S32, destination, root_slot);
            destination.at(0)
        }
    };
    tier.masm().mov(S64, destination, slot);
}

fn slot_in(tier: &mut impl Tier, holder: Reg, link: LinkOperand) -> Mem {
    match link {
        LinkOperand::Known(link) => holder.at(link.offset),
        LinkOperand::At(link) => {
            tier.masm().mov(S32, R11, link.field(offset_of!(Link, offset)));
            holder.at(0).indexed(R11, 0)
        }
    }
}
