//! Runs a sequence of callbacks, such as a frame's messages, with few entries into the languages.
//!
//! The calls of several items are gathered into a list, which a language runs in one go. A call may change whom the
//! later ones should reach: it may detach or disable an instance, say. That interrupts the list, and the rest is
//! gathered again. So the result is that of running each call by itself.

use super::profiling::Zone;
use super::{Kernel, faults, lifecycle};
use crate::runtime::base::{Entity, InstanceId, LanguageId, LanguageToken};
use crate::runtime::language::{CallList, ExtraArguments, ListedCall};
use crate::runtime::registry::Symbol;
use crate::runtime::values::Value;
use crate::runtime::world::Readiness;
use smallvec::SmallVec;

/// Enough that entering a language costs each call about a nanosecond, and few enough for a fiber's stack.
const LONGEST_LIST: usize = 64;

#[derive(Default)]
pub(super) struct Gathered<'a> {
    calls: SmallVec<[ListedCall<'a>; LONGEST_LIST]>,
    /// One for each call.
    origins: SmallVec<[Origin; LONGEST_LIST]>,
    /// The item that is being gathered.
    item: usize,
}

#[derive(Clone, Copy)]
struct Origin {
    instance: InstanceId,
    language: LanguageId,
    item: u32,
}

/// What a listed call runs.
#[derive(Clone, Copy)]
pub(super) enum Callee {
    Method(Symbol),
    Function(LanguageToken),
}

#[inline(always)]
fn listed<'a>(instance: InstanceId, callee: Callee, args: &'a [Value<'a>]) -> ListedCall<'a> {
    let (method, function) = match callee {
        Callee::Method(method) => (method, 0),
        Callee::Function(token) => (Symbol::NONE, token),
    };
    ListedCall { slot: instance.slot, method, function, args: args.into() }
}

impl<'a> Gathered<'a> {
    /// Adds a call, unless the instance is to be passed over. Returns false if its `OnCreate` must run first.
    #[inline(always)]
    pub fn add(
        &mut self,
        instance: InstanceId,
        readiness: Readiness,
        callee: Callee,
        args: &'a [Value<'a>],
    ) -> bool {
        if let Readiness::Ready(language) = readiness {
            self.calls.push(listed(instance, callee, args));
            self.origins.push(Origin { instance, language, item: self.item as u32 });
        }
        readiness != Readiness::AwaitsCreation
    }

    /// The same for each of an entity's scripts.
    #[inline(always)]
    pub fn add_entity(
        &mut self,
        kernel: &Kernel,
        entity: Entity,
        method: Symbol,
        args: &'a [Value<'a>],
    ) -> bool {
        let callee = Callee::Method(method);
        match kernel.world.instances.quick_find_on(entity) {
            Some((instance, readiness)) => self.add(instance, readiness, callee, args),
            None => self.search_and_add(kernel, entity, callee, args),
        }
    }

    #[inline(never)]
    fn search_and_add(
        &mut self,
        kernel: &Kernel,
        entity: Entity,
        callee: Callee,
        args: &'a [Value<'a>],
    ) -> bool {
        let instances = &kernel.world.instances;
        let add = |instance| self.add(instance, instances.readiness(instance), callee, args);
        instances.in_order_on(entity).into_iter().all(add)
    }

    fn truncate(&mut self, length: usize) {
        self.calls.truncate(length);
        self.origins.truncate(length);
    }
}

/// Runs the calls of `count` items in order. `gather` adds those of one item, and must run no script code. If it
/// returns false, `run_alone` runs that item instead.
#[inline]
pub(super) fn run_items<'a>(
    kernel: &Kernel,
    count: usize,
    extra_arguments: ExtraArguments,
    mut gather: impl FnMut(usize, &mut Gathered<'a>) -> bool,
    mut run_alone: impl FnMut(usize),
) {
    let mut gathered = Gathered::default();
    let mut room = LONGEST_LIST;
    let mut next = 0;
    while next < count {
        gathered.truncate(0);
        let mut end = next;
        // Statistics need the time of each call.
        while end < count && gathered.calls.len() < room && !kernel.statistics.is_on() {
            let length = gathered.calls.len();
            gathered.item = end;
            if !gather(end, &mut gathered) {
                gathered.truncate(length);
                break;
            }
            end += 1;
        }

        if end == next {
            run_alone(next);
            next += 1;
        } else if let Some(last_item) = run_gathered(kernel, &gathered, extra_arguments) {
            // Where calls keep interrupting, as when each detaches its instance, long lists would be wasted.
            room = room.div_ceil(2);
            next = last_item + 1;
        } else {
            room = (room * 2).min(LONGEST_LIST);
            next = end;
        }
    }
}

