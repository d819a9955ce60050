//! The static constraints on an instruction's operands (JVMS 4.9.1), which hold in unreachable code too.

use rung_classfile::bytecode::{Instruction, InvokeKind, Operation, Switch};
use rung_classfile::names::MAX_DIMENSIONS;
use rung_classfile::{ClassFile, Code, ConstantPool, descriptor, tag};

use crate::error::require;
use crate::types::Reference;

pub(crate) fn check(class: &ClassFile<'_>, code: &Code<'_>, instruction: &Instruction<'_>) -> Result<(), String> {
    use Operation::*;
    let (pool, major) = (&class.pool, class.version.major);
    let bytes = &code.bytes[instruction.bci as usize..instruction.next_bci() as usize];
    match instruction.operation {
        Load { kind, index } | Store { kind, index } => check_local(code, index, kind.slots())?,
        Increment { index, .. } | Ret { index } => check_local(code, index, 1)?,
        Ldc { index, two_slots } => {
            let fits = pool.loadable_kind(index).is_some_and(|kind| two_slots == (kind.slots() == 2));
            require!(fits && (major >= 49 || pool.tag(index) != Some(tag::CLASS)), "{}", bad_constant(index));
        }
        Switch(switch) => check_switch(&switch, &bytes[1..4 - instruction.bci as usize % 4], major)?,
        Field { index, .. } => {
            let field = pool.member_ref(index).filter(|_| pool.tag(index) == Some(tag::FIELD_REF));
            require!(field.is_some_and(|field| !field.class_name.starts_with(b"[")), "{}", bad_constant(index));
        }
        Invoke { kind, index } => check_call(class, kind, index, &bytes[3..])?,
        New { index } => {
            require!(dimensions_of(pool, index)? == 0, "Illegal use of new on an array type");
        }
        NewReferenceArray { index } => {
            require!(dimensions_of(pool, index)? < MAX_DIMENSIONS, "Array with more than {MAX_DIMENSIONS} dimensions");
        }
        NewMultiArray { index, dimensions } => {
            let most = dimensions_of(pool, index)?;
            require!(
                (1..=most).contains(&dimensions.into()),
                "Illegal dimension count {dimensions} for a type with {most}"
            );
        }
        CheckCast { index } | InstanceOf { index } => _ = dimensions_of(pool, index)?,
        _ => {}
    }
    Ok(())
}

pub(crate) fn bad_constant(index: u16) -> String {
    format!("Illegal type at constant pool entry {index}")
}

fn dimensions_of(pool: &ConstantPool<'_>, index: u16) -> Result<usize, String> {
    pool.class_name(index).map(|name| Reference::named(name).dimensions).ok_or_else(|| bad_constant(index))
}

fn check_local(code: &Code<'_>, index: u16, slots: usize) -> Result<(), String> {
    require!(usize::from(index) + slots <= code.max_locals.into(), "Illegal local variable number {index}");
    Ok(())
}

fn check_switch(switch: &Switch<'_>, padding: &[u8], major: u16) -> Result<(), String> {
    require!(major >= 51 || padding.iter().all(|&byte| byte == 0), "Nonzero padding byte in a switch");
    require!(switch.cases().is_sorted_by(|left, right| left.0 < right.0), "The keys of a lookupswitch must ascend");
    Ok(())
}

/// `tail` is what follows the pool index.
fn check_call(class: &ClassFile<'_>, kind: InvokeKind, index: u16, tail: &[u8]) -> Result<(), String> {
    let pool = &class.pool;
    let suits_kind = match (kind, pool.tag(index)) {
        (InvokeKind::Virtual | InvokeKind::Special | InvokeKind::Static, Some(tag::METHOD_REF)) => true,
        (InvokeKind::Special | InvokeKind::Static, Some(tag::INTERFACE_METHOD_REF)) => class.version.major >= 52,
        (InvokeKind::Interface, Some(tag::INTERFACE_METHOD_REF)) => true,
        (InvokeKind::Dynamic, Some(tag::INVOKE_DYNAMIC)) => true,
        _ => false,
    };
    require!(suits_kind, "{}", bad_constant(index));
    let (name, method) = (pool.member_ref(index).map(|member| (member.name, member.descriptor)))
        .or_else(|| pool.dynamic_ref(index).map(|site| (site.name, site.descriptor)))
        .ok_or_else(|| bad_constant(index))?;
    require!(
        !name.starts_with(b"<") || kind == InvokeKind::Special && name == b"<init>",
        "Illegal call to an initializer"
    );
    if let [count, zero] = *tail {
        let expected = if kind == InvokeKind::Interface { descriptor::parameter_slots(method) + 1 } else { 0 };
        require!(usize::from(count) == expected && zero == 0, "The last two operand bytes must be {expected} and 0");
    }
    Ok(())
}
