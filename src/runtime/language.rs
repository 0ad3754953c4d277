//! What the runtime asks of a language.
//!
//! Every method takes `&self`, since a script may call the engine and the engine may call back. Hold no
//! `RefCell` borrow while script or engine code runs. Every method that can run script code is called inside
//! [`Runtime::callback`], so time limit, depth and stack floor are in force.

use super::{
    Api, Entity, Error, Result, Runtime, ScriptId, Slot, Source, SourceId, StartFn, Symbol, Type, Value,
    Values,
};
use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

/// The numbers are those of `plait_language`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum LanguageId {
    CSharp,
    Lua,
    Snake,
}

impl LanguageId {
    pub const ALL: [Self; 3] = [Self::CSharp, Self::Lua, Self::Snake];
}

/// How the runtime recognises and starts a language.
pub struct Provider {
    pub name: &'static str,
    /// Lower-case extensions of files that are decoded as text.
    pub text_extensions: &'static [&'static str],
    pub binary_extensions: &'static [&'static str],
    /// Whether all its files form one unit that is accepted or rejected whole, and a script's name alone
    /// identifies it wherever it moves.
    pub one_unit: bool,
    /// `None` when the language is left out of this build.
    pub start: Option<StartFn>,
}

/// A language's own number for one of its functions or tasks. The runtime only hands it back.
pub type Token = u64;

/// Files to take in and files to forget. A source that comes again with the same id is a reload.
#[derive(Clone, Default)]
pub struct Change {
    pub sources: Vec<Arc<Source>>,
    pub removed: Vec<SourceId>,
}

/// Whatever a language's compile job made.
pub type Prepared = Box<dyn Any + Send>;
/// The part of a load that needs no runtime. It may run on another thread, and its result may be dropped.
pub type Job = Box<dyn FnOnce() -> Prepared + Send>;

/// Why a file, or with `source: None` the whole change, was not taken in. Its old code goes on running.
pub struct Rejection {
    pub source: Option<SourceId>,
    pub error: Error,
}

/// How a slice of a task ended.
#[derive(Debug)]
pub enum Step {
    /// `Runtime::poll` said `Yield`; the task is still ready.
    Preempted,
    /// Seconds of game time; 0 is until the next frame.
    Wait(f64),
    Done,
    /// Snake's `Exit`, or the result of an entry point that gives one.
    Exit(i64),
    Failed(Error),
}

/// A task that has been made but has not run yet.
pub struct NewTask {
    pub token: Token,
    /// The function's name, for listings.
    pub name: Arc<str>,
    /// The script's own priority, or 0.
    pub priority: u32,
}

/// A public field of a script, as an inspector shows it.
#[derive(Clone, Debug)]
pub struct FieldInfo {
    pub name: String,
    /// A script's own enum is a `Type::Enum` too: its field reads and writes as an int.
    pub ty: Type,
    /// One value.
    pub default: Values,
    pub range: Option<(f64, f64)>,
    pub tooltip: String,
}

/// The bit of a roster entry that means: pass this one over.
pub const SKIP: u32 = 1 << 31;

pub trait Language: Any {
    /// The declarations have grown, or the language has just started. No script is running, except perhaps
    /// on the first call.
    fn declare(&self, rt: &Runtime, api: &Arc<Api>) -> Result<()>;

    /// An option or limit has changed. Scripts may be running.
    fn configure(&self, _rt: &Runtime) {}

    /// Gathers what the compile needs. Changes nothing.
    fn prepare(&self, rt: &Runtime, change: &Change) -> Job;

    /// Swaps the compiled code in, and carries over the state of the instances in their slots. Calls
    /// `Runtime::define_script` for each script that is new or has new code, `Runtime::retire_script` for each
    /// that a changed file no longer has, and `Runtime::restart_clock` before each piece of top-level code.
    /// The runtime itself retires the scripts of removed files, revives faulted instances and runs `OnReload`.
    fn apply(&self, rt: &Runtime, change: &Change, prepared: Prepared) -> Vec<Rejection>;

    /// Whether `apply` can take in files that are all new right now, although some script is running. If not,
    /// the load waits.
    fn can_load_now(&self) -> bool {
        true
    }

