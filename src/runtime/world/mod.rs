//! The game's state, as far as the runtime holds it. The rest is the contents of the languages' heaps.
//!
//! All of it is plain data: it holds no pointer into a language, no closure and no handle of the system, and nothing
//! here calls a script or the engine. It refers to a language's objects only by slot and by token. So a clone that is
//! made between frames is a whole copy, which shares nothing that can change.

mod author;
mod callables;
mod clock;
mod faults;
mod instances;
mod listeners;
mod messages;
mod runaways;
mod saved;
mod spawns;
mod tasks;

pub use author::{Author, Authors};
pub use callables::{CallTarget, Callables};
pub use clock::Clock;
pub use faults::FaultCounts;
pub use instances::{InstanceInfo, InstanceList, Instances, LifeStage, Readiness, SKIP};
pub use listeners::{Listener, ListenerOwner, ListenerTarget, Listeners};
pub use messages::{FLOOD_SHARE, Message, MessageQueue, Messages, MethodName, QueueLoad};
pub use runaways::{EntryPoint, Runaways};
pub use saved::{KeptFields, KeptGroup, UnrestoredScripts};
pub use spawns::{SpawnAccount, SpawnCharge, Spawns};
pub use tasks::{Awaited, HIGHEST_PRIORITY, MEDIUM_PRIORITY, ReadyTask, ScheduledTask, TaskState, Tasks};

use std::cell::{Cell, RefCell};

#[derive(Clone, Default)]
pub struct World {
    /// With the rosters that they are in.
    pub instances: Instances,
    pub tasks: Tasks,
    pub messages: Messages,
    pub callables: Callables,
    pub listeners: Listeners,
    pub runaways: Runaways,
    pub faults: FaultCounts,
    pub spawns: Spawns,
    pub unrestored: UnrestoredScripts,
    pub kept: KeptFields,
    pub clock: Cell<Clock>,
    /// What the engine last seeded random numbers with. Until it does, they differ in every run.
    pub seed: Cell<Option<u64>>,
    pub random: RefCell<fastrand::Rng>,
    /// The code of the last task that ended the program.
    pub exit_code: Cell<Option<i64>>,
}

#[cfg(test)]
mod tests;
