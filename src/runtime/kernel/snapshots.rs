//! Snapshots: copies of the world and of the languages' state, for this runtime and its present code alone.
//!
//! The runtime owns their contents, since those hold objects of the languages. The engine has only a key, which it may
//! drop on any thread, and after the runtime.

use super::objects::ObjectsSnapshot;
use super::{Kernel, cleanup, pending, worlds};
use crate::runtime::base::{Error, Result};
use crate::runtime::language::LanguageSnapshot;
use crate::runtime::world::{CallablesSnapshot, World};
use foldhash::HashSet;
use parking_lot::Mutex;
use slotmap::{DefaultKey, SlotMap};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// A script may make losses without end.
const MOST_NAMED_LOSSES: usize = 1000;

/// What the engine holds.
pub struct Snapshot {
    key: DefaultKey,
    dropped: Weak<Dropped>,
}

/// The snapshots that the engine has let go of, and whose contents the game's thread has yet to.
#[derive(Default)]
struct Dropped {
    keys: Mutex<Vec<DefaultKey>>,
    /// Saves taking the lock in each frame.
    has_keys: AtomicBool,
}

#[derive(Default)]
pub(super) struct Snapshots {
    /// An error says why a snapshot has lost its contents.
    stored: RefCell<SlotMap<DefaultKey, Result<Box<Contents>, &'static str>>>,
    dropped: Arc<Dropped>,
    /// How many things the last snapshot could not capture.
    loss_count: Cell<usize>,
    named_losses: RefCell<HashSet<String>>,
}

#[derive(Default)]
struct Contents {
    world: World,
    callables: CallablesSnapshot,
    objects: ObjectsSnapshot,
    /// One for each language that has started, in the order of their ids.
    languages: SmallVec<[Option<LanguageSnapshot>; 4]>,
}

const FAILED: &str = "the last attempt to take it failed";
const OLDER_THAN_CODE: &str =
    "it was taken before scripts were loaded, reloaded or unloaded, or before the engine declared more";

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Some(dropped) = self.dropped.upgrade() {
            let mut keys = dropped.keys.lock();
            keys.push(self.key);
            dropped.has_keys.store(true, Relaxed);
        }
    }
}

impl Snapshots {
    /// One that has nothing in it yet.
    pub fn add(&self) -> Snapshot {
        let key = self.stored.borrow_mut().insert(Err(FAILED));
        Snapshot { key, dropped: Arc::downgrade(&self.dropped) }
    }

    /// Takes a snapshot's contents out, since the languages that will work on them may call back in.
    fn take_out(&self, snapshot: &Snapshot) -> Result<Result<Box<Contents>, &'static str>> {
        if snapshot.dropped.as_ptr() != Arc::as_ptr(&self.dropped) {
            return Err(Error::argument("the snapshot belongs to another runtime"));
        }
        Ok(self.put(snapshot, Err(FAILED)))
    }

    fn put(
        &self,
        snapshot: &Snapshot,
        contents: Result<Box<Contents>, &'static str>,
    ) -> Result<Box<Contents>, &'static str> {
        std::mem::replace(&mut self.stored.borrow_mut()[snapshot.key], contents)
    }
}

pub fn new(kernel: &Kernel) -> Snapshot {
    kernel.snapshots.add()
}

pub fn take(kernel: &Kernel, snapshot: &Snapshot) -> Result<()> {
    let mut contents = kernel.snapshots.take_out(snapshot)?.unwrap_or_default();
    free_dropped(kernel);
    cleanup::forget_all_that_has_ended(kernel);

    let loss_count = match copy_languages(kernel, &mut contents) {
        Ok(loss_count) => loss_count,
        Err(error) => {
            discard(kernel, contents);
            return Err(error);
        }
    };
    contents.world.copy_from(&kernel.world);
    kernel.world.callables.take_snapshot(&mut contents.callables);
    kernel.objects.take_snapshot(&mut contents.objects);
    drop(kernel.snapshots.put(snapshot, Ok(contents)));

    if kernel.snapshots.loss_count.replace(loss_count) != loss_count && loss_count > 0 {
        name_losses(kernel);
    }
    Ok(())
}

