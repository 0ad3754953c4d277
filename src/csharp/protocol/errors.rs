//! Converts between the runtime's errors and their shared form.

use super::ErrorRecord;
use crate::runtime::{Error, Status};

/// The statuses that an error from C# may have. Any other counts as the script's own failure.
const KEPT_STATUSES: [Status; 5] =
    [Status::Argument, Status::NotFound, Status::Timeout, Status::Memory, Status::Internal];

impl<'a> ErrorRecord<'a> {
    pub fn of(error: &'a Error) -> Self {
        Self {
            status: error.status as u32,
            line: error.line,
            message: error.message.as_str().into(),
            file: error.file.as_str().into(),
            traceback: error.traceback.as_str().into(),
        }
    }

    /// What stands in the place of an error until there has been one.
    pub fn blank() -> Self {
        Self { status: 0, line: 0, message: "".into(), file: "".into(), traceback: "".into() }
    }

    #[cold]
    pub fn to_error(&self) -> Error {
        let kept_status = KEPT_STATUSES.into_iter().find(|status| *status as u32 == self.status);
        let status = kept_status.unwrap_or(Status::Script);

        let mut error = Error::new(status, self.message.get()).at(self.file.get(), self.line, 0);
        error.traceback = self.traceback.get().into();
        error
    }
}
