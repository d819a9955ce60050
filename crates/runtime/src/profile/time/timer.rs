//! A signal at each tick of the kernel's clock that finds a thread running.
//!
//! Linux looks at timers of processor time only on its ticks. A period far shorter than a tick makes every tick
//! count, so a thread that lives for less than one has its fair chance too. A thread that waits gets no signal.

use std::ffi::{c_int, c_void};
use std::io;
use std::time::Duration;

const PERIODS_PER_TICK: u32 = 16;

/// Java code cannot name a real-time signal, and `SIGPROF` stays free for native profilers. The JDK uses the next one.
fn signal() -> c_int {
    libc::SIGRTMAX() - 3
}

/// Also keeps the signal out of the handler of faults, so that it never finds a thread on its signal stack.
pub(super) fn install_handler(handler: extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void)) {
    // SAFETY: a zeroed `sigaction` is valid, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        libc::sigaction(signal(), &action, std::ptr::null_mut());
        for fault in [libc::SIGSEGV, libc::SIGBUS] {
            libc::sigaction(fault, std::ptr::null(), &mut action);
            libc::sigaddset(&mut action.sa_mask, signal());
            libc::sigaction(fault, &action, std::ptr::null_mut());
        }
    }
}

pub(super) struct Clock {
    pub tick: Duration,
}

impl Clock {
    pub fn of_kernel() -> Self {
        let mut resolution = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call only writes its result. The coarse clock moves once a tick.
        unsafe { libc::clock_getres(libc::CLOCK_MONOTONIC_COARSE, &mut resolution) };
        // Linux can be built for 100 to 1,000 ticks a second.
        Self { tick: Duration::from_nanos(resolution.tv_nsec.clamp(1_000_000, 10_000_000) as u64) }
    }

    /// For the calling thread.
    pub fn start_timer(&self) -> io::Result<Timer> {
        let period = libc::timespec { tv_sec: 0, tv_nsec: (self.tick / PERIODS_PER_TICK).subsec_nanos().into() };
        let check = |status| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
        let mut id = std::ptr::null_mut();
        // SAFETY: a zeroed `sigevent` is valid, and the timer is set only once it exists.
        unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal());
            event.sigev_notify_thread_id = libc::gettid();
            check(libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut id))?;
            let (timer, times) = (Timer(id), libc::itimerspec { it_interval: period, it_value: period });
            check(libc::timer_settime(id, 0, &times, std::ptr::null_mut()))?;
            Ok(timer)
        }
    }

    /// How many ticks a signal stands for; `None` if none.
    ///
    /// A signal waits for the end of a system call, which may take many ticks, so there the time since the last one
    /// counts. Elsewhere that time may have been spent between ticks, in other code.
    pub fn ticks_in(&self, info: &libc::siginfo_t, registers: &[libc::greg_t]) -> Option<u32> {
        /// The start of a `siginfo_t` from a timer.
        #[repr(C)]
        struct TimerInfo {
            common: [c_int; 4],
            timer: c_int,
            missed_periods: u32,
        }
        // SAFETY: a `siginfo_t` is larger, and any bits are valid.
        let missed = unsafe { (*std::ptr::from_ref(info).cast::<TimerInfo>()).missed_periods };
        // The `syscall` instruction leaves its return address in `rcx`.
        let ends_system_call = registers[libc::REG_RCX as usize] == registers[libc::REG_RIP as usize];
        let ticks =
            if ends_system_call { missed.saturating_add(1 + PERIODS_PER_TICK / 2) / PERIODS_PER_TICK } else { 1 };
        (info.si_code == libc::SI_TIMER && ticks > 0).then_some(ticks)
    }
}

pub(super) struct Timer(libc::timer_t);

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: `start_timer` made it, and nothing else deletes it.
        unsafe { libc::timer_delete(self.0) };
    }
}
