//! The message of a `NullPointerException` that the VM raised (JEP 358): what failed, and which expression was null.

use crate::bytecode::{FieldAccess, Instruction, InvokeKind, Literal, Operation, decode};
use crate::flow::{BlockId, Blocks};
use crate::mutf8::to_string_lossy as text;
use crate::{BasicType, Budget, Code, ConstantPool, Member, MemberRef, ValueKind, descriptor, mutf8};

/// How many field and array accesses of a chain are spelled out.
const MAX_CHAIN: usize = 5;
/// Indices within indices are not limited by `MAX_CHAIN`, and must not exhaust the stack.
const MAX_NESTING: usize = 64;
/// Nor may shared subexpressions make the text grow without end.
const MAX_PARTS: usize = 1000;

/// The message in modified UTF-8. `None` if the instruction at `bci` makes no null check, as when the program itself
/// creates the exception.
pub fn describe<'a>(pool: &ConstantPool<'a>, method: &Member<'a>, bci: u32) -> Option<Vec<u8>> {
    let code = method.code(pool)?;
    let instruction = decode(code.bytes, bci).ok()?;
    let mut message = failed_action(pool, &instruction)?;
    if let Some(origins) = trace_origins(pool, &code, bci)
        && let Some(origin) = origins[bci as usize].and_then(|operands| operands.first)
    {
        let mut printer = Printer { pool, method, code, origins, parts_left: MAX_PARTS };
        if let Some(expression) = printer.expression(Some(origin), MAX_CHAIN, 0) {
            let is_call = matches!(decode(code.bytes, origin).ok()?.operation, Operation::Invoke { .. });
            let subject = if is_call { "the return value of " } else { "" };
            message += &format!(" because {subject}\"{expression}\" is null");
        }
    }
    Some(mutf8::from_str(&message).into_owned())
}

fn failed_action(pool: &ConstantPool<'_>, instruction: &Instruction<'_>) -> Option<String> {
    let array = |element: BasicType| if element == BasicType::Byte { "byte/boolean" } else { element.name() };
    Some(match instruction.operation {
        Operation::ArrayLoad(element) => format!("Cannot load from {} array", array(element)),
        Operation::ArrayStore(element) => format!("Cannot store to {} array", array(element)),
        Operation::ArrayLength => "Cannot read the array length".to_owned(),
        Operation::Throw => "Cannot throw exception".to_owned(),
        Operation::MonitorEnter => "Cannot enter synchronized block".to_owned(),
        Operation::MonitorExit => "Cannot exit synchronized block".to_owned(),
        Operation::Field { access, index } if !access.is_static() => {
            let verb = if access.is_put() { "assign" } else { "read" };
            format!("Cannot {verb} field \"{}\"", text(pool.member_ref(index)?.name))
        }
        Operation::Invoke { kind, index } if kind.has_receiver() => {
            let callee = pool.member_ref(index).filter(|callee| callee.name != b"<init>")?;
            format!("Cannot invoke \"{}\"", method_text(&callee))
        }
        _ => return None,
    })
}

fn class_text(name: &[u8]) -> String {
    match name {
        b"java/lang/Object" => "Object".to_owned(),
        b"java/lang/String" => "String".to_owned(),
        _ => descriptor::display_class(name),
    }
}

fn method_text(method: &MemberRef<'_>) -> String {
    // As under `java`, a parameter's package is dropped by prefix, so from `StringBuilder` too.
    let parameter_text = |parameter| {
        let full = descriptor::display_type(parameter);
        let short =
            full.strip_prefix("java.lang.").filter(|name| name.starts_with("Object") || name.starts_with("String"));
        short.unwrap_or(&full).to_owned()
    };
    let parameters: Vec<_> = descriptor::parameters(method.descriptor).map(parameter_text).collect();
    format!("{}.{}({})", class_text(method.class_name), text(method.name), parameters.join(", "))
}

/// The bci of the instruction that made a value; `None` if that depends on the path taken.
type Origin = Option<u32>;

/// What is known of one instruction's inputs.
#[derive(Clone, Copy)]
struct Operands {
    /// The deepest operand: the object or array.
    first: Origin,
    /// The one above it: an array's index.
    second: Origin,
    /// Which of the first 64 locals may have been assigned since the method began.
    assigned: u64,
}

#[derive(Clone)]
struct State {
    stack: Vec<Origin>,
    assigned: u64,
}

impl State {
    fn merge_into(&self, known: &mut Option<Self>) {
        let known = known.get_or_insert_with(|| self.clone());
        known.assigned |= self.assigned;
        known.stack.iter_mut().zip(&self.stack).filter(|(own, other)| *own != *other).for_each(|(own, _)| *own = None);
    }

