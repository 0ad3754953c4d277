//! Who has how much in the message queue, so that a full queue is the fault of whoever filled it.

use crate::runtime::{Author, Authors, ScriptId};
use foldhash::HashMap;

/// An amount of the queue.
#[derive(Clone, Copy, Default)]
pub struct Load {
    /// Messages, where a broadcast may count as many.
    pub count: usize,
    pub bytes: usize,
}

impl Load {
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
    engine: Load,
    scripts: Load,
    by_sender: HashMap<Author, Load>,
    by_script: HashMap<Option<ScriptId>, Group>,
}

struct Group {
    load: Load,
    largest_sender: Author,
    largest_share: f64,
}

impl Ledger {
    pub fn charge(&mut self, sender: Author, load: Load, room: Load) {
        if sender == Author::Engine {
            return self.engine.add(load);
        }
        self.scripts.add(load);
        let own = self.by_sender.entry(sender).or_default();
        own.add(load);
        let share = own.share_of(room);

        let new_group = Group { load: Load::default(), largest_sender: sender, largest_share: 0.0 };
        let group = self.by_script.entry(sender.script()).or_insert(new_group);
        group.load.add(load);
        if share > group.largest_share {
            (group.largest_sender, group.largest_share) = (sender, share);
        }
    }

    /// All that is in the part of the queue which this sender uses.
    pub fn total_for(&self, sender: Author) -> Load {
        if sender == Author::Engine { self.engine } else { self.scripts }
    }

    pub fn load_of(&self, senders: Authors) -> Load {
        let load = match senders {
            Authors::One(sender) => self.by_sender.get(&sender).copied(),
            Authors::Script(script) => self.by_script.get(&script).map(|group| group.load),
        };
        load.unwrap_or_default()
    }

    /// Who has filled the queue that `sender` finds full, as it is about to add `load`.
    pub fn culprit(&self, sender: Author, load: Load, room: Load) -> Authors {
        let share_with_new = |senders| {
            let mut total = self.load_of(senders);
            total.add(load);
            total.share_of(room)
        };
        let by_share = |a: &&Group, b: &&Group| a.load.share_of(room).total_cmp(&b.load.share_of(room));
        let largest = self.by_script.values().max_by(by_share).filter(|_| sender != Author::Engine);
        let Some(largest) = largest else { return Authors::One(sender) };

        let own_script = Authors::Script(sender.script());
        let group = match self.by_script.get(&sender.script()) {
            _ if largest.load.share_of(room) > share_with_new(own_script) => largest,
            Some(own) => own,
            None => return Authors::One(sender),
        };
        if group.largest_share < FLOOD_SHARE {
            Authors::Script(group.largest_sender.script())
        } else if own_script.include(group.largest_sender)
            && group.largest_share <= share_with_new(Authors::One(sender))
        {
            Authors::One(sender)
        } else {
            Authors::One(group.largest_sender)
        }
    }

    pub fn clear(&mut self) {
        (self.engine, self.scripts) = Default::default();
        self.by_sender.clear();
        self.by_script.clear();
    }
}
