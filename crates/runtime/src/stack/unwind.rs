//! Finding the handler of an exception, one frame at a time.

use std::sync::atomic::Ordering;

use rung_abi::frame;
use rung_abi::stubs::CodeAddress;
use rung_events::TrapReason;

use super::{Frame, FrameKind, JavaFrame, OptimizedFrame, word_at};
use crate::code::{CodeKind, CompiledCode};
use crate::{Thread, vm};

impl Thread {
    /// Where the calling frame goes with the pending exception; `None` if it is to be popped.
    pub(crate) fn find_handler(&mut self) -> Option<CodeAddress> {
        self.is_throwing.set(true);
        let Some(frame) = self.calling_frame() else { return Some(vm().stubs.shared.call_java_return) };
        if self.entry_failed.take() {
            return None;
        }
        match frame.kind {
            FrameKind::Native(_) => None,
            FrameKind::Unoptimized { at, code, .. } => self.handle_in_unoptimized(frame, at, code),
            FrameKind::Optimized(optimized) => self.handle_in_optimized(frame, optimized),
        }
    }

    /// The bci of the handler at `at` that catches the pending exception. A catch type that fails to resolve
    /// replaces the exception, and the search goes on with the later handlers.
    fn catching_handler(&mut self, at: JavaFrame) -> Option<u16> {
        if !at.method.has_handlers() {
            return None;
        }
        let holder = at.method.class();
        let mut handlers = at.method.bytecode()?.handlers().filter(|handler| handler.covers(at.bci.into()));
        let found = handlers.find(|handler| {
            if handler.catch_type == 0 {
                return true;
            }
            let exception = self.take_exception().expect("an exception is pending");
            holder.resolve_class(self, handler.catch_type).is_ok_and(|class| {
                _ = self.throw_object(exception);
                exception.get(self).is_instance_of(class)
            })
        });
        Some(found?.handler as u16)
    }

    fn handle_in_unoptimized(
        &mut self,
        frame: Frame,
        at: JavaFrame,
        code: Option<&CompiledCode>,
    ) -> Option<CodeAddress> {
        let Some(handler) = self.catching_handler(at) else {
            if at.method.flags().is_synchronized() {
                self.release_frame_lock(frame.word(frame::LOCK));
            }
            return None;
        };
        at.method.record_trap(handler, TrapReason::UnseenException);
        if let Some(code @ CompiledCode { kind: CodeKind::Baseline(tables), .. }) = code {
            return Some(code.address_by_bci(&tables.handlers, handler).expect("tier 1 compiles every handler"));
        }
        let address = at.method.code.load(Ordering::Relaxed) as usize + usize::from(handler);
        // SAFETY: this is the current thread's own interpreter frame.
        unsafe { word_at(frame.pointer, frame::BYTECODE).write(address) };
        Some(vm().stubs.interpreter.handler)
    }

    fn handle_in_optimized(&mut self, frame: Frame, optimized: OptimizedFrame) -> Option<CodeAddress> {
        let deoptimize = Some(vm().stubs.shared.deoptimize);
        match optimized.site.landing_offset {
            _ if optimized.is_invalidated => return deoptimize,
            Some(offset) => return Some(optimized.code.start + offset),
            None => {}
        }
        if optimized.scopes().any(|scope| self.catching_handler(scope.into()).is_some()) {
            return deoptimize;
        }
        // A lock on an object that was never allocated was never taken.
        for scope in optimized.scopes() {
            self.release_frame_lock(frame.read_existing(self, optimized, scope.lock) as usize);
        }
        None
    }

    /// If the method has released its own lock already, the exception in flight stands.
    pub(super) fn release_frame_lock(&self, address: usize) {
        // SAFETY: the address was just read from a slot that the collector updates.
        if let Some(object) = unsafe { self.object_at(address) } {
            self.unlock(object);
        }
    }

    /// The innermost handler of a tier 2 frame that catches the pending exception.
    pub(super) fn catching_scope(&mut self, optimized: OptimizedFrame) -> Option<JavaFrame> {
        optimized.scopes().map(JavaFrame::from).find_map(|at| Some(JavaFrame { bci: self.catching_handler(at)?, ..at }))
    }
}
