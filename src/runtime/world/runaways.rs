//! Which scripts have run away since they were last loaded, and which of their entry points are barred.
//!
//! To *run away* is to use up a whole limit, of time, memory or stack. A script's first runaway may come of one
//! entity's data, so it stops that instance alone. One on a second entity shows that the script is at fault, and
//! bars the entry point that led to it. So a mistake that a crowd shares costs two limits, and not one for each.

use crate::runtime::base::{Entity, Error, ScriptId, Status};
use crate::runtime::registry::Symbol;
use foldhash::HashMap;
use std::cell::{RefCell, RefMut};
use std::rc::Rc;

/// How many runaways of one script may be excused as no sign of a crowd.
const MOST_EXCUSED: u32 = 8;

/// A way in to an instance's code.
#[derive(Clone, Copy, PartialEq)]
pub enum EntryPoint {
    /// Whatever disables an instance by failing: `OnUpdate`, messages, tasks and the like.
    Callback,
    Constructor,
    OnDestroy,
    /// By `plait_call_method`.
    Method(Symbol),
    /// A function that an instance has handed to the engine.
    Function,
}

#[derive(Default)]
pub struct Runaways(pub(super) RefCell<Rc<HashMap<ScriptId, RunawayRecord>>>);

#[derive(Clone, Default)]
pub struct RunawayRecord {
    /// The entity on which the script first ran away.
    pub first_entity: Option<Entity>,
    pub excused: u32,
    /// The runaway that the error handler last heard of.
    pub reported: Option<Error>,
    pub bars: Vec<Bar>,
}

#[derive(Clone)]
pub struct Bar {
    pub entry_point: EntryPoint,
    pub cause: Error,
}

/// What to do about a runaway that has disabled an instance.
pub struct Assessment {
    /// False if it only repeats what the error handler has heard of the same crowd.
    pub must_report: bool,
    /// True if it is no sign of a crowd, and so does not count toward a bar.
    pub is_excused: bool,
}

impl Runaways {
    fn edit(&self) -> RefMut<'_, HashMap<ScriptId, RunawayRecord>> {
        RefMut::map(self.0.borrow_mut(), Rc::make_mut)
    }

    pub fn all(&self) -> Rc<HashMap<ScriptId, RunawayRecord>> {
        self.0.borrow().clone()
    }

    pub fn replace_all(&self, records: HashMap<ScriptId, RunawayRecord>) {
        self.0.replace(records.into());
    }

    /// Whether the script has run away at all.
    #[inline]
    pub fn is_suspect(&self, script: ScriptId) -> bool {
        self.0.borrow().contains_key(&script)
    }

    /// The error that barred this entry point, if one has.
    #[inline]
    pub fn bar_on(&self, script: ScriptId, entry_point: EntryPoint) -> Option<Error> {
        let records = self.0.borrow();
        let bar = records.get(&script)?.bars.iter().find(|bar| bar.entry_point == entry_point)?;
        Some(bar.cause.clone())
    }

    /// Whether all of the script's instances are disabled until it is reloaded, new ones too.
    pub fn is_stopped(&self, script: ScriptId) -> bool {
        self.bar_on(script, EntryPoint::Callback).is_some()
    }

    pub fn has_any_bar(&self, script: ScriptId) -> bool {
        self.0.borrow().get(&script).is_some_and(|record| !record.bars.is_empty())
    }

    pub fn is_any_script_barred(&self) -> bool {
        self.0.borrow().values().any(|record| !record.bars.is_empty())
    }

    /// Compares a runaway with the last one that was reported. `was_last_running` says that it has left the script
    /// with no instance running, and `attached` is how many the script has.
    pub fn assess(
        &self,
        script: ScriptId,
        error: &Error,
        was_last_running: bool,
        attached: usize,
    ) -> Assessment {
        let mut records = self.edit();
        let record = records.entry(script).or_default();
        let earlier = record.reported.as_ref().filter(|earlier| earlier.entity != error.entity);

        // With no other instance running, it is no crowd's doing if the last culprit is gone or failed elsewhere.
        let is_unrelated = earlier.is_some_and(|earlier| attached == 1 || earlier.line != error.line);
        let is_excused = was_last_running && is_unrelated && record.excused < MOST_EXCUSED;
        let is_repeat = earlier.is_some_and(|earlier| is_same_mistake(earlier, error));
        let must_report = was_last_running || !is_repeat;

        if must_report {
            record.reported = Some(error.clone());
        }
        if is_excused {
            record.excused += 1;
        }
        Assessment { must_report, is_excused }
    }

    /// Counts a runaway on an entity, and returns whether it calls for a bar.
    pub fn count(&self, script: ScriptId, entry_point: EntryPoint, entity: Entity) -> bool {
        let mut records = self.edit();
        let record = records.entry(script).or_default();
        let first_entity = *record.first_entity.get_or_insert(entity);
        let may_be_its_data = entity == first_entity && record.bars.is_empty();
        // A temporary symbol would not be recognised in the next call.
        let cannot_be_barred = matches!(entry_point, EntryPoint::Method(name) if !name.is_permanent());
        !may_be_its_data && !cannot_be_barred
    }

    pub fn add_bar(&self, script: ScriptId, entry_point: EntryPoint, cause: Error) {
        self.edit().entry(script).or_default().bars.push(Bar { entry_point, cause });
    }

    /// The script has new code.
    pub fn forget_script(&self, script: ScriptId) {
        self.edit().remove(&script);
    }

    /// A limit has changed, so what failed may now fit. A stopped script still waits for its reload.
    pub fn forget_all_but_stopped(&self) {
        let mut records = self.edit();
        for record in records.values_mut() {
            record.bars.retain(|bar| bar.entry_point == EntryPoint::Callback);
        }
        records.retain(|_, record| !record.bars.is_empty());
    }

    /// The scripts that ran away inside code of this file, so that an edit to it may mend them.
    pub fn barred_by_code_in(&self, path: &str) -> Vec<ScriptId> {
        let passed_through = |bar: &Bar| bar.cause.file == path || bar.cause.traceback.contains(path);
        let records = self.0.borrow();
        let found = records.iter().filter(|(_, record)| record.bars.iter().any(passed_through));
        found.map(|(script, _)| *script).collect()
    }
}

/// One loop may meet one limit at several lines, or several limits at one line.
fn is_same_mistake(earlier: &Error, later: &Error) -> bool {
    // Several limits share the status `Script`, and only their messages tell them apart.
    let is_same_limit = earlier.status == later.status
        && (later.status != Status::Script || earlier.message == later.message);
    let is_same_line = earlier.file == later.file && earlier.line == later.line;
    is_same_limit || is_same_line
}
