//! Where the scripts' output and Plait's warnings go.

use plait::runtime::LogLevel;
use plait::support::stderr_log::{self, Level};
use std::io::Write;

pub fn print_line(level: LogLevel, line: &str) {
    match level {
        LogLevel::Debug => stderr_log::write(Level::Debug, line),
        LogLevel::Info => {
            // With nobody reading, as after `| head`, a script that prints for ever would never end.
            if writeln!(std::io::stdout().lock(), "{line}").is_err() {
                std::process::exit(1);
            }
        }
        LogLevel::Warning => eprintln!("warning: {line}"),
        LogLevel::Error => eprintln!("error: {line}"),
    }
}
