//! From the words of a sample to methods. Any of them may be garbage, so each is checked before it is followed.

use std::mem::offset_of;
use std::sync::atomic::Ordering;

use rung_abi::Low;
use rung_abi::code::Origin;
use rung_abi::link::LinkState;
use rung_abi::memory_map::METADATA;
use rung_events::Activity;

use super::capture::{RawFrame, RawSample};
use super::prologue::words_above_return_address;
use crate::code::{CodeKind, CompiledCode};
use crate::profile::Activation;
use crate::{Class, Method, vm};

pub(super) struct Unwound {
    pub activity: Activity,
    /// Innermost first.
    pub frames: Vec<Activation>,
    pub is_whole: bool,
}

/// A point in generated code.
#[derive(Clone, Copy)]
struct Point {
    address: u32,
    /// It is a return address, as opposed to where the thread was interrupted.
    is_in_call: bool,
}

pub(super) fn unwind(sample: &RawSample) -> Unwound {
    let (shared, interpreter) = (&vm().stubs.shared, &vm().stubs.interpreter.code);
    let mut frames = Vec::new();
    let is_whole = walk(sample, &mut frames).is_some() && sample.is_whole;
    // The stubs lie in this order: transitions, dispatch, intrinsics; then come the interpreter and compiled code.
    let is_in_intrinsic = (shared.copy_memory..interpreter.start).contains(&sample.address);
    if let Some(callee) = frames.first().filter(|_| is_in_intrinsic).and_then(intrinsic_called_at) {
        frames.insert(0, Activation::native(callee));
    }
    let activity = sample.activity.unwrap_or(match sample.address {
        address if address >= interpreter.start => Activity::Java,
        _ if is_in_intrinsic || frames.first().is_some_and(|top| top.tier.is_none()) => Activity::Native,
        address if address >= shared.select_interface && !sample.is_in_rust => Activity::Java,
        _ => Activity::Runtime,
    });
    Unwound { activity, frames, is_whole }
}

/// `None` if it meets a word that makes no sense.
fn walk(sample: &RawSample, frames: &mut Vec<Activation>) -> Option<()> {
    let mut point = Point { address: sample.address, is_in_call: false };
    let mut chain = sample.frames();
    if !sample.is_in_rust {
        let mut top = &sample.top[..];
        while let Some(words) = point.may_lack_frame().then(|| words_above_return_address(point.address)).flatten() {
            if let Some(code) = vm().code.find(point.address as usize) {
                add_compiled(code, point, frames)?;
            }
            point = Point { address: *top.get(words).filter(|&&address| address != 0)?, is_in_call: true };
            top = &top[words + 1..];
        }
    } else if point.address >= vm().stubs.interpreter.code.start {
        // A method's own leaf call makes a frame without a return address, which the one-byte `leave` here removes.
        if words_above_return_address(point.address + 1).is_none() {
            chain = chain.get(1..)?;
        }
    }
    for &frame in chain {
        let is_running = !point.is_in_call && !sample.is_in_rust;
        let added = add_frame(point, frame, is_running.then_some(sample.bytecode), frames);
        // The newest frame may be half built; its time is then its caller's.
        added.or(is_running.then_some(()))?;
        point = Point { address: frame.return_address, is_in_call: true };
    }
    Some(())
}

impl Point {
    /// Methods call with their frames complete, but one stub may call another.
    fn may_lack_frame(self) -> bool {
        let shared = &vm().stubs.shared;
        let is_in_stub = self.address < vm().stubs.interpreter.code.start;
        !self.is_in_call || (is_in_stub && self.address != shared.deoptimize_on_return)
    }
}

