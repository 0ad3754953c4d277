//! The handles to script functions that the engine and other languages hold. Each has a count of references.
//!
//! A function value has one handle however often it is passed, so that an engine can find a listener to unsubscribe.

use crate::runtime::base::{Callable, Error, InstanceId, LanguageId, LanguageToken, Result, ScriptId};
use foldhash::HashMap;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use std::cell::RefCell;
use std::collections::BTreeSet;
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

#[derive(Clone)]
struct CallableRecord {
    references: u32,
    /// Set for a function that is found by name, and so must be found again after each load.
    name: Option<Rc<str>>,
    /// `None` from a load until the name is next looked up.
    target: Option<CallTarget>,
    /// The others that have passed the function. One of them takes it over when its owner is detached.
    heirs: BTreeSet<Option<InstanceId>>,
}

#[derive(Clone, Default)]
pub struct Callables(RefCell<CallableTable>);

#[derive(Clone, Default)]
struct CallableTable {
    records: SlotMap<DefaultKey, CallableRecord>,
    /// The handles that the runtime itself holds, for calls by name.
    by_name: HashMap<Rc<str>, Callable>,
    /// The handles that were made from function values.
    by_token: HashMap<(LanguageId, LanguageToken), Callable>,
    /// The references that end by themselves: those that were made during this call from the engine...
    borrowed_now: Vec<Callable>,
    /// ...and those from the call before, which the engine may be passing back in.
    borrowed_before: Vec<Callable>,
    /// The functions whose language has yet to hear that they are no longer held.
    unused: Vec<CallTarget>,
}

impl CallableRecord {
    fn add_heir(&mut self, heir: Option<InstanceId>, is_attached: impl Fn(InstanceId) -> bool) {
        let is_owner = self.target.is_some_and(|target| target.owner == heir);
        // Looking only now and then keeps the cost for a whole crowd linear.
        if !is_owner && self.heirs.insert(heir) && self.heirs.len().is_power_of_two() {
            self.heirs.retain(|other| other.is_none_or(&is_attached));
        }
    }
}

impl CallableTable {
    fn add(&mut self, name: Option<Rc<str>>, target: CallTarget) -> Callable {
        let record = CallableRecord { references: 1, name, target: Some(target), heirs: BTreeSet::new() };
        Callable(self.records.insert(record).data().as_ffi())
    }

    fn key_of(&self, handle: Callable) -> Result<DefaultKey> {
        let key = DefaultKey::from(KeyData::from_ffi(handle.0));
        // The engine may pass any number, and `from_ffi` turns some that were never handles into keys that are.
        if key.data().as_ffi() == handle.0 && self.records.contains_key(key) {
            return Ok(key);
        }
        Err(Error::not_found("the function handle is stale: it was released, or never retained"))
    }

    fn record(&mut self, handle: Callable) -> Result<&mut CallableRecord> {
        let key = self.key_of(handle)?;
        Ok(&mut self.records[key])
    }

    fn release(&mut self, handle: Callable) -> Result<()> {
        let key = self.key_of(handle)?;
        let record = &mut self.records[key];
        record.references -= 1;
        if record.references == 0 {
            if let Some(target) = record.target
                && record.name.is_none()
            {
                self.by_token.remove(&(target.language, target.token));
            }
            self.unused.extend(record.target);
            self.records.remove(key);
        }
        Ok(())
    }
}

impl Callables {
    /// A handle with one reference, which the caller owns.
    pub fn add_named(&self, name: &str, target: CallTarget) -> Callable {
        self.0.borrow_mut().add(Some(name.into()), target)
    }

    /// The function's handle, with one more reference, which ends with the engine's next call after this one.
    pub fn add_borrowed(&self, target: CallTarget, is_attached: impl Fn(InstanceId) -> bool) -> Callable {
        let table = &mut *self.0.borrow_mut();
        let function = (target.language, target.token);
        let handle = if let Some(&handle) = table.by_token.get(&function) {
            let record = table.record(handle).expect("a token's entry goes with its record");
            record.references += 1;
            record.add_heir(target.owner, is_attached);
            // The record needs only one of the language's holds on the token.
            table.unused.push(target);
            handle
        } else {
            let handle = table.add(None, target);
            table.by_token.insert(function, handle);
            handle
        };
        table.borrowed_now.push(handle);
        handle
    }

    /// Adds such a reference to a handle that exists.
    pub fn lend(&self, handle: Callable) -> Result<()> {
        self.retain(handle)?;
        self.0.borrow_mut().borrowed_now.push(handle);
        Ok(())
    }

    /// Takes out one of the others that have passed the function: an instance, or `Some(None)` for code of none.
    pub fn next_heir(&self, handle: Callable) -> Option<Option<InstanceId>> {
        self.0.borrow_mut().record(handle).ok()?.heirs.pop_last()
    }

    pub fn retain(&self, handle: Callable) -> Result<()> {
        self.0.borrow_mut().record(handle)?.references += 1;
        Ok(())
    }

    pub fn release(&self, handle: Callable) -> Result<()> {
        self.0.borrow_mut().release(handle)
    }

    /// `None` if the handle's name must be looked up again.
    #[inline]
    pub fn target(&self, handle: Callable) -> Result<Option<CallTarget>> {
        Ok(self.0.borrow_mut().record(handle)?.target)
    }

    pub fn set_target(&self, handle: Callable, target: CallTarget) -> Result<()> {
        self.0.borrow_mut().record(handle)?.target = Some(target);
        Ok(())
    }

    pub fn name(&self, handle: Callable) -> Option<Rc<str>> {
        self.0.borrow_mut().record(handle).ok()?.name.clone()
    }

    /// The token behind a handle that was made from a function value of this language.
    pub fn token_in(&self, language: LanguageId, handle: Callable) -> Option<LanguageToken> {
        let mut table = self.0.borrow_mut();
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
        let mut table = self.0.borrow_mut();
        let record = table.record(handle).ok()?;
        (record.target?.owner == Some(instance) || record.heirs.contains(&Some(instance))).then_some(token)
    }

    pub fn cached(&self, name: &str) -> Option<Callable> {
        self.0.borrow().by_name.get(name).copied()
    }

    /// Takes over the caller's reference.
    pub fn cache(&self, name: &str, handle: Callable) {
        self.0.borrow_mut().by_name.insert(name.into(), handle);
    }

    /// Code has been loaded, so a name may now mean another function.
    pub fn forget_named_targets(&self) {
        let table = &mut *self.0.borrow_mut();
        for record in table.records.values_mut().filter(|record| record.name.is_some()) {
            table.unused.extend(record.target.take());
        }
    }

    /// A call from the engine has ended: drops the references that were borrowed in the call before it.
    pub fn age_borrowed(&self) {
        let table = &mut *self.0.borrow_mut();
        while let Some(handle) = table.borrowed_before.pop() {
            // An engine that releases a handle once too often has used this reference up.
            let _ = table.release(handle);
        }
        std::mem::swap(&mut table.borrowed_before, &mut table.borrowed_now);
    }

    /// Makes every handle stale.
    pub fn release_all(&self) {
        let old = self.0.take();
        let held = old.records.into_iter().filter_map(|(_, record)| record.target);
        self.0.borrow_mut().unused = held.chain(old.unused).collect();
    }

    #[inline]
    pub fn has_borrowed_or_unused(&self) -> bool {
        let table = self.0.borrow();
        !table.borrowed_before.is_empty() || !table.borrowed_now.is_empty() || !table.unused.is_empty()
    }

    pub fn next_unused(&self) -> Option<CallTarget> {
        self.0.borrow_mut().unused.pop()
    }
}
