//! Verification by type checking (JVMS 4.10.1): one pass, against the frames that the method declares.

use rung_classfile::Code;
use rung_classfile::bytecode::{Instruction, Operation, op};
use rung_classfile::stack_map::{self, LocalsChange, MapType};

use crate::classes::Hierarchy;
use crate::error::{Fault, require};
use crate::frame::Frame;
use crate::operands;
use crate::rules::Method;
use crate::types::Type;

pub(crate) fn check<'a, H: Hierarchy<'a>>(method: &mut Method<'_, 'a, '_, H>) -> Result<(), Fault<H::Error>> {
    let mut is_boundary = vec![false; method.code.bytes.len()];
    for instruction in method.code.instructions() {
        is_boundary[instruction?.bci as usize] = true;
    }
    let on_entry = Frame::on_entry(method.class, method.member);
    let mut tables = Tables { method, is_boundary };
    tables.check_ranges()?;
    let declared = tables.read_frames(&on_entry)?;
    check_instructions(method, &declared, on_entry)?;
    // The collector cannot do without the method's flow, and only now can a method be refused for its cost.
    if !is_small(&method.code) {
        method.bci = None;
        method.flow()?;
    }
    Ok(())
}

/// Whether the flow analysis is far from its limits, whatever the instructions are.
fn is_small(code: &Code<'_>) -> bool {
    code.bytes.len() <= 4096 && code.max_locals <= 128 && code.max_stack <= 128 && code.handlers().len() <= 32
}

/// Frames by ascending bci.
type Declared<'a> = [(u32, Frame<'a>)];

/// Reads the tables that point into the code.
struct Tables<'c, 'm, 'a, 'h, H: Hierarchy<'a>> {
    method: &'c mut Method<'m, 'a, 'h, H>,
    is_boundary: Vec<bool>,
}

impl<'a, H: Hierarchy<'a>> Tables<'_, '_, 'a, '_, H> {
    fn starts_instruction(&self, bci: u32) -> bool {
        self.is_boundary.get(bci as usize) == Some(&true)
    }

    fn is_range(&self, start: u32, end: u32) -> bool {
        self.starts_instruction(start) && (self.starts_instruction(end) || end as usize == self.is_boundary.len())
    }

    fn check_ranges(&mut self) -> Result<(), Fault<H::Error>> {
        let (code, pool) = (self.method.code, &self.method.class.pool);
        if !code.handlers().all(|row| self.is_range(row.start, row.end) && self.starts_instruction(row.handler)) {
            return Err(Fault::Format("The exception table points into the middle of an instruction".to_owned()));
        }
        self.method.check_catch_types()?;
        if !code.local_variables(pool).all(|row| self.is_range(row.start, row.start + row.length)) {
            return Err(Fault::Format("The local variable table points into the middle of an instruction".to_owned()));
        }
        Ok(())
    }

    fn read_frames(&self, on_entry: &Frame<'a>) -> Result<Vec<(u32, Frame<'a>)>, Fault<H::Error>> {
        let code = &self.method.code;
        let encoded =
            stack_map::frames(code, &self.method.class.pool).map_err(|error| Fault::Format(error.to_string()))?;
        let mut frames: Vec<(u32, Frame<'a>)> = Vec::with_capacity(encoded.len());
        let mut saved_slots = 0;
        for stack_map::MapFrame { bci, locals: change, stack: stack_types } in encoded {
            let malformed = |what: &str| Fault::Format(format!("The stack map frame at offset {bci} {what}"));
            let mut locals = frames.last().map_or(on_entry, |(_, previous)| previous).locals.clone();
            let mut stack = Vec::new();
            let added = match &change {
                LocalsChange::Same => &[][..],
                LocalsChange::Chop(count) => {
                    for _ in 0..*count {
                        locals.pop_if(|last| *last == Type::Half);
                        locals.pop().ok_or_else(|| malformed("removes more locals than there are"))?;
                    }
                    &[]
                }
                LocalsChange::Append(types) => types,
                LocalsChange::Replace(types) => {
                    locals.clear();
                    types
                }
            };
            for (types, slots) in [(added, &mut locals), (&stack_types, &mut stack)] {
                for &entry in types {
                    self.resolve(entry).ok_or_else(|| malformed("has a bad class index or offset"))?.append_to(slots);
                }
            }
            if locals.len() > code.max_locals.into() || stack.len() > code.max_stack.into() {
                return Err(malformed("has more slots than the method"));
            }
            require!(self.starts_instruction(bci), "StackMapTable has a frame at {bci}, where no instruction starts");
            let is_this_uninitialized = locals.contains(&Type::UninitializedThis);
            let frame = Frame { locals, stack, is_this_uninitialized };
            frame.pay_for_saving(&mut saved_slots, &self.method.classes.budget)?;
            frames.push((bci, frame));
        }
        Ok(frames)
    }

    fn resolve(&self, entry: MapType) -> Option<Type<'a>> {
        Some(match entry {
            MapType::Top => Type::Top,
            MapType::Int => Type::Int,
            MapType::Float => Type::Float,
            MapType::Double => Type::Double,
            MapType::Long => Type::Long,
            MapType::Null => Type::Null,
            MapType::UninitializedThis => Type::UninitializedThis,
            MapType::Object(index) => Type::Object(self.method.class_at(index).ok()?),
            MapType::Uninitialized(bci) => {
                let is_new = self.starts_instruction(bci.into()) && self.method.code.bytes[usize::from(bci)] == op::NEW;
                is_new.then_some(Type::Uninitialized(bci.into()))?
            }
        })
    }
}