/// If it is interrupted, it finishes the item that it is in, and returns that.
fn run_gathered(kernel: &Kernel, gathered: &Gathered, extra_arguments: ExtraArguments) -> Option<usize> {
    let Gathered { calls, origins, .. } = gathered;
    let interruptions = kernel.execution.interruptions();
    let mut done = 0;
    while done < calls.len() {
        let language = origins[done].language;
        let mut length = origins[done..].iter().take_while(|origin| origin.language == language).count();
        if kernel.profiler.has_handler() {
            // A list is one zone of the engine's profiler.
            let zone = zone_of(kernel, language, &calls[done]);
            length = calls[done..][..length]
                .iter()
                .take_while(|call| zone_of(kernel, language, call) == zone)
                .count();
        }
        done += run_list(kernel, language, &calls[done..done + length], extra_arguments);

        if kernel.execution.interruptions() != interruptions {
            let item = origins[done - 1].item;
            for (call, origin) in
                calls.iter().zip(origins).skip(done).take_while(|(_, other)| other.item == item)
            {
                run_if_active(kernel, origin.instance, call, extra_arguments);
            }
            return Some(item as usize);
        }
    }
    None
}

/// Returns how many of the calls are done with, which is at least one.
fn run_list(
    kernel: &Kernel,
    language: LanguageId,
    calls: &[ListedCall],
    extra_arguments: ExtraArguments,
) -> usize {
    let zone =
        if kernel.profiler.is_on() { kernel.zone(zone_of_list(kernel, language, calls)) } else { None };
    let language = kernel.languages.get(language);
    let mut begun = 0;
    let outcome = kernel.execution.callback(None.into(), || {
        let run = |progress: &_| language.run_calls(&CallList { calls, extra_arguments, progress });
        let (count, outcome) = kernel.execution.run_list(calls.len(), calls[0].slot, run);
        begun = count;
        outcome
    });

    drop(zone);

    // If not even the loop could start, the instance that was due takes the blame.
    let done = begun.max(1);
    if let Err(error) = outcome {
        faults::fault(kernel, kernel.world.instances.id_at(calls[done - 1].slot), error.for_script());
    }
    done
}

fn zone_of(kernel: &Kernel, language: LanguageId, call: &ListedCall) -> Zone {
    let instances = &kernel.world.instances;
    let script = instances.info(instances.id_at(call.slot)).script;
    if call.method == Symbol::NONE {
        Zone::Function(language, Some(script))
    } else {
        Zone::Method(script, call.method)
    }
}

/// What is left uncharged when a list ends is the time of its last call.
fn zone_of_list(kernel: &Kernel, language: LanguageId, calls: &[ListedCall]) -> Zone {
    zone_of(kernel, language, &calls[calls.len() - 1])
}

/// Runs one callback, after the instance's `OnCreate` if that is due. It does nothing if the instance may not run.
pub(super) fn run_one(
    kernel: &Kernel,
    instance: InstanceId,
    callee: Callee,
    args: &[Value],
    extra_arguments: ExtraArguments,
) {
    run_if_active(kernel, instance, &listed(instance, callee, args), extra_arguments);
}

/// The same for each of an entity's scripts.
pub(super) fn run_on_entity(
    kernel: &Kernel,
    entity: Entity,
    method: Symbol,
    args: &[Value],
    extra_arguments: ExtraArguments,
) {
    for instance in kernel.world.instances.in_order_on(entity) {
        run_one(kernel, instance, Callee::Method(method), args, extra_arguments);
    }
}

fn run_if_active(kernel: &Kernel, instance: InstanceId, call: &ListedCall, extra_arguments: ExtraArguments) {
    let instances = &kernel.world.instances;
    if instances.readiness(instance) == Readiness::AwaitsCreation {
        lifecycle::create_if_due(kernel, instance);
    }
    let Readiness::Ready(language) = instances.readiness(instance) else { return };

    let _timer = if kernel.statistics.is_on() && is_defined(kernel, instance, language, call.method) {
        kernel.statistics.time(instances.info(instance).script, 1)
    } else {
        None
    };
    // Looking for the method may have run script code.
    if instances.readiness(instance) == Readiness::Ready(language) {
        run_list(kernel, language, std::slice::from_ref(call), extra_arguments);
    }
}

fn is_defined(kernel: &Kernel, instance: InstanceId, language: LanguageId, method: Symbol) -> bool {
    let look = || Ok(kernel.languages.get(language).has_method(instance.slot, method));
    method == Symbol::NONE || kernel.callback(Some(instance), look).unwrap_or(true)
}