    /// Every compile error of these files, running none of them.
    fn check(&self, rt: &Runtime, sources: &[Arc<Source>]) -> Vec<Error>;

    /// Makes the instance, with default fields, in a slot that is free. On an error it stays free.
    fn create(&self, rt: &Runtime, slot: Slot, script: ScriptId, entity: Entity) -> Result<()>;

    /// The task that an instance gets after `OnCreate`: Snake's `_Main`.
    fn instance_task(&self, _rt: &Runtime, _slot: Slot) -> Result<Option<NewTask>> {
        Ok(None)
    }

    /// The instance has just been detached, perhaps under a running script. Runs no script code.
    fn deactivate(&self, _rt: &Runtime, _slot: Slot) {}

    /// Forgets a detached instance. No script is running, and its tasks have been dropped.
    fn destroy(&self, rt: &Runtime, slot: Slot);

    /// The instance ran out of memory and is disabled: let go of what it refers to. May be called from within
    /// `Runtime::fault`. If a reload revives it, `OnCreate` runs again.
    fn release_memory(&self, rt: &Runtime, slot: Slot);

    /// Answers `Runtime::request_reclaim`: deals with a leak that was found under a running script. None is now.
    fn reclaim(&self, _rt: &Runtime) {}

    /// Runs `OnUpdate` for each slot of the roster that lacks the [`SKIP`] bit when its turn comes. Stores the
    /// slot in `Pulse::instance` first. Reports an error with `Runtime::fault` and goes on with the next.
    /// Never nested, and no script is running when it is called.
    fn update(&self, rt: &Runtime, script: ScriptId, roster: &[Cell<Slot>], dt: f32);

    /// Once a frame, after messages and before tasks: collector steps, continuations, finished compiles.
    fn tend(&self, _rt: &Runtime) {}

    fn has_method(&self, rt: &Runtime, slot: Slot, method: Symbol) -> bool;

    /// Calls a method that `has_method` has just confirmed, and appends its results.
    fn call_method(
        &self,
        rt: &Runtime,
        slot: Slot,
        method: Symbol,
        args: &[Value],
        out: &mut Values,
    ) -> Result<()>;

    /// Appends one value. `Status::NotFound` for no such field.
    fn get_field(&self, rt: &Runtime, slot: Slot, name: &str, out: &mut Values) -> Result<()>;

    /// `Status::NotFound` for no such field, `Status::Argument` for a value that does not fit.
    fn set_field(&self, rt: &Runtime, slot: Slot, name: &str, value: Value) -> Result<()>;

    /// The public fields, in the order written where the language knows it.
    fn fields(&self, rt: &Runtime, script: ScriptId) -> Result<Vec<FieldInfo>>;

    /// A token for a script's function, or with no script for a global one, whose name may have dots. The
    /// runtime releases it and asks again after each load.
    fn resolve(&self, rt: &Runtime, script: Option<ScriptId>, name: &str) -> Option<Token>;

    /// Calls a function from `resolve` or `Runtime::wrap_function`, and appends its results.
    fn call(&self, rt: &Runtime, function: Token, args: &[Value], out: &mut Values) -> Result<()>;

    /// Ends one `resolve` or one `Runtime::wrap_function`. No script is running.
    fn release_function(&self, rt: &Runtime, function: Token);

    /// Makes a task of a function. The task must outlive the function's token.
    fn new_task(&self, rt: &Runtime, function: Token, args: &[Value]) -> Result<NewTask>;

    /// For `plait run`: the entry point among these files, which were loaded with `Source::is_entry` set.
    fn entry_tasks(&self, rt: &Runtime, sources: &[Arc<Source>]) -> Result<Vec<NewTask>>;

    /// Runs one slice. Never nested, and no script is running when it is called.
    fn resume(&self, rt: &Runtime, task: Token) -> Step;

    /// Called once for every task, however it ended. No script is running.
    fn drop_task(&self, rt: &Runtime, task: Token);

    /// Bytes in use on the language's heap.
    fn memory_used(&self) -> usize;

    /// The runtime is being freed: every instance, task and function has been let go. The last chance to run
    /// finalizers while `rt` is whole.
    fn shut_down(&self, _rt: &Runtime) {}
}
