//! A pseudo-terminal.

use std::fs::File;
use std::os::fd::FromRawFd;
use std::ptr::{null, null_mut};

/// The end that a program writes to, and the end that shows what it wrote.
pub fn open() -> (File, File) {
    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: `openpty` writes two new descriptors, which nothing else owns.
    unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut terminal, null_mut(), null(), null()), 0);
        // Other tests' children should not keep the terminal open.
        libc::fcntl(terminal, libc::F_SETFD, libc::FD_CLOEXEC);
        (File::from_raw_fd(terminal), File::from_raw_fd(screen))
    }
}
