//! What happens at the memory limit. A full collection that leaves too little room is the verdict: the holder
//! that has grown the most loses its memory, whoever happened to allocate, and the others go on.

use super::Vm;
use super::census::{Baseline, Group, Hoard, Root, Suspect, find_suspect};
use super::fault::{Fault, Outcome};
use super::instance::{Instance, Owner};
use super::traceback::add_traceback;
use crate::runtime::{Error, ScriptId, Token};
use foldhash::HashSet;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// One allocation is tried this often, and stops at most this many holders for each try. Both are far above what
/// one leak takes, and only keep an error handler that fills the heap again from holding the game.
const MOST_TRIES: usize = 4;
const MOST_VERDICTS: usize = 4;

#[derive(Default)]
pub(super) struct Leaks {
    /// The last holder that only failed and kept its memory, and `Heap::allocated` at the time.
    spared: Cell<Option<(ScriptId, u64)>>,
    /// Whether a holder has let go of memory since the last full collection.
    has_garbage: Cell<bool>,
    baseline: RefCell<Option<Baseline>>,
}

/// Those who lose their memory for one leak.
pub struct Eviction {
    pub error: Error,
    script: ScriptId,
    instances: Vec<Rc<Instance>>,
    /// Tasks that no entity owns.
    tasks: HashSet<Token>,
    /// Whether the code that found the heap full is among them, and fails.
    includes_requester: bool,
}

impl Vm {
    /// Gives what needs more memory than the limit leaves another try, once there is room. `owner` is the instance
    /// that it is for.
    ///
    /// # Safety
    /// As for `collect`, whenever `attempt` fails with `Fault::NeedsRoom`.
    #[inline(always)]
    pub(in crate::snake) unsafe fn with_room<T>(
        &self,
        owner: Owner,
        mut attempt: impl FnMut() -> Outcome<T>,
    ) -> Outcome<T> {
        let mut retries = Retries::default();
        loop {
            match attempt() {
                // SAFETY: the caller's promise.
                Err(fault) if let Fault::NeedsRoom(bytes) = *fault => unsafe {
                    self.prepare_retry(owner, bytes, &mut retries)?
                },
                outcome => return outcome,
            }
        }
    }

    /// # Safety
    /// As for `collect`.
    #[cold]
    unsafe fn prepare_retry(&self, owner: Owner, refused: usize, retries: &mut Retries) -> Outcome<()> {
        let heap = &self.memory.heap;
        // An attempt of many allocations needs room for those that it had made as well.
        let made = if retries.count == 0 { 0 } else { heap.bytes().saturating_sub(retries.live_bytes) };
        let request = refused.saturating_add(made);
        retries.count += 1;
        if retries.count == MOST_TRIES || request > heap.limit() {
            return Err(self.rt().memory_error().into());
        }
        // SAFETY: the caller's promise.
        unsafe { self.make_room(owner, request) }?;
        retries.live_bytes = heap.bytes();
        Ok(())
    }

    /// Collects, and stops leakers until code of `requester` can go on with an allocation of `request`
    /// bytes. Fails if that code must stop itself. The engine's error handler may run.
    ///
    /// # Safety
    /// As for `collect`.
    #[cold]
    pub(super) unsafe fn make_room(&self, requester: Owner, request: usize) -> Outcome<()> {
        let heap = &self.memory.heap;
        for _ in 0..MOST_VERDICTS {
            // SAFETY: the caller's promise.
            let mut holdings = self.rt().off_the_clock(|| unsafe { self.take_census() });
            self.leaks.has_garbage.set(false);
            let was_early = heap.ask_for_early_census(false);
            if heap.has_room_for(request) {
                if was_early || heap.bytes() <= heap.nearly_full() {
                    self.leaks.baseline.replace(Some(Baseline::of(&holdings)));
                }
                return Ok(());
            }
            holdings.extend(self.holding(requester, Root::Request, request));
            // Under a tiny limit most of the heap is constants, and stopping an instance would not help.
            let suspect = find_suspect(holdings, self.leaks.baseline.borrow().as_ref(), heap.bytes());
            let Some(suspect) = suspect else { break };
            self.leaks.has_garbage.set(true);
            let eviction = self.judge(&suspect, requester)?;
            if eviction.includes_requester {
                return Err(Box::new(Fault::Leak(eviction)));
            }
            self.evict(&eviction);
        }
        Err(self.rt().memory_error().into())
    }

