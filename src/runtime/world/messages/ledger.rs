//! Who has how much in the message queue, so that a full queue is the fault of whoever filled it.

use crate::runtime::base::ScriptId;
use crate::runtime::world::{Author, Authors, clone_by_fields};
use foldhash::HashMap;

/// An amount of the queue.
#[derive(Clone, Copy, Default)]
pub struct QueueLoad {
    /// Messages, where a broadcast may count as many.
    pub count: usize,
    pub bytes: usize,
}

impl QueueLoad {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.bytes += other.bytes;
    }

    /// The part of the room that this takes, by whichever measure is the tighter.
    pub fn share_of(self, room: Self) -> f64 {
        f64::max(self.count as f64 / room.count as f64, self.bytes as f64 / room.bytes as f64)
    }
}

/// A sender with this share of the room has flooded it by itself.
pub const FLOOD_SHARE: f64 = 1.0 / 16.0;

#[derive(Default)]
pub struct Ledger {
    /// The engine's own messages have as much room again, so that neither side can crowd the other out.
    engine: QueueLoad,
    scripts: QueueLoad,
    by_sender: HashMap<Author, QueueLoad>,
    by_script: HashMap<Option<ScriptId>, ScriptLoad>,
}

clone_by_fields!(Ledger { engine, scripts, by_sender, by_script });

/// What all the instances of one script have queued.
#[derive(Clone)]
struct ScriptLoad {
    load: QueueLoad,
    largest_sender: Author,
    largest_share: f64,
    /// How many scripts had sent something before this one did.
    arrival: usize,
}

impl Ledger {
    #[inline(always)]
    pub fn charge(&mut self, sender: Author, load: QueueLoad, room: QueueLoad) {
        if sender == Author::Engine {
            self.engine.add(load);
        } else {
            self.charge_script(sender, load, room);
        }
    }

    fn charge_script(&mut self, sender: Author, load: QueueLoad, room: QueueLoad) {
        self.scripts.add(load);
        let own = self.by_sender.entry(sender).or_default();
        own.add(load);
        let share = own.share_of(room);

        let arrival = self.by_script.len();
        let nothing_yet =
            ScriptLoad { load: QueueLoad::default(), largest_sender: sender, largest_share: 0.0, arrival };
        let script = self.by_script.entry(sender.script()).or_insert(nothing_yet);
        script.load.add(load);
        if share > script.largest_share {
            script.largest_sender = sender;
            script.largest_share = share;
        }
    }

    /// All that is in the part of the queue which this sender uses.
    pub fn total_for(&self, sender: Author) -> QueueLoad {
        if sender == Author::Engine { self.engine } else { self.scripts }
    }

    pub fn load_of(&self, senders: Authors) -> QueueLoad {
        let load = match senders {
            Authors::One(sender) => self.by_sender.get(&sender).copied(),
            Authors::Script(script) => self.by_script.get(&script).map(|script| script.load),
        };
        load.unwrap_or_default()
    }

    /// Who has filled the queue that `sender` finds full, as it is about to add `load`. That is the script with the
    /// most in it, or the one instance of that script which has made a flood by itself. A tie goes to the sender.
    pub fn culprit(&self, sender: Author, load: QueueLoad, room: QueueLoad) -> Authors {
        let the_sender = Authors::One(sender);
        let senders_script = Authors::Script(sender.script());
        if sender == Author::Engine {
            return the_sender;
        }
        let share_with_new_load = |senders| {
            let mut total = self.load_of(senders);
            total.add(load);
            total.share_of(room)
        };

        let share_of = |script: &ScriptLoad| script.load.share_of(room);
        let largest = (self.by_script.values())
            .max_by(|a, b| share_of(a).total_cmp(&share_of(b)).then(a.arrival.cmp(&b.arrival)));
        let larger_than_own =
            largest.filter(|largest| share_of(largest) > share_with_new_load(senders_script));
        let Some(script) = larger_than_own.or(self.by_script.get(&sender.script())) else {
            return the_sender;
        };

        if script.largest_share < FLOOD_SHARE {
            return Authors::Script(script.largest_sender.script());
        }
        let sender_is_largest = senders_script.include(script.largest_sender)
            && share_with_new_load(the_sender) >= script.largest_share;
        if sender_is_largest { the_sender } else { Authors::One(script.largest_sender) }
    }

    pub fn clear(&mut self) {
        self.engine = QueueLoad::default();
        self.scripts = QueueLoad::default();
        self.by_sender.clear();
        self.by_script.clear();
    }
}
