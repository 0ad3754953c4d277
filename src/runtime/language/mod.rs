//! What the runtime asks of a language. What a language may ask in return is `Services`.
//!
//! Every method takes `&self`, since a script may call the engine and the engine may call back. So hold no `RefCell`
//! borrow while code of a script or the engine runs. A method that can run script code is called inside a callback,
//! so that the time limit, the depth and the stack's floor are in force.

mod calls;
mod schema;
mod state;
mod tools;

pub use calls::{CallList, ExtraArguments, ListedCall, RosterCall};
pub use schema::{Attribute, ClassInfo, FieldInfo, PathEdit, Schema};
pub use state::{
    Installed, LanguageSnapshot, LanguageState, LiveState, SavedFunction, SavedInstance, SavedState,
    SavedTask, WorldLoad, WrittenState,
};
pub use tools::{
    Debuggee, Evaluated, FrameKind, FrameRef, LanguageTools, Scope, StackFrame, Tracing, Variable,
    VariableHandle,
};

use crate::runtime::api::Api;
use crate::runtime::base::{Entity, Error, LanguageToken, Result, ScriptId, Slot, SourceId};
use crate::runtime::files::{Change, Source};
use crate::runtime::registry::{ScriptChange, Symbol};
use crate::runtime::values::{FieldPath, Misfit, SavedGraph, Value, Values};
use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

/// What errors call the code that `Language::evaluate` is given.
pub const EVALUATED_FILE: &str = "console";

pub trait Language: Any {
    // Settings

    /// The declarations have grown, or the language has just started. No script is running, except perhaps on the
    /// first call.
    fn declare(&self, api: &Arc<Api>) -> Result<Declared>;

    /// A limit has changed, or some language's options have. Scripts may be running.
    fn configure(&self) {}

    /// The engine has set the seed. For a language whose random numbers do not come from `Services::with_random`.
    fn seed_random(&self, _seed: u64) {}

    // Loading

    /// The first half of a load: gathers what compiling the change needs. This changes nothing.
    fn prepare(&self, change: &Change) -> CompileJob;

    /// The second half: forgets the change's removed files, and returns what will swap the compiled units in. If each
    /// file is a unit, the runtime has retired the scripts of the removed ones already.
    fn begin_swap(&self, change: &Change) -> Box<dyn CodeSwap + '_>;

    /// Whether files that replace no code can be loaded right now, although some script is running.
    fn can_add_code_now(&self) -> bool {
        true
    }

    /// This file failed as it ran, and has not changed. Whether something else has changed that it depends on. This
    /// must run no script code.
    fn may_succeed_now(&self, _file: SourceId) -> bool {
        false
    }

    /// Whether another script has imported this one, and so its variables are in use with no entity.
    fn is_imported(&self, _script: ScriptId) -> bool {
        false
    }

    /// Every compile error of these files. None of them is run. A warning is added to the list, or logged.
    fn check(&self, sources: &[Arc<Source>], warnings: &mut Vec<Error>) -> Vec<Error>;

    // Instances

    /// Makes an instance with default fields, in a slot that is free. After an error the slot is still free.
    fn create(&self, slot: Slot, script: ScriptId, entity: Entity) -> Result<()>;

    /// The task that an instance gets after `OnCreate`, if its script has a main function.
    fn instance_task(&self, _slot: Slot) -> Result<Option<NewTask>> {
        Ok(None)
    }

    /// The instance has just been detached, perhaps under a running script. This must run no script code.
    fn deactivate(&self, _slot: Slot) {}

    /// Forgets a detached instance. No script is running, and the instance's tasks have been dropped.
    fn destroy(&self, slot: Slot);

    /// Runs `OnUpdate` for each entry of the roster that lacks the `SKIP` bit when its turn comes, and stores the
    /// slot in `ControlBlock::instance` first. An error goes to `Services::fault`, and the loop goes on with the next
    /// entry. No script is running when this is called.
    fn update(&self, script: ScriptId, roster: &[Cell<Slot>], dt: f32);