/// Returns how many things they could not capture.
fn copy_languages(kernel: &Kernel, contents: &mut Contents) -> Result<usize> {
    let count = kernel.languages.ids().count();
    if contents.languages.len() != count {
        contents.languages = (0..count).map(|_| None).collect();
    }
    let mut loss_count = 0;
    for (id, copy) in kernel.languages.ids().zip(&mut contents.languages) {
        loss_count += kernel.with_state_of(id, |state| state.take_snapshot(copy))?;
    }
    Ok(loss_count)
}

#[cold]
fn name_losses(kernel: &Kernel) {
    let mut losses = worlds::find_losses(kernel).unwrap_or_else(|error| vec![error.to_string()]);
    let named = &mut *kernel.snapshots.named_losses.borrow_mut();
    losses.retain(|loss| named.len() < MOST_NAMED_LOSSES && named.insert(loss.clone()));
    worlds::warn_of_losses(
        kernel,
        "a snapshot cannot capture some things, and a restore leaves them as they are",
        &losses,
    );
}

pub fn restore(kernel: &Kernel, snapshot: &Snapshot) -> Result<()> {
    let refusal = |cause| Error::not_found(format!("the snapshot cannot be restored: {cause}"));
    let stored = kernel.snapshots.take_out(snapshot)?;
    let outcome = match &stored {
        Ok(contents) if contents.languages.len() == kernel.languages.ids().count() => {
            put_back(kernel, contents)
        }
        Ok(_) => Err(refusal(OLDER_THAN_CODE)),
        Err(cause) => Err(refusal(cause)),
    };
    drop(kernel.snapshots.put(snapshot, stored));
    outcome
}

fn put_back(kernel: &Kernel, contents: &Contents) -> Result<()> {
    cleanup::forget_all_that_has_ended(kernel);
    kernel.world.copy_from(&contents.world);
    kernel.world.callables.restore_snapshot(&contents.callables);
    kernel.objects.restore_snapshot(&contents.objects);
    pending::wake_again(kernel);
    for (id, copy) in kernel.languages.ids().zip(&contents.languages) {
        let Some(copy) = copy else { continue };
        kernel.with_state_of(id, |state| {
            state.restore_snapshot(&**copy);
            Ok(())
        })?;
    }
    Ok(())
}

/// Code is about to change, which no snapshot outlives.
pub fn invalidate_all(kernel: &Kernel) {
    let mut outdated = Vec::new();
    for stored in kernel.snapshots.stored.borrow_mut().values_mut() {
        outdated.extend(std::mem::replace(stored, Err(OLDER_THAN_CODE)));
    }
    for contents in outdated {
        discard(kernel, contents);
    }
    kernel.snapshots.loss_count.set(0);
    kernel.snapshots.named_losses.take();
}

/// Lets go of the contents of the snapshots that the engine has freed. No script may be running.
#[inline]
pub fn free_dropped(kernel: &Kernel) {
    if kernel.snapshots.dropped.has_keys.load(Relaxed) {
        free_each_dropped(kernel);
    }
}

#[cold]
fn free_each_dropped(kernel: &Kernel) {
    let dropped = &kernel.snapshots.dropped;
    dropped.has_keys.store(false, Relaxed);
    let keys = std::mem::take(&mut *dropped.keys.lock());
    for key in keys {
        let stored = kernel.snapshots.stored.borrow_mut().remove(key);
        if let Some(Ok(contents)) = stored {
            discard(kernel, contents);
        }
    }
}

fn discard(kernel: &Kernel, mut contents: Box<Contents>) {
    kernel.world.callables.unpin(&mut contents.callables);
    kernel.objects.let_go(&mut contents.objects);
    kernel.execution.callback_at_any_depth(|| drop(contents));
}
