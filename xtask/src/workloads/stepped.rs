//! A workload's process, which runs one iteration at a time and is stopped in between.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Instant;

use crate::Result;

pub struct Run {
    /// Of each iteration. The first includes the start of the process.
    pub seconds: Vec<f64>,
    /// From the last iteration to the end of the process.
    pub exit_seconds: f64,
    pub stdout: Vec<u8>,
}

/// It is ended when this is dropped.
pub struct Stepped {
    child: Child,
    stdout: File,
    stderr: BufReader<ChildStderr>,
    seconds: Vec<f64>,
}

impl Stepped {
    /// Runs the first iteration.
    pub fn start(command: &mut Command) -> Result<Self> {
        let (stdout, started) = (tempfile::tempfile()?, Instant::now());
        let mut child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(Stdio::piped()).spawn()?;
        let stderr = BufReader::new(child.stderr.take().expect("stderr is piped"));
        let mut process = Self { child, stdout, stderr, seconds: Vec::new() };
        process.await_iteration(started).map(|()| process)
    }

    pub fn step(&mut self) -> Result<()> {
        let started = Instant::now();
        self.signal(libc::SIGCONT);
        self.await_iteration(started)
    }

    /// The workload's own clock runs on while it is stopped, so its line only says that an iteration has ended.
    fn await_iteration(&mut self, started: Instant) -> Result<()> {
        let mut said = String::new();
        loop {
            let line_start = said.len();
            if self.stderr.read_line(&mut said)? == 0 {
                return Err(format!("{} after {} iterations\n{said}", self.child.wait()?, self.seconds.len()).into());
            }
            if said[line_start..].starts_with("time ") {
                self.signal(libc::SIGSTOP);
                self.seconds.push(started.elapsed().as_secs_f64());
                return Ok(());
            }
        }
    }

    pub fn finish(mut self) -> Result<Run> {
        let started = Instant::now();
        self.signal(libc::SIGCONT);
        let (said, status) = (io::read_to_string(&mut self.stderr)?, self.child.wait()?);
        if !status.success() {
            return Err(format!("{status}\n{said}").into());
        }
        let (exit_seconds, mut stdout) = (started.elapsed().as_secs_f64(), Vec::new());
        self.stdout.rewind()?;
        self.stdout.read_to_end(&mut stdout)?;
        Ok(Run { seconds: std::mem::take(&mut self.seconds), exit_seconds, stdout })
    }

    fn signal(&self, signal: libc::c_int) {
        // SAFETY: the call takes no pointers, and the id is the child's until it has been waited for.
        unsafe { libc::kill(self.child.id() as libc::pid_t, signal) };
    }
}

impl Drop for Stepped {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Run {
    /// Over the last third of the iterations, the median of its time over the other's in the same turn.
    pub fn steady_over(&self, other: &Self) -> f64 {
        let ratios = self.seconds.iter().zip(&other.seconds).map(|(own, other)| own / other);
        crate::bench::quantile(ratios.rev().take(self.seconds.len().div_ceil(3)), 0.5)
    }

    /// From start to exit.
    pub fn whole_over(&self, other: &Self) -> f64 {
        let whole = |run: &Self| run.seconds.iter().sum::<f64>() + run.exit_seconds;
        whole(self) / whole(other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_time_line_ends_an_iteration_and_an_early_end_is_an_error() {
        let start = |script| Stepped::start(Command::new("sh").args(["-c", script])).unwrap();
        let mut process = start("echo out; echo time 1 >&2; echo note >&2; echo time 2 >&2");
        process.step().unwrap();
        let run = process.finish().unwrap();
        assert_eq!((run.seconds.len(), &run.stdout[..]), (2, &b"out\n"[..]));
        let error = start("echo time 1 >&2; echo oops >&2; exit 3").step().unwrap_err();
        assert_eq!(error.to_string(), "exit status: 3 after 1 iterations\noops\n");
    }

    #[test]
    fn the_steady_state_leaves_warm_up_out_and_the_whole_does_not() {
        let run = |seconds: &[f64]| Run { seconds: seconds.into(), exit_seconds: 1.0, stdout: vec![] };
        let (slow_start, plain) = (run(&[13.0, 3.0, 3.0]), run(&[1.0, 2.0, 6.0]));
        assert_eq!((slow_start.steady_over(&plain), slow_start.whole_over(&plain)), (0.5, 2.0));
    }
}