    /// Decides who loses their memory. Fails if it is enough that the requester does, which leaves it to the
    /// runtime whether an instance is disabled: in a callback it is, and in a call from the engine it is not.
    fn judge(&self, suspect: &Suspect, requester: Owner) -> Outcome<Eviction> {
        let Some(hoard) = &suspect.hoard else { return Err(self.rt().memory_error().into()) };
        let (mut instances, tasks) =
            if hoard.is_spread { self.members(suspect) } else { self.sole_holder(suspect, hoard) };
        let includes_requester = match suspect.group {
            Group::UnownedTasks => hoard.is_spread && requester == Owner::Shared(suspect.script),
            _ => instances.iter().any(|instance| instance.owner == requester),
        };
        let count = if suspect.group == Group::UnownedTasks { tasks.len() } else { instances.len() };
        let mut error = self.describe(suspect.group, hoard, count);

        // A reload that fails must leave every value as it was.
        let is_reloading =
            |instance: &Rc<Instance>| instance.is_reloading() && instance.script.id == suspect.script;
        if self.instances.get(requester).iter().chain(&instances).any(is_reloading) {
            return Err(error.into());
        }
        if includes_requester && self.spares(suspect, requester, count) {
            return Err(error.into());
        }
        instances.retain(|instance| !self.is_coming_or_going(instance.owner, requester));
        if instances.is_empty() && tasks.is_empty() {
            return Err(error.into());
        }

        // The first is the one that the report names.
        let named = if includes_requester { requester } else { hoard.largest.owner };
        instances.sort_by_key(|instance| instance.owner != named);
        if !includes_requester {
            self.locate_hoard(hoard, &mut error);
        }
        Ok(Eviction { error, script: suspect.script, instances, tasks, includes_requester })
    }

    /// Whether it is enough for now that the requester fails, though it is one of `count` holders.
    fn spares(&self, suspect: &Suspect, requester: Owner, count: usize) -> bool {
        let (rt, heap) = (self.rt(), &self.memory.heap);
        // An engine that makes the same call again and again would pay for a full collection each time.
        let last = self.leaks.spared.replace(Some((suspect.script, heap.allocated())));
        let is_thrashing = last.is_some_and(|(script, allocated)| {
            script == suspect.script && heap.allocated() - allocated < heap.least_room() as u64
        });
        // The failure would be that of the instance that called the holder.
        let is_called = self.running.borrow().iter().any(|run| run.owner(self) != requester);
        match requester {
            _ if is_thrashing => false,
            _ if self.is_coming_or_going(requester, requester) => true,
            Owner::Attached(_) => count == 1 && !is_called,
            // The runtime has no instance to disable for a task that no entity owns.
            Owner::Shared(_) => !is_called && !rt.is_in_task(),
        }
    }

    /// Whether the instance is in the middle of getting its defaults or of its `OnDestroy`, or runs though it is
    /// disabled. The runtime cannot stop it then, and it would go on with empty variables.
    fn is_coming_or_going(&self, owner: Owner, requester: Owner) -> bool {
        owner.slot().is_some_and(|slot| !self.rt().is_live(slot))
            && (owner == requester || self.running.borrow().iter().any(|run| run.owner(self) == owner))
    }

    /// All the instances and unowned tasks of the suspect's group.
    fn members(&self, suspect: &Suspect) -> (Vec<Rc<Instance>>, HashSet<Token>) {
        let shared = Owner::Shared(suspect.script);
        let unowned_tasks = || {
            let tasks = self.tasks.borrow();
            let own = tasks.numbered().filter(|(_, task)| task.instance.owner == shared);
            own.map(|(token, _)| token).collect()
        };
        match suspect.group {
            Group::Instances => {
                let is_member =
                    |instance: &Instance| instance.script.id == suspect.script && instance.owner != shared;
                (self.instances.matching(is_member), HashSet::default())
            }
            // They cannot go on without its variables.
            Group::SharedVariables => (Vec::from_iter(self.instances.get(shared)), unowned_tasks()),
            Group::UnownedTasks => (Vec::new(), unowned_tasks()),
        }
    }

