//! Why an instruction failed. The place and the traceback are added later, from the stack.

use super::Owner;
use crate::runtime::{Error, LanguageToken, ScriptId, Services, Status};
use foldhash::HashSet;

pub type VmResult<T> = Result<T, Box<Fault>>;

#[derive(Clone)]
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

/// Those who lose their memory for one leak.
#[derive(Clone)]
pub struct Eviction {
    pub error: Error,
    pub script: ScriptId,
    /// The first is the one that the report names.
    pub instances: Vec<Owner>,
    /// Tasks that no entity owns.
    pub tasks: HashSet<LanguageToken>,
    /// Whether the code that found the heap full is among them, and fails.
    pub includes_requester: bool,
}

impl Fault {
    #[cold]
    pub fn script(message: impl Into<String>) -> Box<Fault> {
        Box::new(Fault::Script(message.into()))
    }

    pub fn can_be_retried(&self) -> bool {
        matches!(self, Fault::NeedsRoom(_))
    }

    /// The error, with no place unless it came with one.
    pub fn into_error(self, services: &Services) -> Error {
        match self {
            Fault::Script(message) => Error::script(message),
            Fault::NeedsRoom(_) => services.memory_error(),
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
        return Err($crate::snake::vm::base::Fault::script(format!($($message)*)))
    };
}
pub(in crate::snake::vm) use fail;