    fn step(&mut self, pool: &ConstantPool<'_>, instruction: &Instruction<'_>) -> Option<Operands> {
        let (pops, pushes) = instruction.stack_effect(pool)?;
        let popped = self.stack.split_off(self.stack.len().checked_sub(pops)?);
        let operand = |position: usize| popped.get(position).copied().flatten();
        let operands = Operands { first: operand(0), second: operand(1), assigned: self.assigned };
        match instruction.operation {
            Operation::Stack(op) => self.stack.extend(op.shuffle().1.iter().map(|&position| operand(position))),
            Operation::CheckCast { .. } => self.stack.push(operand(0)),
            Operation::Store { kind, index } => {
                let bits: u64 = if kind.slots() == 2 { 0b11 } else { 0b1 };
                self.assigned |= bits.checked_shl(index.into()).unwrap_or(0);
            }
            _ => self.stack.extend(std::iter::repeat_n(Some(instruction.bci), pushes)),
        }
        Some(operands)
    }
}

/// The operands of each instruction on the way to `goal`, by bci. Sweeps the code in order and stops at the goal, so
/// that what happens later in a loop does not change the wording.
fn trace_origins(pool: &ConstantPool<'_>, code: &Code<'_>, goal: u32) -> Option<Vec<Option<Operands>>> {
    let budget = &Budget::for_input(code.bytes.len());
    let blocks = Blocks::compute(code, budget).ok()?;
    let caught = |id: BlockId| blocks[id].is_handler.then(|| State { stack: vec![None], assigned: 0 });
    let mut entries: Vec<_> = blocks.ids().map(caught).collect();
    entries[0] = Some(State { stack: Vec::new(), assigned: 0 });
    let mut origins = vec![None; code.bytes.len()];
    let mut found_more = true;
    while std::mem::take(&mut found_more) {
        budget.spend(blocks.len()).ok()?;
        for id in blocks.ids() {
            let Some(mut state) = entries[id.index()].clone() else { continue };
            for instruction in blocks[id].instructions(code) {
                budget.spend_on(&instruction, pool).ok()?;
                found_more |= origins[instruction.bci as usize].replace(state.step(pool, &instruction)?).is_none();
                if instruction.bci == goal {
                    return Some(origins);
                }
            }
            budget.spend((blocks.successors(id).len() + 1) * (state.stack.len() + 1)).ok()?;
            blocks.successors(id).iter().for_each(|successor| state.merge_into(&mut entries[successor.index()]));
        }
    }
    None
}

struct Printer<'p, 'a> {
    pool: &'p ConstantPool<'a>,
    method: &'p Member<'a>,
    code: Code<'a>,
    origins: Vec<Option<Operands>>,
    parts_left: usize,
}

impl Printer<'_, '_> {
    /// The source text of a value, as far as bytecode shows it.
    fn expression(&mut self, origin: Origin, chain_left: usize, nesting: usize) -> Option<String> {
        let bci = origin.filter(|_| chain_left > 0 && nesting < MAX_NESTING)?;
        self.parts_left = self.parts_left.checked_sub(1)?;
        let operands = self.origins[bci as usize]?;
        Some(match decode(self.code.bytes, bci).ok()?.operation {
            Operation::Const(Literal::Null) => "null".to_owned(),
            Operation::Const(Literal::Int(value)) => value.to_string(),
            Operation::Load { kind: ValueKind::Int | ValueKind::Reference, index } => self.local(bci, index, operands),
            Operation::ArrayLoad(BasicType::Int | BasicType::Reference) => {
                let array = self.expression(operands.first, chain_left - 1, nesting + 1);
                let index = self.expression(operands.second, chain_left, nesting + 1);
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            Operation::Field { access: FieldAccess::GetStatic, index } => {
                let field = self.pool.member_ref(index)?;
                format!("{}.{}", class_text(field.class_name), text(field.name))
            }
            Operation::Field { index, .. } => {
                let holder = self.expression(operands.first, chain_left - 1, nesting + 1);
                holder.map_or_else(String::new, |holder| holder + ".") + &text(self.pool.member_ref(index)?.name)
            }
            Operation::Invoke { kind, index } if kind != InvokeKind::Dynamic => {
                method_text(&self.pool.member_ref(index)?)
            }
            _ => return None,
        })
    }

    fn local(&self, bci: u32, slot: u16, operands: Operands) -> String {
        let mut variables = self.code.local_variables(self.pool);
        if let Some(named) =
            variables.find(|row| row.slot == slot && (row.start..=row.start + row.length).contains(&bci))
        {
            return text(named.name).into_owned();
        }
        if slot < 64 && operands.assigned >> slot & 1 == 0 {
            let mut end = usize::from(!self.method.flags.is_static());
            if usize::from(slot) < end {
                return "this".to_owned();
            }
            for (number, parameter) in (1..).zip(descriptor::parameter_types(self.method.descriptor)) {
                end += parameter.slots();
                if usize::from(slot) < end {
                    return format!("<parameter{number}>");
                }
            }
        }
        format!("<local{slot}>")
    }
}
