//! Instances that the engine attaches at a script's word. They are charged to that script, and each script has
//! an allowance of its own, so that one which breeds without end takes nothing from the others.

use super::floods::LARGEST_BATCH;
use super::{Author, Error, LanguageId, Result, Runtime, ScriptId, Slot, Status};
use foldhash::HashMap;
use std::cell::RefCell;

/// About what an instance costs outside its language's heap.
const BYTES_PER_INSTANCE: usize = 256;
/// Asking Mono for the size of its heap costs far more than a spawn, so one spawn is measured for this many.
const SPAWNS_PER_MEASUREMENT: usize = 61;

/// What is to be paid back when a spawned instance is gone.
#[derive(Clone, Copy)]
pub(super) struct Charge {
    /// `None` stands for all code outside instances.
    spawner: Option<ScriptId>,
    /// If it was measured, how much the heap grew for it and for those that it stands for.
    heap_bytes: u32,
}

#[derive(Clone, Copy, Default)]
struct Account {
    /// How many there have ever been.
    spawns: usize,
    instances: usize,
    heap_bytes: usize,
}

#[derive(Default)]
pub(super) struct Spawns {
    accounts: RefCell<HashMap<Option<ScriptId>, Account>>,
    /// What each author has spawned since the engine's outermost call began, during which no slot is used twice.
    recent: RefCell<HashMap<Author, Vec<Slot>>>,
}

impl Runtime {
    /// Runs `attach` for the script that is running, if its allowance has room.
    pub(super) fn spawn_instance(
        &self,
        language: LanguageId,
        attach: impl FnOnce() -> Result<Slot>,
    ) -> Result<Slot> {
        let author = self.current_author();
        let account = self.spawns.accounts.borrow().get(&author.script()).copied().unwrap_or_default();
        let is_measured = (account.spawns + 1).is_multiple_of(SPAWNS_PER_MEASUREMENT);
        let heap_before = is_measured.then(|| self.memory_used(language));
        let attached = self.check_allowance(account, heap_before).and_then(|()| attach());
        let slot = attached.inspect_err(|error| {
            if matches!(error.status, Status::Memory | Status::Timeout) {
                self.note_refusal(author);
            }
        })?;

        let growth = heap_before.map_or(0, |before| self.memory_used(language).saturating_sub(before));
        let heap_bytes = growth.saturating_mul(SPAWNS_PER_MEASUREMENT).try_into().unwrap_or(u32::MAX);
        let charge = Charge { spawner: author.script(), heap_bytes };
        self.edit_instance(slot, |instance| instance.charge = Some(charge));
        let mut accounts = self.spawns.accounts.borrow_mut();
        let account = accounts.entry(charge.spawner).or_default();
        account.spawns += 1;
        account.instances += 1;
        account.heap_bytes += charge.heap_bytes as usize;
        self.spawns.recent.borrow_mut().entry(author).or_default().push(slot);
        Ok(slot)
    }

    fn check_allowance(&self, account: Account, heap_used: Option<usize>) -> Result<()> {
        let limit = self.options().memory_bytes;
        // The growth may have been garbage, so it is believed only as far as the heap bears it out. A quarter is
        // kept for other scripts, since a disabled instance gives its own room back only when it is detached.
        let fills_the_heap = heap_used.is_some_and(|used| account.heap_bytes.min(used) > limit / 4 * 3);
        let is_spent = fills_the_heap || account.instances >= limit / BYTES_PER_INSTANCE;
        if is_spent && account.instances > LARGEST_BATCH {
            let message = format!(
                "too many instances: those that one script spawns must fit the memory limit of {limit} bytes"
            );
            return Err(Error::new(Status::Memory, message));
        }
        Ok(())
    }

    pub(super) fn refund_spawn(&self, charge: Charge) {
        if let Some(account) = self.spawns.accounts.borrow_mut().get_mut(&charge.spawner) {
            account.instances -= 1;
            account.heap_bytes -= charge.heap_bytes as usize;
        }
    }

    /// The author has run away: detaches what it spawned on the way, if that is a flood.
    pub(super) fn drop_spawn_flood_of(&self, author: Author) {
        let mut slots = self.spawns.recent.borrow_mut().remove(&author).unwrap_or_default();
        slots.retain(|slot| self.is_attached(*slot));
        if slots.len() <= LARGEST_BATCH {
            return;
        }
        let spawner = self.describe_author(author);
        self.warn_later(format!(
            "the {} instances that {spawner} spawned as it ran away are detached",
            slots.len()
        ));
        for slot in slots {
            self.detach(slot);
        }
    }

    pub(super) fn forget_recent_spawns(&self) {
        self.spawns.recent.borrow_mut().clear();
    }
}
