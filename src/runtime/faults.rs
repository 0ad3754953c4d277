//! What becomes of an instance whose code fails.

use super::{Error, NO_ENTITY, Runtime, Slot, Status};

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
    pub fn fault_together(&self, slots: &[Slot], mut error: Error) {
        let first_running = slots.iter().copied().find(|slot| !self.is_disabled(*slot));
        for slot in slots {
            self.set_disabled(*slot, true);
        }
        if error.status == Status::Memory {
            for slot in slots {
                self.empty(*slot);
            }
        }
        if let Some(slot) = first_running {
            error.entity = NO_ENTITY;
            self.report(&self.blame(slot, error));
        }
    }

    /// Takes away all that a disabled instance refers to.
    fn empty(&self, slot: Slot) {
        self.edit_instance(slot, |instance| instance.must_create_again = true);
        self.stop_tasks_of(slot);
        self.housekeep(self.instance(slot).language, |language| language.release_memory(self, slot));
    }

    fn is_disabled(&self, slot: Slot) -> bool {
        self.instances.borrow().slots[slot as usize].disabled
    }
}
