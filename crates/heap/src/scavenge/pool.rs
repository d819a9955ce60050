//! Passing work from busy workers to idle ones, and knowing when all are idle.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};

/// How long an idle worker spins before it sleeps; work mostly comes within microseconds.
const SPINS: usize = 2000;

pub(super) struct WorkPool<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    /// A hint, read without the lock: an idle worker has nothing to take.
    is_hungry: AtomicBool,
}

struct State<T> {
    batches: Vec<Vec<T>>,
    /// The job is over once this is 0.
    busy: usize,
    idle: usize,
}

/// Starts with one busy worker.
impl<T> Default for WorkPool<T> {
    fn default() -> Self {
        let state = Mutex::new(State { batches: Vec::new(), busy: 1, idle: 0 });
        Self { state, changed: Condvar::new(), is_hungry: false.into() }
    }
}

impl<T> WorkPool<T> {
    /// Adds a busy worker, unless the job is over.
    pub fn join(&self) -> bool {
        let mut state = self.state.lock();
        state.busy += usize::from(state.busy != 0);
        state.busy != 0
    }

    #[inline(always)]
    pub fn is_hungry(&self) -> bool {
        self.is_hungry.load(Relaxed)
    }

    pub fn give(&self, batch: Vec<T>) {
        let mut state = self.state.lock();
        state.batches.push(batch);
        self.update_hint(&state);
        self.changed.notify_one();
    }

    /// For a worker that has run out of work. `None` when all have.
    pub fn take(&self) -> Option<Vec<T>> {
        let mut state = self.state.lock();
        (state.busy, state.idle) = (state.busy - 1, state.idle + 1);
        let must_wait = |state: &mut State<T>| state.batches.is_empty() && state.busy != 0;
        if must_wait(&mut state) {
            self.update_hint(&state);
            parking_lot::MutexGuard::unlocked(&mut state, || {
                (0..SPINS).take_while(|_| self.is_hungry()).for_each(|_| std::hint::spin_loop());
            });
            self.changed.wait_while(&mut state, must_wait);
        }
        let batch = state.batches.pop();
        (state.busy, state.idle) = (state.busy + usize::from(batch.is_some()), state.idle - 1);
        self.update_hint(&state);
        if batch.is_none() {
            self.changed.notify_all();
        }
        batch
    }

    fn update_hint(&self, state: &State<T>) {
        self.is_hungry.store(state.busy != 0 && state.idle > state.batches.len(), Relaxed);
    }
}
