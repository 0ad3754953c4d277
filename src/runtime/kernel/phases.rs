//! Running one callback on many instances: on all that have it, or on those of some entities.

use super::dispatch::{self, Callee, Gathered};
use super::profiling::Zone;
use super::{Kernel, lifecycle};
use crate::runtime::base::{Entity, InstanceId, ScriptId};
use crate::runtime::language::{ExtraArguments, RosterCall};
use crate::runtime::registry::Symbol;
use crate::runtime::values::Value;

/// Puts the new instances in their rosters, and runs their `OnCreate`. No roster may be in use.
///
/// Those that are attached meanwhile wait for the next time, so that no chain of spawns can hold a frame up.
pub fn enroll_newcomers(kernel: &Kernel) {
    let instances = &kernel.world.instances;
    instances.sort_frame_order();
    for instance in instances.newcomers_in_order() {
        if instances.is_newcomer(instance) {
            instances.enroll(instance);
            if instances.is_switched_on(instance) {
                lifecycle::create_if_due(kernel, instance);
            }
        }
    }
}

pub fn run_updates(kernel: &Kernel, dt: f32) {
    let instances = &kernel.world.instances;
    for position in 0..instances.frame_order_length() {
        let script = instances.script_in_frame_order(position);
        if !kernel.scripts.needs_updates(script) {
            continue;
        }
        let Some(roster) = instances.roster_of(script) else { continue };
        let _timer = kernel.statistics.time(script, roster.count);
        let _zone = kernel.zone(Zone::Update(script));
        kernel.notify_language(kernel.scripts.language(script), |language| {
            kernel.execution.run_roster(|| language.update(script, &roster.entries, dt));
        });
    }
}

/// Runs the method on every instance that has it and may run, in the order of a frame and with the newcomers last.
pub fn run_on_all(kernel: &Kernel, method: Symbol, args: &[Value], extra_arguments: ExtraArguments) {
    let instances = &kernel.world.instances;
    let newcomers = instances.newcomers_in_order();
    for position in 0..instances.frame_order_length() {
        run_on_script(kernel, instances.script_in_frame_order(position), method, args, extra_arguments);
    }
    run_on_each(kernel, &newcomers, method, args, extra_arguments);
}

fn run_on_script(
    kernel: &Kernel,
    script: ScriptId,
    method: Symbol,
    args: &[Value],
    extra_arguments: ExtraArguments,
) {
    let instances = &kernel.world.instances;
    let Some(roster) = instances.roster_of(script).filter(|_| kernel.scripts.is_runnable(script)) else {
        return;
    };
    let id = kernel.scripts.language(script);
    if !kernel.languages.get(id).may_have_method(script, method) {
        return;
    }

    // The control block has room for one roster's position, which a script further out may be using.
    if kernel.execution.is_running() || kernel.statistics.is_on() {
        return run_on_each(kernel, &instances.enrolled_in(script), method, args, extra_arguments);
    }
    let call = RosterCall { method, args, extra_arguments, roster: &roster.entries };
    let _zone = kernel.zone(Zone::Method(script, method));
    kernel.notify_language(id, |language| kernel.execution.run_roster(|| language.run_roster(script, &call)));
}

fn run_on_each<'a>(
    kernel: &Kernel,
    instances: &[InstanceId],
    method: Symbol,
    args: &'a [Value<'a>],
    extra_arguments: ExtraArguments,
) {
    let callee = Callee::Method(method);
    let gather = |index: usize, gathered: &mut Gathered<'a>| {
        gathered.add(instances[index], kernel.world.instances.readiness(instances[index]), callee, args)
    };
    let run_alone = |index: usize| dispatch::run_one(kernel, instances[index], callee, args, extra_arguments);
    dispatch::run_items(kernel, instances.len(), extra_arguments, gather, run_alone);
}

/// Runs the method on the scripts of each entity in turn. `args` has the same number of values for each.
pub fn run_on_entities<'a>(kernel: &Kernel, method: Symbol, entities: &[Entity], args: &'a [Value<'a>]) {
    let each = args.len().checked_div(entities.len()).unwrap_or(0);
    let args_of = |index: usize| &args[index * each..][..each];
    let gather = |index: usize, gathered: &mut Gathered<'a>| {
        gathered.add_entity(kernel, entities[index], method, args_of(index))
    };
    let run_alone = |index: usize| {
        dispatch::run_on_entity(kernel, entities[index], method, args_of(index), ExtraArguments::Dropped);
    };
    dispatch::run_items(kernel, entities.len(), ExtraArguments::Dropped, gather, run_alone);
}
