//! What happens when the queue is full, and to the messages of a sender that has run away.
//!
//! Nothing here runs code of a script or the engine, since a script may be in the middle of sending.

use super::ledger::{FLOOD_SHARE, Load};
use super::queue::Message;
use crate::runtime::floods::LARGEST_BATCH;
use crate::runtime::runaways::Entry;
use crate::runtime::{Author, Authors, Error, Result, Runtime, ScriptId};

impl Runtime {
    /// Refuses the message if its own sender has filled the queue. If another has, that one faults in its place.
    pub(super) fn make_room_for(&self, message: &Message, room: Load) -> Result<()> {
        loop {
            let total = self.messages.filling.borrow().ledger.total_for(message.sender);
            let error = if total.count.saturating_add(message.weight as usize) > room.count {
                Error::script(format!("too many messages: the limit is {} for one frame", room.count))
            } else if total.bytes > room.bytes {
                Error::script(format!("too many messages: one frame's hold over {} bytes", room.bytes))
            } else {
                return Ok(());
            };
            let culprit = self.messages.filling.borrow().ledger.culprit(message.sender, message.load(), room);
            if culprit.include(message.sender) {
                self.note_refusal(message.sender);
                return Err(error);
            }
            self.fault_senders(culprit, error);
            self.drop_messages_of(culprit);
        }
    }

    /// They have returned from sending, so the error has a file but no line.
    fn fault_senders(&self, senders: Authors, mut error: Error) {
        let (script, slot) = match senders {
            Authors::One(author) => (author.script(), self.slot_of(author)),
            Authors::Script(script) => (script, None),
        };
        if let Some(script) = script.map(|script| self.script(script)) {
            (error.file, error.script) = (script.file, script.name.to_string());
        }
        match (senders, slot) {
            (Authors::One(author), Some(slot)) => {
                self.note_refusal(author);
                self.disable_for(Entry::Callback, &[slot], &error);
            }
            (Authors::Script(Some(script)), _) => {
                self.report_later(error.clone());
                self.set_bar(script, Entry::Callback, &error);
            }
            _ => self.report_later(error),
        }
    }

    /// The author has failed. A batch that it sent before an ordinary error is still delivered.
    pub(in crate::runtime) fn drop_message_flood_of(&self, author: Author, ran_away: bool) {
        let load = self.queued_by(Authors::One(author));
        let is_large = load.share_of(self.message_room()) >= FLOOD_SHARE;
        let is_flood = match load.count {
            0..=LARGEST_BATCH => is_large && self.was_refused(author),
            _ => is_large || ran_away,
        };
        if is_flood {
            self.drop_messages_of(Authors::One(author));
        }
    }

    /// All of the script's instances have been stopped.
    pub(in crate::runtime) fn drop_message_flood_of_script(&self, script: ScriptId) {
        let senders = Authors::Script(Some(script));
        if self.queued_by(senders).share_of(self.message_room()) >= FLOOD_SHARE {
            self.drop_messages_of(senders);
        }
    }

    fn queued_by(&self, senders: Authors) -> Load {
        self.messages.filling.borrow().ledger.load_of(senders)
    }

    fn drop_messages_of(&self, senders: Authors) {
        let mut dropped = 0;
        self.messages.filling.borrow_mut().remove(senders, self.message_room(), |message| {
            self.release_functions_in(message);
            dropped += 1;
        });
        if dropped == 0 {
            return;
        }
        self.messages.silenced.borrow_mut().push(senders);
        let sender = match senders {
            Authors::One(author) => self.describe_author(author),
            Authors::Script(Some(script)) => format!("'{}'", self.script(script).name),
            Authors::Script(None) => self.describe_author(Author::Engine),
        };
        self.warn_later(format!("a flood of {dropped} messages from {sender} is dropped"));
    }
}
