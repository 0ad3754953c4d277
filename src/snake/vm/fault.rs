//! Why an instruction failed. The place and the traceback are added later, from the stack.

use super::leak::Eviction;
use crate::runtime::{Error, Services, Status};

pub type Outcome<T> = Result<T, Box<Fault>>;

pub enum Fault {
    /// The script made a mistake.
    Script(String),
    /// The instruction would pass the memory limit by asking for this many bytes, and has changed nothing. It
    /// gets another try after a full collection.
    NeedsRoom(usize),
    Memory(String),
    /// The heap is full, and the running code is among its largest holders. They are stopped once the error has
    /// its place.
    Leak(Eviction),
    /// An error that the runtime has worded: a timeout, or the failure of a call out of Snake.
    Runtime(Error),
}

impl Fault {
    #[cold]
    pub fn script(message: impl Into<String>) -> Box<Fault> {
        Box::new(Fault::Script(message.into()))
    }

    /// The error, with no place unless it came with one.
    pub fn into_error(self, rt: &Services) -> Error {
        match self {
            Fault::Script(message) => Error::script(message),
            Fault::NeedsRoom(_) => rt.memory_error(),
            Fault::Leak(eviction) => eviction.error,
            Fault::Memory(message) => Error::new(Status::Memory, message),
            Fault::Runtime(error) => error,
        }
    }

    #[cold]
    pub fn needs_room(bytes: usize) -> Box<Fault> {
        Box::new(Fault::NeedsRoom(bytes))
    }

    #[cold]
    pub fn system_memory() -> Box<Fault> {
        Box::new(Fault::Memory("out of memory: the system has no more".into()))
    }
}

impl From<Error> for Box<Fault> {
    #[cold]
    fn from(error: Error) -> Box<Fault> {
        Box::new(Fault::Runtime(error))
    }
}

/// Returns a script's mistake from the enclosing function.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::snake::vm::fault::Fault::script(format!($($message)*)))
    };
}
pub(in crate::snake) use fail;