    /// The same, for a hoard that one member has.
    fn sole_holder(&self, suspect: &Suspect, hoard: &Hoard) -> (Vec<Rc<Instance>>, HashSet<Token>) {
        match (suspect.group, hoard.largest.root) {
            (Group::Instances, _) => {
                (Vec::from_iter(self.instances.get(hoard.largest.owner)), HashSet::default())
            }
            (Group::UnownedTasks, Root::Task(token)) => (Vec::new(), HashSet::from_iter([token])),
            _ => self.members(suspect),
        }
    }

    /// The error for `count` holders, with no place.
    fn describe(&self, group: Group, hoard: &Hoard, count: usize) -> Error {
        let name = match (hoard.largest.root, self.instances.get(hoard.largest.owner)) {
            (Root::Variable(index), Some(instance)) => {
                instance.script.with_variable(index, |variable| variable.global.name.clone())
            }
            _ => None,
        };
        let holder = name.map_or_else(|| "tasks hold".into(), |name| format!("the variable '{name}' holds"));
        let mut error = self.rt().memory_error();
        error.message += &format!(", and {holder} {} of them", hoard.bytes);
        if count > 1 {
            let members = if group == Group::UnownedTasks { "tasks" } else { "instances" };
            error.message += &format!("; the leak is in {count} {members} of the script");
        }
        error
    }

    /// Puts the error at the variable's declaration, or where the task has paused.
    fn locate_hoard(&self, hoard: &Hoard, error: &mut Error) {
        match (hoard.largest.root, self.instances.get(hoard.largest.owner)) {
            (Root::Variable(index), Some(instance)) => {
                instance.script.with_variable(index, |variable| variable.locate(error));
            }
            (Root::Task(token), _) if let Some(task) = self.tasks.borrow().get(token) => {
                add_traceback(error, &task.stack);
            }
            _ => {}
        }
    }

    /// Takes the holders' memory, stops them, and reports it once. The engine's error handler runs.
    pub(super) fn evict(&self, eviction: &Eviction) {
        let (rt, heap) = (self.rt(), &self.memory.heap);
        for instance in &eviction.instances {
            instance.empty(heap);
        }
        if !eviction.tasks.is_empty() {
            for (_, task) in
                self.tasks.borrow().numbered().filter(|(token, _)| eviction.tasks.contains(token))
            {
                task.discard(heap);
            }
            rt.fail_tasks(|token| eviction.tasks.contains(&token));
        }

        let mut slots: Vec<_> =
            eviction.instances.iter().filter_map(|instance| instance.owner.slot()).collect();
        if !slots.is_empty() {
            // One that has been detached was only waiting to be destroyed.
            slots.retain(|&slot| rt.is_attached(slot));
            rt.fault_together(&slots, eviction.error.clone());
        } else if !eviction.includes_requester {
            let mut error = eviction.error.clone();
            error.script = rt.script(eviction.script).name.to_string();
            rt.report(&error);
        }
    }

    /// Lets go of all that an instance which ran out of memory holds. A crowd comes here one by one, so the
    /// collection is left to `reclaim`.
    pub fn release_memory(&self, instance: &Instance) {
        instance.empty(&self.memory.heap);
        self.leaks.has_garbage.set(true);
    }

    /// Frees what holders have let go of, so that the stall falls in the frame of the fault.
    ///
    /// # Safety
    /// As for `collect`.
    pub(super) unsafe fn reclaim(&self) {
        if self.leaks.has_garbage.take() {
            // SAFETY: the caller's promise.
            self.rt().off_the_clock(|| unsafe { self.collect() });
            let heap = &self.memory.heap;
            heap.ask_for_early_census(heap.bytes() < heap.nearly_full());
        }
    }

    /// The same, for after a task's slice, where it could come many times in one frame: only if the room is needed.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn reclaim_if_crowded(&self) {
        if self.memory.heap.bytes() > self.memory.heap.limit() / 2 {
            // SAFETY: the caller's promise.
            unsafe { self.reclaim() }
        }
    }
}

/// How often an attempt has been refused, and the heap's size when it was last tried again.
#[derive(Default)]
struct Retries {
    count: usize,
    live_bytes: usize,
}
