//! What goes wrong, and where.

use super::ids::{Entity, NO_ENTITY};
use std::fmt;
use std::ops::{Deref, DerefMut};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure. The numbers are those of `plait_status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Status {
    Argument = 1,
    NotFound = 2,
    Io = 3,
    Compile = 4,
    Script = 5,
    Timeout = 6,
    Memory = 7,
    Unavailable = 8,
    Busy = 9,
    Internal = 10,
}

/// A failure, boxed so that a `Result` stays one word wide on hot paths.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug, PartialEq)]
pub struct Detail {
    pub status: Status,
    /// The cause alone, without the place.
    pub message: String,
    /// Empty when no file is to blame.
    pub file: String,
    /// From 1; 0 when unknown.
    pub line: u32,
    /// From 1, in characters; 0 when unknown.
    pub column: u32,
    /// How many characters to mark from `column`; 0 when unknown.
    pub length: u32,
    pub script: String,
    pub entity: Entity,
    /// One call a line, innermost first.
    pub traceback: String,
    /// How often it has happened, for a fault whose repeats are not each reported. Otherwise 1.
    pub count: u64,
    /// Further errors of the same operation, such as the rest of a compiler's.
    pub more: Vec<Error>,
}

impl Error {
    #[cold]
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self(Box::new(Detail {
            status,
            message: message.into(),
            file: String::new(),
            line: 0,
            column: 0,
            length: 0,
            script: String::new(),
            entity: NO_ENTITY,
            traceback: String::new(),
            count: 1,
            more: Vec::new(),
        }))
    }

    pub fn argument(message: impl Into<String>) -> Self {
        Self::new(Status::Argument, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(Status::NotFound, message)
    }

    pub fn compile(message: impl Into<String>) -> Self {
        Self::new(Status::Compile, message)
    }

    pub fn script(message: impl Into<String>) -> Self {
        Self::new(Status::Script, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Status::Unavailable, message)
    }

    /// A bug in Plait: a caught panic, with its text.
    pub fn from_panic(payload: Box<dyn std::any::Any + Send>) -> Self {
        let text = match payload.downcast_ref::<String>() {
            Some(formatted) => formatted.as_str(),
            None => payload.downcast_ref::<&str>().copied().unwrap_or("a panic"),
        };
        Self::new(Status::Internal, format!("internal error in Plait: {text}"))
    }

    pub fn at(mut self, file: impl Into<String>, line: u32, column: u32) -> Self {
        self.file = file.into();
        self.line = line;
        self.column = column;
        self
    }

    pub fn with_status(mut self, status: Status) -> Self {
        self.status = status;
        self
    }

    /// The error as a script should get it: a bad argument, or asking for what is not there, is the script's own
    /// mistake.
    pub fn for_script(self) -> Self {
        match self.status {
            Status::Argument | Status::NotFound => self.with_status(Status::Script),
            _ => self,
        }
    }

    /// Whether the code that failed may have used up a whole limit on the way: of time, memory or stack.
    pub fn is_runaway(&self) -> bool {
        match self.status {
            Status::Timeout | Status::Memory => true,
            // It may have passed through a host function, which keeps only its text.
            Status::Script => self.message.contains("stack overflow"),
            _ => false,
        }
    }

    /// Puts `what` and a colon before the message.
    pub fn about(mut self, what: impl fmt::Display) -> Self {
        self.message = format!("{what}: {}", self.message);
        self
    }

    /// `Ok` for no errors, else the first with the others in its `more`.
    pub fn collect(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        let mut all = errors.into_iter().flat_map(Self::into_list);
        let Some(mut first) = all.next() else { return Ok(()) };
        first.more = all.collect();
        Err(first)
    }

    /// This error and those that came with it, each by itself.
    pub fn into_list(mut self) -> Vec<Error> {
        let more = std::mem::take(&mut self.more);
        std::iter::once(self).chain(more).collect()
    }

    /// This error, then those that came with it.
    pub fn iter(&self) -> impl Iterator<Item = &Error> {
        std::iter::once(self).chain(&self.more)
    }
}

impl Deref for Error {
    type Target = Detail;
    fn deref(&self) -> &Detail {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Detail {
        &mut self.0
    }
}

/// `file:line:column: message`, leaving out what is unknown.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.file.as_str(), self.line, self.column) {
            ("", ..) => {}
            (file, 0, _) => write!(f, "{file}: ")?,
            (file, line, 0) => write!(f, "{file}:{line}: ")?,
            (file, line, column) => write!(f, "{file}:{line}:{column}: ")?,
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
