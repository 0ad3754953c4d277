//! Sending and delivering messages. Two queues take turns, so what is sent during a delivery waits for the next.

use super::dispatch::{self, Gathered};
use super::profiling::Zone;
use super::{Kernel, message_floods, phases, references};
use crate::runtime::base::{Entity, Holder, NO_ENTITY, Result};
use crate::runtime::language::ExtraArguments;
use crate::runtime::registry::Symbol;
use crate::runtime::values::Value;
use crate::runtime::world::{Author, Authors, Message, MessageQueue, MethodName, QueueLoad};
use std::cell::RefCell;

/// One frame's messages may hold the memory limit divided by this.
const MEMORY_DIVISOR: usize = 4;
const LEAST_ROOM_IN_BYTES: usize = 1 << 20;
/// A script's broadcast counts as one message for this many instances: most will not have the method, and passing
/// one over is cheap.
const INSTANCES_PER_MESSAGE: usize = 4;
/// However many instances there are and however small the limit is, this many broadcasts fit an empty queue.
const FEWEST_BROADCASTS: usize = 16;

/// What a delivery needs besides the messages.
#[derive(Default)]
pub(super) struct Delivery {
    /// The senders whose flood was dropped during this delivery. The rest of what they sent is dropped too.
    silenced: RefCell<Vec<Authors>>,
    /// It is kept only for its memory.
    spare_queue: RefCell<MessageQueue>,
}

impl Delivery {
    pub fn silence(&self, senders: Authors) {
        self.silenced.borrow_mut().push(senders);
    }

    #[inline]
    fn is_silenced(&self, sender: Author) -> bool {
        self.silenced.borrow().iter().any(|senders| senders.include(sender))
    }
}

/// Queues a message for the entity's scripts. One to no entity goes nowhere. An error has `Status::Script`, and no
/// place.
#[inline]
pub fn send(kernel: &Kernel, entity: Entity, method: &str, args: &[Value]) -> Result<()> {
    if entity == NO_ENTITY { Ok(()) } else { enqueue_by_name(kernel, entity, method, args) }
}

/// The same with a permanent symbol.
#[inline(always)]
pub fn send_known(kernel: &Kernel, entity: Entity, method: Symbol, args: &[Value]) -> Result<()> {
    if entity == NO_ENTITY { Ok(()) } else { enqueue(kernel, entity, MethodName::Symbol(method), args) }
}

/// Queues a message for every instance.
pub fn broadcast(kernel: &Kernel, method: &str, args: &[Value]) -> Result<()> {
    enqueue_by_name(kernel, NO_ENTITY, method, args)
}

fn enqueue_by_name(kernel: &Kernel, to: Entity, name: &str, args: &[Value]) -> Result<()> {
    let method = kernel.symbols.intern_if_room(name).map_or(MethodName::Text(name), MethodName::Symbol);
    enqueue(kernel, to, method, args)
}

#[inline(always)]
fn enqueue(kernel: &Kernel, to: Entity, method: MethodName, args: &[Value]) -> Result<()> {
    let sender = kernel.current_author();
    let room = room(kernel);
    let is_scripts_broadcast = to == NO_ENTITY && sender != Author::Engine;
    let weight = if is_scripts_broadcast { broadcast_weight(kernel, room) } else { 1 };
    let message = Message { sender, to, method, args, weight };

    message_floods::make_room_for(kernel, &message, room)?;
    kernel.world.messages.push(message, room);
    references::retain_all(kernel, args, Holder::World);
    Ok(())
}

/// How much the queue may hold.
#[inline]
pub(super) fn room(kernel: &Kernel) -> QueueLoad {
    let limits = kernel.limits.get();
    QueueLoad {
        count: limits.messages,
        bytes: (limits.memory_bytes / MEMORY_DIVISOR).max(LEAST_ROOM_IN_BYTES),
    }
}

fn broadcast_weight(kernel: &Kernel, room: QueueLoad) -> u32 {
    let weight = kernel.world.instances.attached_count() / INSTANCES_PER_MESSAGE;
    weight.min(room.count / FEWEST_BROADCASTS).max(1) as u32
}

/// Delivers all that is queued. It is a part of each frame.
pub fn deliver_all(kernel: &Kernel) {
    let delivery = &kernel.delivery;
    delivery.silenced.borrow_mut().clear();
    if kernel.world.messages.is_empty() {
        return;
    }

    let _zone = kernel.zone(Zone::Messages);
    let mut queue = kernel.world.messages.take(delivery.spare_queue.take());
    deliver_queue(kernel, &queue);
    references::release_all(kernel, queue.all_arguments(), Holder::World);
    queue.clear();
    delivery.spare_queue.replace(queue);
}

fn deliver_queue<'a>(kernel: &Kernel, queue: &'a MessageQueue) {
    let gather = |index, gathered: &mut Gathered<'a>| match queue.get(index) {
        message if kernel.delivery.is_silenced(message.sender) => true,
        Message { to: NO_ENTITY, .. } | Message { method: MethodName::Text(_), .. } => false,
        Message { to, method: MethodName::Symbol(method), args, .. } => {
            gathered.add_entity(kernel, to, method, args)
        }
    };
    let run_alone = |index| deliver(kernel, queue.get(index));
    dispatch::run_items(kernel, queue.len(), ExtraArguments::Refused, gather, run_alone);
}

fn deliver(kernel: &Kernel, message: Message) {
    if kernel.delivery.is_silenced(message.sender) {
        return;
    }
    let deliver_as = |method| match message.to {
        NO_ENTITY => phases::run_on_all(kernel, method, message.args, ExtraArguments::Refused),
        entity => dispatch::run_on_entity(kernel, entity, method, message.args, ExtraArguments::Refused),
    };
    match message.method {
        MethodName::Symbol(method) => deliver_as(method),
        MethodName::Text(name) => kernel.symbols.with_symbol(name, deliver_as),
    }
}
