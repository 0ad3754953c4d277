//! What Rust and ScriptCore say to each other. `managed/Interop/Protocol.cs` mirrors this file.
//!
//! A request has a kind, two numbers `a` and `b`, and values. The reply takes their place. A failure's reply is the
//! error: status, message, file, line and traceback.

use crate::runtime::{Error, Status, Value, Values};
use std::ffi::c_void;

/// What Rust asks of ScriptCore. Those before `Create` run no script, and may come from any thread.
#[derive(Clone, Copy)]
pub enum Order {
    /// `a`: whether assemblies will have been rewritten; `b`: whether a debugger may attach.
    Start,
    /// An image and its symbols, each as address and length. Gives its name, then the references that it lacks.
    Load,
    /// Gives three values for each script class: name, index of its assembly, whether it has `OnUpdate`,
    /// or in place of that a text that says what is wrong with it. The static classes follow, with nil for the last.
    Discover,
    /// Compiles ahead: ScriptCore if `a` is 0, else the scripts.
    Rehearse,
    /// Gives 1 in `a` if the code has a `[ThreadStatic]`, and so cannot be unloaded safely.
    Retire,
    /// Gives `a`.
    MemoryUsed,
    /// Ends the wait of an overdue call. Unlike all others, it may be asked while the world runs on another thread.
    Interrupt,
    /// `a`: slot; `b`: class; the entity.
    Create,
    /// These three take the slot in `a`.
    Deactivate,
    Destroy,
    ReleaseMemory,
    /// `a`: class; `b`: the roster's length; the roster's address and `dt`.
    Update,
    /// `a`: class; a name. Gives a function in `a`, or 0.
    FindMethod,
    /// A static method's full name. Gives a function in `a`, or 0.
    FindFunction,
    /// `a`: function; `b`: slot or -1; the arguments. Gives the results.
    Call,
    /// `a`: function.
    ReleaseFunction,
    /// `a`: slot; a name. Gives the value.
    GetField,
    /// `a`: slot; a name and a value.
    SetField,
    /// `a`: class. Gives a list for each field.
    ListFields,
    /// `a`: function; the arguments. Gives the task's token and name.
    NewTask,
    /// Gives a token and a name for each `Main`.
    NewMain,
    /// `a`: task. Gives 0 in `a` and the bits of the seconds to wait in `b`, 1 when done, or 2 and an exit code.
    Resume,
    /// `a`: task.
    DropTask,
    /// Gives the slot of each letter that other threads and `await` have left, or -1.
    TakeMail,
    /// `a`: the letter's position; `b`: whether to run it.
    Deliver,
    /// Gives a snapshot's address in `a` and its length in `b`.
    Save,
    /// `a`, `b`: a snapshot; whether it is the latest, then the slots to restore. Gives the names of what was reset.
    Restore,
}

impl Order {
    /// Whether ScriptCore takes one of the numbers or values for an address, and reads the memory there.
    pub fn takes_address(self) -> bool {
        matches!(self, Self::Load | Self::Update | Self::Restore)
    }
}

/// What ScriptCore asks of Rust, always on the thread that runs scripts.
#[derive(Clone, Copy)]
#[repr(i64)]
#[expect(dead_code, reason = "only managed code makes these")]
pub enum Service {
    /// From any thread: the bytes left of the stack, or 0.
    StackLeft,
    /// From any thread: 1 if the running callback is long past its time limit.
    IsStuck,
    /// From any thread: 1 if it is past that limit at all.
    IsOverdue,
    /// Clears the alarm. Fails with a timeout once the callback has had its time.
    Poll,
    /// The same, but it never fails.
    LowerAlarm,
    RestartClock,
    /// Always fails, with the error for a timeout.
    TimeoutError,
    /// `a`: the address of a function, which is called while no time limit counts.
    OffTheClock,
    /// An unused name, an error of `a` values, then the slots of the instances that share it.
    Fault,
    /// `a`: level; the text.
    Log,
    /// Gives a slot in `a`, or -1.
    CurrentInstance,
    /// These three take the entity in `a`, then a method's name and its arguments.
    Send,
    Broadcast,
    CallMethod,
    /// `a`: a delegate's token; `b`: its instance's slot, or -1. Gives a handle in `a`.
    WrapFunction,
    /// `a`: handle. Gives a delegate's token in `a`, or else 0 and retains the handle.
    KeepFunction,
    /// `a`: handle; an unused name, then the arguments.
    CallFunction,
    /// `a`: handle.
    ReleaseFunction,
    /// `a`: token; name, priority, and the owner's slot or nil. Gives the task.
    StartTask,
    /// These four take the task in `a`. The last gives its state in `a`.
    PauseTask,
    ResumeTask,
    StopTask,
    TaskState,
}

#[repr(C)]
pub struct Request<'a, Kind> {
    pub kind: Kind,
    pub a: i64,
    pub b: i64,
    pub values: *const Value<'a>,
    pub count: usize,
}

impl<'a, Kind> Request<'a, Kind> {
    /// # Safety
    /// The other side has just filled in this request, and has not run since.
    pub unsafe fn values(&self) -> &'a [Value<'a>] {
        // SAFETY: the caller's promise. The pointer means nothing when there are no values.
        if self.count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.values, self.count) } }
    }
}

/// A managed entry point. It gives 0 for success.
pub type Crossing = unsafe extern "C" fn(link: *const c_void, request: *mut c_void) -> i32;

pub fn int(value: &Value) -> i64 {
    if let Value::Int(number) = value { *number } else { 0 }
}

pub fn text<'a>(value: &Value<'a>) -> &'a str {
    if let Value::String(text) = value { text.as_str() } else { "" }
}

pub fn write_error(error: &Error, out: &mut Values) {
    out.clear();
    out.push(Value::Int(error.status as i64));
    out.push_text(&error.message);
    out.push_text(&error.file);
    out.push(Value::Int(error.line.into()));
    out.push_text(&error.traceback);
}

pub fn read_error(values: &[Value]) -> Error {
    let [status, message, file, line, traceback] = values else {
        return Error::new(Status::Internal, "C# failed, and could not say why");
    };
    let known = [Status::Argument, Status::NotFound, Status::Timeout, Status::Memory, Status::Internal];
    let status = known.into_iter().find(|known| *known as i64 == int(status)).unwrap_or(Status::Script);
    let mut error = Error::new(status, text(message)).at(text(file), int(line) as u32, 0);
    error.traceback = text(traceback).into();
    error
}
