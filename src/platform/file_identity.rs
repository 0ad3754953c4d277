//! Tells a file or folder from another that has taken its place.

use std::fs::Metadata;
use std::time::SystemTime;

#[derive(PartialEq)]
pub struct FileIdentity {
    /// A number may be used again as soon as its file is deleted.
    created: Option<SystemTime>,
    #[cfg(unix)]
    device_and_number: (u64, u64),
    /// When a file was last written, which unlike its time of modification no tool can set back.
    #[cfg(unix)]
    changed: Option<(i64, i64)>,
}

impl FileIdentity {
    pub fn of(found: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            created: found.created().ok(),
            #[cfg(unix)]
            device_and_number: (found.dev(), found.ino()),
            #[cfg(unix)]
            changed: found.is_file().then(|| (found.ctime(), found.ctime_nsec())),
        }
    }
}
