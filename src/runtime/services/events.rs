//! Events. Scripts know each by its name. An error from one of these has `Status::Script`, and no place.

use super::Services;
use crate::runtime::base::{Error, LanguageToken, Result, Slot, SourceId};
use crate::runtime::kernel::events;
use crate::runtime::values::Value;
use crate::runtime::world::{ListenerOwner, ListenerTarget};
use std::rc::Rc;

/// What a listener belongs to, and ends with.
#[derive(Clone, Copy, Debug)]
pub enum Subscriber {
    Instance(Slot),
    /// The top-level code of a file. The listener ends when another version of that file is running, or none is.
    File(SourceId),
    /// Other code that runs for no instance.
    Nobody,
}

impl Services {
    fn listener_owner(&self, subscriber: Subscriber) -> ListenerOwner {
        match subscriber {
            Subscriber::Instance(slot) => ListenerOwner::Instance(self.instance_at(slot)),
            Subscriber::File(file) => ListenerOwner::File(file),
            Subscriber::Nobody => ListenerOwner::Nobody,
        }
    }

    /// Declares `Name`, which takes any arguments, or `Name(type name, ...)`. Returns the name. Any number of scripts
    /// may declare the same event.
    pub fn declare_event(&self, declaration: &str) -> Result<Rc<str>> {
        events::declare(&self.kernel, declaration).map_err(Error::for_script)
    }

    /// Subscribing again with the same target changes nothing. A method's symbol is permanent, and a function is
    /// retained.
    ///
    /// `name` stands for the target's code, and is the same for its next version. Code that subscribes may run again
    /// during a reload, with a function that is a new object. That listener then takes the place of those that the
    /// subscriber had before the reload, for the same event and with the same `name`.
    pub fn subscribe(
        &self,
        event: &str,
        subscriber: Subscriber,
        target: ListenerTarget,
        name: &str,
    ) -> Result<()> {
        let owner = self.listener_owner(subscriber);
        events::subscribe(&self.kernel, self.language, event, owner, target, name).map_err(Error::for_script)
    }

    /// With no target, ends all of the subscriber's listeners of the event. Returns whether there was any.
    pub fn unsubscribe(
        &self,
        event: &str,
        subscriber: Subscriber,
        target: Option<ListenerTarget>,
    ) -> Result<bool> {
        events::unsubscribe(&self.kernel, event, self.listener_owner(subscriber), target)
            .map_err(Error::for_script)
    }

    /// For `Language::run_calls`: a reload has removed this function, so its listeners end with a warning. That is no
    /// fault of the instance.
    pub fn end_lost_listeners(&self, slot: Slot, function: LanguageToken) {
        events::end_lost_listeners(&self.kernel, self.instance_at(slot), function);
    }

    /// For `WorldLoad::finish`: the saved world had not run this module, so the listeners of its top-level code end.
    pub fn end_listeners_of_module(&self, file: SourceId) {
        events::end_listeners_of_file(&self.kernel, file);
    }

    /// Calls the listeners now, in every language and in the engine. Their faults are their own.
    pub fn emit(&self, event: &str, args: &[Value]) -> Result<()> {
        events::emit(&self.kernel, event, args).map_err(Error::for_script)
    }
}
