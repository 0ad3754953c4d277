//! What happens when the message queue is full, and to the messages of a sender that has run away.
//!
//! Nothing here runs code of a script or the engine, since a script may be in the middle of sending.

use super::floods::{LARGEST_BATCH, describe_author};
use super::{Kernel, faults, messages, references, runaways, scripts};
use crate::runtime::base::{Error, Holder, Result, ScriptId};
use crate::runtime::world::{Author, Authors, EntryPoint, FLOOD_SHARE, Message, QueueLoad};

/// Refuses the message if its own sender has filled the queue. If another has, that one faults in its place.
#[inline(always)]
pub(super) fn make_room_for(kernel: &Kernel, message: &Message, room: QueueLoad) -> Result<()> {
    let queued = kernel.world.messages.total_for(message.sender);
    if fits_by_count(queued, message, room) && queued.bytes <= room.bytes {
        return Ok(());
    }
    drop_floods(kernel, *message, room)
}

#[inline(always)]
fn fits_by_count(queued: QueueLoad, message: &Message, room: QueueLoad) -> bool {
    queued.count.saturating_add(message.weight as usize) <= room.count
}

#[cold]
fn drop_floods(kernel: &Kernel, message: Message, room: QueueLoad) -> Result<()> {
    while let Err(error) = check_fits(kernel, &message, room) {
        let culprit = kernel.world.messages.culprit(&message, room);
        if culprit.include(message.sender) {
            kernel.recent.record_refusal(message.sender);
            return Err(error);
        }
        fault_senders(kernel, culprit, error);
        drop_messages_of(kernel, culprit);
    }
    Ok(())
}

fn check_fits(kernel: &Kernel, message: &Message, room: QueueLoad) -> Result<()> {
    let queued = kernel.world.messages.total_for(message.sender);
    if !fits_by_count(queued, message, room) {
        return Err(Error::script(format!("too many messages: the limit is {} for one frame", room.count)));
    }
    if queued.bytes > room.bytes {
        return Err(Error::script(format!("too many messages: one frame's hold over {} bytes", room.bytes)));
    }
    Ok(())
}

/// They have returned from sending, so the error has a file but no line.
#[cold]
fn fault_senders(kernel: &Kernel, senders: Authors, mut error: Error) {
    if let Some(script) = senders.script() {
        let script = scripts::describe(kernel, script);
        error.file = script.file;
        error.script = script.name.to_string();
    }
    match senders {
        Authors::One(author) if let Some(instance) = kernel.attached_instance(author) => {
            kernel.recent.record_refusal(author);
            faults::disable_and_queue_report(kernel, &[instance], EntryPoint::Callback, &error);
        }
        Authors::Script(Some(script)) => {
            kernel.reports.queue_error(error.clone());
            runaways::bar(kernel, script, EntryPoint::Callback, &error);
        }
        _ => kernel.reports.queue_error(error),
    }
}

/// The author has failed. A batch that it sent before an ordinary error is still delivered.
pub(super) fn drop_flood_of(kernel: &Kernel, author: Author, ran_away: bool) {
    let queued = kernel.world.messages.load_of(Authors::One(author));
    let is_large_share = queued.share_of(messages::room(kernel)) >= FLOOD_SHARE;
    let is_flood = if queued.count > LARGEST_BATCH {
        is_large_share || ran_away
    } else {
        is_large_share && kernel.recent.was_refused(author)
    };
    if is_flood {
        drop_messages_of(kernel, Authors::One(author));
    }
}

/// All of the script's instances have been stopped.
pub(super) fn drop_flood_of_script(kernel: &Kernel, script: ScriptId) {
    let senders = Authors::Script(Some(script));
    if kernel.world.messages.load_of(senders).share_of(messages::room(kernel)) >= FLOOD_SHARE {
        drop_messages_of(kernel, senders);
    }
}

#[cold]
fn drop_messages_of(kernel: &Kernel, senders: Authors) {
    let release = |message: Message| references::release_all(kernel, message.args, Holder::World);
    let dropped = kernel.world.messages.drop_from(senders, messages::room(kernel), release);
    if dropped == 0 {
        return;
    }
    kernel.delivery.silence(senders);
    kernel.execution.interrupt_lists();

    let sender = match senders {
        Authors::One(author) => describe_author(kernel, author),
        Authors::Script(Some(script)) => format!("'{}'", kernel.scripts.name(script)),
        Authors::Script(None) => describe_author(kernel, Author::Engine),
    };
    kernel.reports.queue_warning(format!("a flood of {dropped} messages from {sender} is dropped"));
}
