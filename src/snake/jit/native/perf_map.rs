//! The file from which `perf` takes the names of compiled code. It is written only if `PLAIT_PERF_MAP` is 1.

use super::{Subject, warn};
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

pub fn add(addresses: Range<usize>, subject: Subject) {
    let Some(mut file) = MAP.as_ref() else { return };
    // One write, so that another JIT's line cannot come in the middle.
    let line = format!("{:x} {:x} {}\n", addresses.start, addresses.len(), subject.name_for_perf());
    if let Err(cause) = file.write_all(line.as_bytes()) {
        warn(&format!("cannot add to the map for perf: {cause}"));
    }
}
