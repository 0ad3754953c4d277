//! Keeps a child from opening a console window.

use std::io;
use std::os::windows::process::CommandExt;
use std::process::Command;
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// Calls `run`, whose children open no window.
pub fn isolate(command: &mut Command, run: impl FnOnce(&mut Command) -> io::Result<()>) -> io::Result<()> {
    run(command.creation_flags(CREATE_NO_WINDOW))
}

pub fn was_reaped(_: &io::Error) -> bool {
    false
}
