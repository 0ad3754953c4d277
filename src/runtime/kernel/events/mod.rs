//! Events: subscribing, and emitting.
//!
//! An emit calls the listeners at once, oldest first and the engine's before the scripts'. Each is a callback of its
//! own, so its fault is its instance's and not the emitter's.

mod engine_listeners;
mod names;

pub use engine_listeners::{EngineListener, EngineListeners, Subscription};
pub(super) use names::EventNames;
pub use names::{declare, find, note_declared};

use super::dispatch::{self, Callee, Gathered};
use super::{Kernel, faults, functions, lifecycle, waits};
use crate::runtime::base::{
    Callable, Error, EventId, Holder, InstanceId, LanguageId, LanguageToken, Result, SourceId, Status,
};
use crate::runtime::language::ExtraArguments;
use crate::runtime::values::Value;
use crate::runtime::world::{Awaited, LifeStage, Listener, ListenerOwner, ListenerTarget, Readiness};
use bumpalo::Bump;
use smallvec::SmallVec;

/// Far above real use. A listener of a function that exists takes no memory of a script's heap.
const MOST_LISTENERS: usize = 2_000_000;

/// Subscribing again with the same owner and target changes nothing. See `Services::subscribe` for `name`.
pub fn subscribe(
    kernel: &Kernel,
    language: LanguageId,
    event: &str,
    owner: ListenerOwner,
    target: ListenerTarget,
    name: &str,
) -> Result<()> {
    let event = find(kernel, event)?;
    if kernel.world.listeners.count() >= MOST_LISTENERS {
        kernel.recent.record_refusal(kernel.current_author());
        return Err(Error::script(format!("too many listeners: the limit is {MOST_LISTENERS}")));
    }
    let precedes_creation = match (owner, target) {
        // It would never hear anything, and nothing would end it.
        (ListenerOwner::Instance(instance), _) if !kernel.world.instances.is_attached(instance) => {
            return Ok(());
        }
        (ListenerOwner::Instance(instance), _) => {
            kernel.world.instances.with(instance, |record| record.stage == LifeStage::Attached)
        }
        (_, ListenerTarget::Function(_)) => false,
        (_, ListenerTarget::Method(_)) => {
            return Err(Error::script("only an instance can listen with a method"));
        }
    };
    add_listener(kernel, event, Listener { owner, target, language, token: None, precedes_creation }, name)
}

/// Retains the listener's function, and finds its token.
pub(super) fn add_listener(
    kernel: &Kernel,
    event: EventId,
    mut listener: Listener,
    name: &str,
) -> Result<()> {
    if let ListenerTarget::Function(function) = listener.target {
        kernel.world.callables.retain(function, Holder::World)?;
        if let ListenerOwner::Instance(instance) = listener.owner
            && kernel.world.instances.info(instance).language == listener.language
        {
            listener.token = kernel.world.callables.token_of_own(function, listener.language, instance);
        }
    }
    if !kernel.world.listeners.add(event, listener, name) {
        release(kernel, [listener]);
    }
    Ok(())
}

/// With no target, ends all of the owner's listeners of the event. Returns whether there was any.
pub fn unsubscribe(
    kernel: &Kernel,
    event: &str,
    owner: ListenerOwner,
    target: Option<ListenerTarget>,
) -> Result<bool> {
    let event = find(kernel, event)?;
    let listeners = &kernel.world.listeners;
    let ended = match target {
        Some(target) => Vec::from_iter(listeners.remove(event, owner, target)),
        None => listeners.remove_where(owner, |other, _| other == event),
    };
    let had_any = !ended.is_empty();
    release(kernel, ended);
    Ok(had_any)
}

pub fn end_listeners_of(kernel: &Kernel, instance: InstanceId) {
    release(kernel, kernel.world.listeners.remove_where(ListenerOwner::Instance(instance), |_, _| true));
}

pub fn end_listeners_of_file(kernel: &Kernel, file: SourceId) {
    release(kernel, kernel.world.listeners.remove_where(ListenerOwner::File(file), |_, _| true));
}

/// The instance is about to get `OnCreate` again, which will subscribe as it did before.
pub fn end_listeners_since_creation(kernel: &Kernel, instance: InstanceId) {
    let owner = ListenerOwner::Instance(instance);
    release(kernel, kernel.world.listeners.remove_where(owner, |_, listener| !listener.precedes_creation));
}

/// A reload has removed the function that some of an instance's listeners call. They end, with a warning.
pub fn end_lost_listeners(kernel: &Kernel, instance: InstanceId, token: LanguageToken) {
    let is_lost = |event, listener: &Listener| {
        let is_lost = listener.token == Some(token);
        if is_lost {
            warn_of_loss(kernel, event, ListenerOwner::Instance(instance));
        }
        is_lost
    };
    release(kernel, kernel.world.listeners.remove_where(ListenerOwner::Instance(instance), is_lost));
}

