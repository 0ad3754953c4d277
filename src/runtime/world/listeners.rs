//! Who listens to each event.

use super::clone_by_fields;
use super::groups::Groups;
use crate::runtime::base::{Callable, EventId, InstanceId, LanguageId, LanguageToken, SourceId};
use crate::runtime::registry::Symbol;
use foldhash::HashMap;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// What a listener ends with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ListenerOwner {
    Instance(InstanceId),
    /// The version of a file whose top-level code has subscribed.
    File(SourceId),
    Nobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListenerTarget {
    /// A method of the instance that owns the listener.
    Method(Symbol),
    /// The listener holds a reference to it.
    Function(Callable),
}

#[derive(Clone, Copy)]
pub struct Listener {
    pub owner: ListenerOwner,
    pub target: ListenerTarget,
    /// The language that has subscribed.
    pub language: LanguageId,
    /// Set if the function is the owner's own, so that its language can call it in a list.
    pub token: Option<LanguageToken>,
    /// Whether its instance subscribed before `OnCreate`, and so would not do it again there.
    pub precedes_creation: bool,
}

/// Listeners are numbered in the order in which they subscribe.
type Serial = u64;

#[derive(Clone, Copy)]
struct Entry {
    serial: Serial,
    /// `None` once it has ended.
    listener: Option<Listener>,
}

#[derive(Default)]
struct EventListeners {
    /// By serial.
    entries: Vec<Entry>,
    gaps: usize,
    /// How many emits are going through the entries, which must keep their positions meanwhile.
    emits: u32,
}

clone_by_fields!(EventListeners { entries, gaps, emits });

/// What only a reload needs to know of a listener.
#[derive(Clone)]
struct Origin {
    /// The name of its function's code, which a reload does not change. Empty if it has none.
    name: Rc<str>,
    /// How many reloads had begun when it last subscribed.
    reload: u64,
}

#[derive(Default)]
pub struct Listeners(pub(super) RefCell<ListenerTable>);

#[derive(Default)]
pub(super) struct ListenerTable {
    /// By `EventId`.
    by_event: Vec<EventListeners>,
    by_owner: Groups<ListenerOwner, (EventId, Serial)>,
    by_target: HashMap<(ListenerOwner, EventId, ListenerTarget), Serial>,
    origins: HashMap<Serial, Origin>,
    next_serial: Serial,
    reloads: u64,
    /// How many reloads are under way, one inside the other.
    reload_depth: u32,
    /// The listeners that are new in the current reload.
    added_in_reload: Vec<(ListenerOwner, EventId, Serial)>,
}

clone_by_fields!(ListenerTable {
    by_event,
    by_owner,
    by_target,
    origins,
    next_serial,
    reloads,
    reload_depth,
    added_in_reload,
});

impl EventListeners {
    fn entry_mut(&mut self, serial: Serial) -> Option<&mut Entry> {
        let position = self.entries.binary_search_by_key(&serial, |entry| entry.serial).ok()?;
        Some(&mut self.entries[position])
    }

    /// Closes the gaps once they are a quarter of the whole, which keeps removal amortised O(1).
    fn compact(&mut self) {
        if self.emits == 0 && self.gaps * 4 > self.entries.len() {
            self.entries.retain(|entry| entry.listener.is_some());
            self.gaps = 0;
        }
    }
}

impl ListenerTable {
    fn of_event(&mut self, event: EventId) -> &mut EventListeners {
        if self.by_event.len() <= event.index() {
            self.by_event.resize_with(event.index() + 1, EventListeners::default);
        }
        &mut self.by_event[event.index()]
    }

    fn owned_by(&self, owner: ListenerOwner) -> impl Iterator<Item = (EventId, Serial)> {
        self.by_owner.members(owner)
    }

    fn remove(&mut self, event: EventId, serial: Serial) -> Option<Listener> {
        let of_event = self.of_event(event);
        let listener = of_event.entry_mut(serial)?.listener.take()?;
        of_event.gaps += 1;
        of_event.compact();

        self.by_owner.remove(listener.owner, (event, serial));
        self.by_target.remove(&(listener.owner, event, listener.target));
        self.origins.remove(&serial);
        Some(listener)
    }

    fn remove_each(&mut self, doomed: Vec<(EventId, Serial)>) -> Vec<Listener> {
        doomed.into_iter().filter_map(|(event, serial)| self.remove(event, serial)).collect()
    }

    fn is_from_before_reload(&self, serial: Serial) -> bool {
        self.origins[&serial].reload < self.reloads
    }
}

/// Each method that ends listeners returns them, so that the caller can release their functions.
impl Listeners {
    /// Returns false, and adds nothing, if the owner has this listener already.
    pub fn add(&self, event: EventId, listener: Listener, name: &str) -> bool {
        let table = &mut *self.0.borrow_mut();
        let origin = Origin { name: name.into(), reload: table.reloads };
        let key = (listener.owner, event, listener.target);
        if let Some(serial) = table.by_target.get(&key) {
            table.origins.insert(*serial, origin);
            return false;
        }

        let serial = table.next_serial;
        table.next_serial += 1;
        table.of_event(event).entries.push(Entry { serial, listener: Some(listener) });
        table.by_owner.insert(listener.owner, (event, serial));
        table.by_target.insert(key, serial);
        table.origins.insert(serial, origin);
        if table.reload_depth > 0 {
            table.added_in_reload.push((listener.owner, event, serial));
        }
        true
    }

