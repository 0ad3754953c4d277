//! Runs a tool as a child of the engine's process, whatever that process has open or does with its children.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

/// Runs `command` to its end, and gives all that it wrote. That goes through the file `output`, since a server that
/// the tool leaves running would keep a pipe open.
pub fn run_isolated(command: &mut Command, output: &Path) -> io::Result<Vec<u8>> {
    system::isolate(command, |command| {
        let file = File::create(output)?;
        let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        // The files belong to this thread's descriptors, and must not stay in `command` after it.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        match child?.wait() {
            Err(cause) if !system::was_reaped(&cause) => Err(cause),
            _ => Ok(()),
        }
    })?;
    fs::read(output)
}
