//! What the signal handler copies. It reads only the thread's own state and the used part of its stack, so no
//! half-built frame can make it fault.

use std::ops::Range;

use rung_abi::frame;
use rung_abi::memory_map::CODE_CACHE;
use rung_events::Activity;

use crate::profile::ACTIVITY;
use crate::profile::stacks::MOST_FRAMES;
use crate::{Thread, vm};

/// Code without a frame pushes no more than this.
const TOP_WORDS: usize = 12;

/// The words of a frame that may tell which method it is, and who called that.
#[derive(Clone, Copy, Default)]
pub(super) struct RawFrame {
    /// In an invalidated tier 2 frame, the original return address.
    pub method: u32,
    pub bytecode: u32,
    pub return_address: u32,
}

/// An address that should be in generated code, and is not, is 0.
#[derive(Clone, Copy)]
pub(super) struct RawSample {
    pub ticks: u32,
    pub activity: Option<Activity>,
    pub is_in_rust: bool,
    /// The next instruction of generated code; if Rust is running, one that a leaf call returns to.
    pub address: u32,
    /// The interpreter's current instruction, if it is running.
    pub bytecode: u32,
    /// The top of the stack, unless Rust is running.
    pub top: [u32; TOP_WORDS],
    /// The chain ends with the thread's first call from Rust.
    pub is_whole: bool,
    depth: usize,
    frames: [RawFrame; MOST_FRAMES],
}

impl Default for RawSample {
    fn default() -> Self {
        let (ticks, activity, is_in_rust, address, bytecode, top, is_whole, depth) = Default::default();
        let frames = [RawFrame::default(); MOST_FRAMES];
        Self { ticks, activity, is_in_rust, address, bytecode, top, is_whole, depth, frames }
    }
}

/// From the stack pointer to the end of the stack.
struct UsedStack(Range<usize>);

impl UsedStack {
    /// 0 outside the stack.
    fn word(&self, base: usize, offset: i32) -> usize {
        let address = base.wrapping_add_signed(offset as isize);
        if !self.0.contains(&address) || !address.is_multiple_of(8) {
            return 0;
        }
        // SAFETY: the used part of this thread's stack is mapped. The read is volatile because a collector may be
        // writing to the frames of a thread that is in native code.
        unsafe { std::ptr::with_exposed_provenance::<usize>(address).read_volatile() }
    }

    fn code_address(&self, base: usize, offset: i32) -> u32 {
        code_address(self.word(base, offset))
    }
}

fn code_address(word: usize) -> u32 {
    if CODE_CACHE.contains(&word) { word as u32 } else { 0 }
}

impl RawSample {
    /// # Safety
    /// `registers` are those at which a signal has interrupted this thread, and `stack` is the thread's.
    pub unsafe fn capture(&mut self, ticks: u32, registers: &[libc::greg_t], stack: Range<usize>) {
        let [pc, sp, fp, rbx] =
            [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP, libc::REG_RBX].map(|at| registers[at as usize] as usize);
        (self.ticks, self.activity, self.address) = (ticks, ACTIVITY.get(), code_address(pc));
        self.is_in_rust = self.address == 0;
        // Native code may run on a stack of its own.
        let Some(thread) = Thread::current_state().filter(|_| stack.contains(&sp)) else { return };
        let stack = UsedStack(sp..stack.end);
        if self.is_in_rust {
            // SAFETY: a thread's state lives while it is attached.
            let exit_frame = unsafe { (*thread).abi.last_frame.get() };
            self.address = leaf_return_address(&stack, exit_frame);
            self.follow_chain(&stack, exit_frame);
        } else {
            self.bytecode = rbx as u32;
            self.top = std::array::from_fn(|index| stack.code_address(sp, 8 * index as i32));
            self.follow_chain(&stack, fp);
        }
    }

    fn follow_chain(&mut self, stack: &UsedStack, mut pointer: usize) {
        let (mut below, mut callee_returns_to) = (0, 0);
        while pointer > below && stack.0.contains(&pointer) && self.depth < MOST_FRAMES {
            let return_address = stack.code_address(pointer, frame::RETURN_ADDRESS);
            let [method, bytecode] = [frame::METHOD, frame::BYTECODE].map(|at| stack.word(pointer, at) as u32);
            self.frames[self.depth] = RawFrame { method, bytecode, return_address };
            let was_called_by_rust = match self.depth {
                0 => return_address == 0 && !self.is_in_rust,
                _ => callee_returns_to == vm().stubs.shared.call_java_return,
            };
            (self.depth, below, callee_returns_to) = (self.depth + 1, pointer, return_address);
            pointer = stack.word(pointer, if was_called_by_rust { frame::OLDER_EXIT_FRAME } else { 0 });
            self.is_whole = was_called_by_rust && pointer == 0;
        }
        self.is_whole |= self.is_in_rust && self.depth == 0 && pointer == 0;
    }

    pub fn frames(&self) -> &[RawFrame] {
        &self.frames[..self.depth]
    }
}

/// A stub aligns the stack for Rust right below its frame, or below the arguments that it has pushed there.
fn leaf_return_address(stack: &UsedStack, exit_frame: usize) -> u32 {
    let places = [0, 8 * frame::ARGUMENT_REGISTERS.len()].map(|pushed| exit_frame.wrapping_sub(pushed) & !15);
    places.into_iter().map(|aligned| stack.code_address(aligned, -8)).find(|&address| address != 0).unwrap_or(0)
}
