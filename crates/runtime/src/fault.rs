//! Hardware faults: implicit null checks, probes, mapped files that have shrunk, and the report of a crash.

use std::ffi::{c_int, c_void};
use std::fmt::Write as _;
use std::io::Write as _;
use std::sync::atomic::{AtomicBool, Ordering};

use rung_abi::calls::RuntimeCall;
use rung_abi::memory_map::{CODE_CACHE, HEAP, NULL_GUARD};

use crate::{Thread, vm};

const REPORTED_FRAMES: usize = 40;

pub(crate) fn install_handlers() {
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGABRT] {
        // SAFETY: a zeroed `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    // SAFETY: the function may run at any time. Only native code ends the process by `exit`.
    unsafe { libc::atexit(flush_events) };
    // SAFETY: `on_fault` opens guarded cards.
    unsafe { vm().heap.guard_quiet_cards() };
}

extern "C" fn flush_events() {
    vm().events.flush();
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both, and they are this handler's alone.
    let (address, registers) =
        unsafe { ((*info).si_addr().addr(), &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs) };
    if signal == libc::SIGSEGV && rung_heap::open_guarded_cards(address) {
        return;
    }
    let [pc, sp, fp] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|register| register as usize);
    let at = registers[pc] as usize;
    if signal == libc::SIGSEGV
        && CODE_CACHE.contains(&at)
        && let Some(slow_path) = vm().code.find(at).and_then(|code| code.slow_path_of_probe(at))
    {
        registers[pc] = slow_path.into();
        return;
    }
    if signal == libc::SIGSEGV && NULL_GUARD.contains(&address) && CODE_CACHE.contains(&at) {
        let stubs = &vm().stubs;
        if stubs.interpreter.code.contains(&(at as u32)) {
            registers[pc] = stubs.interpreter.null_fault.into();
            return;
        }
        let return_address = at + 1;
        let found = vm().code.find(at).and_then(|code| match code.optimized() {
            Some(optimized) => {
                code.optimized_site(return_address).map(|_| (stubs.shared.deoptimize, optimized.tables.frame_on_demand))
            }
            None => {
                let stub = stubs.shared.runtime[RuntimeCall::ThrowNullPointer as usize];
                code.baseline_site(return_address).map(|_| (stub, None))
            }
        });
        if let Some((stub, frame_on_demand)) = found {
            let push = |stack_pointer: &mut i64, word: i64| {
                *stack_pointer -= 8;
                // SAFETY: generated code keeps nothing below its stack pointer.
                unsafe { std::ptr::with_exposed_provenance_mut::<i64>(*stack_pointer as usize).write(word) };
            };
            if let Some(bytes) = frame_on_demand {
                let callers_frame = registers[fp];
                push(&mut registers[sp], callers_frame);
                registers[fp] = registers[sp];
                registers[sp] -= i64::from(bytes);
            }
            push(&mut registers[sp], return_address as i64);
            registers[pc] = stub.into();
            return;
        }
    }
    // Only `Unsafe` reaches above the heap. The access is skipped, and the thread throws soon after.
    if signal == libc::SIGBUS
        && address >= HEAP.end
        && CODE_CACHE.contains(&at)
        && let Some(state) = Thread::current_state()
    {
        // SAFETY: a thread's state lives while it is attached.
        unsafe { (*state).note_memory_fault() };
        registers[pc] += instruction_length(at) as i64;
        return;
    }
    report_crash(signal, address, at, registers[fp] as usize);
}

/// The decoder may allocate, which is safe here because generated code holds no lock of the allocator.
fn instruction_length(at: usize) -> usize {
    const LONGEST: usize = 15;
    // SAFETY: the whole code cache is readable.
    let bytes =
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(at), LONGEST.min(CODE_CACHE.end - at)) };
    iced_x86::Decoder::new(64, bytes, iced_x86::DecoderOptions::NONE).decode().len()
}

/// Says what can be said, and dies of the signal. What is least likely to fault again is written first.
fn report_crash(signal: c_int, address: usize, at: usize, frame_pointer: usize) -> ! {
    static IS_REPORTING: AtomicBool = AtomicBool::new(false);
    let say = |text: &str| _ = std::io::stderr().write_all(text.as_bytes());
    if !IS_REPORTING.swap(true, Ordering::SeqCst) {
        let (place, advice) = describe(at);
        say(&format!("vm-cli: crashed with signal {signal}, address {address:#x}, at {at:#x} in {place}\n{advice}"));
        if signal == libc::SIGSEGV && HEAP.contains(&address) {
            say("  that address is in a free part of the heap, so the reference is stale\n");
        }
        vm().events.flush();
        if let Some(state) = Thread::current_state() {
            // SAFETY: none to speak of, but the process is lost already, and a second fault just ends it.
            let thread = unsafe { Thread::from_abi(state.cast()) };
            if CODE_CACHE.contains(&at) {
                thread.abi.last_frame.set(frame_pointer);
            }
            let mut line = String::new();
            for frame in thread.frames().take(REPORTED_FRAMES) {
                line.clear();
                _ = writeln!(line, "  called from {} at bci {}", frame.method, frame.bci);
                say(&line);
            }
        }
    }
    // SAFETY: both calls may be made in a signal handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    std::process::abort()
}

/// What the code at an address is, and the flag that would avoid it.
fn describe(at: usize) -> (String, &'static str) {
    match vm().code.find(at) {
        Some(code) => {
            let (tier, advice) = match code.optimized() {
                Some(_) => (2, "  --tier-stop 1 avoids this code\n"),
                None => (1, "  --tier-stop 0 avoids this code\n"),
            };
            (format!("tier {tier} code of {}, offset {:#x}", code.method, at - code.start as usize), advice)
        }
        None if vm().stubs.interpreter.code.contains(&(at as u32)) => ("the interpreter".to_owned(), ""),
        None if CODE_CACHE.contains(&at) => ("a stub".to_owned(), ""),
        None => ("the VM or a native library".to_owned(), ""),
    }
}