    /// Whether any of the script's instances may have this method. If not, a phase or a broadcast passes the script
    /// over. This must run no script code, and should cost the same however many instances there are.
    fn may_have_method(&self, script: ScriptId, method: Symbol) -> bool;

    /// The same as `update` for any method. An instance that lacks it is passed over, and results are dropped.
    fn run_roster(&self, script: ScriptId, call: &RosterCall);

    /// Runs the calls in order, for as long as `CallList::progress` says, and drops their results. An instance that
    /// lacks a method is passed over. An error ends the list, and is that of the call which began last. Scripts may be
    /// running further out, this language's too.
    fn run_calls(&self, list: &CallList) -> Result<()>;

    /// The engine is about to let a disabled instance run again, with no reload. An error says why it cannot. Scripts
    /// may be running, the instance's own code too.
    fn revive(&self, _slot: Slot) -> Result<()> {
        Ok(())
    }

    /// Called once a frame, after messages and before tasks: for the collector, continuations and the like.
    fn tick(&self) {}

    /// The file and line for a fault of one of the script's instances whose error has no place, as when none of the
    /// script's own code was running. This must run no script code.
    fn place_of_script(&self, _script: ScriptId) -> Option<(String, u32)> {
        None
    }

    fn has_method(&self, slot: Slot, method: Symbol) -> bool;

    /// Calls a method, and appends its results. Returns false if the instance has no such method.
    fn call_method(&self, slot: Slot, method: Symbol, args: &[Value], out: &mut Values) -> Result<bool>;

    /// Appends one value. For no such field the status is `NotFound`.
    fn get_field(&self, slot: Slot, name: &str, out: &mut Values) -> Result<()>;

    /// For no such field the status is `NotFound`, and for a value that does not fit it is `Argument`.
    fn set_field(&self, slot: Slot, name: &str, value: Value) -> Result<()>;

    /// Appends the part of a field that a path leads to. If it leads nowhere the status is `NotFound`, and the message
    /// says how far it led.
    fn get_path(&self, slot: Slot, path: &FieldPath, out: &mut Values) -> Result<()>;

    /// Changes that part in place, so that the objects on the way keep their identity. The statuses are those of
    /// `get_path` and `set_field`, and after an error nothing has changed.
    fn edit_path(&self, slot: Slot, path: &FieldPath, edit: PathEdit) -> Result<()>;

    /// Runs an expression or some statements as if they were in a method of the instance, and appends their values.
    /// Errors have `EVALUATED_FILE` as their file.
    fn evaluate(&self, slot: Slot, code: &str, out: &mut Values) -> Result<()>;

    fn fields(&self, script: ScriptId) -> Result<Schema>;

    /// All that a saved entity keeps of the instance. This works for that of a retired script too.
    fn save_fields(&self, slot: Slot) -> Result<SavedGraph>;

    /// Sets the graph's fields, which may be only some of the instance's, and returns those that did not fit. The graph
    /// comes from a file, so it may have any shape.
    fn restore_fields(&self, slot: Slot, graph: &SavedGraph) -> Result<Vec<Misfit>>;

    // Functions

    /// A token for a script's function, or with no script for a global one, whose name may have dots. After each
    /// load the runtime releases the token and asks again.
    fn resolve(&self, script: Option<ScriptId>, name: &str) -> Option<LanguageToken>;

    /// Calls a function from `resolve` or `Services::wrap_function`, and appends its results.
    fn call(&self, function: LanguageToken, args: &[Value], out: &mut Values) -> Result<()>;

    /// Ends one `resolve` or one `Services::wrap_function`. No script is running.
    fn release_function(&self, function: LanguageToken);

    // Tasks

    /// Makes a task of a function. The task must outlive the function's token.
    fn new_task(&self, function: LanguageToken, args: &[Value]) -> Result<NewTask>;

    /// For `plait run`: the entry points among these files, which were loaded with `Source::is_entry` set.
    fn entry_tasks(&self, sources: &[Arc<Source>]) -> Result<Vec<NewTask>>;

