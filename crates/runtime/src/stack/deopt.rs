//! Replacing a tier 2 frame with the interpreter frames that it stands for.
//!
//! All that can reach a safepoint comes first, while the old frame still protects its references. Then the values are
//! copied into an image of the new frames, which the stub lays over the old one.

use std::sync::atomic::Ordering;

use rung_abi::code::{Location, Scope, SiteKind};
use rung_abi::frame;
use rung_abi::object::REFERENCE_SHIFT;
use rung_abi::stubs::CodeAddress;
use rung_classfile::bytecode::{Instructions, Operation};
use rung_events::{AfterDeopt, Deopt, Event, Topic, TrapReason};

use super::culprit::Operands;
use super::rebuild::Materialized;
use super::{Frame, FrameKind, JavaFrame, OptimizedFrame, word_at};
use crate::{BasicType, Class, Method, Obj, Thread, Value, vm};

const RAX: u8 = 0;

impl Frame {
    /// Turns a compressed reference into an address, where it is.
    fn widen(self, location: Location) {
        let word = match location {
            Location::Register(number) => self.saved_registers().cast::<usize>().wrapping_add(number.into()),
            Location::Stack(offset) => word_at(self.pointer, offset),
            _ => unreachable!("a reference is not in {location:?}"),
        };
        // SAFETY: the word is in the current thread's frame, whose code has trapped and will not run again.
        unsafe { *word = (*word as u32 as usize) << REFERENCE_SHIFT };
    }

    /// The 64 bits at a location of this tier 2 frame.
    pub(super) fn read(self, t: &Thread, location: Location, objects: &Materialized) -> u64 {
        // SAFETY: a site names registers only if its callee is an exit frame that saved them.
        let saved = || unsafe { &*self.saved_registers() };
        let plus = |base, addend| (self.read(t, base, objects) as i32).wrapping_add(addend) as u64;
        match location {
            Location::Dead => 0,
            Location::Constant(value) => value as u64,
            Location::WideConstant(low, high) => u64::from(high) << 32 | u64::from(low),
            Location::Object(slot) => Obj::address_of(t.read_root(slot)) as u64,
            Location::Register(number) => saved().general[usize::from(number)],
            Location::Xmm(number) => saved().xmm[usize::from(number)],
            Location::Stack(offset) => self.word(offset) as u64,
            Location::RegisterPlus(number, addend) => plus(Location::Register(number), addend),
            Location::StackPlus(offset, addend) => plus(Location::Stack(offset), addend),
            Location::Virtual(index) => {
                let made = objects.iter().find(|(other, _)| *other == index);
                made.map_or(0, |(_, object)| object.get(t).address() as u64)
            }
        }
    }
}

impl Thread {
    /// Fills `resume` for the calling frame.
    pub(crate) fn deoptimize(&mut self) {
        let frame = self.calling_frame().expect("tier 2 code made this call");
        let FrameKind::Optimized(optimized) = frame.kind else { unreachable!("only tier 2 code deoptimizes") };
        optimized.site.narrow_references(optimized.tables).for_each(|location| frame.widen(location));
        let innermost = optimized.scopes().next().expect("a site has a scope");
        let is_throwing = self.pending_exception().is_some();
        let result = match optimized.site.kind {
            SiteKind::JavaCall if !is_throwing => self.call_result(frame, innermost.into()),
            _ => Value::Void,
        };
        self.learn_from_deoptimization(frame, optimized);

        let exception = self.take_exception();
        let Ok(objects) = self.materialize(frame, optimized) else { return self.abandon(frame, optimized) };
        if optimized.site.kind == SiteKind::Entry {
            // SAFETY: a scope's lock is a reference, or dead and so 0.
            let lock =
                unsafe { Value::from_bits(self, BasicType::Reference, frame.read(self, innermost.lock, &objects)) };
            lock.object().into_iter().for_each(|lock| self.lock(lock));
        }
        _ = exception.map(|exception| self.throw_object(exception));

        let stubs = &vm().stubs.interpreter;
        let target = match optimized.site.kind {
            _ if is_throwing => stubs.resume_throwing,
            SiteKind::JavaCall => stubs.resume_after_call,
            _ => stubs.resume,
        };
        self.abi.resume.result.set(result.bits(self));
        self.build_frames(frame, optimized, &optimized.scopes().collect::<Vec<_>>(), &objects, target);
    }

    fn call_result(&self, frame: Frame, call: JavaFrame) -> Value {
        call.method.prepare();
        let value_type = call.method.link_at(call.bci).expect("a call has a link").value_type;
        // SAFETY: the callee has just returned a value of this type, and no safepoint has passed.
        unsafe { Value::from_bits(self, value_type, frame.read(self, Location::Register(RAX), &[])) }
    }

