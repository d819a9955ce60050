//! Arming the probes of tier 2 code for a short burst of samples.
//!
//! A probe lies on the test of the receiver's class where it can, since even a `nop` at each polymorphic call slows
//! tight loops. To arm it, a byte that faults is written over the start of that instruction, and the signal handler
//! sends the thread to the probe's slow path. Writing to code makes the processor fetch it again, so a burst arms only
//! the code that has lately given samples, and some of the rest in turn.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rung_abi::code::ProbePlace;

use super::CompiledCode;

/// `hlt`, which is for the kernel alone.
const ARMED: u8 = 0xf4;
const KEPT_HOT: usize = 24;
/// Of the hot code, and of the rest, a burst takes no more code once it has this many probes.
const PROBES_IN_A_BURST: usize = 96;

struct Probes {
    /// All code that has any, in the order in which it will be armed.
    waiting: VecDeque<&'static CompiledCode>,
    /// The last to give a sample comes first.
    hot: VecDeque<&'static CompiledCode>,
    burst: Option<Burst>,
}

struct Burst {
    armed: Vec<&'static CompiledCode>,
    samples_left: u32,
    end: Instant,
}

/// No thread reaches a safepoint while it holds this, and code is forgotten here before it is freed.
static PROBES: Mutex<Probes> = Mutex::new(Probes { waiting: VecDeque::new(), hot: VecDeque::new(), burst: None });

impl CompiledCode {
    fn probe_places(&self) -> &[ProbePlace] {
        self.optimized().map_or(&[], |optimized| &optimized.tables.probes)
    }

    fn probe_at(&self, address: usize) -> Option<ProbePlace> {
        let probes = self.probe_places();
        let found = probes.binary_search_by_key(&(address as u32 - self.start), |probe| probe.offset).ok()?;
        Some(probes[found])
    }

    /// Where a thread goes on that has faulted at `address`, if that is a probe. It may have been disarmed since.
    pub(crate) fn slow_path_of_probe(&self, address: usize) -> Option<u32> {
        Some(self.start + self.probe_at(address)?.slow_path)
    }

    fn write_probes(&self, is_armed: bool) {
        for &ProbePlace { offset, first_byte, .. } in self.probe_places() {
            let byte = std::ptr::with_exposed_provenance_mut((self.start + offset) as usize);
            // SAFETY: the code is writable and not freed, and a running thread may see either whole instruction.
            unsafe { AtomicU8::from_ptr(byte) }.store(if is_armed { ARMED } else { first_byte }, Ordering::Relaxed);
        }
    }
}

impl Drop for Burst {
    fn drop(&mut self) {
        self.armed.iter().for_each(|code| code.write_probes(false));
    }
}

/// The first byte of the instruction at `address` as it was compiled, given what is there now.
pub(crate) fn unarmed_byte(address: usize, byte: u8) -> u8 {
    let probe = (byte == ARMED).then(|| crate::vm().code.find(address)?.probe_at(address)).flatten();
    probe.map_or(byte, |probe| probe.first_byte)
}

fn enough_for_a_burst(code: &VecDeque<&'static CompiledCode>) -> usize {
    let mut probes = 0;
    let has_room = |code: &&&CompiledCode| {
        let has_room = probes < PROBES_IN_A_BURST;
        probes += code.probe_places().len();
        has_room
    };
    code.iter().take_while(has_room).count()
}

/// Has the next `count` armed probes that any thread reaches give samples to the tier policy, if that is `within` this time.
pub fn request_samples(count: u32, within: Duration) {
    let Probes { waiting, hot, burst } = &mut *PROBES.lock();
    *burst = None;
    let others = enough_for_a_burst(waiting);
    let armed: Vec<_> = hot.iter().take(enough_for_a_burst(hot)).chain(waiting.iter().take(others)).copied().collect();
    waiting.rotate_left(others);
    armed.iter().for_each(|code| code.write_probes(true));
    *burst = Some(Burst { armed, samples_left: count, end: Instant::now() + within });
}

/// Whether the burst has room for one more sample. Ends it if that is the last.
pub(crate) fn claim_sample(code: &'static CompiledCode) -> bool {
    let Probes { hot, burst, .. } = &mut *PROBES.lock();
    let Some(Burst { samples_left, end, .. }) = burst else { return false };
    let is_in_time = Instant::now() < *end;
    *samples_left = samples_left.saturating_sub(1);
    if !is_in_time || *samples_left == 0 {
        *burst = None;
    }
    hot.retain(|&other| other != code);
    hot.truncate(KEPT_HOT - 1);
    hot.push_front(code);
    is_in_time
}

pub(super) fn add(code: &'static CompiledCode) {
    if !code.probe_places().is_empty() {
        PROBES.lock().waiting.push_front(code);
    }
}

pub(super) fn forget(is_unused: impl Fn(&CompiledCode) -> bool) {
    let Probes { waiting, hot, burst } = &mut *PROBES.lock();
    *burst = None;
    waiting.retain(|code| !is_unused(code));
    hot.retain(|code| !is_unused(code));
}
