//! Checks of a `Code` attribute's limits and tables (JVMS 4.7.3 and 4.7.12 to 4.7.14).

use super::attributes::named;
use super::{Checked, argument_slots, check_variable, duplicate, text};
use crate::reader::column;
use crate::{BasicType, Budget, Code, ConstantPool, FormatError, Member, Reader, names};

/// Start, length, name index and slot: what makes two rows the same variable.
type VariableKey = [u16; 4];

pub(super) fn check<'a>(pool: &ConstantPool<'a>, method: &Member<'_>, code: &Code<'a>, budget: &Budget) -> Checked {
    let length = code.bytes.len() as u32;
    require!((1..=0xffff).contains(&length), "Invalid method Code length {length}");
    require!(argument_slots(method) <= code.max_locals.into(), "Arguments can't fit into locals");
    for row in code.handlers() {
        require!(row.start < row.end && row.end <= length, "Illegal exception table range");
        require!(row.handler < length, "Illegal exception table handler");
        require!(row.catch_type == 0 || pool.class_name(row.catch_type).is_some(), "Bad catch type in exception table");
    }
    let (mut variables, mut generic_variables) = (Vec::new(), Vec::new());
    let mut has_stack_map = false;
    for attribute in named(pool, code.attributes) {
        let (name, body) = attribute?;
        match name {
            b"LineNumberTable" => {
                let starts_inside = whole_table::<4>(name, body)?.iter().all(|row| u32::from(column(row, 0)) < length);
                require!(starts_inside, "Invalid pc in LineNumberTable");
            }
            b"LocalVariableTable" => check_variables(pool, code, name, body, &mut variables, budget)?,
            b"LocalVariableTypeTable" => check_variables(pool, code, name, body, &mut generic_variables, budget)?,
            b"StackMapTable" => {
                require!(!std::mem::replace(&mut has_stack_map, true), "Multiple StackMapTable attributes");
            }
            _ => {}
        }
    }
    if pool.major >= 49 && !variables.is_empty() {
        require!(duplicate(variables.iter()).is_none(), "Duplicated LocalVariableTable entry");
        require!(duplicate(generic_variables.iter()).is_none(), "Duplicated LocalVariableTypeTable entry");
        variables.sort_unstable();
        require!(
            generic_variables.iter().all(|key| variables.binary_search(key).is_ok()),
            "LocalVariableTypeTable entry does not match any LocalVariableTable entry"
        );
    }
    Ok(())
}

fn whole_table<'a, const N: usize>(name: &[u8], mut body: Reader<'a>) -> Result<&'a [[u8; N]], FormatError> {
    let rows = body.table().filter(|_| body.rest().is_empty());
    rows.ok_or_else(|| FormatError::malformed(format!("Wrong {} attribute length", text(name))))
}

fn check_variables(
    pool: &ConstantPool<'_>,
    code: &Code<'_>,
    table: &[u8],
    body: Reader<'_>,
    keys: &mut Vec<VariableKey>,
    budget: &Budget,
) -> Checked {
    for row in whole_table::<10>(table, body)? {
        let [start, length, name_index, type_index, slot] = [0, 1, 2, 3, 4].map(|index| column(row, index));
        let end = usize::from(start) + usize::from(length.max(1));
        require!(end <= code.bytes.len(), "Invalid range at pc {start} in {}", text(table));
        let (name, descriptor) = (pool.utf8(name_index).zip(pool.utf8(type_index)))
            .ok_or_else(|| FormatError::malformed(format!("Bad constant pool index in {}", text(table))))?;
        let slots = if table == b"LocalVariableTable" {
            check_variable(name, descriptor, budget)?;
            BasicType::of(descriptor).slots()
        } else {
            budget.spend(name.len())?;
            require!(names::is_field_name(name), "Illegal field name \"{}\"", text(name));
            1
        };
        require!(usize::from(slot) + slots <= code.max_locals.into(), "Invalid index {slot} in {}", text(table));
        keys.push([start, length, name_index, slot]);
    }
    Ok(())
}
