//! The Rust side of each call from generated code; [`RuntimeCall`] gives their operands.

use rung_abi::calls::{RuntimeCall, RuntimeCalls, RuntimeFunction};
use rung_abi::code::Trace;
use rung_abi::link::Link;
use rung_events::TrapReason;

use crate::link::SelectionFailure;
use crate::metadata::low_slice;
use crate::method::profile::grow_type_cell;
use crate::{Class, Failure, Handle, JResult, Method, Thread, vm};

/// An operand, whose type generated code vouches for.
#[derive(Clone, Copy)]
struct Operand(u64);

impl Operand {
    fn int(self) -> i32 {
        self.0 as i32
    }

    fn class(self) -> &'static Class {
        // SAFETY: the call's contract says that this operand is a class.
        unsafe { Class::from_address(self.0 as u32) }
    }

    fn method(self) -> &'static Method {
        // SAFETY: the call's contract says that this operand is a method.
        unsafe { Method::from_address(self.0 as u32) }
    }

    /// Called before the first safepoint.
    fn object(self, t: &Thread) -> Handle {
        // SAFETY: the call's contract says that this operand is an object.
        t.handle(unsafe { t.object_at(self.0 as usize) }.expect("generated code has checked for null"))
    }
}

/// Wraps a body in a handle scope. What it returns is 0 if it throws.
macro_rules! entry {
    (|$t:ident $(, $operand:ident)*| $body:expr) => {{
        unsafe extern "C" fn function(thread: *const rung_abi::thread::Thread, a: u64, b: u64, c: u64) -> u64 {
            // SAFETY: generated code passes its own thread, which is running.
            let mut thread = unsafe { Thread::from_abi(thread) };
            let [$($operand,)* ..] = [a, b, c].map(Operand);
            let result: JResult<u64> = thread.scope(|$t| $body);
            thread.is_throwing.set(false);
            result.unwrap_or(0)
        }
        function
    }};
}

pub(crate) fn runtime_calls() -> RuntimeCalls {
    std::array::from_fn(|index| function_of(RuntimeCall::ALL[index]))
}

fn function_of(call: RuntimeCall) -> RuntimeFunction {
    use RuntimeCall::*;
    match call {
        StackCheck => entry!(|t, lowest| stack_check(t, lowest.0 as usize)),
        Poll => entry!(|t| {
            t.poll_and_heed().inspect_err(|_| t.is_throwing.set(true))?;
            Ok(0)
        }),
        Probe => entry!(|t, class| {
            t.sample_if_wanted(class.class());
            Ok(0)
        }),
        CallsCounted => entry!(|t| {
            let (at, _) = t.calling_instruction();
            at.method.wake();
            vm().policy.calls_counted(t, at.method);
            Ok(0)
        }),
        LoopsCounted => entry!(|t| {
            let (at, is_interpreted) = t.calling_instruction();
            at.method.wake();
            Ok(vm().policy.loops_counted(t, at.method, at.bci, is_interpreted).unwrap_or(0).into())
        }),
        ResolveLink => entry!(|t| resolve_link(t)),
        NewInstance => entry!(|t, class| t.new_instance(class.class()).map(|object| address(t, object))),
        NewArray => entry!(|t, class, length| new_array(t, class.class(), length.int())),
        NewMultiArray => entry!(|t, class, count, first| {
            // SAFETY: the lengths are the caller's operands, 8 bytes apart and descending.
            let length = |index| unsafe { crate::stack::read_word(first.0 as usize, -8 * index) } as i32;
            let lengths: Vec<i32> = (0..count.int()).map(length).collect();
            t.new_multi_array(class.class(), &lengths).map(|array| address(t, array))
        }),
        MonitorEnter => entry!(|t, object| {
            t.lock(object.object(t));
            Ok(0)
        }),
        MonitorExit => entry!(|t, object| Ok(t.unlock(object.object(t).get(t)).into())),
        Box => entry!(|t, class, bits| t.box_bits(class.class(), bits.0).map(|object| address(t, object))),
        RecordTrace => {
            entry!(|t, throwable, trace| t.record_trace(throwable.object(t), Trace(trace.int())).map(|()| 0))
        }
        NewCheckFailure => entry!(|t, thrower, a, b| {
            let (failure, _) = failure_of(t, RuntimeCall::ALL[thrower.int() as usize], a, b);
            t.new_failure(failure).map(|exception| address(t, exception))
        }),
        ThrowNullPointer => entry!(|t, a, b| fail(t, ThrowNullPointer, a, b)),
        ThrowDivideByZero => entry!(|t, a, b| fail(t, ThrowDivideByZero, a, b)),
        ThrowIndexOutOfBounds => entry!(|t, a, b| fail(t, ThrowIndexOutOfBounds, a, b)),
        ThrowClassCast => entry!(|t, a, b| fail(t, ThrowClassCast, a, b)),
        ThrowArrayStore => entry!(|t, a, b| fail(t, ThrowArrayStore, a, b)),
        ThrowIllegalMonitorState => entry!(|t| Err(failing(t, TrapReason::Unusual).throw_not_owner())),
        ThrowUncallable => entry!(|t, method, receiver| {
            t.is_throwing.set(true);
            let by_vtable =
                || SelectionFailure::Abstract { receiver: receiver.object(t).class(t), method: method.method() };
            Err(t.failed_selection.take().unwrap_or_else(by_vtable).throw(t))
        }),
        CallNative => entry!(|t, frame| {
            // SAFETY: the native entry passes its own frame.
            unsafe { t.run_native(frame.0 as usize) }
        }),
        FindHandler => entry!(|t| Ok(t.find_handler().unwrap_or(0).into())),
        Deoptimize => entry!(|t| {
            t.deoptimize();
            Ok(0)
        }),
        Prepare => entry!(|_t, method| {
            method.method().prepare();
            Ok(0)
        }),
        SelectMethod => {
            entry!(|t, class, selector| Ok(t.select_by_selector(class.class(), selector.0 as u32).address().into()))
        }
        GrowTypeCell => entry!(|_t, cell, class| {
            // SAFETY: the operand is a cell of a profile.
            grow_type_cell(&unsafe { low_slice(cell.0 as u32, 1) }[0], class.0 as u32);
            Ok(0)
        }),
    }
}

