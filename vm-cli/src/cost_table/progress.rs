//! A progress bar on stderr, if that is a terminal.

use std::io::{self, IsTerminal};

const BAR_WIDTH: usize = 24;
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress {
    is_shown: bool,
    started: usize,
    steps: usize,
}

impl Progress {
    pub fn new(steps: usize) -> Self {
        let is_shown = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { is_shown, started: 0, steps }
    }

    pub fn start_step(&mut self, what: &str) {
        let (bar, percent) = ("#".repeat(self.started * BAR_WIDTH / self.steps), self.started * 100 / self.steps);
        self.draw(&format!("[{bar:BAR_WIDTH$}] {percent:2}%  {what}"));
        self.started += 1;
    }

    /// Frees the line for other text, until the next step.
    pub fn hide(&self) {
        self.draw("");
    }

    fn draw(&self, line: &str) {
        if self.is_shown {
            crate::print_to(io::stderr(), &format!("{CLEAR_LINE}{line}"));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.hide();
    }
}