/// `running_bytecode` is the interpreter's register, which is newer than its frame but not always restored yet.
fn add_frame(
    mut point: Point,
    frame: RawFrame,
    running_bytecode: Option<u32>,
    frames: &mut Vec<Activation>,
) -> Option<()> {
    let (shared, interpreter) = (&vm().stubs.shared, &vm().stubs.interpreter.code);
    if point.address == shared.deoptimize_on_return {
        point = Point { address: frame.method, is_in_call: true };
    }
    if point.address == shared.native_return {
        frames.push(Activation::native(method_at(frame.method)?));
    } else if interpreter.contains(&point.address) {
        let method = method_at(frame.method)?;
        let (start, length) = (method.code.load(Ordering::Acquire), method.bytecode()?.bytes.len() as u32);
        let mut offsets = running_bytecode.into_iter().chain([frame.bytecode]).map(|at| at.wrapping_sub(start));
        let bci = offsets.find(|&offset| offset < length)? as u16;
        frames.push(Activation { method, bci: Some(bci), tier: Some(0), is_inlined: false });
    } else if point.address >= interpreter.end {
        add_compiled(vm().code.find(point.address as usize)?, point, frames)?;
    }
    Some(())
}

fn add_compiled(code: &CompiledCode, point: Point, frames: &mut Vec<Activation>) -> Option<()> {
    let (address, offset) = (point.address as usize, point.address - code.start);
    let outermost = |bci, tier| Activation { method: code.method, bci, tier: Some(tier), is_inlined: false };
    let tables = match &code.kind {
        CodeKind::Optimized(optimized) => &optimized.tables,
        CodeKind::Baseline(tables) => {
            let site = code.baseline_site(address).filter(|_| point.is_in_call);
            frames.push(outermost(site.map(|site| site.bci).or_else(|| tables.origins.at(offset)), 1));
            return Some(());
        }
    };
    let mut add = |method: Low<rung_abi::method::Method>, bci, is_inlined| {
        frames.push(Activation { method: method_at(method.address())?, bci: Some(bci), tier: Some(2), is_inlined });
        Some(())
    };
    if let Some(site) = code.optimized_site(address).filter(|_| point.is_in_call) {
        let scope = |index: u32| &tables.scopes[index as usize];
        let mut scopes = std::iter::successors(Some(scope(site.scope)), |inner| inner.caller.map(scope));
        scopes.try_for_each(|scope| add(scope.method, scope.bci, scope.caller.is_some()))
    } else if let Some(origin) = tables.origins.at(offset) {
        let caller = |inner: &Origin| inner.inside.map(|call| tables.calls[call as usize]);
        std::iter::successors(Some(origin), caller).try_for_each(|at| add(at.method, at.bci, at.inside.is_some()))
    } else {
        frames.push(outermost(None, 2));
        Some(())
    }
}

/// One stub may serve several methods, so it is the call that tells which.
fn intrinsic_called_at(caller: &Activation) -> Option<&'static Method> {
    let link = caller.method.link_at(caller.bci?)?.resolved()?;
    let is_call = matches!(link.state, LinkState::Direct | LinkState::Virtual | LinkState::Interface);
    method_at(link.target).filter(|callee| is_call && callee.intrinsic.is_some())
}

/// The method at an address, if its class lists one there.
fn method_at(address: u32) -> Option<&'static Method> {
    let field = |record: u32, offset: usize| {
        let is_record = record.is_multiple_of(8) && (METADATA.start..METADATA.end - 4096).contains(&(record as usize));
        // SAFETY: the whole metadata area is readable.
        is_record.then(|| unsafe { std::ptr::with_exposed_provenance::<u32>(record as usize + offset).read_volatile() })
    };
    let class = field(address, offset_of!(rung_abi::method::Method, class))?;
    field(class, offset_of!(rung_abi::class::Class, this)).filter(|&this| this == class)?;
    // SAFETY: only a class holds its own address there, and freed metadata is zeroed.
    let methods = unsafe { Class::from_address(class) }.methods;
    let index = (address as usize).checked_sub(methods.as_ptr().addr())? / size_of::<Method>();
    methods.get(index).filter(|method| method.address() == address)
}
