//! Takes back what a script made without end: messages, instances and tasks.

use super::{Author, Error, Runtime};
use std::cell::RefCell;

/// Up to this many are what a script meant to make, whatever became of it afterwards.
pub(super) const LARGEST_BATCH: usize = 1000;

/// The authors that have met a limit on number since the engine's outermost call began.
#[derive(Default)]
pub(super) struct Refusals(RefCell<foldhash::HashSet<Author>>);

impl Runtime {
    /// If the author now fails, that is put down to its flood, however the error is worded on the way.
    pub(super) fn note_refusal(&self, author: Author) {
        if author != Author::Engine {
            self.refusals.0.borrow_mut().insert(author);
        }
    }

    pub(super) fn was_refused(&self, author: Author) -> bool {
        self.refusals.0.borrow().contains(&author)
    }

    pub(super) fn forget_refusals(&self) {
        self.refusals.0.borrow_mut().clear();
    }

    /// The author's code has ended with `error`. May run the `OnDestroy` of what it spawned.
    #[cold]
    pub(super) fn drop_floods_of(&self, author: Author, error: &Error) {
        let ran_away = self.is_runaway(author, error);
        let disabled = self.slot_of(author).filter(|slot| self.is_disabled(*slot));
        if ran_away || disabled.is_some() {
            self.drop_message_flood_of(author, ran_away);
        }
        if !ran_away {
            return;
        }
        self.drop_spawn_flood_of(author);
        if let Some(slot) = disabled
            && self.tasks_of(slot).len() > LARGEST_BATCH
        {
            self.start_afresh_when_revived(slot);
        }
    }

    /// As a warning names it.
    pub(super) fn describe_author(&self, author: Author) -> String {
        let Some(script) = author.script() else { return "code outside any instance".to_owned() };
        let name = self.scripts.borrow()[script].name.clone();
        match self.slot_of(author) {
            Some(slot) => format!("'{name}' on entity {}", self.instance(slot).entity),
            None => format!("'{name}'"),
        }
    }
}