    pub fn remove(&self, event: EventId, owner: ListenerOwner, target: ListenerTarget) -> Option<Listener> {
        let table = &mut *self.0.borrow_mut();
        let serial = *table.by_target.get(&(owner, event, target))?;
        table.remove(event, serial)
    }

    /// Ends those of an owner's listeners for which `is_wanted` holds.
    pub fn remove_where(
        &self,
        owner: ListenerOwner,
        is_wanted: impl Fn(EventId, &Listener) -> bool,
    ) -> Vec<Listener> {
        let table = &mut *self.0.borrow_mut();
        let mut doomed: Vec<_> = table.owned_by(owner).collect();
        doomed.retain(|&(event, serial)| {
            let listener = table.of_event(event).entry_mut(serial).and_then(|entry| entry.listener);
            listener.is_some_and(|listener| is_wanted(event, &listener))
        });
        table.remove_each(doomed)
    }

    pub fn count(&self) -> usize {
        self.0.borrow().origins.len()
    }

    /// Each with its event and its name. Those of one event are together, oldest first.
    pub fn all(&self) -> Vec<(EventId, Listener, Rc<str>)> {
        let table = self.0.borrow();
        let mut all = Vec::new();
        for (event, of_event) in (0..).map(EventId).zip(&table.by_event) {
            for Entry { serial, listener } in &of_event.entries {
                all.extend(listener.map(|listener| (event, listener, table.origins[serial].name.clone())));
            }
        }
        all
    }

    /// Ends them all. The caller has them from [`Self::all`].
    pub fn clear(&self) {
        self.0.take();
    }

    /// Runs `emit` with the number of positions that the event has now. They stay the same until it returns.
    pub fn while_emitting<R>(&self, event: EventId, emit: impl FnOnce(usize) -> R) -> R {
        let positions = {
            let mut table = self.0.borrow_mut();
            let of_event = table.of_event(event);
            of_event.emits += 1;
            of_event.entries.len()
        };
        scopeguard::defer! {
            let mut table = self.0.borrow_mut();
            table.of_event(event).emits -= 1;
            table.of_event(event).compact();
        }
        emit(positions)
    }

    #[inline]
    pub fn at(&self, event: EventId, position: usize) -> Option<Listener> {
        self.0.borrow().by_event[event.index()].entries[position].listener
    }
}

/// Code that subscribes may run again in a reload, with functions that are new objects. It must not then listen twice.
impl Listeners {
    pub fn begin_reload(&self) {
        let table = &mut *self.0.borrow_mut();
        if table.reload_depth == 0 {
            table.reloads += 1;
        }
        table.reload_depth += 1;
    }

    /// Each listener that is new in the reload takes the place of its owner's older ones of the same event and name.
    pub fn end_reload(&self) -> Vec<Listener> {
        let table = &mut *self.0.borrow_mut();
        table.reload_depth -= 1;
        if table.reload_depth > 0 {
            return Vec::new();
        }

        let mut renewed: HashMap<_, BTreeSet<_>> = HashMap::default();
        for (owner, event, serial) in std::mem::take(&mut table.added_in_reload) {
            if let Some(origin) = table.origins.get(&serial) {
                renewed.entry(owner).or_default().insert((event, origin.name.clone()));
            }
        }
        let mut doomed = Vec::new();
        for (owner, names) in renewed {
            doomed.extend(table.owned_by(owner).filter(|&(event, serial)| {
                table.is_from_before_reload(serial)
                    && names.contains(&(event, table.origins[&serial].name.clone()))
            }));
        }
        table.remove_each(doomed)
    }

    /// A new version of a file is running, or none is, so the listeners of the old one's top-level code end.
    pub fn replace_file(&self, file: SourceId) -> Vec<Listener> {
        let table = &mut *self.0.borrow_mut();
        let owned = table.owned_by(ListenerOwner::File(file));
        let doomed = owned.filter(|(_, serial)| table.is_from_before_reload(*serial)).collect();
        table.remove_each(doomed)
    }

    /// Code has been rejected after it ran, so the listeners that it has added in this reload end.
    pub fn take_back(&self, is_wanted: impl Fn(&Listener) -> bool) -> Vec<Listener> {
        let table = &mut *self.0.borrow_mut();
        let mut doomed: Vec<_> =
            table.added_in_reload.iter().map(|(_, event, serial)| (*event, *serial)).collect();
        doomed.retain(|&(event, serial)| {
            let listener = table.of_event(event).entry_mut(serial).and_then(|entry| entry.listener);
            listener.is_some_and(|listener| is_wanted(&listener))
        });
        table.remove_each(doomed)
    }
}