    /// Records the failed guess, retires the code if it should be compiled again, and reports it.
    fn learn_from_deoptimization(&mut self, frame: Frame, optimized: OptimizedFrame) {
        let speculates = optimized.code.optimized().is_some_and(|code| code.speculates);
        let (reason, retires) = match optimized.site.kind {
            SiteKind::Trap(trap) => {
                if trap.reason != TrapReason::Stress {
                    Method::from_low(trap.method).record_trap(trap.bci, trap.reason);
                }
                // Even a last compile is worth repeating once a link that it lacked is there; that cannot go on forever.
                let link =
                    Method::from_low(trap.method).link_at(trap.bci).filter(|_| trap.reason == TrapReason::Unresolved);
                (trap.reason, trap.invalidates || link.is_some_and(|link| link.resolved().is_some()))
            }
            _ if optimized.is_invalidated && optimized.code.is_replaced() => (TrapReason::Replaced, true),
            _ if optimized.is_invalidated => (TrapReason::Invalidated, true),
            _ => {
                let handler = self.catching_scope(optimized);
                handler.into_iter().for_each(|at| at.method.record_trap(at.bci, TrapReason::UnseenException));
                (TrapReason::UnseenException, speculates)
            }
        };
        if vm().events.wants(Topic::Deopt) {
            let mut places = optimized.scopes().map(JavaFrame::from).map(|at| at.method.position(at.bci));
            let operands = Operands::of_trap(self, frame, optimized);
            let culprit = self.pending_exception().map(Obj::class).or_else(|| operands.as_ref()?.class());
            vm().events.emit(Event::Deopt(Deopt {
                method: optimized.code.method.event_name(),
                address: optimized.code.start,
                at: places.next().expect("a site has a scope"),
                callers: places.collect(),
                reason,
                class: culprit.map(Class::to_string),
                value: operands.and_then(|operands| operands.value()),
                frames: optimized.scopes().count() as u32,
                next: if retires { AfterDeopt::Recompile } else { AfterDeopt::KeepCode },
            }));
        }
        if retires {
            optimized.code.retire_after_trap(reason);
        }
    }

    /// Not even the reserve was enough. The frames that lack an object cannot go on, nor can their callees, so the
    /// error is thrown in the innermost of the others.
    fn abandon(&self, frame: Frame, optimized: OptimizedFrame) {
        let scopes: Vec<&Scope> = optimized.scopes().collect();
        let lacks = |scope: &&Scope| optimized.locations_of(scope).any(|it| matches!(it, Location::Virtual(_)));
        let (lost, whole) = scopes.split_at(scopes.iter().rposition(lacks).map_or(0, |outermost| outermost + 1));
        for scope in lost {
            let blocks = locals_locked_by_blocks(JavaFrame::from(*scope)).map(|local| optimized.slots_of(scope)[local]);
            for lock in blocks.chain([scope.lock]) {
                self.release_frame_lock(frame.read_existing(self, optimized, lock) as usize);
            }
        }
        if !whole.is_empty() {
            return self.build_frames(frame, optimized, whole, &[], vm().stubs.interpreter.resume_throwing);
        }
        let resume = &self.abi.resume;
        resume.words.set(0);
        resume.stack_pointer.set(frame.pointer + frame::RETURN_ADDRESS as usize);
        resume.frame_pointer.set(frame.word(0));
        resume.target.set(vm().stubs.shared.unwind as usize);
    }

    /// The outermost new frame keeps the old one's `rbp`, and with it the link to its caller.
    fn build_frames(
        &self,
        frame: Frame,
        optimized: OptimizedFrame,
        scopes: &[&Scope],
        objects: &Materialized,
        target: CodeAddress,
    ) {
        let mut image = self.deopt_image.borrow_mut();
        image.clear();
        let mut frame_pointer = frame.pointer;
        for scope in scopes.iter().rev() {
            if !image.is_empty() {
                image.extend([vm().stubs.interpreter.resume_after_call.into(), frame_pointer as u64]);
                frame_pointer = frame.pointer - 8 * image.len();
            }
            let method = Method::from_low(scope.method);
            method.prepare();
            let bytecode = method.code.load(Ordering::Acquire) + u32::from(scope.bci);
            image.extend([method.address().into(), bytecode.into(), frame.read(self, scope.lock, objects)]);
            image.extend(optimized.slots_of(scope).iter().map(|&location| frame.read(self, location, objects)));
        }
        image.reverse();
        let resume = &self.abi.resume;
        resume.image.set(image.as_ptr().expose_provenance());
        resume.words.set(image.len());
        resume.stack_pointer.set(frame.pointer - 8 * image.len());
        resume.frame_pointer.set(frame_pointer);
        resume.target.set(target as usize);
    }
}

/// The locals that hold the locks of the `synchronized` blocks around an instruction. Each block has a handler for all
/// exceptions, which starts by unlocking one.
fn locals_locked_by_blocks(at: JavaFrame) -> impl Iterator<Item = usize> {
    at.method.bytecode().into_iter().flat_map(move |code| {
        let handlers = code.handlers().filter(move |row| row.catch_type == 0 && row.covers(at.bci.into()));
        handlers.filter_map(move |row| {
            let start = Instructions::between(code.bytes, row.handler, code.bytes.len() as u32).map_while(Result::ok);
            let mut start = start.map(|it| it.operation).skip_while(|it| matches!(it, Operation::Store { .. }));
            let (Operation::Load { index, .. }, Operation::MonitorExit) = (start.next()?, start.next()?) else {
                return None;
            };
            Some(index.into())
        })
    })
}

const _: () = assert!(frame::METHOD == -8 && frame::BYTECODE == -16 && frame::LOCK == -24 && frame::FIRST_SLOT == -32);
