//! How often each script has failed, and where.

use crate::runtime::base::{Error, ScriptId};
use foldhash::HashMap;
use std::cell::{RefCell, RefMut};
use std::rc::Rc;

/// The key is `None` for code of no script.
#[derive(Default)]
pub struct FaultCounts(pub(super) RefCell<Rc<HashMap<Option<ScriptId>, ScriptFaults>>>);

#[derive(Clone, Default)]
pub(super) struct ScriptFaults {
    total: u64,
    /// By file and line. Messages are not compared, since one mistake may quote another value each time.
    by_place: HashMap<(String, u32), u64>,
}

impl FaultCounts {
    fn edit(&self) -> RefMut<'_, HashMap<Option<ScriptId>, ScriptFaults>> {
        RefMut::map(self.0.borrow_mut(), Rc::make_mut)
    }

    pub fn clear(&self) {
        self.0.take();
    }

    /// Counts a fault, and returns how many the script has had at its place.
    pub fn count(&self, script: Option<ScriptId>, error: &Error) -> u64 {
        let mut counts = self.edit();
        let faults = counts.entry(script).or_default();
        faults.total += 1;
        let at_place = faults.by_place.entry((error.file.clone(), error.line)).or_default();
        *at_place += 1;
        *at_place
    }

    pub fn total_of(&self, script: ScriptId) -> u64 {
        self.0.borrow().get(&Some(script)).map_or(0, |faults| faults.total)
    }

    /// The script has new code.
    pub fn forget_script(&self, script: ScriptId) {
        self.edit().remove(&Some(script));
    }

    /// A file has new code, so a fault in it is news again, whichever script runs into it.
    pub fn forget_file(&self, path: &str) {
        for faults in self.edit().values_mut() {
            faults.by_place.retain(|(file, _), _| file != path);
        }
    }
}
