//! Queued messages. Two queues take turns, so that what is sent during delivery waits for the next frame.

mod ledger;
mod overflow;
mod queue;

use super::{Author, Authors, Entity, NO_ENTITY, Result, Runtime, Slot, Symbol, Value};
use ledger::Load;
use queue::{Message, Method, Queue};
use std::cell::RefCell;

/// The part of the memory limit that one frame's messages may hold.
const SHARE_OF_MEMORY: usize = 4;
const LEAST_ROOM_IN_BYTES: usize = 1 << 20;
/// A script's broadcast counts as one message for this many instances: most will not have the method, and
/// passing one over is cheap.
const INSTANCES_PER_MESSAGE: usize = 4;
/// However large the world and small the limit, this many broadcasts fit an empty queue.
const FEWEST_BROADCASTS: usize = 16;

#[derive(Default)]
pub(super) struct Messages {
    filling: RefCell<Queue>,
    spare: RefCell<Queue>,
    /// Those whose flood was dropped during this delivery. The rest of what they sent is not delivered either.
    silenced: RefCell<Vec<Authors>>,
    everyone: RefCell<Vec<Slot>>,
}

impl Runtime {
    /// Queues a message for the entity's scripts. One to no entity goes nowhere. An error has `Status::Script`
    /// and no place.
    pub fn send(&self, entity: Entity, method: &str, args: &[Value]) -> Result<()> {
        if entity == NO_ENTITY { Ok(()) } else { self.enqueue(entity, method, args) }
    }

    /// Queues a message for every instance.
    pub fn broadcast(&self, method: &str, args: &[Value]) -> Result<()> {
        self.enqueue(NO_ENTITY, method, args)
    }

    fn enqueue(&self, to: Entity, name: &str, args: &[Value]) -> Result<()> {
        let sender = self.current_author();
        let room = self.message_room();
        let method = self.asked_symbol(name).map_or(Method::Name(name), Method::Symbol);
        let weight =
            if to == NO_ENTITY && sender != Author::Engine { self.broadcast_weight(room) } else { 1 };
        let message = Message { sender, to, method, args, weight };

        self.make_room_for(&message, room)?;
        self.messages.filling.borrow_mut().push(message, room);
        for arg in args {
            arg.for_each_function(&mut |function| drop(self.retain_function(function)));
        }
        Ok(())
    }

    fn message_room(&self) -> Load {
        let options = self.options();
        Load {
            count: options.messages,
            bytes: (options.memory_bytes / SHARE_OF_MEMORY).max(LEAST_ROOM_IN_BYTES),
        }
    }

    fn broadcast_weight(&self, room: Load) -> u32 {
        let weight = self.attached_count() / INSTANCES_PER_MESSAGE;
        weight.min(room.count / FEWEST_BROADCASTS).max(1) as u32
    }

    pub(super) fn deliver_messages(&self) {
        self.messages.silenced.borrow_mut().clear();
        if self.messages.filling.borrow().is_empty() {
            return;
        }
        let mut queue = self.messages.filling.replace(self.messages.spare.take());
        for message in queue.iter() {
            if !self.messages.silenced.borrow().iter().any(|senders| senders.include(message.sender)) {
                match message.method {
                    Method::Symbol(method) => self.deliver(message.to, method, message.args),
                    Method::Name(name) => {
                        self.with_symbol(name, |method| self.deliver(message.to, method, message.args))
                    }
                }
            }
            self.release_functions_in(message);
        }
        queue.clear();
        self.messages.spare.replace(queue);
    }

    fn deliver(&self, to: Entity, method: Symbol, args: &[Value]) {
        let deliver_to = |slots: &[Slot]| {
            for slot in slots {
                if self.ensure_created(*slot)
                    && let Err(error) = self.notify(*slot, method, args)
                {
                    self.fault(*slot, error);
                }
            }
        };
        if to == NO_ENTITY {
            let mut everyone = self.messages.everyone.take();
            self.list_everyone(&mut everyone);
            deliver_to(&everyone);
            self.messages.everyone.replace(everyone);
        } else {
            deliver_to(&self.instances_of(to));
        }
    }

    fn release_functions_in(&self, message: Message) {
        for arg in message.args {
            arg.for_each_function(&mut |function| drop(self.release_function(function)));
        }
    }

    /// In the order of a frame.
    fn list_everyone(&self, slots: &mut Vec<Slot>) {
        slots.clear();
        let scripts = self.scripts.borrow();
        scripts.frame_order.iter().for_each(|id| scripts[*id].roster.append_slots(slots));
        self.instances.borrow().newcomers.append_slots(slots);
    }
}
