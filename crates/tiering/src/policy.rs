//! Moving methods up the tiers.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use rung_abi::calls::RuntimeCalls;
use rung_abi::method::Preparation;
use rung_abi::stubs::{CodeAddress, Stubs};
use rung_events::{MethodState, TrapReason};
use rung_masm::{Cpu, Environment, UnsupportedCpu};
use rung_runtime::code::{CodeCache, CompiledCode};
use rung_runtime::method::PolicyState;
use rung_runtime::stack::ReceiverSample;
use rung_runtime::{Method, Thread, TierPolicy, vm};

use crate::TieringOptions;
use crate::counters::Counts;
use crate::queue::{Queue, Task};
use crate::sampling::Sampler;
use crate::thresholds::Thresholds;

/// The grant of a method that has nowhere left to go.
const FOREVER: Counts = Counts::new(i32::MAX as u64, i32::MAX as u64);
/// Back edges that a frame runs before it looks for the loop's tier 2 code, once there is some.
const LOOPS_BEFORE_REENTRY: u64 = 100;

#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Cold,
    /// Interpreted, with a profile.
    Warm,
    /// In tier 1, or in tier 2 with tier 1 to fall back on.
    Profiling,
    /// Some thread is compiling the method, or it is in the queue.
    Busy,
    /// In the highest tier that it can reach.
    Settled,
}

impl Stage {
    pub fn of(state: &PolicyState) -> Self {
        let stages = [Self::Cold, Self::Warm, Self::Profiling, Self::Busy, Self::Settled];
        stages[usize::from(state.stage.load(Ordering::Acquire))]
    }

    /// Of several threads, one gets to move the method on from this stage.
    pub fn claim(self, state: &PolicyState) -> bool {
        state.stage.compare_exchange(self as u8, Self::Busy as u8, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }

    pub fn enter(self, state: &PolicyState) {
        state.stage.store(self as u8, Ordering::Release);
    }
}

pub(crate) fn state_of(method: &Method) -> &PolicyState {
    &method.history().policy
}

/// The tier policy of a VM.
pub struct Tiering {
    pub(crate) options: TieringOptions,
    pub(crate) queue: Queue,
    pub(crate) sampler: Sampler,
    pub(crate) thresholds: Thresholds,
    cpu: Cpu,
    environment: OnceLock<Environment>,
    /// The trait's methods borrow the policy, but compiler threads keep it.
    this: OnceLock<&'static Self>,
}

impl Tiering {
    pub fn new(options: TieringOptions) -> Result<&'static Self, UnsupportedCpu> {
        let thresholds = if options.stress_compile { Thresholds::STRESS } else { Thresholds::USUAL };
        let cpu = Cpu::detect().map(|detected| if options.baseline_cpu { Cpu::default() } else { detected })?;
        let (queue, sampler, environment, this) = Default::default();
        let tiering: &'static Self =
            Box::leak(Box::new(Self { options, queue, sampler, thresholds, cpu, environment, this }));
        Ok(tiering.this.get_or_init(|| tiering))
    }

    pub(crate) fn environment(&self) -> &Environment {
        self.environment.get().expect("the stubs come before any compile")
    }

    fn forever(&self) -> &'static Self {
        self.this.get().expect("`new` sets it")
    }

    /// Takes a method that is not in tier 1 yet one step up.
    fn warm_up(&self, method: &'static Method, stage: Stage) {
        if !stage.claim(state_of(method)) {
            return;
        }
        if stage == Stage::Cold {
            self.thresholds.cold.book(method);
        }
        let profiles = self.options.tier_stop == 2;
        let is_excluded = || self.options.dont_compile.iter().any(|pattern| pattern.matches(&method.event_name()));
        let (next, grant) = match stage {
            Stage::Cold if is_excluded() => (Stage::Settled, FOREVER),
            Stage::Cold if profiles => {
                method.start_profiling();
                (Stage::Warm, self.thresholds.warm)
            }
            _ if self.compile_baseline(method, profiles) && profiles => (Stage::Profiling, self.thresholds.interval),
            _ if vm().code.has_overflowed() => (Stage::Warm, self.thresholds.interval),
            _ => (Stage::Settled, FOREVER),
        };
        grant.grant(method);
        next.enter(state_of(method));
    }

    /// `osr_bci` is the loop whose counter ran out, if one did.
    fn counted(&self, t: &mut Thread, method: &'static Method, osr_bci: Option<u16>) {
        t.make_room_for_code();
        match Stage::of(state_of(method)) {
            stage @ (Stage::Cold | Stage::Warm) => self.warm_up(method, stage),
            Stage::Busy | Stage::Settled => self.thresholds.interval.grant(method),
            // Its tier 1 code was evicted while it waited for tier 2.
            Stage::Profiling if method.baseline_code().is_none() => self.warm_up(method, Stage::Profiling),
            Stage::Profiling => {
                self.thresholds.interval.grant(method);
                if let Some(task) = self.next_task(method, osr_bci)
                    && Stage::Profiling.claim(state_of(method))
                {
                    self.submit(t, task);
                }
            }
        }
    }

    fn next_task(&self, method: &'static Method, osr_bci: Option<u16>) -> Option<Task> {
        let counts = Counts::recent(method);
        let recompiles = state_of(method).recompiles.load(Ordering::Relaxed);
        let scale = Thresholds::scale(self.queue.length_per_thread(), recompiles);
        // A method that is called again after one of its loops was replaced will want that code from the start.
        let is_called_again = osr_bci.is_none() && method.has_osr_code();
        if (is_called_again || self.thresholds.is_hot(counts, scale)) && method.optimized_code(None).is_none() {
            return Some(Task::new(method, None));
        }
        let can_osr = osr_bci.is_some_and(|bci| !state_of(method).failed_loops.lock().contains(&bci));
        let wants_osr = can_osr && self.thresholds.has_hot_loop(counts, scale);
        (wants_osr && method.optimized_code(osr_bci).is_none()).then(|| Task::new(method, osr_bci))
    }

    fn submit(&self, t: &mut Thread, task: Task) {
        let this = self.forever();
        if self.options.sync_compile || self.options.stress_compile {
            this.optimize_and_wait(t, task);
        } else {
            this.enqueue(task);
        }
    }

    /// Queues a task for a copy, unless the copy has code, is in the queue or cannot be compiled.
    pub(crate) fn submit_copy(&self, task: Task) {
        let lacks_code = task.copy.is_some_and(|copy| !copy.has_code());
        if lacks_code && [Stage::Cold, Stage::Profiling].into_iter().any(|stage| stage.claim(task.state())) {
            self.forever().enqueue(task);
        }
    }

    /// Has frames that are still in tier 1 look for new code soon.
    pub(crate) fn expect_entry(&self, code: &CompiledCode) {
        if code.osr_bci().is_some() {
            Counts::reset(code.method);
            Counts::new(0, 0).grant(code.method);
        }
    }
}

