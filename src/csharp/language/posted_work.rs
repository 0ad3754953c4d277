//! Runs what `await` and other threads have left for the game's thread.

use super::CSharp;
use crate::csharp::protocol::{
    InstanceCondition, OptionalSlot, ReleaseHeldWork, RunPostedWork, TakePostedWork,
};
use crate::runtime::{InstanceState, Result, Slot};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct PostedWork {
    /// It is kept only for its memory, so that a steady frame allocates none.
    spare_owners: Cell<Vec<OptionalSlot>>,
    /// The instances for which ScriptCore holds work, until they are switched on or revived.
    waiting_owners: RefCell<BTreeSet<Slot>>,
}

impl CSharp {
    pub(super) fn run_posted_work(&self) -> Result<()> {
        let mut owners = self.posted_work.spare_owners.take();
        owners.clear();
        self.domain()?.send_and_read(&TakePostedWork {}, |taken| owners.extend_from_slice(taken.get()))?;

        for (index, owner) in (0..).zip(&owners) {
            let owner = owner.get();
            let condition = owner.map_or(InstanceCondition::Enabled, |slot| self.condition_for_work(slot));
            let request = RunPostedWork { index, owner: condition };
            match (self.services.callback(owner, || self.domain()?.send(&request)), owner) {
                (Ok(true), _) => self.posted_work.waiting_owners.borrow_mut().extend(owner),
                (Ok(false), _) => {}
                (Err(error), Some(slot)) => self.services.fault(slot, error.for_script()),
                (Err(error), None) => self.services.report(&error.for_script()),
            }
        }
        self.posted_work.spare_owners.set(owners);
        Ok(())
    }

    fn condition_for_work(&self, owner: Slot) -> InstanceCondition {
        match self.services.state(owner) {
            // Later work must not overtake what is held.
            InstanceState::Enabled if self.posted_work.waiting_owners.borrow().contains(&owner) => {
                InstanceCondition::SwitchedOff
            }
            state => state.into(),
        }
    }

    /// Has the held work posted again for each instance that can run now.
    pub(super) fn release_held_work(&self) {
        let can_run = |slot: &Slot| self.services.state(*slot) == InstanceState::Enabled;
        let ready = Vec::from_iter(self.posted_work.waiting_owners.borrow_mut().extract_if(.., can_run));
        if !ready.is_empty() {
            self.notify(&ReleaseHeldWork { owners: ready[..].into() });
        }
    }

    /// The game's state has been replaced, and ScriptCore has posted all that it held again.
    pub(super) fn forget_all_held_work(&self) {
        self.posted_work.waiting_owners.borrow_mut().clear();
    }

    /// ScriptCore has dropped what it held for an instance that is gone.
    pub(super) fn forget_held_work(&self, owner: Slot) {
        self.posted_work.waiting_owners.borrow_mut().remove(&owner);
    }
}
