//! The messages that wait for the next delivery.

mod ledger;
mod queue;

pub use ledger::{FLOOD_SHARE, QueueLoad};
pub use queue::{Message, MessageQueue, MethodName};

use super::{Author, Authors};
use std::cell::RefCell;

/// In these methods, `room` is how much the queue may hold.
#[derive(Default)]
pub struct Messages(pub(super) RefCell<MessageQueue>);

impl Messages {
    /// Shows each message to `visit`, which must not call anything else here.
    pub fn for_each(&self, visit: impl FnMut(Message)) {
        self.0.borrow().iter().for_each(visit);
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// Queues a copy. The caller has made sure that it fits.
    #[inline(always)]
    pub fn push(&self, message: Message, room: QueueLoad) {
        self.0.borrow_mut().push(message, room);
    }

    /// Takes the queue for delivery, and leaves `empty` in its place.
    pub fn take(&self, empty: MessageQueue) -> MessageQueue {
        self.0.replace(empty)
    }

    /// Takes these senders' messages out, gives their memory back, and returns how many there were. Each is shown
    /// to `on_drop` first, which must not call anything else here.
    pub fn drop_from(&self, senders: Authors, room: QueueLoad, mut on_drop: impl FnMut(Message)) -> usize {
        let all = self.0.take();
        let mut kept = self.0.borrow_mut();
        let mut dropped = 0;
        for message in all.iter() {
            if senders.include(message.sender) {
                on_drop(message);
                dropped += 1;
            } else {
                kept.push(message, room);
            }
        }
        dropped
    }

    /// All that is in the part of the queue that this sender uses.
    #[inline]
    pub fn total_for(&self, sender: Author) -> QueueLoad {
        self.0.borrow().ledger.total_for(sender)
    }

    pub fn load_of(&self, senders: Authors) -> QueueLoad {
        self.0.borrow().ledger.load_of(senders)
    }

    /// Who has filled the queue in which this message finds no room.
    pub fn culprit(&self, message: &Message, room: QueueLoad) -> Authors {
        self.0.borrow().ledger.culprit(message.sender, message.load(), room)
    }
}
