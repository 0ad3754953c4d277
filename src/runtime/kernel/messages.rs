//! Sending and delivering messages. Two queues take turns, so what is sent during a delivery waits for the next.

use super::{Kernel, calls, faults, lifecycle, message_floods};
use crate::runtime::base::{Entity, InstanceId, NO_ENTITY, Result};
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
    // These two are kept only for their memory.
    spare_queue: RefCell<MessageQueue>,
    spare_receivers: RefCell<Vec<InstanceId>>,
}

impl Delivery {
    pub fn silence(&self, senders: Authors) {
        self.silenced.borrow_mut().push(senders);
    }

    fn is_silenced(&self, sender: Author) -> bool {
        self.silenced.borrow().iter().any(|senders| senders.include(sender))
    }
}

/// Queues a message for the entity's scripts. One to no entity goes nowhere. An error has `Status::Script`, and no
/// place.
pub fn send(kernel: &Kernel, entity: Entity, method: &str, args: &[Value]) -> Result<()> {
    if entity == NO_ENTITY { Ok(()) } else { enqueue(kernel, entity, method, args) }
}

/// Queues a message for every instance.
pub fn broadcast(kernel: &Kernel, method: &str, args: &[Value]) -> Result<()> {
    enqueue(kernel, NO_ENTITY, method, args)
}

fn enqueue(kernel: &Kernel, to: Entity, name: &str, args: &[Value]) -> Result<()> {
    let sender = kernel.current_author();
    let room = room(kernel);
    let method = kernel.symbols.intern_if_room(name).map_or(MethodName::Text(name), MethodName::Symbol);
    let is_scripts_broadcast = to == NO_ENTITY && sender != Author::Engine;
    let weight = if is_scripts_broadcast { broadcast_weight(kernel, room) } else { 1 };
    let message = Message { sender, to, method, args, weight };

    message_floods::make_room_for(kernel, &message, room)?;
    kernel.world.messages.push(message, room);
    for arg in args {
        arg.for_each_function(&mut |function| {
            // A stale handle is an error for the receiver, if it calls that.
            let _ = kernel.world.callables.retain(function);
        });
    }
    Ok(())
}

/// How much the queue may hold.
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

    let mut queue = kernel.world.messages.take(delivery.spare_queue.take());
    for message in queue.iter() {
        if !delivery.is_silenced(message.sender) {
            let deliver_as = |method| deliver(kernel, message.to, method, message.args);
            match message.method {
                MethodName::Symbol(method) => deliver_as(method),
                MethodName::Text(name) => kernel.symbols.with_symbol(name, deliver_as),
            }
        }
        release_functions_in(kernel, message);
    }
    queue.clear();
    delivery.spare_queue.replace(queue);
}

fn deliver(kernel: &Kernel, to: Entity, method: Symbol, args: &[Value]) {
    if to != NO_ENTITY {
        deliver_to_each(kernel, &kernel.world.instances.on_entity(to), method, args);
        return;
    }
    let mut everyone = kernel.delivery.spare_receivers.take();
    kernel.world.instances.list_in_frame_order(&mut everyone);
    deliver_to_each(kernel, &everyone, method, args);
    kernel.delivery.spare_receivers.replace(everyone);
}

fn deliver_to_each(kernel: &Kernel, receivers: &[InstanceId], method: Symbol, args: &[Value]) {
    for &receiver in receivers {
        lifecycle::create_if_due(kernel, receiver);
        if !kernel.world.instances.is_live(receiver) {
            continue;
        }
        if let Err(error) = calls::notify(kernel, receiver, method, args) {
            faults::fault(kernel, receiver, error);
        }
    }
}

/// Undoes what `enqueue` retained.
pub(super) fn release_functions_in(kernel: &Kernel, message: Message) {
    for arg in message.args {
        arg.for_each_function(&mut |function| {
            // It fails only for a handle that was stale already.
            let _ = kernel.world.callables.release(function);
        });
    }
}