    /// Runs one slice of a task. No script is running when this is called.
    fn resume(&self, task: LanguageToken) -> SliceEnd;

    /// Called once for every task, however it ended. No script is running.
    fn drop_task(&self, task: LanguageToken);

    // Snapshots and saved worlds

    fn state(&self) -> &dyn LanguageState;

    // The debugger and the profiler

    fn tools(&self) -> &dyn LanguageTools;

    // Memory

    /// The bytes in use on the language's heap.
    fn memory_used(&self) -> usize;

    /// The engine has time to spare until the deadline, and no script is running. This returns early if there is nothing
    /// worth doing. With no deadline it collects all garbage, and releases the objects that only garbage held.
    fn collect(&self, deadline: Option<Instant>);

    /// The instance has run out of memory and is disabled, so let go of what it refers to. This may be called from
    /// within `Services::fault`. If a reload revives the instance, `OnCreate` runs again.
    fn release_memory(&self, slot: Slot);

    /// Answers `Services::request_reclaim`: deals with a leak that was found under a running script. None is now.
    fn reclaim(&self) {}

    /// The runtime is being freed, and has let go of every instance, task and function. This is the last chance to
    /// run finalizers that may use it.
    fn shut_down(&self) {}
}

/// One swap of a language's code, from [`Language::begin_swap`] to its end.
///
/// It tells the runtime what has changed by returning that. The runtime records each unit's changes before it goes
/// on, since the top-level code of the next unit may have the engine attach a script of this one. At the end it
/// revives the instances of the scripts that have new code, and runs their `OnReload`.
pub trait CodeSwap {
    /// Swaps one unit in. `scripts` has an id for each of the unit's `CompiledUnit::scripts`. An error rejects the
    /// unit's files, whose old code must then go on running as it was.
    fn apply(&mut self, code: UnitCode, scripts: &[ScriptId]) -> Result<Vec<ScriptChange>>;

    /// Does what has to wait until the runtime knows all the new scripts.
    fn finish(self: Box<Self>) -> Vec<ScriptChange> {
        Vec::new()
    }
}

/// What new declarations mean for the code that is loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Declared {
    CodeStays,
    /// The runtime then loads a change that has no files.
    CodeMustBeRebuilt,
}

/// The part of a load that needs no runtime. It may run on another thread, and its result may be dropped unused.
pub type CompileJob = Box<dyn FnOnce() -> Vec<CompiledUnit> + Send>;

/// Whatever a language's compile job has made of one unit.
pub type UnitCode = Box<dyn Any + Send>;

/// Files that are accepted or rejected together.
pub struct CompiledUnit {
    /// Those of the change's files, removed ones too, that stand or fall with this unit.
    pub files: Vec<SourceId>,
    /// The scripts that it may define.
    pub scripts: Vec<ScriptName>,
    /// An error here rejects the unit, and [`CodeSwap::apply`] never sees it.
    pub code: Result<UnitCode>,
}

pub struct ScriptName {
    pub name: String,
    pub source: SourceId,
}

impl CompiledUnit {
    /// For a language in which each file is a script.
    pub fn of_file<T: Any + Send>(source: &Source, code: Result<T>) -> Self {
        Self {
            files: vec![source.id],
            scripts: vec![ScriptName { name: source.name.clone(), source: source.id }],
            code: code.map(|code| Box::new(code) as UnitCode),
        }
    }
}

/// How a slice of a task has ended.
#[derive(Debug)]
pub enum SliceEnd {
    /// A poll said `Yield`. The task is still ready.
    Preempted,
    /// It waits for this many seconds of game time; 0 is until the next frame.
    Wait(f64),
    Done,
    /// It is done, and gives the program this exit code.
    Exit(i64),
    Failed(Error),
}

/// A task that has been made but has not run yet.
pub struct NewTask {
    pub token: LanguageToken,
    /// The function's name, for listings.
    pub name: Arc<str>,
    /// The script's own priority, or 0.
    pub priority: u32,
}
