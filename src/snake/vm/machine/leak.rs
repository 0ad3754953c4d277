//! Deciding who loses their memory when the heap is full. That is the holder that has grown the most, whoever
//! happened to allocate, and the others go on.

use super::Vm;
use super::census::{Group, HoldingRoot, RetainedMemory, Suspect};
use super::traceback::add_traceback;
use crate::runtime::{Error, LanguageToken, Slot};
use crate::snake::vm::base::{Eviction, Owner, VmResult};
use crate::snake::vm::state::Instance;
use foldhash::HashSet;
use std::rc::Rc;

/// The instances, and the tasks that no entity owns, that hold a leak.
#[derive(Default)]
struct Holders {
    instances: Vec<Rc<Instance>>,
    tasks: HashSet<LanguageToken>,
}

impl Vm {
    /// Decides who loses their memory. Fails if it is enough that the requester does, which leaves it to the
    /// runtime whether an instance is disabled: in a callback it is, and in a call from the engine it is not.
    pub(super) fn choose_eviction(&self, suspect: &Suspect, requester: Owner) -> VmResult<Eviction> {
        let Some(retained) = &suspect.retained else { return Err(self.services.memory_error().into()) };
        let Holders { mut instances, tasks } =
            if retained.is_spread { self.members(suspect) } else { self.sole_holder(suspect, retained) };
        let includes_requester = match suspect.group {
            Group::UnownedTasks => retained.is_spread && requester == Owner::Shared(suspect.script),
            _ => instances.iter().any(|instance| instance.owner == requester),
        };
        let count = if suspect.group == Group::UnownedTasks { tasks.len() } else { instances.len() };
        let mut error = self.describe_leak(suspect.group, retained, count);

        // A reload that fails must leave every value as it was.
        let is_reloading =
            |instance: &Rc<Instance>| instance.is_reloading() && instance.script.id == suspect.script;
        if self.leaks.forbids_evictions.get()
            || self.instances.get(requester).iter().chain(&instances).any(is_reloading)
        {
            return Err(error.into());
        }
        if includes_requester {
            let is_spared = self.may_spare(suspect, requester, count);
            self.leaks.spared.set(Some((suspect.script, self.memory.heap.allocated())));
            if is_spared {
                return Err(error.into());
            }
        }
        instances.retain(|instance| !self.is_coming_or_going(instance.owner, requester));
        if instances.is_empty() && tasks.is_empty() {
            return Err(error.into());
        }

        let named = if includes_requester { requester } else { retained.largest.owner };
        let mut instances: Vec<Owner> = instances.iter().map(|instance| instance.owner).collect();
        instances.sort_by_key(|&owner| owner != named);
        if !includes_requester {
            self.locate_retained(retained, &mut error);
        }
        Ok(Eviction { error, script: suspect.script, instances, tasks, includes_requester })
    }

    /// Whether it is enough for now that the requester fails, though it is one of `count` holders.
    fn may_spare(&self, suspect: &Suspect, requester: Owner, count: usize) -> bool {
        let heap = &self.memory.heap;
        // An engine that makes the same call again and again would pay for a full collection each time.
        let is_thrashing = self.leaks.spared.get().is_some_and(|(script, allocated)| {
            script == suspect.script && heap.allocated() - allocated < heap.least_room() as u64
        });
        // The failure would be that of the instance that called the holder.
        let is_called = self.running.borrow().iter().any(|run| run.owner() != requester);
        match requester {
            _ if is_thrashing => false,
            _ if self.is_coming_or_going(requester, requester) => true,
            Owner::Attached(_) => count == 1 && !is_called,
            // The runtime has no instance to disable for a task that no entity owns.
            Owner::Shared(_) => !is_called && !self.services.is_in_task(),
        }
    }

    /// Whether the instance is in the middle of getting its defaults or of its `OnDestroy`, or runs though it is
    /// disabled. The runtime cannot stop it then, and it would go on with empty variables.
    fn is_coming_or_going(&self, owner: Owner, requester: Owner) -> bool {
        owner.slot().is_some_and(|slot| !self.services.is_live(slot))
            && (owner == requester || self.running.borrow().iter().any(|run| run.owner() == owner))
    }

