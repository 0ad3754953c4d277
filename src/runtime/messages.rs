//! Queued messages. Two queues take turns, so that what is sent during delivery waits for the next frame.

use super::{Entity, Error, NO_ENTITY, Result, Runtime, Slot, Symbol, Value, Values};
use std::cell::RefCell;
use std::ops::Range;

/// The part of the memory limit that one frame's messages may hold.
const SHARE_OF_MEMORY: usize = 4;

#[derive(Default)]
pub(super) struct Messages {
    filling: RefCell<Queue>,
    spare: RefCell<Queue>,
    everyone: RefCell<Vec<Slot>>,
}

#[derive(Default)]
struct Queue {
    messages: Vec<Message>,
    args: Values,
}

struct Message {
    /// `NO_ENTITY` is every entity.
    to: Entity,
    method: Symbol,
    args: Range<usize>,
}

impl Runtime {
    /// Queues a message for the entity's scripts. One to no entity goes nowhere. An error has `Status::Script`
    /// and no place.
    pub fn send(&self, entity: Entity, method: Symbol, args: &[Value]) -> Result<()> {
        if entity == NO_ENTITY { Ok(()) } else { self.enqueue(entity, method, args) }
    }

    /// Queues a message for every instance.
    pub fn broadcast(&self, method: Symbol, args: &[Value]) -> Result<()> {
        self.enqueue(NO_ENTITY, method, args)
    }

    fn enqueue(&self, to: Entity, method: Symbol, args: &[Value]) -> Result<()> {
        let queue = &mut *self.messages.filling.borrow_mut();
        let (most, most_bytes) = (self.options().messages, self.options().memory_bytes / SHARE_OF_MEMORY);
        if queue.messages.len() >= most {
            return Err(Error::script(format!("too many messages: the limit is {most} for one frame")));
        } else if queue.args.bytes() > most_bytes.max(1 << 20) {
            return Err(Error::script(format!(
                "too many messages: one frame's hold over {most_bytes} bytes"
            )));
        }
        let start = queue.args.len();
        queue.args.extend(args);
        queue.messages.push(Message { to, method, args: start..queue.args.len() });
        args.iter()
            .for_each(|arg| arg.for_each_function(&mut |function| drop(self.retain_function(function))));
        Ok(())
    }

    pub(super) fn deliver_messages(&self) {
        if self.messages.filling.borrow().messages.is_empty() {
            return;
        }
        let mut queue = self.messages.filling.replace(self.messages.spare.take());
        for Message { to, method, args } in queue.messages.drain(..) {
            let args = &queue.args.as_slice()[args];
            let deliver = |slot: &Slot| {
                if self.ensure_created(*slot)
                    && let Err(error) = self.notify(*slot, method, args)
                {
                    self.fault(*slot, error);
                }
            };
            if to == NO_ENTITY {
                let mut everyone = self.messages.everyone.borrow_mut();
                self.list_everyone(&mut everyone);
                everyone.iter().for_each(deliver);
            } else {
                self.instances_of(to).iter().for_each(deliver);
            }
            args.iter()
                .for_each(|arg| arg.for_each_function(&mut |function| drop(self.release_function(function))));
        }
        queue.args.clear();
        self.messages.spare.replace(queue);
    }

    /// In the order of a frame.
    fn list_everyone(&self, slots: &mut Vec<Slot>) {
        slots.clear();
        let scripts = self.scripts.borrow();
        scripts.frame_order.iter().for_each(|id| scripts[*id].roster.append_slots(slots));
        self.instances.borrow().newcomers.append_slots(slots);
    }
}
