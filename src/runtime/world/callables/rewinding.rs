//! What a snapshot and a saved world do to the handles.
//!
//! Which function a handle stands for is part of the world, and so are the references that the world holds. The others
//! are not: the engine must release what it has retained, whatever has been restored since. A handle's number is never
//! given to another function.

use super::{CallTarget, CallableRecord, Callables, Heirs};
use crate::runtime::base::{Callable, InstanceId, LanguageId, LanguageToken};
use slotmap::{DefaultKey, Key};
use std::rc::Rc;

/// The handles that stood for a function when a snapshot was taken. Their records are pinned.
#[derive(Default)]
pub struct CallablesSnapshot(Vec<SavedRecord>);

struct SavedRecord {
    key: DefaultKey,
    target: CallTarget,
    heirs: Heirs,
    held_by_world: u32,
}

/// What a saved world needs of a handle.
pub struct CallableInfo {
    pub name: Option<Rc<str>>,
    pub target: Option<CallTarget>,
    pub heirs: Vec<Option<InstanceId>>,
}

fn handle_of(key: DefaultKey) -> Callable {
    Callable(key.data().as_ffi())
}

/// Snapshots. No function may be waiting to be released.
impl Callables {
    pub fn take_snapshot(&self, snapshot: &mut CallablesSnapshot) {
        self.unpin(snapshot);
        for (key, record) in &mut self.table.borrow_mut().records {
            let Some(target) = record.target else { continue };
            record.pins += 1;
            let (heirs, held_by_world) = (record.heirs.clone(), record.held_by_world);
            snapshot.0.push(SavedRecord { key, target, heirs, held_by_world });
        }
    }

    /// Empties a snapshot.
    pub fn unpin(&self, snapshot: &mut CallablesSnapshot) {
        let records = &mut self.table.borrow_mut().records;
        for SavedRecord { key, .. } in snapshot.0.drain(..) {
            let record = &mut records[key];
            record.pins -= 1;
            if record.pins == 0 && record.references == 0 {
                records.remove(key);
            }
        }
    }

    /// The languages' tokens go back to what they were too, so those of later functions need no release.
    pub fn restore_snapshot(&self, snapshot: &CallablesSnapshot) {
        let table = &mut *self.table.borrow_mut();
        for record in table.records.values_mut() {
            record.references = record.references.saturating_sub(std::mem::take(&mut record.held_by_world));
            record.target = None;
            record.heirs = None;
        }
        for saved in &snapshot.0 {
            let record = &mut table.records[saved.key];
            record.target = Some(saved.target);
            record.heirs.clone_from(&saved.heirs);
            record.held_by_world = saved.held_by_world;
            record.references += saved.held_by_world;
        }

        table.by_function.clear();
        table.records.retain(|key, record| {
            if record.references == 0 {
                table.unused.extend(record.target.take());
            } else if let Some(function) = record.function_key(self.is_one_per_owner.get()) {
                table.by_function.insert(function, handle_of(key));
            }
            record.references > 0 || record.pins > 0
        });
    }
}

/// Saved worlds.
impl Callables {
    /// `None` for a handle that is stale.
    pub fn describe(&self, handle: Callable) -> Option<CallableInfo> {
        let mut table = self.table.borrow_mut();
        let record = table.record(handle).ok()?;
        let heirs = record.heirs.iter().flat_map(|heirs| heirs.iter().copied()).collect();
        Some(CallableInfo { name: record.name.clone(), target: record.target, heirs })
    }

    /// The tokens behind the handles that were made from one language's function values.
    pub fn tokens_of(&self, language: LanguageId) -> Vec<LanguageToken> {
        let table = self.table.borrow();
        let of_values = table.records.values().filter(|record| record.name.is_none());
        let targets = of_values.filter_map(|record| record.target);
        let mut tokens: Vec<_> =
            targets.filter(|target| target.language == language).map(|target| target.token).collect();
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    }

    /// The handles that the engine has retained, of those that stand for function values.
    pub fn held_by_engine(&self) -> Vec<Callable> {
        let table = self.table.borrow();
        let is_wanted = |record: &CallableRecord| {
            record.held_by_engine > 0 && record.name.is_none() && record.target.is_some()
        };
        table.records.iter().filter(|(_, record)| is_wanted(record)).map(|(key, _)| handle_of(key)).collect()
    }

    /// A handle with one reference, which stands for nothing until [`Self::bind`] or until its name is looked up.
    pub fn add_unbound(&self, name: Option<&str>) -> Callable {
        self.table.borrow_mut().add(name.map(Rc::from), None)
    }

    /// It takes over one of the language's holds on the token.
    pub fn bind(&self, handle: Callable, target: CallTarget, heirs: &[Option<InstanceId>]) {
        let table = &mut *self.table.borrow_mut();
        let Ok(record) = table.record(handle) else { return table.unused.push(target) };
        record.target = Some(target);
        record.heirs = (!heirs.is_empty()).then(|| Rc::new(heirs.iter().copied().collect()));
        if let Some(function) = record.function_key(self.is_one_per_owner.get()) {
            table.by_function.entry(function).or_insert(handle);
        }
    }

    /// Another world is taking this one's place. All handles but those to be kept come to stand for nothing, and those
    /// that have names will be looked up again. One that is kept no longer belongs to an instance.
    pub fn unbind_all(&self, is_kept: impl Fn(Callable) -> bool) {
        let table = &mut *self.table.borrow_mut();
        table.by_function.clear();
        for (key, record) in &mut table.records {
            record.heirs = None;
            if !is_kept(handle_of(key)) {
                table.unused.extend(record.target.take());
            }
            if let Some(target) = &mut record.target {
                target.owner = None;
            }
            if let Some(function) = record.function_key(self.is_one_per_owner.get()) {
                table.by_function.insert(function, handle_of(key));
            }
        }
    }
}
