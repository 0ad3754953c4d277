//! Keeps a mistake that a crowd shares from costing a whole limit for each instance.
//!
//! A script's first runaway may come of one entity's data, so it stops that instance alone. One on a second entity
//! shows that the script is at fault, and bars the way in that led to it until the script is reloaded.

use super::callback::BORDER_OVERFLOW;
use super::{Entity, Error, Result, Runtime, ScriptId, Slot, Status, Symbol};
use foldhash::HashMap;
use std::cell::RefCell;

/// How many runaways of one script may be excused, as no sign of a crowd.
const MOST_EXCUSED: u32 = 8;

/// A way in to an instance's code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry {
    /// Whatever disables an instance by failing: `OnUpdate`, messages, tasks and the like.
    Callback,
    Constructor,
    OnDestroy,
    /// By `plait_call_method`.
    Method(Symbol),
    /// A function that an instance has handed to the engine.
    Function,
}

/// The scripts that have run away since they were last loaded.
#[derive(Default)]
pub(super) struct Runaways(RefCell<HashMap<ScriptId, Record>>);

#[derive(Default)]
struct Record {
    /// Where it first ran away.
    first: Option<Entity>,
    excused: u32,
    /// The runaway that the error handler last heard of.
    reported: Option<Error>,
    /// Each with the error that barred it.
    barred: Vec<(Entry, Error)>,
}

impl Runtime {
    /// The error that barred this way in to the script, if one has.
    #[inline]
    pub(super) fn bar(&self, script: ScriptId, entry: Entry) -> Option<Error> {
        let records = self.runaways.0.borrow();
        let barred = &records.get(&script)?.barred;
        barred.iter().find(|(barred, _)| *barred == entry).map(|(_, error)| error.clone())
    }

    /// Whether all of the script's instances are disabled until it is reloaded, new ones too.
    pub fn is_stopped(&self, script: ScriptId) -> bool {
        self.bar(script, Entry::Callback).is_some()
    }

    /// Runs an instance's constructor as a callback.
    pub fn construct(&self, slot: Slot, run: impl FnOnce() -> Result<()>) -> Result<()> {
        self.enter_instance(slot, Entry::Constructor, run)
    }

    /// Runs a callback whose error goes to the caller and disables nothing.
    #[inline]
    pub(super) fn enter_instance<R>(
        &self,
        slot: Slot,
        entry: Entry,
        run: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let info = self.instance(slot);
        let is_suspect = self.runaways.0.borrow().contains_key(&info.script);
        if is_suspect && let Some(mut error) = self.bar(info.script, entry) {
            error.entity = info.entity;
            return Err(error);
        }
        // Memory that was short before the call began says nothing about the call.
        let was_short = is_suspect && self.memory_used(info.language) > self.options().memory_bytes / 2;
        let outcome = self.callback(slot, || {
            if is_suspect {
                self.shorten_limit_if_barred(info.script);
            }
            run()
        });
        if let Err(error) = &outcome {
            let ran_away = match error.status {
                Status::Timeout => true,
                Status::Memory => !was_short,
                // One long chain of calls through the engine fails in every instance along it.
                Status::Script if error.message.contains(BORDER_OVERFLOW) => false,
                Status::Script => {
                    error.message.starts_with("stack overflow") || self.was_refused(self.author_at(slot))
                }
                _ => false,
            };
            if ran_away {
                self.count_runaway(info.script, entry, &self.put_down_to(slot, error));
            }
        }
        outcome
    }

    /// What a script ran away in is often called from its other code too, which so gets less time to do the same.
    pub(super) fn shorten_limit_if_barred(&self, script: ScriptId) {
        if self.runaways.0.borrow().get(&script).is_some_and(|record| !record.barred.is_empty()) {
            self.shorten_limit();
        }
    }

    /// The same for a finalizer, which may be any script's.
    pub fn shorten_limit_if_any_barred(&self) {
        if self.runaways.0.borrow().values().any(|record| !record.barred.is_empty()) {
            self.shorten_limit();
        }
    }

