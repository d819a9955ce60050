//! Walking stacks, and all that is built on it: roots, unwinding and deoptimization.
//!
//! Frames form an `rbp` chain, and a frame's kind is known from the return address of its callee. A run of Java
//! frames starts below an exit frame and ends at the `call_java` stub, where the thread's next anchor takes over.

mod culprit;
mod deopt;
mod locals;
mod profiled;
mod rebuild;
mod roots;
mod samples;
mod unwind;

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

pub(crate) use roots::ReferenceMaps;
use rung_abi::code::{OptimizedTables, Scope, Site, Trace};
use rung_abi::frame::{self, SavedRegisters};
pub use samples::{ReceiverSample, SampledFrame};

use crate::code::CompiledCode;
use crate::thread::Stopped;
use crate::{Method, Thread, ThreadState, vm};

/// An activation of a method as Java sees it; inlining does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JavaFrame {
    pub method: &'static Method,
    /// 0 in a native method.
    pub bci: u16,
}

/// The newest exit frame of a run of Java frames; 0 if there are none.
#[derive(Clone, Copy)]
pub(crate) struct Anchor {
    pub frame: usize,
    pub is_throwing: bool,
}

/// # Safety
/// The word at `offset` from `frame_pointer` is on a stack that is not changing.
pub(crate) unsafe fn read_word(frame_pointer: usize, offset: i32) -> usize {
    // SAFETY: the caller's promise.
    unsafe { *word_at(frame_pointer, offset) }
}

fn word_at(frame_pointer: usize, offset: i32) -> *mut usize {
    std::ptr::with_exposed_provenance_mut(frame_pointer.wrapping_add_signed(offset as isize))
}

/// How much of a tier 0 or tier 1 frame's operand stack is valid; see [`rung_abi::frame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operands {
    All,
    WithoutArguments,
    None,
}

#[derive(Clone, Copy)]
enum FrameKind {
    Native(&'static Method),
    /// Tier 0, or tier 1 if there is code.
    Unoptimized {
        at: JavaFrame,
        operands: Operands,
        code: Option<&'static CompiledCode>,
    },
    Optimized(OptimizedFrame),
}

#[derive(Clone, Copy)]
struct OptimizedFrame {
    code: &'static CompiledCode,
    tables: &'static OptimizedTables,
    site: &'static Site,
    is_invalidated: bool,
}

impl OptimizedFrame {
    /// Innermost first.
    fn scopes(self) -> impl Iterator<Item = &'static Scope> + Clone {
        let scopes = &self.tables.scopes;
        std::iter::successors(Some(&scopes[self.site.scope as usize]), |scope| Some(&scopes[scope.caller? as usize]))
    }
}

impl From<&Scope> for JavaFrame {
    fn from(scope: &Scope) -> Self {
        Self { method: Method::from_low(scope.method), bci: scope.bci }
    }
}

/// A frame on a stack that stands still: the current thread's, or a stopped one's. It is not kept past that.
#[derive(Clone, Copy)]
struct Frame {
    pointer: usize,
    /// The frame that this one called, which holds its return address and any registers that it saved.
    callee: usize,
    kind: FrameKind,
}

impl Frame {
    /// The frame that called the one at `callee`; `None` if that was Rust.
    ///
    /// # Safety
    /// `callee` is a Java or exit frame on a stack that stands still.
    unsafe fn caller_of(callee: usize, is_throwing: bool) -> Option<Self> {
        let stubs = &vm().stubs;
        // SAFETY: every frame starts with its caller's frame pointer and return address.
        let (pointer, mut address) = unsafe { (read_word(callee, 0), read_word(callee, frame::RETURN_ADDRESS)) };
        // SAFETY: the offsets below are those of the kind of frame that the return address names.
        let word = |offset| unsafe { read_word(pointer, offset) };
        // SAFETY: tier 0 and native frames hold their method.
        let method = || unsafe { Method::from_address(word(frame::METHOD) as u32) };
        let operands = |in_java_call| match (is_throwing, in_java_call) {
            (true, _) => Operands::None,
            (false, true) => Operands::WithoutArguments,
            (false, false) => Operands::All,
        };
        let is_invalidated = address == stubs.shared.deoptimize_on_return as usize;
        if is_invalidated {
            address = word(frame::ORIGINAL_RETURN);
        }
        let kind = if address == stubs.shared.call_java_return as usize {
            return None;
        } else if address == stubs.shared.native_return as usize {
            FrameKind::Native(method())
        } else if stubs.interpreter.code.contains(&(address as u32)) {
            let bci = (word(frame::BYTECODE) as u32 - method().code.load(Ordering::Relaxed)) as u16;
            let in_java_call = stubs.interpreter.call_returns.binary_search(&(address as u32)).is_ok();
            FrameKind::Unoptimized {
                at: JavaFrame { method: method(), bci },
                operands: operands(in_java_call),
                code: None,
            }
        } else {
            let code = vm().code.find(address).unwrap_or_else(|| panic!("no code at return address {address:#x}"));
            if let Some(site) = code.baseline_site(address) {
                let at = JavaFrame { method: code.method, bci: site.bci };
                FrameKind::Unoptimized { at, operands: operands(site.in_java_call), code: Some(code) }
            } else {
                let found = code.optimized().zip(code.optimized_site(address));
                let (optimized, site) = found.unwrap_or_else(|| panic!("{} has no site at {address:#x}", code.method));
                FrameKind::Optimized(OptimizedFrame { code, tables: &optimized.tables, site, is_invalidated })
            }
        };
        Some(Self { pointer, callee, kind })
    }

