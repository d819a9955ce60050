//! Turns events into JSON lines, for the log's file and for the model that answers questions.
//!
//! That takes a quarter as long as the compiles that it tells of. So events wait in a queue for a thread that runs only
//! when a core is free, and the program's warm-up is not held up.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rung_events::Event;

use crate::json;
use crate::model::Model;

/// Past this, the thread that adds an event records one.
const MOST_WAITING: usize = 16_384;
/// Looking this often costs less than being woken for each event.
const PAUSE: Duration = Duration::from_millis(10);
const LOWEST_PRIORITY: libc::c_int = 19;

pub struct Recorder {
    start: Instant,
    waiting: Mutex<VecDeque<(Event, Duration)>>,
    /// `None` once the process has begun to end. Events leave the queue under this lock, which keeps their order.
    sinks: Mutex<Option<Sinks>>,
}

struct Sinks {
    file: Option<File>,
    model: Option<Model>,
}

impl Recorder {
    /// If the system has no thread to spare, events are recorded as the queue overflows, and at the end.
    pub fn start(mut file: Option<File>, model: Option<Model>) -> io::Result<Arc<Self>> {
        file.iter_mut().try_for_each(|file| file.write_all(&json::header()))?;
        let sinks = Mutex::new(Some(Sinks { file, model }));
        let recorder = Arc::new(Self { start: Instant::now(), waiting: Mutex::default(), sinks });
        let weak = Arc::downgrade(&recorder);
        _ = std::thread::Builder::new().name("log recorder".to_owned()).spawn(move || Self::serve(&weak));
        Ok(recorder)
    }

    fn serve(recorder: &Weak<Self>) {
        // SAFETY: the call takes no pointer. On Linux it concerns the calling thread alone.
        unsafe { libc::nice(LOWEST_PRIORITY) };
        while let Some(recorder) = recorder.upgrade() {
            while recorder.record_oldest() {}
            std::thread::sleep(PAUSE);
        }
    }

    pub fn add(&self, event: Event) {
        let mut waiting = self.waiting.lock();
        waiting.push_back((event, self.start.elapsed()));
        if waiting.len() > MOST_WAITING {
            drop(waiting);
            self.record_oldest();
        }
    }

    /// False if no event waits.
    fn record_oldest(&self) -> bool {
        let mut sinks = self.sinks.lock();
        let Some((event, time)) = self.waiting.lock().pop_front() else { return false };
        sinks.iter_mut().for_each(|sinks| sinks.record(&event, time));
        true
    }

    /// Records the events that wait, and no later ones, so that the end of the process cuts no line. It waits for
    /// another thread only as long as `patience`, since one that crashes may hold a lock itself.
    pub fn close(&self, patience: Duration) -> Option<Model> {
        let mut sinks = self.sinks.try_lock_for(patience)?.take()?;
        let waiting = std::mem::take(&mut *self.waiting.try_lock_for(patience)?);
        waiting.iter().for_each(|(event, time)| sinks.record(event, *time));
        sinks.model
    }
}

impl Sinks {
    fn record(&mut self, event: &Event, time: Duration) {
        let lines = json::record(event, time);
        self.model.iter_mut().for_each(|model| model.add_record(&lines, time.as_micros() as u64));
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.write_all(&lines)) {
            self.file = None;
            _ = writeln!(io::stderr(), "warning: the --jit-log file ends early: {error}");
        }
    }
}
