//! Hands signals to `jdk.internal.misc.Signal`, on a thread that may run Java code.

use std::ffi::c_int;
use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};

use rung_runtime::{Arguments, Handle, JResult, KnownMethod, Thread, Value};

use crate::natives::Natives;
use crate::threads;

const SIGNAL: &str = "jdk/internal/misc/Signal";

pub(crate) static NATIVES: Natives = &[(SIGNAL, &[("findSignal0", find), ("handle0", handle), ("raise0", raise)])];

/// How `Signal.handle0` names the handler that calls Java code; 0 and 1 are `SIG_DFL` and `SIG_IGN`.
const JAVA_HANDLER: usize = 2;
const SIGNAL_COUNT: usize = 65;

/// By signal number.
static PENDING: [AtomicU32; SIGNAL_COUNT] = [const { AtomicU32::new(0) }; SIGNAL_COUNT];
/// Counts all signals. The dispatcher sleeps on it as a futex, which a signal handler may wake.
static ARRIVED: AtomicU32 = AtomicU32::new(0);

fn futex(operation: c_int, value: u32) {
    // SAFETY: the word is static, and the null pointer means no timeout.
    unsafe {
        libc::syscall(
            libc::SYS_futex,
            ARRIVED.as_ptr(),
            operation | libc::FUTEX_PRIVATE_FLAG,
            value,
            std::ptr::null::<()>(),
        )
    };
}

extern "C" fn record(signal: c_int) {
    PENDING[signal as usize].fetch_add(1, Ordering::SeqCst);
    ARRIVED.fetch_add(1, Ordering::SeqCst);
    futex(libc::FUTEX_WAKE, 1);
}

/// Unlike `SIG_IGN`, child processes do not inherit this.
extern "C" fn ignore(_: c_int) {}

fn address_of(handler: extern "C" fn(c_int)) -> usize {
    handler as usize
}

/// Sets the handler if one is given, and returns the one before.
fn exchange_handler(signal: c_int, handler: Option<usize>) -> Option<usize> {
    // SAFETY: zeroed actions are valid. A handler is one of this file's, a default, or one that this call returned.
    unsafe {
        let mut before: libc::sigaction = std::mem::zeroed();
        let action = handler.map(|sa_sigaction| libc::sigaction { sa_sigaction, sa_flags: libc::SA_RESTART, ..before });
        let action = action.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        (libc::sigaction(signal, action, &mut before) == 0).then_some(before.sa_sigaction)
    }
}

pub(crate) fn start(t: &mut Thread) -> JResult<()> {
    // Both become errors of the write that caused them.
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        exchange_handler(signal, Some(address_of(ignore)));
    }
    exchange_handler(libc::SIGQUIT, Some(address_of(record)));
    threads::start_service(t, "Signal Dispatcher", dispatch_forever)
}

fn dispatch_forever(t: &mut Thread, _: Handle) -> JResult<()> {
    loop {
        let seen = ARRIVED.load(Ordering::SeqCst);
        for (signal, pending) in (0..).zip(&PENDING) {
            for _ in 0..pending.swap(0, Ordering::SeqCst) {
                t.scope(|t| dispatch(t, signal));
            }
        }
        t.blocking(|| futex(libc::FUTEX_WAIT, seen));
    }
}

fn dispatch(t: &mut Thread, signal: c_int) {
    static DISPATCH: KnownMethod = KnownMethod::new(SIGNAL, "dispatch", "(I)V");
    if signal == libc::SIGQUIT {
        let dump = threads::dump::all_threads(t);
        _ = t.blocking(|| std::io::stdout().write_all(dump.as_bytes()));
    } else if let Err(thrown) = DISPATCH.call(t, &[signal.into()]) {
        let class = t.catch(thrown).class(t);
        _ = t.blocking(|| writeln!(std::io::stderr(), "vm-cli: signal {signal} was dropped because of a {class}"));
    }
}

fn find(t: &mut Thread, args: Arguments) -> JResult<Value> {
    /// From signal 1 on.
    const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP \
                         TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
    let name = args.non_null(t, 0)?.get(t).string_lossy();
    let aliases = [("IOT", libc::SIGABRT), ("CLD", libc::SIGCHLD), ("POLL", libc::SIGIO)];
    Ok(NAMES
        .split(' ')
        .zip(1..)
        .chain(aliases)
        .find(|&(known, _)| known == name)
        .map_or(-1, |(_, signal)| signal)
        .into())
}

/// A shutdown signal that the parent ignores, as `nohup` does, stays ignored.
fn stays_ignored(signal: c_int) -> bool {
    matches!(signal, libc::SIGHUP | libc::SIGINT | libc::SIGTERM)
        && exchange_handler(signal, None) == Some(libc::SIG_IGN)
}

fn handle(_: &mut Thread, args: Arguments) -> JResult<Value> {
    let (signal, handler) = (args.int(0), args.long(1) as usize);
    let before = match signal {
        libc::SIGSEGV | libc::SIGBUS | libc::SIGFPE | libc::SIGILL | libc::SIGQUIT => None,
        _ if stays_ignored(signal) => Some(libc::SIG_IGN),
        _ => exchange_handler(signal, Some(if handler == JAVA_HANDLER { address_of(record) } else { handler })),
    };
    Ok(before.map_or(-1, |before| if before == address_of(record) { JAVA_HANDLER } else { before } as i64).into())
}

fn raise(t: &mut Thread, args: Arguments) -> JResult<Value> {
    let signal = args.int(0);
    // SAFETY: Java code raises only signals for which it has set a handler.
    t.blocking(|| unsafe { libc::raise(signal) });
    Ok(Value::Void)
}
