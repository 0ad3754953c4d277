//! Finding an instance's methods, and calling one on a whole roster.

use super::CSharp;
use super::active_domain::ActiveDomain;
use crate::csharp::protocol::{self, FunctionNumber, HasPlainReply, RosterEntry};
use crate::runtime::{Result, RosterCall, SKIP, ScriptId, Slot, Symbol, Value};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

impl CSharp {
    /// A constructor that runs again in a reload may cause an event, a phase or a switch. The instances have yet to get
    /// their fields back then, which would also undo whatever the callback did.
    #[inline]
    pub(super) fn takes_callbacks(&self) -> bool {
        !self.connection.shared().is_carrying_over()
    }

    /// The domain in which a method of an instance runs. A stranded instance has none.
    #[inline]
    pub(super) fn domain_for_call(&self, slot: Slot, method: Symbol) -> Option<Rc<ActiveDomain>> {
        if method == Symbol::ON_DESTROY
            && let Some(old) = self.outgoing_domain_of(slot)
        {
            return Some(old);
        }
        if matches!(method, Symbol::ON_ENABLE | Symbol::ON_DISABLE) && !self.takes_callbacks() {
            return None;
        }
        if self.stranded.borrow().contains_key(&slot) { None } else { self.current.borrow().clone() }
    }

    #[inline]
    pub(super) fn find_method(
        &self,
        domain: &ActiveDomain,
        slot: Slot,
        name: Symbol,
    ) -> Result<Option<FunctionNumber>> {
        let script = self.scripts_by_slot.borrow().get(slot as usize).copied().flatten();
        match script {
            Some(script) => domain.method(&self.services, script, name),
            None => Ok(None),
        }
    }

    /// `Language::call_method` for an instance that has no object.
    #[cold]
    pub(super) fn call_stranded(&self, slot: Slot, method: Symbol) -> Result<bool> {
        let error = match self.stranded.borrow().get(&slot) {
            Some(stranded) if stranded.has_method(method) => stranded.call_error(),
            _ => return Ok(false),
        };
        // Whatever the engine's policy is, there is nothing that could go on.
        self.services.disable(slot, error.clone());
        Err(error)
    }

    pub(super) fn update_roster(&self, script: ScriptId, roster: &[RosterEntry], dt: f32) {
        let Ok(domain) = self.domain() else { return };
        let Ok(class_index) = domain.class_index(script) else { return };
        let dt = Value::Float(dt.into());
        self.send_for_each(&domain, roster, |rest| protocol::UpdateInstances {
            class_index,
            dt,
            roster: rest.into(),
        });
    }

    pub(super) fn call_roster(&self, script: ScriptId, call: &RosterCall) {
        let Ok(domain) = self.domain() else { return };
        let Ok(Some(method)) = domain.method(&self.services, script, call.method) else { return };
        self.send_for_each(&domain, call.roster, |rest| protocol::RunRoster {
            method,
            arguments: call.args.into(),
            extra_arguments: call.extra_arguments,
            roster: rest.into(),
        });
    }

    /// ScriptCore loops over the roster until an instance fails. Each round here goes on after one such failure.
    #[inline]
    fn send_for_each<'a, R: HasPlainReply<()>>(
        &self,
        domain: &ActiveDomain,
        roster: &'a [RosterEntry],
        request_for: impl Fn(&'a [RosterEntry]) -> R,
    ) {
        let running_slot = &self.services.control().instance;
        let cursor = self.connection.shared().roster_cursor();

        let mut remaining = roster;
        while let Some(first) = remaining.iter().position(|entry| entry.get() & SKIP == 0) {
            remaining = &remaining[first..];
            // The first instance takes the blame if the method cannot even be compiled.
            running_slot.store(remaining[0].get(), Relaxed);
            cursor.store(remaining[1..].as_ptr().addr(), Relaxed);

            let Err(error) = domain.send(&request_for(remaining)) else { return };

            let entries_done = (cursor.load(Relaxed) - remaining.as_ptr().addr()) / size_of::<Slot>();
            remaining = &remaining[entries_done..];
            self.services.fault(running_slot.load(Relaxed), error.for_script());
        }
    }
}