    fn word(self, offset: i32) -> usize {
        // SAFETY: a `Frame` is on a stack that stands still, and callers use its own kind's offsets.
        unsafe { read_word(self.pointer, offset) }
    }

    /// Valid only if the callee is the exit frame of a register-saving stub.
    fn saved_registers(self) -> *mut SavedRegisters {
        std::ptr::with_exposed_provenance_mut(self.callee - size_of::<SavedRegisters>())
    }

    /// Innermost first.
    fn java_frames(self) -> impl Iterator<Item = JavaFrame> {
        let (single, optimized) = match self.kind {
            FrameKind::Native(method) => (Some(JavaFrame { method, bci: 0 }), None),
            FrameKind::Unoptimized { at, .. } => (Some(at), None),
            FrameKind::Optimized(frame) => (None, Some(frame)),
        };
        single.into_iter().chain(optimized.into_iter().flat_map(OptimizedFrame::scopes).map(JavaFrame::from))
    }
}

/// A thread's frames, newest first.
struct Walk<'a> {
    thread: &'a ThreadState,
    next: Anchor,
    anchors_left: usize,
    stands_still: PhantomData<&'a Stopped<'a>>,
}

impl<'a> Walk<'a> {
    /// `thread` is the current one, in Rust, or is stopped.
    fn new(thread: &'a ThreadState) -> Self {
        let next = Anchor { frame: thread.abi.last_frame.get(), is_throwing: thread.is_throwing.get() };
        Self { thread, next, anchors_left: thread.anchors.borrow().len(), stands_still: PhantomData }
    }
}

impl Iterator for Walk<'_> {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        while self.next.frame != 0 {
            // SAFETY: anchors name exit frames, and the thread stands still.
            if let Some(frame) = unsafe { Frame::caller_of(self.next.frame, self.next.is_throwing) } {
                self.next = Anchor { frame: frame.pointer, is_throwing: false };
                return Some(frame);
            }
            self.anchors_left = self.anchors_left.checked_sub(1)?;
            self.next = self.thread.anchors.borrow()[self.anchors_left];
        }
        None
    }
}

impl Thread {
    /// This thread's Java frames, newest first.
    pub fn frames(&self) -> impl Iterator<Item = JavaFrame> {
        Walk::new(self).flat_map(Frame::java_frames)
    }

    /// The frames as they were when the calling tier 2 code put off a trace.
    pub(crate) fn frames_of_trace(&self, trace: Trace) -> impl Iterator<Item = JavaFrame> {
        let mut walk = Walk::new(self);
        let Some(FrameKind::Optimized(optimized)) = walk.next().map(|frame| frame.kind) else {
            unreachable!("only tier 2 code puts off a trace")
        };
        let inlined = optimized.tables.traces[trace.0 as usize - 1].iter();
        let inlined = inlined.map(|&(method, bci)| JavaFrame { method: Method::from_low(method), bci });
        inlined.chain(walk.flat_map(Frame::java_frames))
    }

    /// The frame that made the current runtime call; `None` if a stub that Rust called made it.
    fn calling_frame(&self) -> Option<Frame> {
        // SAFETY: in a runtime call, `last_frame` is its exit frame.
        unsafe { Frame::caller_of(self.abi.last_frame.get(), self.is_throwing.get()) }
    }

    /// The instruction that made the current runtime call, and whether it is being interpreted.
    pub(crate) fn calling_instruction(&self) -> (JavaFrame, bool) {
        let frame = self.calling_frame().expect("Java code made this call");
        let is_interpreted = matches!(frame.kind, FrameKind::Unoptimized { code: None, .. });
        (frame.java_frames().next().expect("a frame runs some method"), is_interpreted)
    }
}

impl Stopped<'_> {
    /// The compiled code that has a frame on some thread's stack.
    pub(crate) fn running_code(&self) -> hashbrown::HashSet<&'static CompiledCode> {
        let frames = self.threads().flat_map(|thread| Walk::new(thread));
        let code = frames.filter_map(|frame| match frame.kind {
            FrameKind::Native(_) => None,
            FrameKind::Unoptimized { code, .. } => code,
            FrameKind::Optimized(optimized) => Some(optimized.code),
        });
        code.collect()
    }

    /// A stopped thread's Java frames, newest first.
    pub fn frames_of<'a>(&'a self, thread: &'a ThreadState) -> impl Iterator<Item = JavaFrame> {
        Walk::new(thread).flat_map(Frame::java_frames)
    }
}

/// Makes every frame of the chosen tier 2 code deoptimize when its callee returns or throws.
pub(crate) fn redirect_frames(world: &Stopped<'_>, mut is_chosen: impl FnMut(&CompiledCode) -> bool) {
    let stub = vm().stubs.shared.deoptimize_on_return as usize;
    for frame in world.threads().flat_map(|thread| Walk::new(thread)) {
        if matches!(frame.kind, FrameKind::Optimized(optimized) if !optimized.is_invalidated && is_chosen(optimized.code))
        {
            // SAFETY: the world is stopped, and tier 2 frames keep this slot free.
            unsafe {
                let return_address = word_at(frame.callee, frame::RETURN_ADDRESS).replace(stub);
                word_at(frame.pointer, frame::ORIGINAL_RETURN).write(return_address);
            }
        }
    }
}
