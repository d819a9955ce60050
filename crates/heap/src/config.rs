//! The heap's options, their limits and their defaults.

use std::path::Path;
use std::{fmt, fs, io};

use rung_abi::memory_map::HEAP;

pub(crate) const MIB: usize = 1 << 20;
pub const MIN_HEAP_BYTES: usize = 2 * MIB;
/// 32-bit references reach 32 GiB, of which the low addresses and the young spaces take the rest.
pub const MAX_HEAP_BYTES: usize = 28 << 30;

#[derive(Clone, Debug, Default)]
pub struct HeapConfig {
    /// `-Xmx`; by default a quarter of [`machine_memory_bytes`].
    pub max_bytes: Option<usize>,
    /// `-Xms`: the size up to which the heap grows without a full collection.
    pub initial_bytes: Option<usize>,
    /// Collect very often, and overwrite what was freed.
    pub stress: bool,
    /// Check the whole heap around every collection, and panic if it is corrupt.
    pub verify: bool,
}

#[derive(Debug)]
pub enum HeapError {
    TooSmall { bytes: usize },
    TooLarge { option: &'static str, bytes: usize },
    InitialAboveMax { initial: usize, max: usize },
    Reserve { bytes: usize, source: io::Error },
}

impl fmt::Display for HeapError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooSmall { bytes } => {
                write!(f, "a maximum heap of {bytes} bytes is too small; use -Xmx{}m or more", MIN_HEAP_BYTES / MIB)
            }
            Self::TooLarge { option, bytes } => {
                let (asked, limit) = (bytes / MIB, MAX_HEAP_BYTES >> 30);
                write!(f, "a heap of {asked} MB is past the limit of {limit} GB; use {option}{limit}g or less")
            }
            Self::InitialAboveMax { initial, max } => write!(
                f,
                "the initial heap ({} KB) is larger than the maximum ({} KB); lower -Xms or raise -Xmx",
                initial >> 10,
                max >> 10
            ),
            Self::Reserve { bytes, source } => write!(
                f,
                "cannot reserve {} MB of address space for the heap: {source}; lower -Xmx or raise `ulimit -v`",
                bytes.div_ceil(MIB)
            ),
        }
    }
}

impl std::error::Error for HeapError {}

impl HeapConfig {
    /// The initial and the maximum size.
    pub(crate) fn sizes(&self) -> Result<(usize, usize), HeapError> {
        for (option, bytes) in [("-Xmx", self.max_bytes), ("-Xms", self.initial_bytes)] {
            if let Some(bytes) = bytes.filter(|&bytes| bytes > MAX_HEAP_BYTES) {
                return Err(HeapError::TooLarge { option, bytes });
            }
        }
        let initial = self.initial_bytes.unwrap_or(0);
        let max =
            self.max_bytes.unwrap_or_else(|| default_max_bytes(machine_memory_bytes(), address_limit()).max(initial));
        if max < MIN_HEAP_BYTES {
            return Err(HeapError::TooSmall { bytes: max });
        }
        if initial > max {
            return Err(HeapError::InitialAboveMax { initial, max });
        }
        Ok((initial, max.next_multiple_of(MIB)))
    }
}

/// A quarter of the memory, but up to half of a small machine's. The heap reserves up to 1.5 times its size, and by
/// default that is no more than half of the address space that the rest of the address map leaves.
fn default_max_bytes(memory: usize, address_limit: usize) -> usize {
    let share = (memory / 4).max((memory / 2).min(128 * MIB));
    share.min(address_limit.saturating_sub(HEAP.start) / 3).clamp(MIN_HEAP_BYTES, MAX_HEAP_BYTES)
}

/// `ulimit -v`
fn address_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a local; a failure leaves it as it is.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

/// The processors that this process may use.
pub fn cores() -> usize {
    static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Physical memory, or the limit of this process's control group if that is lower.
pub fn machine_memory_bytes() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    group_limit(&groups, |file| fs::read_to_string(file).ok()).map_or(physical, |limit| limit.min(physical))
}

/// The lowest memory limit of the listed groups and their ancestors. A container may see its own group as the root.
fn group_limit(groups: &str, read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit_in = |group| read(&Path::new(mount).join(group).join(file))?.trim().parse::<usize>().ok();
        Path::new(group).ancestors().filter_map(limit_in).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_ancestor_limits_a_group() {
        let read = |file: &Path| match file.to_str()? {
            "/sys/fs/cgroup/a/b/memory.max" => Some("max\n".to_owned()),
            "/sys/fs/cgroup/a/memory.max" => Some("1000\n".to_owned()),
            "/sys/fs/cgroup/memory/memory.limit_in_bytes" => Some("500\n".to_owned()),
            _ => None,
        };
        assert_eq!(group_limit("0::/a/b\n", read), Some(1000));
        assert_eq!(group_limit("3:cpu:/a\n4:memory:/docker/x\n", read), Some(500));
        assert_eq!(group_limit("0::/\n", read), None);
    }

    #[test]
    fn bad_sizes_name_their_option() {
        let refusal = |initial_bytes, max_bytes| {
            HeapConfig { initial_bytes, max_bytes, ..HeapConfig::default() }.sizes().unwrap_err().to_string()
        };
        assert!(refusal(None, Some(64)).contains("-Xmx2m or more"));
        assert!(refusal(None, Some(64 << 30)).contains("-Xmx28g or less"));
        assert!(refusal(Some(usize::MAX), None).contains("-Xms28g or less"));
        assert!(refusal(Some(64 * MIB), Some(32 * MIB)).contains("lower -Xms"));
    }

    #[test]
    fn the_default_follows_the_machine() {
        assert_eq!(default_max_bytes(128 * MIB, usize::MAX), 64 * MIB);
        assert_eq!(default_max_bytes(8192 * MIB, usize::MAX), 2048 * MIB);
        assert_eq!(default_max_bytes(1 << 40, usize::MAX), MAX_HEAP_BYTES);
        assert_eq!(default_max_bytes(1 << 40, 5 << 30), 1 << 30);
    }
}
