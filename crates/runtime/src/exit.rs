//! Ending the process.

use parking_lot::Mutex;
use rung_events::{Census, Event, Topic};

use crate::Vm;
use crate::unload::all_classes;

impl Vm {
    /// Ends the program, with the logs whole and the user's questions answered. Other threads may be running.
    pub(crate) fn exit(&self, status: i32) -> ! {
        // A second thread that gets here must not cut the answers short.
        static EXITING: Mutex<()> = Mutex::new(());
        let _exiting = EXITING.lock();
        self.report_exit(status);
        self.halt(self.events.finish(status))
    }

    /// Ends a process whose program could not be started, so that there is no run to answer questions about.
    pub fn fail_to_launch(&self) -> ! {
        self.report_exit(1);
        self.halt(1)
    }

    fn report_exit(&self, status: i32) {
        if self.events.wants(Topic::Census) {
            self.events.emit(Event::Census(self.census(status)));
        }
    }

    /// Ends the process because the VM cannot go on.
    pub fn fatal(&self, message: &str) -> ! {
        eprintln!("vm-cli: {message}");
        self.halt(1)
    }

    fn halt(&self, status: i32) -> ! {
        self.events.flush();
        // SAFETY: both calls may be made at any time; a null stream means all of C's streams.
        unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::_exit(status)
        }
    }

    fn census(&self, exit_status: i32) -> Census {
        // Classes are freed only under this lock.
        let owners = self.unloader.owners.lock();
        let methods = all_classes(&owners).into_iter().flat_map(|class| class.methods);
        Census {
            methods: methods.filter_map(|method| self.policy.state_at_exit(method)).collect(),
            classes_unloaded: self.statistics.classes_unloaded.get(),
            exit_status,
        }
    }
}
