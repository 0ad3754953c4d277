//! One frame's messages, with their arguments.

use super::ledger::{Ledger, QueueLoad};
use crate::runtime::base::Entity;
use crate::runtime::registry::Symbol;
use crate::runtime::values::{Value, Values};
use crate::runtime::world::{Author, clone_by_fields};
use std::ops::Range;

#[derive(Default)]
pub struct MessageQueue {
    messages: Vec<StoredMessage>,
    args: Values,
    /// One entry for each run of messages from the same sender.
    senders: Vec<Author>,
    pub(super) ledger: Ledger,
}

clone_by_fields!(MessageQueue { messages, args, senders, ledger });

/// A message in few bytes, as there may be a million.
#[derive(Clone)]
struct StoredMessage {
    to: Entity,
    /// `None` if the name is stored as text, before the arguments.
    method: Option<Symbol>,
    /// An index into `senders`.
    sender: u32,
    weight: u32,
    args: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub sender: Author,
    /// `NO_ENTITY` is every entity.
    pub to: Entity,
    pub method: MethodName<'a>,
    pub args: &'a [Value<'a>],
    /// How many messages it counts as.
    pub weight: u32,
}

#[derive(Clone, Copy)]
pub enum MethodName<'a> {
    Symbol(Symbol),
    /// A name that the table of symbols has no room for.
    Text(&'a str),
}

impl Message<'_> {
    #[inline(always)]
    pub fn load(&self) -> QueueLoad {
        let name_bytes = if let MethodName::Text(name) = self.method { name.len() } else { 0 };
        let argument_bytes: usize = self.args.iter().map(Value::bytes).sum();
        QueueLoad { count: self.weight as usize, bytes: name_bytes + argument_bytes }
    }
}

impl MessageQueue {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    #[inline(always)]
    pub fn push(&mut self, message: Message, room: QueueLoad) {
        let Message { sender, to, method, args, weight } = message;
        self.ledger.charge(sender, message.load(), room);
        if self.senders.last() != Some(&sender) {
            self.senders.push(sender);
        }
        let start = self.args.len();
        let method = match method {
            MethodName::Symbol(symbol) => Some(symbol),
            MethodName::Text(name) => {
                self.args.push_text(name);
                None
            }
        };
        self.args.extend(args);
        let sender = self.senders.len() as u32 - 1;
        self.messages.push(StoredMessage { to, method, sender, weight, args: start..self.args.len() });
    }

    pub fn len(&self) -> usize {
        self.messages.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Message<'_> {
        let stored = &self.messages[index];
        let values = &self.args.as_slice()[stored.args.clone()];
        let (method, args) = match (stored.method, values) {
            (Some(symbol), args) => (MethodName::Symbol(symbol), args),
            (None, [Value::String(name), args @ ..]) => (MethodName::Text(name.as_str()), args),
            (None, _) => unreachable!("`push` stores the name first"),
        };
        let sender = self.senders[stored.sender as usize];
        Message { sender, to: stored.to, method, args, weight: stored.weight }
    }

    pub fn iter(&self) -> impl Iterator<Item = Message<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Those of every message.
    pub fn all_arguments(&self) -> &[Value<'_>] {
        self.args.as_slice()
    }

    pub fn clear(&mut self) {
        self.messages.clear();
        self.args.clear();
        self.senders.clear();
        self.ledger.clear();
    }
}