    /// These instances of one script have run away, and been disabled. Reports that, unless it only repeats
    /// what the error handler has heard of the same crowd.
    /// Runs no code of a script or the engine.
    pub(super) fn report_runaway(&self, slots: &[Slot], entry: Entry, error: &Error) {
        let script = self.instance(slots[0]).script;
        let instances = self.instances_of_script(script);
        let was_last_running =
            entry == Entry::Callback && slots.len() == 1 && !instances.iter().any(|slot| self.is_live(*slot));

        let mut records = self.runaways.0.borrow_mut();
        let record = records.entry(script).or_default();
        let earlier = record.reported.as_ref().filter(|earlier| earlier.entity != error.entity);
        // With no other instance running, it is no crowd's doing if the last culprit is gone or failed elsewhere.
        let is_excused = was_last_running
            && record.excused < MOST_EXCUSED
            && earlier.is_some_and(|earlier| instances.len() == 1 || earlier.line != error.line);
        let is_repeat = earlier.is_some_and(|earlier| {
            // One loop may meet one limit at several lines, or several limits at one line.
            let same_limit = earlier.status == error.status
                && (error.status != Status::Script || earlier.message == error.message);
            same_limit || (&earlier.file, earlier.line) == (&error.file, error.line)
        });
        if was_last_running || !is_repeat {
            record.reported = Some(error.clone());
            self.report_later(error.clone());
        }
        if is_excused {
            record.excused += 1;
            return;
        }
        drop(records);
        self.count_runaway(script, entry, error);
    }

    /// `error` names the entity. Runs no code of a script or the engine.
    pub(super) fn count_runaway(&self, script: ScriptId, entry: Entry, error: &Error) {
        {
            let mut records = self.runaways.0.borrow_mut();
            let record = records.entry(script).or_default();
            let is_first_entity = *record.first.get_or_insert(error.entity) == error.entity;
            let cannot_be_known_again = matches!(entry, Entry::Method(name) if !name.is_lasting());
            if (is_first_entity && record.barred.is_empty()) || cannot_be_known_again {
                return;
            }
        }
        self.set_bar(script, entry, error);
    }

    pub(super) fn set_bar(&self, script: ScriptId, entry: Entry, error: &Error) {
        if self.bar(script, entry).is_some() {
            return;
        }
        self.runaways.0.borrow_mut().entry(script).or_default().barred.push((entry, error.clone()));
        let consequence = match entry {
            Entry::Callback => {
                let slots = self.instances_of_script(script);
                for slot in &slots {
                    self.set_disabled(*slot, true);
                }
                format!("all {} of its instances are stopped", slots.len())
            }
            Entry::Constructor => "no more instances of it are made".to_owned(),
            Entry::OnDestroy => "its OnDestroy is skipped".to_owned(),
            Entry::Method(name) => format!("calls of its method '{}' fail at once", self.symbol_name(name)),
            Entry::Function => "the functions that its instances handed out fail at once".to_owned(),
        };
        let name = self.scripts.borrow()[script].name.clone();
        self.warn_later(format!(
            "the script '{name}' has run away on more than one entity, so {consequence} until it is reloaded: {error}"
        ));
        if entry == Entry::Callback {
            self.drop_message_flood_of_script(script);
        }
    }

    /// The script has new code.
    pub(super) fn forget_runaways_of(&self, script: ScriptId) {
        self.runaways.0.borrow_mut().remove(&script);
    }

    /// A limit has changed, so what failed may now fit. A stopped script still waits for its reload.
    pub(super) fn forget_runaways(&self) {
        self.runaways.0.borrow_mut().retain(|_, record| {
            record.barred.retain(|(entry, _)| *entry == Entry::Callback);
            !record.barred.is_empty()
        });
    }

    /// The scripts that ran away inside code of this file, and so are mended by an edit to it.
    pub(super) fn scripts_barred_in(&self, path: &str) -> Vec<ScriptId> {
        let passed_through = |error: &Error| error.file == path || error.traceback.contains(path);
        let records = self.runaways.0.borrow();
        let found = records.iter().filter(|(_, record)| record.barred.iter().any(|(_, e)| passed_through(e)));
        found.map(|(script, _)| *script).collect()
    }
}
