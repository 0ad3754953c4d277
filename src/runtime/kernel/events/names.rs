//! The events that the engine and scripts have declared.

use crate::runtime::api::HostFunction;
use crate::runtime::base::{Error, EventId, Result};
use crate::runtime::kernel::Kernel;
use crate::support::suggestion;
use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

/// A script can make names up without end, and an event lasts as long as its runtime.
const MOST_EVENTS: usize = 1 << 14;
const LONGEST_NAME: usize = 256;

#[derive(Default)]
pub(in crate::runtime::kernel) struct EventNames(RefCell<EventTable>);

#[derive(Default)]
struct EventTable {
    /// By `EventId`.
    records: Vec<EventRecord>,
    by_name: HashMap<Rc<str>, EventId>,
}

struct EventRecord {
    name: Rc<str>,
    /// `None` if it takes any arguments.
    signature: Option<Arc<HostFunction>>,
}

impl EventNames {
    #[inline]
    fn find(&self, name: &str) -> Option<EventId> {
        self.0.borrow().by_name.get(name).copied()
    }

    /// A signature takes the place of any earlier one, since a script may have been edited.
    fn add(&self, name: &str, signature: Option<Arc<HostFunction>>) -> Result<EventId> {
        let table = &mut *self.0.borrow_mut();
        if let Some(&event) = table.by_name.get(name) {
            let record = &mut table.records[event.index()];
            record.signature = signature.or(record.signature.take());
            return Ok(event);
        }
        if table.records.len() >= MOST_EVENTS {
            return Err(Error::argument(format!("too many events: the limit is {MOST_EVENTS}")));
        }
        if name.len() > LONGEST_NAME {
            return Err(Error::argument(format!("an event's name has at most {LONGEST_NAME} bytes")));
        }

        let event = EventId(table.records.len() as u32);
        let name = Rc::<str>::from(name);
        table.by_name.insert(name.clone(), event);
        table.records.push(EventRecord { name, signature });
        Ok(event)
    }

    #[inline]
    pub fn signature(&self, event: EventId) -> Option<Arc<HostFunction>> {
        self.0.borrow().records[event.index()].signature.clone()
    }

    /// What would declare each event again, sorted.
    pub fn declarations(&self) -> Vec<String> {
        let declaration = |record: &EventRecord| match &record.signature {
            Some(signature) => signature.to_string(),
            None => record.name.to_string(),
        };
        let mut declarations: Vec<_> = self.0.borrow().records.iter().map(declaration).collect();
        declarations.sort();
        declarations
    }

    pub fn name(&self, event: EventId) -> Rc<str> {
        self.0.borrow().records[event.index()].name.clone()
    }
}

/// The engine has declared this event, which a script may have done before it.
pub fn note_declared(kernel: &Kernel, event: &Arc<HostFunction>) -> Result<()> {
    kernel.event_names.add(&event.name, Some(event.clone())).map(drop)
}

/// For a script: declares `Name` or `Name(type name, ...)`, and returns the name. Any number of scripts may declare
/// the same event, and a bare name agrees with any parameters.
pub fn declare(kernel: &Kernel, declaration: &str) -> Result<Rc<str>> {
    let names = &kernel.event_names;
    if let Some(event) = names.find(declaration) {
        return Ok(names.name(event));
    }

    let api = kernel.api.borrow();
    let has_parameters = declaration.contains('(');
    let whole = if has_parameters { declaration } else { &format!("{declaration}()") };
    let signature = api.parse_signature(whole, "an event")?;
    let types = |event: &HostFunction| Vec::from_iter(event.params.iter().map(|param| param.ty.clone()));
    let name = signature.name.clone();

    let event = match api.event(&name) {
        Some(engines) if has_parameters && types(engines) != types(&signature) => {
            return Err(Error::argument(format!("the engine has declared the event as {engines}")));
        }
        Some(_) => names.add(&name, None)?,
        None => names.add(&name, has_parameters.then(|| Arc::new(signature)))?,
    };
    Ok(names.name(event))
}

#[inline]
pub fn find(kernel: &Kernel, name: &str) -> Result<EventId> {
    kernel.event_names.find(name).ok_or_else(|| {
        let table = kernel.event_names.0.borrow();
        let hint = suggestion(name, table.records.iter().map(|record| &*record.name));
        Error::not_found(format!("no event is named '{name}'{hint}"))
    })
}
