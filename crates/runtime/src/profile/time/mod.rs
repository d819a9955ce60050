//! Sampling processor time.
//!
//! Each thread has a `timer` on its own processor time, whose signal stops it at any instruction. The handler
//! copies a few words of each frame into a `mailbox`, and trusts none of them (`capture`). Later, on another thread,
//! `unwind` checks the words and turns them into methods.

mod capture;
mod mailbox;
mod prologue;
mod timer;
mod unwind;

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::Once;
use std::time::Duration;

use hashbrown::HashMap;
use parking_lot::Mutex;
use rung_events::{Activity, Assembly, Sample, SampledCode, TimeProfile};

use self::capture::RawSample;
use self::mailbox::Mailbox;
use self::timer::{Clock, Timer};
use super::stacks::StackId;
use crate::code::CompiledCode;
use crate::vm;

/// Enough for a pause of half a minute at 250 samples a second. A slot costs memory only once it is used.
const MAILBOX_SLOTS: usize = 8192;
const NAMING_PERIOD: Duration = Duration::from_millis(100);

thread_local! {
    static TIMER: Cell<Option<Timer>> = const { Cell::new(None) };
    /// The thread's stack, while it is sampled. The handler reads it, so it must need no destructor.
    static STACK: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

pub(super) struct TimeSampler {
    clock: Clock,
    mailbox: Mailbox<RawSample>,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    stacks: HashMap<(Activity, StackId), u64>,
    listings: Vec<SampledCode>,
    /// By the addresses of the code and of its method. Newer code takes the place of older.
    current_listings: HashMap<(u32, u32), usize>,
}

extern "C" fn on_tick(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let (Some(sampler), Some((lowest, end))) = (&vm().profiler.time, STACK.get()) else { return };
    // SAFETY: the kernel passes both.
    let (info, registers) = unsafe { (&*info, &(*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs) };
    let Some(ticks) = sampler.clock.ticks_in(info, registers) else { return };
    // SAFETY: the registers and the stack are those of this thread, which the signal has interrupted.
    sampler.mailbox.post(|sample| unsafe { sample.capture(ticks, registers, lowest..end) });
}

impl TimeSampler {
    pub fn new() -> Self {
        Self { clock: Clock::of_kernel(), mailbox: Mailbox::new(MAILBOX_SLOTS), counts: Mutex::default() }
    }

    pub fn start(&'static self) -> std::io::Result<()> {
        timer::install_handler(on_tick);
        let name_forever = || {
            loop {
                std::thread::sleep(NAMING_PERIOD);
                let _no_freeing = vm().hold_metadata();
                self.name_samples();
            }
        };
        std::thread::Builder::new().name("profiler".to_owned()).spawn(name_forever).map(drop)
    }

    pub fn follow_this_thread(&self, stack: Range<usize>) {
        static WARNING: Once = Once::new();
        STACK.set(Some((stack.start, stack.end)));
        match self.clock.start_timer() {
            Ok(timer) => TIMER.set(Some(timer)),
            Err(error) => WARNING.call_once(|| {
                eprintln!("warning: the profile lacks some threads, for want of timers (see `ulimit -i`): {error}");
            }),
        }
    }

    pub fn leave_this_thread(&self) {
        STACK.set(None);
        // A thread may detach in a destructor of its native code, after Rust's have run.
        _ = TIMER.try_with(Cell::take);
    }

    pub fn watch_code(&self, code: &CompiledCode, assembly: &Assembly) {
        let Counts { listings, current_listings, .. } = &mut *self.counts.lock();
        current_listings.insert((code.start, code.method.address()), listings.len());
        listings.push(SampledCode {
            method: code.method.event_name(),
            tier: if code.optimized().is_some() { 2 } else { 1 },
            osr_bci: code.osr_bci(),
            assembly: assembly.clone(),
            counts: BTreeMap::new(),
        });
    }

    /// Empties the mailbox. Neither code nor classes may be freed meanwhile.
    pub fn name_samples(&self) {
        let Counts { stacks, listings, current_listings } = &mut *self.counts.lock();
        self.mailbox.take_all(|sample| {
            let (unwound, ticks) = (unwind::unwind(sample), u64::from(sample.ticks));
            let stack = vm().profiler.stacks.lock().add(&unwound.frames, !unwound.is_whole);
            *stacks.entry((unwound.activity, stack)).or_default() += ticks;
            if let Some(code) = vm().code.find(sample.address as usize)
                && let Some(&listing) = current_listings.get(&(code.start, code.method.address()))
            {
                *listings[listing].counts.entry(sample.address - code.start).or_default() += ticks;
            }
        });
    }

    /// Called in a safe region.
    pub fn finish(&self) -> TimeProfile {
        self.leave_this_thread();
        let _no_freeing = vm().hold_metadata();
        self.name_samples();
        let Counts { mut stacks, listings: mut code, .. } = std::mem::take(&mut *self.counts.lock());
        // The collector's helpers live for less than a tick, so they measure their own time.
        let helping = rung_heap::helper_time().div_duration_f64(self.clock.tick).round() as u64;
        if helping > 0 {
            *stacks.entry((Activity::Collector, StackId::Empty { is_truncated: false })).or_default() += helping;
        }
        let mut stacks: Vec<_> = stacks.into_iter().collect();
        stacks.sort_unstable_by_key(|&(key, count)| (Reverse(count), key));
        let names = vm().profiler.stacks.lock();
        let samples =
            stacks.into_iter().map(|((activity, id), count)| Sample { count, activity, stack: names.stack(id) });
        code.retain(|listing| !listing.counts.is_empty());
        code.sort_by_cached_key(|listing| Reverse(listing.counts.values().sum::<u64>()));
        TimeProfile { interval: self.clock.tick, samples: samples.collect(), lost: self.mailbox.lost(), code }
    }
}