fn check_instructions<'a, H: Hierarchy<'a>>(
    method: &mut Method<'_, 'a, '_, H>,
    declared: &Declared<'a>,
    mut frame: Frame<'a>,
) -> Result<(), Fault<H::Error>> {
    let mut upcoming = declared.iter().peekable();
    let (mut is_reached, mut locals_changed) = (true, true);
    for instruction in method.code.instructions() {
        let instruction = instruction?;
        method.bci = Some(instruction.bci);
        if let Some((bci, next)) = upcoming.next_if(|(bci, _)| *bci == instruction.bci) {
            if is_reached {
                check_edge(method, declared, &frame, &frame.stack, *bci)?;
            }
            frame.locals.clone_from(&next.locals);
            frame.stack.clone_from(&next.stack);
            frame.is_this_uninitialized = next.is_this_uninitialized;
            locals_changed = true;
        } else {
            require!(is_reached, "Expecting a stack map frame after an unconditional branch");
        }
        let is_subroutine = matches!(instruction.operation, Operation::Jsr { .. } | Operation::Ret { .. });
        require!(!is_subroutine, "Subroutines are not allowed in class files from version 51 on");
        operands::check(method.class, &method.code, &instruction)?;
        check_handlers(method, declared, &frame, &instruction, locals_changed)?;

        let was_this_uninitialized = frame.is_this_uninitialized;
        method.execute(&mut frame, &instruction)?;
        locals_changed = matches!(instruction.operation, Operation::Store { .. } | Operation::New { .. });
        if method.code.has_handlers() && method.initializes(&instruction) {
            // A constructor that throws leaves its object neither fresh nor usable, so handlers must accept both.
            let thrown = Frame { is_this_uninitialized: was_this_uninitialized, ..frame.clone() };
            check_handlers(method, declared, &thrown, &instruction, true)?;
            locals_changed = true;
        }
        for target in instruction.targets() {
            check_edge(method, declared, &frame, &frame.stack, target)?;
            method.spend(frame.size())?;
            let loops_with_new_object = target < instruction.bci && frame.slots().any(Type::is_uninitialized);
            require!(!loops_with_new_object, "Uninitialized object exists on backward branch to {target}");
        }
        is_reached = instruction.falls_through();
    }
    require!(!is_reached, "Control flow falls through code end");
    Ok(())
}

/// Checks the handlers that cover `instruction`, but not again those that have seen the same locals.
fn check_handlers<'a, H: Hierarchy<'a>>(
    method: &mut Method<'_, 'a, '_, H>,
    declared: &Declared<'a>,
    frame: &Frame<'a>,
    instruction: &Instruction<'_>,
    locals_changed: bool,
) -> Result<(), Fault<H::Error>> {
    method.spend(method.code.handlers().len())?;
    for handler in method.code.handlers() {
        if handler.start == instruction.bci || locals_changed && handler.covers(instruction.bci) {
            let caught = method.caught_by(&handler)?;
            check_edge(method, declared, frame, &[caught], handler.handler)?;
        }
    }
    Ok(())
}

/// Checks that control may go to `target` with the locals of `frame` and with `stack`.
fn check_edge<'a, H: Hierarchy<'a>>(
    method: &mut Method<'_, 'a, '_, H>,
    declared: &Declared<'a>,
    frame: &Frame<'a>,
    stack: &[Type<'a>],
    target: u32,
) -> Result<(), Fault<H::Error>> {
    let position = declared.binary_search_by_key(&target, |(bci, _)| *bci);
    let expected = &declared[position.map_err(|_| format!("Expecting a stack map frame at branch target {target}"))?].1;
    let mismatch = format_args!("Inconsistent stack map frame at offset {target}");
    let (depth, expected_depth) = (stack.len(), expected.stack.len());
    require!(depth == expected_depth, "{mismatch}: expected {expected_depth} stack slots, found {depth}");
    for (index, &wanted) in expected.locals.iter().enumerate() {
        let found = frame.local(index);
        require!(
            method.classes.is_assignable(found, wanted)?,
            "{mismatch}: expected {wanted} in local {index}, found {found}"
        );
    }
    for (&found, &wanted) in stack.iter().zip(&expected.stack) {
        require!(
            method.classes.is_assignable(found, wanted)?,
            "{mismatch}: expected {wanted} on the stack, found {found}"
        );
    }
    require!(expected.is_this_uninitialized || !frame.is_this_uninitialized, "{mismatch}: this is not initialized yet");
    Ok(())
}
