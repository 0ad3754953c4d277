//! What each script is charged for the instances that it has had the engine attach.

use crate::runtime::base::ScriptId;
use foldhash::HashMap;
use std::cell::RefCell;

/// What one spawned instance costs its spawner, until it is gone.
#[derive(Clone, Copy)]
pub struct SpawnCharge {
    /// `None` stands for all script code outside instances.
    pub spawner: Option<ScriptId>,
    /// If this spawn was measured: how much the heap grew, times the number of spawns that it stands for.
    pub heap_bytes: u32,
}

#[derive(Clone, Copy, Default)]
pub struct SpawnAccount {
    /// How many spawns there have ever been.
    pub spawns: usize,
    /// How many of those still exist.
    pub instances: usize,
    pub heap_bytes: usize,
}

#[derive(Default)]
pub struct Spawns(pub(super) RefCell<HashMap<Option<ScriptId>, SpawnAccount>>);

impl Spawns {
    pub fn clear(&self) {
        self.0.take();
    }

    pub fn account_of(&self, spawner: Option<ScriptId>) -> SpawnAccount {
        self.0.borrow().get(&spawner).copied().unwrap_or_default()
    }

    pub fn charge(&self, charge: SpawnCharge) {
        let mut accounts = self.0.borrow_mut();
        let account = accounts.entry(charge.spawner).or_default();
        account.spawns += 1;
        account.instances += 1;
        account.heap_bytes += charge.heap_bytes as usize;
    }

    pub fn refund(&self, charge: SpawnCharge) {
        if let Some(account) = self.0.borrow_mut().get_mut(&charge.spawner) {
            account.instances -= 1;
            account.heap_bytes -= charge.heap_bytes as usize;
        }
    }
}
