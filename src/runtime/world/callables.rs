//! The handles to script functions that the engine and other languages hold. Each has a count of references.

use crate::runtime::base::{Callable, Error, InstanceId, LanguageId, LanguageToken, Result, ScriptId};
use foldhash::HashMap;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use std::cell::RefCell;
use std::rc::Rc;

/// The function that a handle stands for.
#[derive(Clone, Copy)]
pub struct CallTarget {
    pub language: LanguageId,
    pub token: LanguageToken,
    pub script: Option<ScriptId>,
    /// The instance that the function cannot outlive.
    pub owner: Option<InstanceId>,
}

#[derive(Clone)]
struct CallableRecord {
    references: u32,
    /// Set for a function that is found by name, and so must be found again after each load.
    name: Option<Rc<str>>,
    /// `None` from a load until the name is next looked up.
    target: Option<CallTarget>,
}

#[derive(Clone, Default)]
pub struct Callables(RefCell<CallableTable>);

#[derive(Clone, Default)]
struct CallableTable {
    records: SlotMap<DefaultKey, CallableRecord>,
    /// The handles that the runtime itself holds, for calls by name.
    by_name: HashMap<Rc<str>, Callable>,
    /// The references that end by themselves: those that were made during this call from the engine...
    borrowed_now: Vec<Callable>,
    /// ...and those from the call before, which the engine may be passing back in.
    borrowed_before: Vec<Callable>,
    /// The functions whose language has yet to hear that they are no longer held.
    unused: Vec<CallTarget>,
}

impl CallableTable {
    fn add(&mut self, name: Option<Rc<str>>, target: CallTarget) -> Callable {
        let key = self.records.insert(CallableRecord { references: 1, name, target: Some(target) });
        Callable(key.data().as_ffi())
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

    /// A handle whose one reference ends with the engine's next call after this one.
    pub fn add_borrowed(&self, target: CallTarget) -> Callable {
        let table = &mut *self.0.borrow_mut();
        let handle = table.add(None, target);
        table.borrowed_now.push(handle);
        handle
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
    #[inline]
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
    pub fn next_unused(&self) -> Option<CallTarget> {
        self.0.borrow_mut().unused.pop()
    }
}
