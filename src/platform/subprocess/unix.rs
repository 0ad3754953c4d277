//! Keeps the engine's file descriptors from a child.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, io};

/// The first descriptor after the three standard ones.
const FIRST_PRIVATE: libc::c_int = 3;

/// Calls `run`, whose children inherit no descriptor of the engine's.
pub fn isolate(
    command: &mut Command,
    run: impl FnOnce(&mut Command) -> io::Result<()> + Send,
) -> io::Result<()> {
    std::thread::scope(|scope| {
        let isolated = || {
            // SAFETY: this thread is new, ends after `run`, and uses only descriptors that it opens itself.
            let has_own_table = unsafe { leave_descriptors_behind() };
            if !has_own_table {
                close_descriptors_after_fork(command);
            }
            run(command)
        };
        let thread = std::thread::Builder::new().name("plait-spawn".into()).spawn_scoped(scope, isolated)?;
        thread.join().unwrap_or_else(|_| Err(io::Error::other("starting the process panicked")))
    })
}

/// Gives this thread a table of descriptors of its own, with only the standard ones. Then a child needs no `fork`,
/// which would stall a large game while its page tables are copied. False if the system cannot do this.
///
/// # Safety
/// If it succeeds, this thread never again uses a descriptor that was open before, nor hands a new one to another.
unsafe fn leave_descriptors_behind() -> bool {
    cfg_select! {
        target_os = "linux" => {
            let first = FIRST_PRIVATE as libc::c_uint;
            let last = libc::c_uint::MAX;
            // SAFETY: the caller's promise. The other threads keep their descriptors.
            unsafe { libc::syscall(libc::SYS_close_range, first, last, libc::CLOSE_RANGE_UNSHARE) == 0 }
        }
        _ => { false }
    }
}

fn close_descriptors_after_fork(command: &mut Command) {
    /// For those that another thread opens between the listing and the fork, which take the lowest free numbers.
    const MARGIN: libc::c_int = 1024;
    let listed = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let numbers = listed.filter_map(|entry| entry.file_name().to_str()?.parse::<libc::c_int>().ok());
    let last = numbers.max().unwrap_or(0).saturating_add(MARGIN);
    // SAFETY: `fcntl` may be called between `fork` and `exec`, and only fails for a number that is not open.
    unsafe {
        command.pre_exec(move || {
            for descriptor in FIRST_PRIVATE..=last {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            Ok(())
        });
    }
}

/// Whether a child has ended with no status to collect: the engine ignores SIGCHLD, or reaps every child itself.
pub fn was_reaped(cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(libc::ECHILD)
}

#[cfg(test)]
mod tests {
    use super::{Command, close_descriptors_after_fork};
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

    #[test]
    fn a_forked_child_inherits_no_descriptor() {
        // SAFETY: `dup` gives a new descriptor, which a child would inherit.
        let descriptor = unsafe { OwnedFd::from_raw_fd(libc::dup(libc::STDERR_FILENO)) };
        let mut probe = Command::new("sh");
        probe.args(["-c", &format!("test -e /dev/fd/{}", descriptor.as_raw_fd())]);
        assert!(probe.status().unwrap().success());
        close_descriptors_after_fork(&mut probe);
        assert!(!probe.status().unwrap().success());
    }
}
