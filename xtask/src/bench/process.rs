//! Runs one process, and takes its time and peak memory.

use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::Result;

pub struct Run {
    pub stdout: String,
    pub time: Duration,
    pub peak_bytes: u64,
}

pub fn measure(command: &mut Command, limit: Duration) -> Result<Run> {
    let start = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let mut pipe = child.stdout.take().expect("stdout is piped");
    let (sender, receiver) = mpsc::channel();
    // The pipe closes when the process ends, so waiting for it with a limit needs no polling.
    std::thread::spawn(move || {
        let mut stdout = String::new();
        sender.send(pipe.read_to_string(&mut stdout).map(|_| stdout))
    });
    let stdout = receiver.recv_timeout(limit);
    if matches!(stdout, Err(RecvTimeoutError::Timeout)) {
        child.kill()?;
        child.wait()?;
        return Err(format!("still running after {} s", limit.as_secs()).into());
    }
    let (status, peak_bytes) = reap(child.id())?;
    let time = start.elapsed();
    if !status.success() {
        return Err(status.to_string().into());
    }
    Ok(Run { stdout: stdout??, time, peak_bytes })
}

/// Like `Child::wait`, but with the child's peak resident memory.
fn reap(pid: u32) -> io::Result<(ExitStatus, u64)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is valid.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to locals that outlive the call.
    if unsafe { libc::wait4(pid as libc::pid_t, &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage.ru_maxrss as u64 * 1024))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Result<Run> {
        measure(Command::new("sh").args(["-c", script]), limit)
    }

    #[test]
    fn only_a_process_that_ends_well_is_a_measurement() {
        let patient = Duration::from_secs(60);
        let run = shell("echo 42", patient).unwrap();
        assert_eq!(run.stdout, "42\n");
        assert!(run.peak_bytes > 0);
        assert_eq!(shell("echo 42; exit 3", patient).err().unwrap().to_string(), "exit status: 3");
        assert!(shell("exec sleep 60", Duration::from_millis(20)).err().unwrap().to_string().contains("still running"));
    }
}