impl TierPolicy for Tiering {
    fn generate_stubs(&self, cache: &CodeCache, calls: &RuntimeCalls) -> Stubs {
        let mut shared = cache.add_stubs(|address| rung_masm::stubs::generate(address, self.cpu, calls));
        let routines = |address| rung_masm::stubs::generate_routine_entries(address, self.cpu, rung_routines::function);
        shared.intrinsics.extend(cache.add_stubs(routines));
        let environment = self.environment.get_or_init(|| Environment::new(self.cpu, shared.clone()));
        let counts = self.options.tier_stop > 0;
        let (interpreter, outline) =
            cache.add_stubs(|address| rung_interpreter::generate(address, environment, counts));
        let stubs = Stubs { shared, interpreter };
        self.options.perf_map.iter().for_each(|map| map.add_stubs(&stubs, &outline));
        stubs
    }

    fn prepare(&self, method: &'static Method, preparation: &mut Preparation<'_>) {
        rung_interpreter::quicken(preparation);
        self.thresholds.cold.start(method);
    }

    fn calls_counted(&self, t: &mut Thread, method: &'static Method) {
        self.counted(t, method, None);
    }

    fn loops_counted(
        &self,
        t: &mut Thread,
        method: &'static Method,
        bci: u16,
        interpreted: bool,
    ) -> Option<CodeAddress> {
        self.counted(t, method, Some(bci));
        if let Some(code) = method.optimized_code(Some(bci)) {
            let calls = method.calls_left.load(Ordering::Relaxed).max(0) as u64;
            Counts::new(calls, LOOPS_BEFORE_REENTRY).grant(method);
            return Some(code.start);
        }
        method.baseline_code().filter(|_| interpreted)?.loop_entry(bci)
    }

    fn evicted(&self, code: &'static CompiledCode) {
        let method = code.method;
        if code.optimized().is_none() && Stage::of(state_of(method)) != Stage::Busy {
            Stage::Warm.enter(state_of(method));
        }
        Counts::reset(method);
        self.thresholds.warm.grant(method);
    }

    fn state_at_exit(&self, method: &'static Method) -> Option<MethodState> {
        self.census_entry(method)
    }

    fn classes_unloading(&self) {
        self.queue.forget_unloading_classes();
        self.sampler.forget_unloading_classes();
    }

    fn sampled(&self, sample: ReceiverSample) {
        self.sampler.add(sample);
    }

    fn retired(&self, code: &'static CompiledCode, trap: Option<TrapReason>) {
        let again = Task::in_place_of(code);
        let state = again.state();
        state.recompiles.fetch_add(1, Ordering::Relaxed);
        if trap == Some(TrapReason::UnseenReceiver) {
            self.sampler.forget_under(code.method.low());
            state.traps_since_revision.fetch_add(state.revisions.load(Ordering::Relaxed).min(1), Ordering::Relaxed);
        }
        // No counter would ever ask for a copy again.
        if code.copy().is_some() {
            return self.submit_copy(again);
        }
        Counts::reset(code.method);
        // The frame that trapped is in the interpreter, and should not stay there for long.
        Counts::new(self.thresholds.interval.calls, self.thresholds.warm.loops).grant(code.method);
    }
}
