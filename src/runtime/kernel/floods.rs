//! Takes back a *flood*: the messages, instances or tasks that a script made without end as it ran away.

use super::{Kernel, faults, lifecycle, message_floods};
use crate::runtime::base::{Error, InstanceId, Status};
use crate::runtime::world::Author;
use foldhash::{HashMap, HashSet};
use std::cell::RefCell;

/// Up to this many are what a script meant to make, whatever became of it afterwards.
pub(super) const LARGEST_BATCH: usize = 1000;

/// What authors have done since the engine's outermost call began.
#[derive(Default)]
pub(super) struct RecentActivity {
    /// Those that have met a limit on the number of something.
    refused: RefCell<HashSet<Author>>,
    spawned: RefCell<HashMap<Author, Vec<InstanceId>>>,
}

impl RecentActivity {
    /// If this author now fails, that counts as a runaway, however the error has been worded on its way out.
    pub fn record_refusal(&self, author: Author) {
        if author != Author::Engine {
            self.refused.borrow_mut().insert(author);
        }
    }

    pub fn was_refused(&self, author: Author) -> bool {
        self.refused.borrow().contains(&author)
    }

    pub fn record_spawn(&self, author: Author, instance: InstanceId) {
        self.spawned.borrow_mut().entry(author).or_default().push(instance);
    }

    fn take_spawns(&self, author: Author) -> Vec<InstanceId> {
        self.spawned.borrow_mut().remove(&author).unwrap_or_default()
    }

    #[inline]
    pub fn clear(&self) {
        self.refused.borrow_mut().clear();
        self.spawned.borrow_mut().clear();
    }
}

/// Whether the author has failed by using up a limit, of any kind.
pub(super) fn is_runaway(kernel: &Kernel, author: Author, error: &Error) -> bool {
    error.is_runaway() || (error.status == Status::Script && kernel.recent.was_refused(author))
}

/// The author's code has ended with `error`. This may run the `OnDestroy` of what it spawned.
#[cold]
pub(super) fn undo(kernel: &Kernel, author: Author, error: &Error) {
    let ran_away = is_runaway(kernel, author, error);
    let disabled =
        kernel.attached_instance(author).filter(|instance| kernel.world.instances.is_disabled(*instance));
    if ran_away || disabled.is_some() {
        message_floods::drop_flood_of(kernel, author, ran_away);
    }
    if !ran_away {
        return;
    }

    detach_spawn_flood(kernel, author);
    if let Some(instance) = disabled
        && kernel.world.tasks.owned_by(instance).len() > LARGEST_BATCH
    {
        faults::start_afresh_when_revived(kernel, instance);
    }
}

fn detach_spawn_flood(kernel: &Kernel, author: Author) {
    let mut spawned = kernel.recent.take_spawns(author);
    spawned.retain(|instance| kernel.world.instances.is_attached(*instance));
    if spawned.len() <= LARGEST_BATCH {
        return;
    }
    let spawner = describe_author(kernel, author);
    let count = spawned.len();
    kernel
        .reports
        .queue_warning(format!("the {count} instances that {spawner} spawned as it ran away are detached"));
    lifecycle::detach_each(kernel, &spawned);
}

/// The author as a warning names it.
pub(super) fn describe_author(kernel: &Kernel, author: Author) -> String {
    let Some(script) = author.script() else { return "code outside any instance".to_owned() };
    let name = kernel.scripts.name(script);
    match kernel.attached_instance(author) {
        Some(instance) => format!("'{name}' on entity {}", kernel.world.instances.info(instance).entity),
        None => format!("'{name}'"),
    }
}