fn address(t: &Thread, object: Handle) -> u64 {
    object.get(t).address() as u64
}

/// Notes that the calling instruction is about to throw, so that tier 2 does not guess that it never does.
fn failing(t: &mut Thread, reason: TrapReason) -> &mut Thread {
    t.is_throwing.set(true);
    let (at, _) = t.calling_instruction();
    at.method.record_trap(at.bci, reason);
    t
}

fn fail(t: &mut Thread, thrower: RuntimeCall, a: Operand, b: Operand) -> JResult<u64> {
    let (failure, reason) = failure_of(t, thrower, a, b);
    Err(failing(t, reason).throw_failure(failure))
}

fn failure_of(t: &Thread, thrower: RuntimeCall, a: Operand, b: Operand) -> (Failure, TrapReason) {
    match thrower {
        RuntimeCall::ThrowNullPointer => (Failure::NullPointer, TrapReason::NullPointer),
        RuntimeCall::ThrowDivideByZero => (Failure::DivideByZero, TrapReason::DivideByZero),
        RuntimeCall::ThrowIndexOutOfBounds => {
            (Failure::OutOfBounds { index: a.int(), length: b.int() }, TrapReason::IndexOutOfBounds)
        }
        RuntimeCall::ThrowClassCast => {
            (Failure::Cast { from: a.object(t).class(t), to: b.class() }, TrapReason::ClassCast)
        }
        RuntimeCall::ThrowArrayStore => (Failure::ArrayStore { value: a.object(t).class(t) }, TrapReason::ArrayStore),
        _ => unreachable!("{thrower:?} is not for a failed check"),
    }
}

fn stack_check(t: &mut Thread, lowest: usize) -> JResult<u64> {
    t.poll_and_heed().inspect_err(|_| t.entry_failed.set(true))?;
    if t.has_stack_down_to(lowest) {
        return Ok(0);
    }
    let thrown = t.throw_stack_overflow();
    t.entry_failed.set(true);
    Err(thrown)
}

fn new_array(t: &mut Thread, class: &Class, length: i32) -> JResult<u64> {
    if length < 0 {
        failing(t, TrapReason::NegativeArraySize);
    }
    t.new_array(class, length).map(|array| address(t, array))
}

fn resolve_link(t: &mut Thread) -> JResult<u64> {
    let (at, _) = t.calling_instruction();
    let link = at.method.link_at(at.bci).expect("the instruction has a link");
    if link.resolved().is_none() {
        let resolved = t.resolve_link(at.method, link)?;
        if link.resolved().is_none() {
            let mut scratch = t.scratch_link.borrow_mut();
            let copy =
                scratch.insert(Link::unresolved(link.opcode, link.pool_index, link.value_type, link.argument_slots));
            copy.publish(resolved);
            return Ok(std::ptr::from_ref(copy).expose_provenance() as u64);
        }
    }
    Ok(std::ptr::from_ref(link).expose_provenance() as u64)
}
