//! Lets languages forget what has ended. All of this waits until no script is running, since a running one may
//! still use an instance, a task or a function that has ended under it.

use super::Kernel;

/// Drops the tasks that have ended, and then destroys the instances that are detached.
#[inline(always)]
pub fn sweep(kernel: &Kernel) {
    if kernel.world.tasks.needs_sweep() {
        drop_ended_tasks(kernel);
    }
    if kernel.world.instances.needs_sweep() {
        destroy_detached_instances(kernel);
    }
}

/// The same, and then releases the functions that nothing holds.
pub fn forget_all_that_has_ended(kernel: &Kernel) {
    sweep(kernel);
    release_unused_functions(kernel);
}

pub fn drop_ended_tasks(kernel: &Kernel) {
    while let Some((language, token)) = kernel.world.tasks.next_ended() {
        kernel.notify_language(language, |language| language.drop_task(token));
    }
    kernel.world.tasks.drop_stale_entries();
}

fn destroy_detached_instances(kernel: &Kernel) {
    let instances = &kernel.world.instances;
    while let Some(instance) = instances.next_to_destroy() {
        let info = instances.info(instance);
        kernel.notify_language(info.language, |language| language.destroy(instance.slot));
        let charge = instances.with(instance, |record| record.charge.take());
        if let Some(charge) = charge {
            kernel.world.spawns.refund(charge);
        }
        instances.mark_destroyed(instance);
        instances.compact_roster(info.script);
    }
    instances.compact_newcomers();
}

/// Releases the functions that no handle stands for any more.
pub fn release_unused_functions(kernel: &Kernel) {
    while let Some(target) = kernel.world.callables.next_unused() {
        kernel.notify_language(target.language, |language| language.release_function(target.token));
    }
}

/// Lets the languages that have found a leak deal with it.
#[inline(always)]
pub fn recover_from_leaks(kernel: &Kernel) {
    if kernel.languages.has_reclaim_requests() {
        grant_reclaim_requests(kernel);
    }
}

#[cold]
fn grant_reclaim_requests(kernel: &Kernel) {
    for id in kernel.languages.ids() {
        let was_requested = kernel.languages.take_reclaim_request(id);
        if was_requested {
            kernel.notify_language(id, |language| language.reclaim());
        }
    }
}

/// The last thing in the engine's outermost call: drops what was kept only for that call.
#[inline(always)]
pub fn end_engine_call(kernel: &Kernel) {
    if kernel.world.callables.has_borrowed_or_unused() {
        kernel.world.callables.age_borrowed();
        release_unused_functions(kernel);
    }
    kernel.flush_reports();
    kernel.recent.clear();
    kernel.world.instances.recycle_slots();
}
