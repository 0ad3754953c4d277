//! What becomes of an instance whose code fails.

use super::runaways::Entry;
use super::{Author, Error, NO_ENTITY, Runtime, Slot, Status};

impl Runtime {
    /// Names the instance in an error that names no script yet.
    pub(super) fn blame(&self, slot: Slot, mut error: Error) -> Error {
        if error.entity == NO_ENTITY {
            let info = self.instance(slot);
            error.script = self.scripts.borrow()[info.script].name.to_string();
            error.entity = info.entity;
        }
        error
    }

    /// Disables the instance and reports its error, unless it is disabled already. The error handler runs, and
    /// may call back in.
    pub fn fault(&self, slot: Slot, error: Error) {
        self.fault_together(&[slot], error);
    }

    /// Disables instances that share one cause, such as a leak that is spread over all of a script's. The error
    /// is reported once, in the name of the first that was still running.
    pub fn fault_together(&self, slots: &[Slot], error: Error) {
        self.fault_at(Entry::Callback, slots, error);
    }

    pub(super) fn fault_at(&self, entry: Entry, slots: &[Slot], error: Error) {
        self.disable_for(entry, slots, &error);
        for slot in slots {
            if error.status == Status::Memory {
                self.empty(*slot);
            }
            self.drop_floods_of(self.author_at(*slot), &error);
        }
        self.post_notices();
    }

    /// The part of a fault that runs no code of a script or the engine. The report waits for `post_notices`.
    pub(super) fn disable_for(&self, entry: Entry, slots: &[Slot], error: &Error) {
        let first_running = slots.iter().copied().find(|slot| !self.is_disabled(*slot));
        for slot in slots {
            self.set_disabled(*slot, true);
        }
        // A disabled instance still gets `OnDestroy`, and can hold the game up there.
        let in_on_destroy = slots.first().copied().filter(|_| entry == Entry::OnDestroy);
        let Some(slot) = first_running.or(in_on_destroy) else { return };

        let mut error = error.clone();
        error.entity = NO_ENTITY;
        let error = self.blame(slot, error);
        let is_runaway = self.is_runaway(self.author_at(slot), &error);
        let is_repeat = is_runaway && self.repeats_runaway(slot, &error);
        if first_running.is_some() && !is_repeat {
            self.report_later(error.clone());
        }
        if is_runaway {
            self.count_runaway(slot, entry, &error);
        }
    }

    /// Takes away all that a disabled instance refers to.
    fn empty(&self, slot: Slot) {
        self.start_afresh_when_revived(slot);
        self.housekeep(self.instance(slot).language, |language| language.release_memory(self, slot));
    }

    /// Ends a disabled instance's tasks. `OnCreate` will run again to make up for them.
    pub(super) fn start_afresh_when_revived(&self, slot: Slot) {
        self.edit_instance(slot, |instance| instance.must_create_again = true);
        self.stop_tasks_of(slot);
    }

    pub(super) fn is_disabled(&self, slot: Slot) -> bool {
        self.instances.borrow().slots[slot as usize].disabled
    }

    /// Whether the author has failed by using up a limit, of any kind.
    pub(super) fn is_runaway(&self, author: Author, error: &Error) -> bool {
        error.is_runaway() || (error.status == Status::Script && self.was_refused(author))
    }
}
