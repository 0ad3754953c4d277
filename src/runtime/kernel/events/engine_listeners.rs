//! The engine's own listeners. They are functions of the engine, so they are no part of the world.

use crate::runtime::base::{Error, EventId, Result};
use crate::runtime::values::Value;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub type EngineListener = Rc<dyn Fn(&[Value])>;

/// `plait_subscription`. It is never 0, and is never used twice in a runtime.
pub type Subscription = u64;

#[derive(Default)]
pub struct EngineListeners(RefCell<ListenerTable>);

#[derive(Default)]
struct ListenerTable {
    by_event: BTreeMap<(EventId, Subscription), EngineListener>,
    events: BTreeMap<Subscription, EventId>,
    last_subscription: Subscription,
}

impl EngineListeners {
    pub fn add(&self, event: EventId, listener: EngineListener) -> Subscription {
        let table = &mut *self.0.borrow_mut();
        table.last_subscription += 1;
        table.by_event.insert((event, table.last_subscription), listener);
        table.events.insert(table.last_subscription, event);
        table.last_subscription
    }

    pub fn remove(&self, subscription: Subscription) -> Result<()> {
        let table = &mut *self.0.borrow_mut();
        let Some(event) = table.events.remove(&subscription) else {
            return Err(Error::not_found(format!("{subscription} is not a subscription, or has ended")));
        };
        table.by_event.remove(&(event, subscription));
        Ok(())
    }

    /// Those that the event has now, oldest first. Each is looked up when its turn comes, in case it has ended.
    pub(super) fn of(&self, event: EventId) -> impl Iterator<Item = EngineListener> {
        let last = self.0.borrow().last_subscription;
        let mut next = 0;
        std::iter::from_fn(move || {
            let table = self.0.borrow();
            let (&(_, subscription), listener) =
                table.by_event.range((event, next)..(event, last + 1)).next()?;
            next = subscription + 1;
            Some(listener.clone())
        })
    }
}
