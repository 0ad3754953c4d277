//! The handles to script functions that the engine and other languages hold. Each has a count of references.
//!
//! A function value has one handle however often it is passed, so that an engine can find a listener to unsubscribe.

mod rewinding;

pub use rewinding::CallablesSnapshot;

use crate::runtime::base::{
    Callable, Error, Holder, InstanceId, LanguageId, LanguageToken, Result, ScriptId,
};
use foldhash::HashMap;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::rc::Rc;

/// The function that a handle stands for.
#[derive(Clone, Copy)]
pub struct CallTarget {
    pub language: LanguageId,
    pub token: LanguageToken,
    pub script: Option<ScriptId>,
    /// The instance that the function runs for, and cannot outlive.
    pub owner: Option<InstanceId>,
}

struct CallableRecord {
    /// Those of every holder. With none, the handle is stale.
    references: u32,
    held_by_world: u32,
    held_by_engine: u32,
    /// How many snapshots have it. It keeps its number for as long as one does.
    pins: u32,
    /// Set for a function that is found by name, and so must be found again after each load.
    name: Option<Rc<str>>,
    /// `None` from a load until the name is next looked up. With no name, the function is not in this world.
    target: Option<CallTarget>,
    heirs: Heirs,
}

/// The others that have passed a function. One of them takes it over when its owner is detached. Snapshots share the set.
type Heirs = Option<Rc<BTreeSet<Option<InstanceId>>>>;

/// What makes two function values have the same handle.
type FunctionKey = (LanguageId, LanguageToken, Option<InstanceId>);

#[derive(Default)]
pub struct Callables {
    table: RefCell<CallableTable>,
    is_one_per_owner: Cell<bool>,
}

#[derive(Default)]
struct CallableTable {
    records: SlotMap<DefaultKey, CallableRecord>,
    /// The handles that the runtime itself holds, for calls by name.
    by_name: HashMap<Rc<str>, Callable>,
    /// The handles that were made from function values.
    by_function: HashMap<FunctionKey, Callable>,
    /// The references that end by themselves: those that were made during this call from the engine...
    borrowed_now: Vec<Callable>,
    /// ...and those from the call before, which the engine may be passing back in.
    borrowed_before: Vec<Callable>,
    /// The functions whose language has yet to hear that they are no longer held.
    unused: Vec<CallTarget>,
}

impl CallTarget {
    fn function_key(self, is_one_per_owner: bool) -> FunctionKey {
        (self.language, self.token, self.owner.filter(|_| is_one_per_owner))
    }
}

impl CallableRecord {
    /// `None` unless it stands for a function value.
    fn function_key(&self, is_one_per_owner: bool) -> Option<FunctionKey> {
        self.target.filter(|_| self.name.is_none()).map(|target| target.function_key(is_one_per_owner))
    }

    fn has_been_passed_by(&self, passer: Option<InstanceId>) -> bool {
        self.target.is_some_and(|target| target.owner == passer)
            || self.heirs.as_ref().is_some_and(|heirs| heirs.contains(&passer))
    }

    fn add_heir(&mut self, heir: Option<InstanceId>, is_attached: impl Fn(InstanceId) -> bool) {
        if self.has_been_passed_by(heir) {
            return;
        }
        let heirs = Rc::make_mut(self.heirs.get_or_insert_default());
        heirs.insert(heir);
        // Looking only now and then keeps the cost for a whole crowd linear.
        if heirs.len().is_power_of_two() {
            heirs.retain(|other| other.is_none_or(&is_attached));
        }
    }

    fn count_of(&mut self, holder: Holder) -> Option<&mut u32> {
        match holder {
            Holder::World => Some(&mut self.held_by_world),
            Holder::Engine => Some(&mut self.held_by_engine),
            Holder::Other => None,
        }
    }
}

impl CallableTable {
    fn add(&mut self, name: Option<Rc<str>>, target: Option<CallTarget>) -> Callable {
        let record = CallableRecord {
            references: 1,
            held_by_world: 0,
            held_by_engine: 0,
            pins: 0,
            name,
            target,
            heirs: None,
        };
        Callable(self.records.insert(record).data().as_ffi())
    }

    fn key_of(&self, handle: Callable) -> Result<DefaultKey> {
        let key = DefaultKey::from(KeyData::from_ffi(handle.0));
        // The engine may pass any number, and `from_ffi` turns some that were never handles into keys that are.
        if key.data().as_ffi() == handle.0
            && self.records.get(key).is_some_and(|record| record.references > 0)
        {
            return Ok(key);
        }
        Err(Error::not_found("the function handle is stale: it was released, or never retained"))
    }

    fn record(&mut self, handle: Callable) -> Result<&mut CallableRecord> {
        let key = self.key_of(handle)?;
        Ok(&mut self.records[key])
    }

    fn release(&mut self, handle: Callable, holder: Holder, is_one_per_owner: bool) -> Result<()> {
        let key = self.key_of(handle)?;
        let record = &mut self.records[key];
        if let Some(count) = record.count_of(holder) {
            *count = count.saturating_sub(1);
        }
        record.references -= 1;
        if record.references > 0 {
            return Ok(());
        }

        if let Some(function) = record.function_key(is_one_per_owner)
            && let Entry::Occupied(entry) = self.by_function.entry(function)
            && *entry.get() == handle
        {
            entry.remove();
        }
        self.unused.extend(record.target.take());
        if record.pins == 0 {
            self.records.remove(key);
        }
        Ok(())
    }
}

