//! Results that a host function has promised, and that the engine gives later.

use super::{Kernel, objects, references};
use crate::runtime::api::{
    Answer, EngineObject, Inbox, Ownership, PendingResult, Promise, PromiseCell, Type,
};
use crate::runtime::base::{Error, Holder, LanguageId, Result, Status};
use crate::runtime::layout::ObjectType;
use crate::runtime::values::{ObjectId, Value, Values};
use crate::runtime::world::Awaited;
use bumpalo::Bump;
use foldhash::HashMap;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct PendingResults {
    inbox: Arc<Inbox>,
    records: RefCell<HashMap<ObjectId, PendingRecord>>,
    /// Those that have been settled since a language asked to hear of that, oldest first.
    to_announce: RefCell<Vec<(LanguageId, ObjectId)>>,
    /// Whether a restore may have brought back tasks that wait for results which have been settled.
    must_wake_again: Cell<bool>,
    /// Those that a save has taken in, oldest first. Their tasks wake when they would have without it.
    taken_in_early: RefCell<Vec<ObjectId>>,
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
    kernel.objects.retain(id, Holder::Other)?;
    Ok((value, promise, PendingResult { id, inbox: Arc::downgrade(&pending.inbox) }))
}

/// Takes in what the engine has settled, and wakes the tasks that wait for it. No code of a script or the engine runs.
#[inline]
pub fn take_in_answers(kernel: &Kernel) {
    if !kernel.pending.taken_in_early.borrow().is_empty() {
        for id in kernel.pending.taken_in_early.take() {
            kernel.world.tasks.wake_waiters(Awaited::Result(id));
        }
    }
    for (id, answer) in kernel.pending.inbox.take() {
        settle(kernel, id, answer);
        kernel.world.tasks.wake_waiters(Awaited::Result(id));
    }
}

/// The same for a save, which must not change the world.
pub(super) fn take_in_without_waking(kernel: &Kernel) {
    for (id, answer) in kernel.pending.inbox.take() {
        settle(kernel, id, answer);
        kernel.pending.taken_in_early.borrow_mut().push(id);
    }
}

/// The world has been restored. What the engine has settled stays so, and the next frame wakes those who wait for it.
pub(super) fn wake_again(kernel: &Kernel) {
    kernel.pending.must_wake_again.set(true);
}

/// The same as [`take_in_answers`], at the start of a frame.
#[inline]
pub fn begin_frame(kernel: &Kernel) {
    if kernel.pending.must_wake_again.take() {
        wake_waiters_of_settled(kernel);
    }
    take_in_answers(kernel);
}

fn wake_waiters_of_settled(kernel: &Kernel) {
    if kernel.pending.records.borrow().is_empty() {
        return;
    }
    for awaited in kernel.world.tasks.all_awaited() {
        if matches!(awaited, Awaited::Result(id) if is_settled(kernel, id)) {
            kernel.world.tasks.wake_waiters(awaited);
        }
    }
}

fn settle(kernel: &Kernel, id: ObjectId, answer: Result<Answer>) {
    let pending = &kernel.pending;
    let values = answer.and_then(|answer| values_of(kernel, answer));
    let mut records = pending.records.borrow_mut();
    let Some(record) = records.get_mut(&id) else { return };

    // The function may still be running, and be the cause of this look at the inbox. Its result is checked when read.
    if let Ok(values) = &values {
        references::retain_all(kernel, values.as_slice(), Holder::Other);
    }
    record.outcome = Some(values);
    pending.to_announce.borrow_mut().extend(record.watcher.map(|language| (language, id)));
    kernel.objects.release(id, Holder::Other);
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

/// For a saved world: the name of the function that has promised a result, and what reading that would give.
pub(super) fn peek(kernel: &Kernel, id: ObjectId) -> (String, Option<Result<Values>>) {
    let records = kernel.pending.records.borrow();
    let Some((record, promise)) = records.get(&id).and_then(|record| Some((record, record.promise.get()?)))
    else {
        return (String::new(), None);
    };
    let outcome = record.outcome.as_ref().map(|outcome| {
        let mut values = Values::default();
        append(promise, outcome.as_ref().map_err(Error::clone)?.first(), &mut values).map(|()| values)
    });
    (promise.function.clone(), outcome)
}

/// A result of a saved world. The engine knows nothing of it, so nobody holds it, and its failure is no news.
pub(super) fn add_loaded(kernel: &Kernel) -> Result<Value<'static>> {
    let (value, _, PendingResult { id, .. }) = promise(kernel)?;
    kernel.objects.release(id, Holder::Other);
    kernel.pending.records.borrow_mut().entry(id).and_modify(|record| record.was_read = true);
    Ok(value)
}

pub(super) fn settle_loaded(kernel: &Kernel, id: ObjectId, function: &str, outcome: Result<Values>) {
    let mut records = kernel.pending.records.borrow_mut();
    let Some(record) = records.get_mut(&id) else { return };
    let mut result = None;
    if let Ok(values) = &outcome {
        references::retain_all(kernel, values.as_slice(), Holder::Other);
        result = (!values.is_empty()).then(|| Arc::new(Type::Any));
    }
    record.promise.get_or_init(|| Promise { function: function.to_owned(), result });
    record.outcome = Some(outcome);
}

/// Nobody holds this object any more. It may be of any kind.
pub(super) fn forget(kernel: &Kernel, id: ObjectId) {
    let Some(record) = kernel.pending.records.borrow_mut().remove(&id) else { return };
    match (record.outcome, record.promise.get()) {
        (Some(Ok(values)), _) => references::release_all(kernel, values.as_slice(), Holder::Other),
        (Some(Err(error)), Some(promise)) if !record.was_read => {
            let function = &promise.function;
            kernel.reports.queue_warning(format!("{function} failed, and no script waited for it: {error}"));
        }
        _ => {}
    }
}
