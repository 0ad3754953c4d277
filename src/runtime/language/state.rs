//! What a language does for snapshots and saved worlds.
//!
//! Each method is called between frames, as a callback of no instance that has no time limit. No script is running, and
//! the language has been told of all that has ended. Script code that a load runs goes through `Services::callback`, which
//! gives it a time limit.

use crate::runtime::base::{Callable, Entity, LanguageToken, Result, ScriptId, Slot};
use crate::runtime::graph::Item;
use crate::runtime::worlds::{WorldReader, WorldWriter};
use std::any::Any;

/// Whatever a language keeps of one snapshot. It is dropped on the game's thread: before the language's code is swapped,
/// before it hears of new declarations, before `Language::shut_down`, or once the engine has freed the snapshot. Only in
/// a load that adds code may a script be running then.
pub type LanguageSnapshot = Box<dyn Any>;

pub trait LanguageState {
    /// Copies all of the language's state into `snapshot`, which is empty or has an earlier copy whose memory may be used
    /// again. It runs no script code. After an error the runtime drops the snapshot.
    ///
    /// Returns how many things it has met that it cannot capture. When that number changes, the runtime calls
    /// [`Self::save_world`] to name them.
    fn take_snapshot(&self, snapshot: &mut Option<LanguageSnapshot>) -> Result<usize>;

    /// Puts that state back, with the same slots and tokens. It runs no script code. The runtime's own state has been
    /// restored already.
    fn restore_snapshot(&self, snapshot: &dyn Any);

    /// Writes all of the language's state. It runs no script code, and changes nothing that a script could see.
    fn save_world(&self, live: &LiveState, writer: &mut WorldWriter) -> Result<WrittenState>;

    /// Checks the language's part of a saved world, and gets ready to put it in. If this fails, or its result is dropped
    /// unused, the running world must go on as it was. The only script code that may run is that of modules which the
    /// saved world needs.
    fn begin_load<'a>(
        &'a self,
        saved: &'a SavedState,
        reader: &'a WorldReader<'a>,
    ) -> Result<Box<dyn WorldLoad + 'a>>;
}

/// What the runtime knows that one language has.
#[derive(Default)]
pub struct LiveState {
    /// In attach order. Those of retired scripts are not among them, since the runtime keeps those as saved entities.
    /// Whatever refers to one should come back as it would from an instance that has been detached.
    pub instances: Vec<Slot>,
    /// Oldest first.
    pub tasks: Vec<LanguageToken>,
    /// The tokens from `Services::wrap_function` that have a handle. Some are held only by garbage, and their order
    /// depends on the collectors. The runtime keeps only those that the rest leads to.
    pub functions: Vec<LanguageToken>,
}

/// The roots of what a language has written. Each list has one item for each of those in [`LiveState`].
#[derive(Default)]
pub struct WrittenState {
    /// All that belongs to no instance, task or function: globals, statics, modules and the like.
    pub shared: Item,
    pub instances: Vec<Item>,
    /// A task that cannot be saved is what `WorldWriter::lost` gives. A load then deals with it as a lost one.
    pub tasks: Vec<Item>,
    pub functions: Vec<Item>,
}

/// The same roots, as a file has them.
#[derive(Default)]
pub struct SavedState {
    /// Nil if the language had not started in the world that was saved. Then its shared state stays as it is.
    pub shared: Item,
    pub instances: Vec<SavedInstance>,
    pub tasks: Vec<SavedTask>,
    pub functions: Vec<SavedFunction>,
}

pub struct SavedInstance {
    /// Those of all languages together count from 0. Until `WorldLoad::install`, an old instance may have the same one.
    pub slot: Slot,
    /// It is of this language, is loaded, and can be attached.
    pub script: ScriptId,
    pub entity: Entity,
    pub state: Item,
}

pub struct SavedTask {
    /// It may be an instance of another language.
    pub owner: Option<Slot>,
    pub state: Item,
}

pub struct SavedFunction {
    /// The handle that it will have.
    pub handle: Callable,
    pub owner: Option<Slot>,
    pub state: Item,
}

/// One load of a saved world, from [`LanguageState::begin_load`] to its end.
pub trait WorldLoad {
    /// Forgets every instance and task, with no `destroy` or `drop_task` for them, and puts the saved ones in. It runs no
    /// script code. The runtime has the new instances already. The tokens of functions from before stay good, and are
    /// released in the usual way.
    fn install(&mut self) -> Installed;

    /// Every language has installed its part, and the runtime has the tokens. This may run script code, such as the
    /// defaults of new fields. It logs its own warnings, and gives errors to `Services::fault`.
    fn finish(self: Box<Self>) {}
}

/// Each list has one entry for each of those in [`SavedState`].
#[derive(Default)]
pub struct Installed {
    /// An error says why the task is lost, so as to follow "since": `its function has changed`.
    pub tasks: Vec<Result<LanguageToken, String>>,
    /// Each token is answered by one `Language::release_function`. `None` for a function that is gone.
    pub functions: Vec<Option<LanguageToken>>,
}