impl Callables {
    /// Gives a function one handle for each instance that passes it, and so no heirs. Otherwise its owner would depend
    /// on whether a collector had let go of the handle since another instance passed it.
    pub fn set_one_per_owner(&self, is_on: bool) {
        self.is_one_per_owner.set(is_on);
    }

    /// A handle with one reference, which the caller owns.
    pub fn add_named(&self, name: &str, target: CallTarget) -> Callable {
        self.table.borrow_mut().add(Some(name.into()), Some(target))
    }

    /// The function's handle, with one more reference, which ends with the engine's next call after this one.
    pub fn add_borrowed(&self, target: CallTarget, is_attached: impl Fn(InstanceId) -> bool) -> Callable {
        let table = &mut *self.table.borrow_mut();
        let function = target.function_key(self.is_one_per_owner.get());
        let handle = if let Some(&handle) = table.by_function.get(&function) {
            let record = table.record(handle).expect("a token's entry goes with its record");
            record.references += 1;
            record.add_heir(target.owner, is_attached);
            // The record needs only one of the language's holds on the token.
            table.unused.push(target);
            handle
        } else {
            let handle = table.add(None, Some(target));
            table.by_function.insert(function, handle);
            handle
        };
        table.borrowed_now.push(handle);
        handle
    }

    /// Adds such a reference to a handle that exists.
    pub fn lend(&self, handle: Callable) -> Result<()> {
        self.retain(handle, Holder::Other)?;
        self.table.borrow_mut().borrowed_now.push(handle);
        Ok(())
    }

    /// Takes out one of the others that have passed the function: an instance, or `Some(None)` for code of none.
    pub fn next_heir(&self, handle: Callable) -> Option<Option<InstanceId>> {
        Rc::make_mut(self.table.borrow_mut().record(handle).ok()?.heirs.as_mut()?).pop_last()
    }

    pub fn retain(&self, handle: Callable, holder: Holder) -> Result<()> {
        let mut table = self.table.borrow_mut();
        let record = table.record(handle)?;
        record.references += 1;
        if let Some(count) = record.count_of(holder) {
            *count += 1;
        }
        Ok(())
    }

    pub fn release(&self, handle: Callable, holder: Holder) -> Result<()> {
        self.table.borrow_mut().release(handle, holder, self.is_one_per_owner.get())
    }

    /// `None` if the handle's name must be looked up again, or if it has none and its function is not in this world.
    #[inline]
    pub fn target(&self, handle: Callable) -> Result<Option<CallTarget>> {
        Ok(self.table.borrow_mut().record(handle)?.target)
    }

    pub fn set_target(&self, handle: Callable, target: CallTarget) -> Result<()> {
        self.table.borrow_mut().record(handle)?.target = Some(target);
        Ok(())
    }

    pub fn name(&self, handle: Callable) -> Option<Rc<str>> {
        self.table.borrow_mut().record(handle).ok()?.name.clone()
    }

    /// The token behind a handle that was made from a function value of this language.
    pub fn token_in(&self, language: LanguageId, handle: Callable) -> Option<LanguageToken> {
        let mut table = self.table.borrow_mut();
        let record = table.record(handle).ok()?;
        let target = record.target?;
        (record.name.is_none() && target.language == language).then_some(target.token)
    }

    /// The same, provided that this instance has passed the function itself.
    pub fn token_of_own(
        &self,
        handle: Callable,
        language: LanguageId,
        instance: InstanceId,
    ) -> Option<LanguageToken> {
        let token = self.token_in(language, handle)?;
        self.table.borrow_mut().record(handle).ok()?.has_been_passed_by(Some(instance)).then_some(token)
    }

    pub fn cached(&self, name: &str) -> Option<Callable> {
        self.table.borrow().by_name.get(name).copied()
    }

    /// Takes over the caller's reference.
    pub fn cache(&self, name: &str, handle: Callable) {
        self.table.borrow_mut().by_name.insert(name.into(), handle);
    }

    /// Code has been loaded, so a name may now mean another function.
    pub fn forget_named_targets(&self) {
        let table = &mut *self.table.borrow_mut();
        for record in table.records.values_mut().filter(|record| record.name.is_some()) {
            table.unused.extend(record.target.take());
        }
    }

    /// A call from the engine has ended: drops the references that were borrowed in the call before it.
    pub fn age_borrowed(&self) {
        let table = &mut *self.table.borrow_mut();
        while let Some(handle) = table.borrowed_before.pop() {
            // An engine that releases a handle once too often has used this reference up.
            let _ = table.release(handle, Holder::Other, self.is_one_per_owner.get());
        }
        std::mem::swap(&mut table.borrowed_before, &mut table.borrowed_now);
    }

    /// Makes every handle stale.
    pub fn release_all(&self) {
        let old = self.table.take();
        let held = old.records.into_iter().filter_map(|(_, record)| record.target);
        self.table.borrow_mut().unused = held.chain(old.unused).collect();
    }

    #[inline]
    pub fn has_borrowed_or_unused(&self) -> bool {
        let table = self.table.borrow();
        !table.borrowed_before.is_empty() || !table.borrowed_now.is_empty() || !table.unused.is_empty()
    }

    pub fn next_unused(&self) -> Option<CallTarget> {
        self.table.borrow_mut().unused.pop()
    }
}
