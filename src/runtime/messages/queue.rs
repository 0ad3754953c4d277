//! One frame's messages, with their arguments.

use super::ledger::{Ledger, Load};
use crate::runtime::{Author, Authors, Entity, Symbol, Value, Values};
use std::ops::Range;

#[derive(Default)]
pub struct Queue {
    messages: Vec<Stored>,
    args: Values,
    /// One entry for each run of messages from the same sender.
    senders: Vec<Author>,
    pub ledger: Ledger,
}

/// A message in few bytes, as there may be a million.
struct Stored {
    to: Entity,
    method: Option<Symbol>,
    sender: u32,
    weight: u32,
    args: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Message<'a> {
    pub sender: Author,
    /// `NO_ENTITY` is every entity.
    pub to: Entity,
    pub method: Method<'a>,
    pub args: &'a [Value<'a>],
    /// How many messages it counts as.
    pub weight: u32,
}

#[derive(Clone, Copy)]
pub enum Method<'a> {
    Symbol(Symbol),
    /// A name that the table of symbols has no room for. It is stored before the arguments.
    Name(&'a str),
}

impl Message<'_> {
    pub fn load(&self) -> Load {
        let name = if let Method::Name(name) = self.method { name.len() } else { 0 };
        Load { count: self.weight as usize, bytes: name + self.args.iter().map(Value::bytes).sum::<usize>() }
    }
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub fn push(&mut self, message: Message, room: Load) {
        let Message { sender, to, method, args, weight } = message;
        self.ledger.charge(sender, message.load(), room);
        if self.senders.last() != Some(&sender) {
            self.senders.push(sender);
        }
        let start = self.args.len();
        let method = match method {
            Method::Symbol(symbol) => Some(symbol),
            Method::Name(name) => {
                self.args.push_text(name);
                None
            }
        };
        self.args.extend(args);
        let sender = self.senders.len() as u32 - 1;
        self.messages.push(Stored { to, method, sender, weight, args: start..self.args.len() });
    }

    pub fn iter(&self) -> impl Iterator<Item = Message<'_>> {
        self.messages.iter().map(|stored| {
            let values = &self.args.as_slice()[stored.args.clone()];
            let (method, args) = match (stored.method, values) {
                (Some(symbol), args) => (Method::Symbol(symbol), args),
                (None, [Value::String(name), args @ ..]) => (Method::Name(name.as_str()), args),
                (None, _) => unreachable!("`push` stores the name first"),
            };
            let sender = self.senders[stored.sender as usize];
            Message { sender, to: stored.to, method, args, weight: stored.weight }
        })
    }

    /// Takes these senders' messages out and gives their memory back. Shows each to `dropped` first.
    pub fn remove(&mut self, senders: Authors, room: Load, mut dropped: impl FnMut(Message)) {
        let all = std::mem::take(self);
        for message in all.iter() {
            if senders.include(message.sender) {
                dropped(message);
            } else {
                self.push(message, room);
            }
        }
    }

    pub fn clear(&mut self) {
        self.messages.clear();
        self.args.clear();
        self.senders.clear();
        self.ledger.clear();
    }
}