fn warn_of_loss(kernel: &Kernel, event: EventId, owner: ListenerOwner) {
    let event = kernel.event_names.name(event);
    let whose = match owner {
        ListenerOwner::Instance(instance) => {
            format!(" in '{}'", kernel.scripts.name(kernel.world.instances.info(instance).script))
        }
        _ => String::new(),
    };
    kernel
        .reports
        .queue_warning_once(format!("a listener of {event}{whose} has ended, since its function is gone"));
}

/// Lets go of listeners that have ended.
pub fn release(kernel: &Kernel, ended: impl IntoIterator<Item = Listener>) {
    for listener in ended {
        kernel.execution.interrupt_lists();
        if let ListenerTarget::Function(function) = listener.target {
            // It fails only once the runtime is being freed.
            let _ = kernel.world.callables.release(function, Holder::World);
        }
    }
}

/// An error says that the arguments do not fit the event, or that calls are nested too deeply.
pub fn emit(kernel: &Kernel, event: &str, args: &[Value]) -> Result<()> {
    let event = find(kernel, event)?;
    let signature = kernel.event_names.signature(event);
    let arena = Bump::new();
    let mut exact = SmallVec::new();
    let args = match &signature {
        Some(signature) => {
            let conformed = signature.conform_arguments(args, &arena, &mut exact);
            conformed.map_err(|error| error.with_status(Status::Argument))?;
            exact.as_slice()
        }
        None => args,
    };
    // A listener that could not even be entered would take the blame for its emitter's recursion.
    kernel.execution.check_room()?;

    waits::wake_with(kernel, Awaited::Event(event), args);
    for listener in kernel.engine_listeners.of(event) {
        kernel.execution.in_engine(|| listener(args));
    }
    kernel.execution.paying_for_callbacks(|| call_listeners(kernel, event, args));
    Ok(())
}

fn call_listeners<'a>(kernel: &Kernel, event: EventId, args: &'a [Value<'a>]) {
    let listeners = &kernel.world.listeners;
    let gather = |position, gathered: &mut Gathered<'a>| {
        let Some(listener) = listeners.at(event, position) else { return true };
        let Some((instance, callee)) = as_listed_call(listener) else { return false };
        gathered.add(instance, kernel.world.instances.readiness(instance), callee, args)
    };
    let run_alone = |position| {
        let Some(listener) = listeners.at(event, position) else { return };
        match (as_listed_call(listener), listener.target) {
            (Some((instance, callee)), _) => {
                dispatch::run_one(kernel, instance, callee, args, ExtraArguments::Dropped)
            }
            (None, ListenerTarget::Function(function)) => {
                call_by_handle(kernel, event, listener, function, args)
            }
            (None, ListenerTarget::Method(_)) => unreachable!("only an instance listens with a method"),
        }
    };
    listeners.while_emitting(event, |positions| {
        dispatch::run_items(kernel, positions, ExtraArguments::Dropped, gather, run_alone);
    });
}

#[inline(always)]
fn as_listed_call(listener: Listener) -> Option<(InstanceId, Callee)> {
    let ListenerOwner::Instance(instance) = listener.owner else { return None };
    match listener.target {
        ListenerTarget::Method(method) => Some((instance, Callee::Method(method))),
        ListenerTarget::Function(_) => Some((instance, Callee::Function(listener.token?))),
    }
}

/// For a listener that has no instance, or whose function is not its instance's own.
fn call_by_handle(kernel: &Kernel, event: EventId, listener: Listener, function: Callable, args: &[Value]) {
    let instance = if let ListenerOwner::Instance(instance) = listener.owner { Some(instance) } else { None };
    if let Some(instance) = instance {
        if kernel.world.instances.readiness(instance) == Readiness::AwaitsCreation {
            lifecycle::create_if_due(kernel, instance);
        }
        if !matches!(kernel.world.instances.readiness(instance), Readiness::Ready(_)) {
            return;
        }
    }

    let Err(error) = functions::invoke_as(kernel, instance, function, args) else { return };
    if error.status == Status::Timeout {
        kernel.execution.excuse_payer();
    }
    let must_end = error.status == Status::NotFound || (instance.is_none() && error.is_runaway());
    if must_end {
        release(kernel, kernel.world.listeners.remove(event, listener.owner, listener.target));
    }
    match instance {
        _ if error.status == Status::NotFound => warn_of_loss(kernel, event, listener.owner),
        Some(instance) => faults::fault(kernel, instance, error),
        None if must_end => kernel.report(&error),
        None => faults::report_unless_repeated(kernel, None, error),
    }
}
