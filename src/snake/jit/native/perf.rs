//! The file from which `perf` takes the names of compiled code. It is written only if `PLAIT_PERF_MAP` is 1.

use super::Subject;
use crate::snake::jit::LOG_TARGET;
use crate::snake::jit::code_map::ENTRY_PLACE;
use crate::support::stderr_log::{self, Level};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::LazyLock;

static MAP: LazyLock<Option<File>> = LazyLock::new(|| {
    std::env::var_os("PLAIT_PERF_MAP").filter(|value| value == "1")?;
    // `perf` looks nowhere else. Anyone may have put a link there, and .NET may be adding to the same file.
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let opened = File::options().append(true).create(true).custom_flags(libc::O_NOFOLLOW).open(&path);
    opened.inspect_err(|cause| warn(&format!("cannot open {path}: {cause}"))).ok()
});

pub fn add_to_map(addresses: Range<usize>, subject: Subject) {
    let Some(mut file) = MAP.as_ref() else { return };
    let name = match subject {
        Subject::Stub(name) => name.to_owned(),
        Subject::Script(map) => {
            let function = map.places.function_at(ENTRY_PLACE);
            match &function.file {
                Some(file) => format!("{} [{file}:{}]", function.name(), function.first_line),
                None => function.name(),
            }
        }
    };
    // One write, so that another JIT's line cannot come in the middle.
    let line =
        format!("{:x} {:x} {}\n", addresses.start, addresses.len(), name.replace(char::is_control, " "));
    if let Err(cause) = file.write_all(line.as_bytes()) {
        warn(&format!("cannot add to the map for perf: {cause}"));
    }
}

fn warn(message: &str) {
    stderr_log::write_for(LOG_TARGET, Level::Warn, message);
}