    /// All the instances and unowned tasks of the suspect's group.
    fn members(&self, suspect: &Suspect) -> Holders {
        let shared = Owner::Shared(suspect.script);
        let unowned_tasks = || {
            let tasks = self.tasks.borrow();
            let own = tasks.iter().filter(|(_, task)| task.instance.owner == shared);
            own.map(|(token, _)| token as LanguageToken).collect()
        };
        match suspect.group {
            Group::Instances => {
                let is_member =
                    |instance: &Instance| instance.script.id == suspect.script && instance.owner != shared;
                Holders { instances: self.instances.matching(is_member), ..Holders::default() }
            }
            // The tasks cannot go on without the variables.
            Group::SharedVariables => {
                Holders { instances: Vec::from_iter(self.instances.get(shared)), tasks: unowned_tasks() }
            }
            Group::UnownedTasks => Holders { tasks: unowned_tasks(), ..Holders::default() },
        }
    }

    /// The same, for memory that one member holds.
    fn sole_holder(&self, suspect: &Suspect, retained: &RetainedMemory) -> Holders {
        match (suspect.group, retained.largest.root) {
            (Group::Instances, _) => {
                let instances = Vec::from_iter(self.instances.get(retained.largest.owner));
                Holders { instances, ..Holders::default() }
            }
            (Group::UnownedTasks, HoldingRoot::Task(token)) => {
                Holders { tasks: HashSet::from_iter([token]), ..Holders::default() }
            }
            _ => self.members(suspect),
        }
    }

    /// The error for `count` holders, with no place.
    fn describe_leak(&self, group: Group, retained: &RetainedMemory, count: usize) -> Error {
        let name = match (retained.largest.root, self.instances.get(retained.largest.owner)) {
            (HoldingRoot::Variable(index), Some(instance)) => {
                instance.script.with_variable(index, |variable| variable.global.name.clone())
            }
            _ => None,
        };
        let holder = match name {
            Some(name) => format!("the variable '{name}' holds"),
            None if retained.largest.root == HoldingRoot::Closures => {
                "closures that it has given out hold".into()
            }
            None => "tasks hold".into(),
        };
        let mut error = self.services.memory_error();
        error.message += &format!(", and {holder} {} of them", retained.bytes);
        if count > 1 {
            let members = if group == Group::UnownedTasks { "tasks" } else { "instances" };
            error.message += &format!("; the leak is in {count} {members} of the script");
        }
        error
    }

    /// Puts the error at the variable's declaration, or where the task has paused.
    fn locate_retained(&self, retained: &RetainedMemory, error: &mut Error) {
        match (retained.largest.root, self.instances.get(retained.largest.owner)) {
            (HoldingRoot::Variable(index), Some(instance)) => {
                instance.script.with_variable(index, |variable| variable.locate(error));
            }
            (HoldingRoot::Task(token), _) if let Some(task) = self.task(token) => {
                add_traceback(error, &task.stack);
            }
            _ => {}
        }
    }

    /// Takes the holders' memory, stops them, and reports it once. The engine's error handler runs.
    pub(super) fn evict(&self, eviction: &Eviction) {
        let heap = &self.memory.heap;
        for instance in eviction.instances.iter().filter_map(|&owner| self.instances.get(owner)) {
            instance.empty(heap);
        }
        if !eviction.tasks.is_empty() {
            for task in eviction.tasks.iter().filter_map(|&token| self.task(token)) {
                task.discard(heap);
            }
            self.services.fail_tasks(|token| eviction.tasks.contains(&token));
        }

        let mut slots: Vec<Slot> = eviction.instances.iter().filter_map(|owner| owner.slot()).collect();
        if !slots.is_empty() {
            // One that has been detached was only waiting to be destroyed.
            slots.retain(|&slot| self.services.is_attached(slot));
            self.services.fault_together(&slots, eviction.error.clone());
        } else if !eviction.includes_requester {
            let mut error = eviction.error.clone();
            error.script = self.services.script(eviction.script).name.to_string();
            self.services.report(&error);
        }
    }
}
