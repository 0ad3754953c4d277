//! The game's state, as far as the runtime holds it. The rest is the contents of the languages' heaps.
//!
//! All of it is plain data: it holds no pointer into a language, no closure and no handle of the system, and nothing
//! here calls a script or the engine. It refers to a language's objects only by slot and by token. So a clone that is
//! made between frames is a whole copy, which shares nothing that can change. A snapshot makes one in each frame, so
//! `clone_from` must not allocate: a part is either flat, or changes seldom and is shared until it does.

mod author;
mod callables;
mod clock;
mod faults;
mod groups;
mod instances;
mod listeners;
mod messages;
mod runaways;
mod saved;
mod spawns;
mod tasks;

pub use author::{Author, Authors};
pub use callables::{CallTarget, Callables, CallablesSnapshot};
pub use clock::Clock;
pub use faults::FaultCounts;
pub use instances::{InstanceInfo, InstanceList, Instances, LifeStage, Readiness, SKIP};
pub use listeners::{Listener, ListenerOwner, ListenerTarget, Listeners};
pub use messages::{FLOOD_SHARE, Message, MessageQueue, Messages, MethodName, QueueLoad};
pub use runaways::{Bar, EntryPoint, RunawayRecord, Runaways};
pub use saved::{KeptFields, KeptGroup, UnrestoredScripts};
pub use spawns::{SpawnAccount, SpawnCharge, Spawns};
pub use tasks::{
    Awaited, HIGHEST_PRIORITY, MEDIUM_PRIORITY, ReadyTask, SavedTasks, ScheduledTask, TaskState, Tasks,
};

use std::cell::{Cell, RefCell};

/// Implements `Clone` so that `clone_from` uses each field's memory again, which a derived one does not.
macro_rules! clone_by_fields {
    ($name:ident $(<$($parameter:ident),*>)? { $($field:tt),* $(,)? }) => {
        impl $(<$($parameter: Clone),*>)? Clone for $name $(<$($parameter),*>)? {
            #[allow(clippy::init_numbered_fields)]
            fn clone(&self) -> Self {
                Self { $($field: self.$field.clone()),* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}
use clone_by_fields;

#[derive(Default)]
pub struct World {
    /// With the rosters that they are in.
    pub instances: Instances,
    pub tasks: Tasks,
    pub messages: Messages,
    /// These are copied apart from the rest, since the engine holds them too.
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

impl World {
    /// Becomes a copy of another, in all but the function handles and the order that scripts have been given.
    pub fn copy_from(&self, source: &Self) {
        let Self {
            instances,
            tasks,
            messages,
            callables: _,
            listeners,
            runaways,
            faults,
            spawns,
            unrestored,
            kept,
            clock,
            seed,
            random,
            exit_code,
        } = source;
        self.instances.copy_from(instances);
        copy(&self.tasks.0, &tasks.0);
        copy(&self.messages.0, &messages.0);
        copy(&self.listeners.0, &listeners.0);
        copy(&self.runaways.0, &runaways.0);
        copy(&self.faults.0, &faults.0);
        copy(&self.spawns.0, &spawns.0);
        copy(&self.unrestored.0, &unrestored.0);
        copy(&self.kept.0, &kept.0);
        self.clock.set(clock.get());
        self.seed.set(seed.get());
        self.random.borrow_mut().seed(random.borrow().get_seed());
        self.exit_code.set(exit_code.get());
    }
}

fn copy<T: Clone>(target: &RefCell<T>, source: &RefCell<T>) {
    target.borrow_mut().clone_from(&source.borrow());
}

#[cfg(test)]
mod tests;
