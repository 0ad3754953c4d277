//! The engine's snapshots. ScriptCore's `managed/Snapshots` has the objects, and this side only its own tables.

use super::CSharp;
use super::active_domain::ActiveDomain;
use super::carry_over::StrandedInstance;
use crate::csharp::protocol::{FreeStateCopy, RestoreStateCopy, TakeStateCopy};
use crate::runtime::{LanguageToken, Result, ScriptId, Slot};
use foldhash::HashMap;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

pub struct Snapshot {
    /// What ScriptCore knows it by.
    number: i64,
    /// The one that has its objects, if any C# was loaded.
    domain: Weak<ActiveDomain>,
    scripts_by_slot: Vec<Option<ScriptId>>,
    stranded: HashMap<Slot, StrandedInstance>,
    abandoned_holds: HashMap<LanguageToken, usize>,
}

impl Snapshot {
    pub fn new() -> Self {
        static NEXT_NUMBER: AtomicI64 = AtomicI64::new(0);
        Self {
            number: NEXT_NUMBER.fetch_add(1, Relaxed),
            domain: Weak::new(),
            scripts_by_slot: Vec::new(),
            stranded: HashMap::default(),
            abandoned_holds: HashMap::default(),
        }
    }

    /// Gives the number of the things that it cannot hold.
    pub fn take(&mut self, csharp: &CSharp) -> Result<usize> {
        self.scripts_by_slot.clone_from(&csharp.scripts_by_slot.borrow());
        self.stranded.clone_from(&csharp.stranded.borrow());
        self.abandoned_holds.clone_from(&csharp.abandoned_holds.borrow());

        let Some(domain) = csharp.current.borrow().clone() else { return Ok(0) };
        self.domain = Rc::downgrade(&domain);
        domain.send(&TakeStateCopy { number: self.number }).map(|lost_count| lost_count as usize)
    }

    pub fn restore(&self, csharp: &CSharp) {
        csharp.scripts_by_slot.borrow_mut().clone_from(&self.scripts_by_slot);
        csharp.stranded.borrow_mut().clone_from(&self.stranded);
        csharp.abandoned_holds.borrow_mut().clone_from(&self.abandoned_holds);
        csharp.forget_all_held_work();

        if let Some(domain) = self.domain.upgrade()
            && let Err(error) = domain.send(&RestoreStateCopy { number: self.number })
        {
            csharp.services.report(&error.about("C# could not be restored"));
        }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Some(domain) = self.domain.upgrade() {
            // This cannot fail.
            let _ = domain.send(&FreeStateCopy { number: self.number });
        }
    }
}
