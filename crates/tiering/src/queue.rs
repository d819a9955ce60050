//! The methods that wait for tier 2, and the threads that compile them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, mpsc};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use rung_events::Position;
use rung_runtime::code::{CompiledCode, MethodCopy};
use rung_runtime::method::PolicyState;
use rung_runtime::{Method, Thread, vm};

use crate::Tiering;
use crate::counters::Counts;

const COMPILER_STACK_BYTES: usize = 16 << 20;

/// The program keeps at least half of the cores.
static MOST_THREADS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 4)));

pub(crate) struct Task {
    pub method: &'static Method,
    pub osr_bci: Option<u16>,
    pub copy: Option<&'static MethodCopy>,
    /// The call whose samples ask for this compile, if any do.
    pub revised_for: Option<Position>,
    queued_at: Instant,
    counts_when_queued: Counts,
    /// Dropped when the task is done, which wakes a thread that waits for it.
    done: Option<mpsc::Sender<()>>,
}

impl Task {
    pub fn new(method: &'static Method, osr_bci: Option<u16>) -> Self {
        let (queued_at, counts_when_queued) = (Instant::now(), Counts::of(method));
        Self { method, osr_bci, copy: None, revised_for: None, queued_at, counts_when_queued, done: None }
    }

    pub fn of_copy(method: &'static Method, copy: &'static MethodCopy) -> Self {
        Self { copy: Some(copy), ..Self::new(method, None) }
    }

    pub fn in_place_of(code: &CompiledCode) -> Self {
        Self { copy: code.copy(), ..Self::new(code.method, code.osr_bci()) }
    }

    pub fn revising_for(self, call: Position) -> Self {
        Self { revised_for: Some(call), ..self }
    }

    /// A copy has a life of its own: it is queued, thrown away and revised apart from its method.
    pub fn state(&self) -> &'static PolicyState {
        self.copy.map_or(&self.method.history().policy, |copy| &copy.policy)
    }

    /// Calls and back edges per second since the task was queued: what compiling it now would speed up.
    fn heat(&self, now: Instant) -> f64 {
        let events = Counts::of(self.method).total().saturating_sub(self.counts_when_queued.total());
        events as f64 / (now.saturating_duration_since(self.queued_at).as_secs_f64() + 1e-3)
    }
}

#[derive(Default)]
pub(crate) struct Queue {
    state: Mutex<State>,
    has_work: Condvar,
    length: AtomicUsize,
}

#[derive(Default)]
struct State {
    tasks: Vec<Task>,
    threads: usize,
    idle_threads: usize,
}

impl Queue {
    pub fn length_per_thread(&self) -> usize {
        self.length.load(Ordering::Relaxed) / *MOST_THREADS
    }

    pub fn forget_unloading_classes(&self) {
        let tasks = &mut self.state.lock().tasks;
        tasks.retain(|task| !task.method.class().is_unloading());
        self.length.store(tasks.len(), Ordering::Relaxed);
    }

    fn wait_for_work(&self) {
        let mut state = self.state.lock();
        state.idle_threads += 1;
        self.has_work.wait_while(&mut state, |state| state.tasks.is_empty());
        state.idle_threads -= 1;
    }

    fn take_hottest(&self) -> Option<Task> {
        let mut state = self.state.lock();
        let now = Instant::now();
        let heats = state.tasks.iter().map(|task| task.heat(now)).enumerate();
        let hottest = heats.max_by(|a, b| a.1.total_cmp(&b.1))?.0;
        self.length.fetch_sub(1, Ordering::Relaxed);
        Some(state.tasks.swap_remove(hottest))
    }
}

impl Tiering {
    /// Compiler threads start when there is work for them, so a short program has none.
    pub(crate) fn enqueue(&'static self, task: Task) {
        let mut state = self.queue.state.lock();
        if state.idle_threads == 0 && state.threads < *MOST_THREADS {
            let builder =
                std::thread::Builder::new().name("tier 2 compiler".to_owned()).stack_size(COMPILER_STACK_BYTES);
            match builder.spawn(|| self.serve()) {
                Ok(_) => state.threads += 1,
                Err(error) if state.threads == 0 => return self.give_up(&task, format!("no compiler thread: {error}")),
                Err(_) => {}
            }
        }
        state.tasks.push(task);
        self.queue.length.fetch_add(1, Ordering::Relaxed);
        self.queue.has_work.notify_one();
    }

    /// The asking thread may be near the end of its stack, so it borrows a compiler thread's.
    pub(crate) fn optimize_and_wait(&'static self, t: &mut Thread, task: Task) {
        let (done, is_done) = mpsc::channel();
        self.enqueue(Task { done: Some(done), ..task });
        _ = t.blocking(|| is_done.recv());
    }

    fn serve(&'static self) {
        Thread::attach().away(|away| {
            loop {
                self.queue.wait_for_work();
                let _no_unloading = vm().hold_metadata();
                if let Some(task) = self.queue.take_hottest() {
                    self.optimize(away, &task);
                    drop(task.done);
                }
            }
        })
    }
}
