//! Times warm processes in short turns on one core. A shared machine changes its speed from moment to moment, and
//! from core to core, so only times that are taken side by side can be compared. `harness.Turns` is the other end.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::runner::GRACE;
use super::suites::Case;
use super::{geometric_mean, quantile};
use crate::Result;

const FEWEST_ROUNDS: usize = 3;
const KEEP_OUT_OF_LINE: [&str; 3] = [
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,*::outOfLine*",
    "-XX:CompileCommand=dontinline,*::runOnce",
];

/// A process that runs one case. It is ended when this is dropped.
pub struct Player {
    pub label: String,
    child: Child,
    lines: Receiver<String>,
    patience: Duration,
}

impl Player {
    /// `vm` has its options, but no program yet.
    pub fn start(label: String, mut vm: Command, classes: &Path, case: &Case, warm_up_millis: u32) -> Result<Self> {
        vm.arg("-cp").arg(classes).args(KEEP_OUT_OF_LINE).arg("harness.Turns").arg(warm_up_millis.to_string());
        vm.arg(case.main_class()).args(&case.words[1..]);
        Self::spawn(label, &mut vm, Duration::from_millis(warm_up_millis.into()) + GRACE)
    }

    fn spawn(label: String, command: &mut Command, patience: Duration) -> Result<Self> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| format!("{label}: {error}"))?;
        let (stdout, (sender, lines)) = (child.stdout.take().expect("stdout is piped"), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(io::Result::ok).try_for_each(|it| sender.send(it))
        });
        Ok(Self { label, child, lines, patience })
    }

    /// Waits for the end of its warm-up, and gives its checksum.
    pub fn warm(&mut self) -> Result<String> {
        let (checksum, thread) = (self.line()?, self.number()?);
        move_to_first_core(thread as libc::pid_t).map_err(|error| format!("{}: {error}", self.label))?;
        Ok(checksum)
    }

    /// The nanoseconds of an operation.
    fn take_turn(&mut self) -> Result<f64> {
        // If the process has ended, the missing answer says how.
        _ = self.child.stdin.as_ref().expect("stdin is piped").write_all(b"\n");
        Ok(self.number()?.max(1) as f64 / 1e3)
    }

    fn number(&mut self) -> Result<u64> {
        let line = self.line()?;
        line.parse().map_err(|_| format!("{} printed {line:?}", self.label).into())
    }

    fn line(&mut self) -> Result<String> {
        let problem = match self.lines.recv_timeout(self.patience) {
            Ok(line) => return Ok(line),
            Err(RecvTimeoutError::Timeout) => format!("still running after {} s", self.patience.as_secs()),
            Err(RecvTimeoutError::Disconnected) => self.child.wait()?.to_string(),
        };
        Err(format!("{}: {problem}", self.label).into())
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The first that this process may use. The VM's other threads keep all cores.
fn move_to_first_core(thread: libc::pid_t) -> io::Result<()> {
    let bytes = size_of::<libc::cpu_set_t>();
    // SAFETY: a set of cores is plain bits, both sets outlive the calls, and the cores are within their size.
    let has_failed = unsafe {
        let [mut allowed, mut chosen]: [libc::cpu_set_t; 2] = std::mem::zeroed();
        libc::sched_getaffinity(0, bytes, &mut allowed);
        (0..8 * bytes).find(|&core| libc::CPU_ISSET(core, &allowed)).inspect(|&core| libc::CPU_SET(core, &mut chosen));
        libc::sched_setaffinity(thread, bytes, &chosen) != 0
    };
    if has_failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Gives each warm player about `millis` worth of turns, and returns its nanoseconds for an operation.
pub fn play(players: &mut [Player], millis: u32) -> Result<Vec<f64>> {
    let end = Instant::now() + Duration::from_millis(millis.into()) * players.len() as u32;
    let mut rounds = Vec::new();
    while rounds.len() < FEWEST_ROUNDS || Instant::now() < end {
        rounds.push(players.iter_mut().map(Player::take_turn).collect::<Result<Vec<_>>>()?);
    }
    Ok(typical_times(&rounds))
}

/// A round's mean stands for the machine's speed at the time. A player's time over that is much the same in each
/// round, but for those in which the speed changed, which the median leaves out.
fn typical_times(rounds: &[Vec<f64>]) -> Vec<f64> {
    let means: Vec<f64> = rounds.iter().map(|round| geometric_mean(round.iter().copied())).collect();
    let relative = |player: usize| rounds.iter().zip(&means).map(move |(round, mean)| round[player] / mean);
    (0..rounds[0].len()).map(|player| quantile(relative(player), 0.5) * quantile(means.iter().copied(), 0.5)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, patience: Duration) -> Player {
        Player::spawn("it".to_owned(), Command::new("sh").args(["-c", script]), patience).unwrap()
    }

    #[test]
    fn each_player_answers_each_turn() {
        let script = "echo sum; echo $$; while read x; do echo 4000; done";
        let mut players = [shell(script, GRACE), shell(&script.replace("4000", "9000"), GRACE)];
        assert!(players.iter_mut().all(|player| player.warm().unwrap() == "sum"));
        assert_eq!(play(&mut players, 0).unwrap().into_iter().map(f64::round).collect::<Vec<_>>(), [4.0, 9.0]);
    }

    #[test]
    fn neither_a_slow_spell_nor_one_slow_turn_moves_a_ratio() {
        let times = typical_times(&[vec![1.0, 4.0], vec![2.0, 8.0], vec![9.0, 4.0], vec![2.0, 8.0], vec![1.0, 4.0]]);
        assert_eq!((times[1] / times[0] * 1e6).round(), 4e6);
    }

    #[test]
    fn a_player_that_ends_hangs_or_babbles_is_named() {
        let failure = |script, patience| shell(script, patience).warm().unwrap_err().to_string();
        assert_eq!(failure("exit 3", GRACE), "it: exit status: 3");
        assert_eq!(failure("echo 1; echo x", GRACE), "it printed \"x\"");
        assert_eq!(failure("exec sleep 60", Duration::from_millis(20)), "it: still running after 0 s");
    }
}
