//! Results that a host function has promised, and that the engine gives later.

use super::{Kernel, objects, references};
use crate::runtime::api::{Answer, EngineObject, Inbox, Ownership, PendingResult, Promise, PromiseCell};
use crate::runtime::base::{Error, LanguageId, Result, Status};
use crate::runtime::layout::ObjectType;
use crate::runtime::values::{ObjectId, Value, Values};
use crate::runtime::world::Awaited;
use bumpalo::Bump;
use foldhash::HashMap;
use std::cell::RefCell;
use std::ptr::NonNull;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct PendingResults {
    inbox: Arc<Inbox>,
    records: RefCell<HashMap<ObjectId, PendingRecord>>,
    /// Those that have been settled since a language asked to hear of that, oldest first.
    to_announce: RefCell<Vec<(LanguageId, ObjectId)>>,
}

#[derive(Default)]
struct PendingRecord {
    promise: PromiseCell,
    /// No value, or one.
    outcome: Option<Result<Values>>,
    was_read: bool,
    watcher: Option<LanguageId>,
}

/// A new pending result: the value for the script, the cell for the call's end to fill, and the engine's handle.
pub fn promise(kernel: &Kernel) -> Result<(Value<'static>, PromiseCell, PendingResult)> {
    let pending = &kernel.pending;
    let record = PendingRecord::default();
    // The cell's address is as good as any, and no other object has it.
    let address = NonNull::from(&*record.promise).cast();
    let object = EngineObject::opaque(ObjectType::pending()?, address);

    let (id, promise) = (object.id(), record.promise.clone());
    pending.records.borrow_mut().insert(id, record);
    // The engine holds it until it has settled it, so that a failure is heard of.
    let value = kernel.objects.add(object, Ownership::none());
    kernel.objects.retain(id)?;
    Ok((value, promise, PendingResult { id, inbox: Arc::downgrade(&pending.inbox) }))
}

/// Takes in what the engine has settled, and wakes the tasks that wait for it. No code of a script or the engine runs.
#[inline]
pub fn take_in_answers(kernel: &Kernel) {
    for (id, answer) in kernel.pending.inbox.take() {
        settle(kernel, id, answer);
    }
}

fn settle(kernel: &Kernel, id: ObjectId, answer: Result<Answer>) {
    let pending = &kernel.pending;
    let values = answer.and_then(|answer| values_of(kernel, answer));
    let mut records = pending.records.borrow_mut();
    let Some(record) = records.get_mut(&id) else { return };

    // The function may still be running, and be the cause of this look at the inbox. Its result is checked when read.
    if let Ok(values) = &values {
        references::retain_all(kernel, values.as_slice());
    }
    record.outcome = Some(values);
    pending.to_announce.borrow_mut().extend(record.watcher.map(|language| (language, id)));
    kernel.world.tasks.wake_waiters(Awaited::Result(id));
    kernel.objects.release(id);
}

fn values_of(kernel: &Kernel, answer: Answer) -> Result<Values> {
    match answer {
        Answer::Value(values) => references::check_known(kernel, values.as_slice()).map(|()| values),
        Answer::Object { ty, address, ownership } => {
            let pointer = NonNull::new(std::ptr::with_exposed_provenance_mut(address));
            objects::wrap(kernel, ty, pointer.expect("the C API refuses null"), ownership).map(Values::one)
        }
    }
}

/// `None` until the engine has settled it. Then it appends the result if there is one, or gives the engine's error.
pub fn read(kernel: &Kernel, id: ObjectId, out: &mut Values) -> Option<Result<()>> {
    take_in_answers(kernel);
    let mut records = kernel.pending.records.borrow_mut();
    let Some(record) = records.get_mut(&id) else {
        return Some(Err(Error::script(format!("a {} is nothing to wait for", id.ty().name))));
    };
    let (outcome, promise) = record.outcome.as_ref().zip(record.promise.get())?;
    record.was_read = true;

    let appended =
        outcome.as_ref().map_err(Error::clone).and_then(|values| append(promise, values.first(), out));
    Some(appended.map_err(|error| error.about(&promise.function).with_status(Status::Script)))
}

fn append(promise: &Promise, value: Value, out: &mut Values) -> Result<()> {
    let bad_result = |cause| Error::script(format!("bad result: {cause}"));
    match &promise.result {
        Some(ty) => out.push(ty.accept_in(value, &Bump::new()).map_err(bad_result)?),
        None if value == Value::Nil => {}
        None => return Err(bad_result(format!("expected none, got {}", value.type_name()))),
    }
    Ok(())
}

pub(super) fn is_settled(kernel: &Kernel, id: ObjectId) -> bool {
    take_in_answers(kernel);
    kernel.pending.records.borrow().get(&id).is_none_or(|record| record.outcome.is_some())
}

/// Has [`take_settled`] name it to this language, once the engine has settled it.
pub fn watch(kernel: &Kernel, language: LanguageId, id: ObjectId) {
    let pending = &kernel.pending;
    match pending.records.borrow_mut().get_mut(&id) {
        Some(record) if record.outcome.is_none() => record.watcher = Some(language),
        _ => pending.to_announce.borrow_mut().push((language, id)),
    }
}

pub fn take_settled(kernel: &Kernel, language: LanguageId) -> Vec<ObjectId> {
    let mut to_announce = kernel.pending.to_announce.borrow_mut();
    to_announce.extract_if(.., |(watcher, _)| *watcher == language).map(|(_, id)| id).collect()
}

/// Nobody holds this object any more. It may be of any kind.
pub(super) fn forget(kernel: &Kernel, id: ObjectId) {
    let Some(record) = kernel.pending.records.borrow_mut().remove(&id) else { return };
    match (record.outcome, record.promise.get()) {
        (Some(Ok(values)), _) => references::release_all(kernel, values.as_slice()),
        (Some(Err(error)), Some(promise)) if !record.was_read => {
            let function = &promise.function;
            kernel.reports.queue_warning(format!("{function} failed, and no script waited for it: {error}"));
        }
        _ => {}
    }
}
