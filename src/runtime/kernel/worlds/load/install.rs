//! Putting a saved world in the place of the running one. Nothing here can fail.

use super::Loader;
use super::parts::Parts;
use crate::runtime::base::{EventId, Holder, InstanceId, LanguageId, LanguageToken};
use crate::runtime::kernel::worlds::scheduling::LoadedTasks;
use crate::runtime::kernel::worlds::{forget_loaded_functions, list_losses};
use crate::runtime::kernel::{
    Kernel, calls, events, faults, lifecycle, pending, references, saves, switches,
};
use crate::runtime::language::WorldLoad;
use crate::runtime::registry::Symbol;
use crate::runtime::world::{
    Awaited, CallTarget, LifeStage, Listener, ListenerOwner, ListenerTarget, MessageQueue, ScheduledTask,
    SpawnCharge, TaskState,
};
use foldhash::{HashMap, HashSet};
use std::rc::Rc;

/// What is left to do once script code may run again.
pub(super) struct Aftermath {
    /// In attach order.
    instances: Vec<InstanceId>,
    /// Those whose script's file has been patched.
    patched: HashSet<InstanceId>,
    /// Those whose main task is lost.
    restarted: HashSet<InstanceId>,
}

/// What one language has made, in the order of its `SavedState`.
struct Tokens {
    tasks: std::vec::IntoIter<Result<LanguageToken, String>>,
    functions: std::vec::IntoIter<Option<LanguageToken>>,
}

pub(super) fn replace_world(
    loader: &Loader,
    mut parts: Parts,
    tasks: LoadedTasks,
    loads: &mut [(LanguageId, Box<dyn WorldLoad + '_>)],
) -> Aftermath {
    let (kernel, world) = (loader.kernel, &loader.kernel.world);
    let listeners_of_new_code = clear_world(kernel, &parts);
    world.clock.set(parts.clock);
    world.random.borrow_mut().seed(parts.random);
    world.seed.set(parts.seed);
    world.exit_code.set(parts.exit_code);
    let instances = add_instances(loader, &parts);

    let mut tokens = HashMap::default();
    for (language, load) in loads {
        kernel.execution.callback_at_any_depth(|| {
            let installed = kernel.execution.off_the_clock(|| load.install());
            let (tasks, functions) = (installed.tasks.into_iter(), installed.functions.into_iter());
            tokens.insert(*language, Tokens { tasks, functions });
        });
    }
    bind_functions(loader, &mut tokens);
    let restarted = add_tasks(loader, tasks, &mut tokens);

    for (event, listener, name) in &parts.listeners {
        add_listener(kernel, *event, *listener, name);
    }
    for (event, listener, name) in listeners_of_new_code {
        add_listener(kernel, event, listener, &name);
        events::release(kernel, [listener]);
    }
    references::retain_all(kernel, parts.messages.all_arguments(), Holder::World);
    world.messages.take(std::mem::take(&mut parts.messages));
    for (saved, handle) in parts.held {
        if !kernel.worlds.loaded_functions.borrow().contains_key(&saved)
            && world.callables.retain(handle, Holder::Other).is_ok()
        {
            kernel.worlds.loaded_functions.borrow_mut().insert(saved, handle);
        }
    }
    for (instance, group) in parts.kept {
        world.kept.add(instance, group);
    }
    world.unrestored.replace_all(parts.unrestored);
    world.runaways.replace_all(parts.runaways);
    pending::wake_again(kernel);

    let is_patched = |instance: &InstanceId| {
        !parts
            .unpatched
            .contains(&kernel.scripts.get(world.instances.info(*instance).script).definition.source)
    };
    Aftermath { patched: instances.iter().copied().filter(is_patched).collect(), instances, restarted }
}

/// Lets go of all that the running world holds, but for the listeners of files that the saved world does not know in
/// their present version. It returns those.
fn clear_world(kernel: &Kernel, parts: &Parts) -> Vec<(EventId, Listener, Rc<str>)> {
    let world = &kernel.world;
    forget_loaded_functions(kernel);
    references::release_all(
        kernel,
        world.messages.take(MessageQueue::default()).all_arguments(),
        Holder::World,
    );
    for kept in world.tasks.load(Default::default()) {
        references::release_all(kernel, kept.as_slice(), Holder::World);
    }

    let (kept, ended): (Vec<_>, Vec<_>) = world.listeners.all().into_iter().partition(
        |(_, listener, _)| matches!(listener.owner, ListenerOwner::File(file) if !parts.unpatched.contains(&file)),
    );
    world.listeners.clear();
    events::release(kernel, ended.into_iter().map(|(_, listener, _)| listener));
    let targets: HashSet<_> = kept.iter().map(|(_, listener, _)| listener.target).collect();
    world.callables.unbind_all(|handle| targets.contains(&ListenerTarget::Function(handle)));

    world.faults.clear();
    world.spawns.clear();
    world.kept.clear();
    kept
}

fn add_instances(loader: &Loader, parts: &Parts) -> Vec<InstanceId> {
    let (kernel, instances) = (loader.kernel, &loader.kernel.world.instances);
    instances.start_again(&parts.scripts_by_first_attach);
    let ids: Vec<_> = (loader.instances.iter())
        .map(|saved| instances.reserve(saved.entity, saved.script, kernel.scripts.language(saved.script)))
        .collect();
    for id in &parts.enrolled {
        instances.add_newcomer(*id);
        instances.enroll(*id);
    }
    instances.compact_newcomers();
    for id in &parts.newcomers {
        instances.add_newcomer(*id);
    }

    for ((id, saved), main_task) in ids.iter().zip(&loader.instances).zip(&parts.main_tasks) {
        let node = saved.node;
        let spawner = loader.reader.script(node.get("spawner"));
        let charge = node.flag("spawned").then_some(SpawnCharge { spawner, heap_bytes: 0 });
        let has_lost_its_fields = loader.loss_in(node.get("state")).is_some();
        instances.with(*id, |record| {
            record.stage = if node.flag("awaitsCreation") { LifeStage::Attached } else { LifeStage::Created };
            record.must_create_again = node.flag("mustCreateAgain") || has_lost_its_fields;
            record.main_task = *main_task;
            record.main_task_failed = node.flag("mainTaskFailed");
            record.was_attached_late = node.flag("attachedLate");
            record.charge = charge;
        });
        instances.set_disabled(*id, node.flag("faulted"));
        instances.set_switched_on(*id, !node.flag("switchedOff"));
        if let Some(charge) = charge {
            kernel.world.spawns.charge(charge);
        }
    }
    ids
}

fn bind_functions(loader: &Loader, tokens: &mut HashMap<LanguageId, Tokens>) {
    let world = &loader.kernel.world;
    for function in &loader.functions {
        let language = function.language;
        let Some(token) = tokens.get_mut(&language).and_then(|tokens| tokens.functions.next()).flatten()
        else {
            continue;
        };
        let script = function.owner.map(|owner| world.instances.info(owner).script);
        let owner = if function.can_be_called { function.owner } else { Some(InstanceId::GONE) };
        world.callables.bind(function.handle, CallTarget { language, token, script, owner }, &function.heirs);
    }
}

/// Returns the instances whose main task is lost.
fn add_tasks(
    loader: &Loader,
    loaded: LoadedTasks,
    tokens: &mut HashMap<LanguageId, Tokens>,
) -> HashSet<InstanceId> {
    let (kernel, world) = (loader.kernel, &loader.kernel.world);
    let LoadedTasks { mut tasks, states, woken_with } = loaded;
    let mut restarted = HashSet::default();
    let mut losses = Vec::new();
    for ((id, mut task), state) in std::mem::take(&mut tasks.live).into_iter().zip(states) {
        let token = match loader.loss_in(state) {
            Some(what) => Err(format!("it was {what}")),
            None => (tokens.get_mut(&task.language).and_then(|tokens| tokens.tasks.next()))
                .expect("a language answers for each of its tasks"),
        };
        match token {
            Ok(token) => {
                task.token = token;
                tasks.live.push((id, task));
            }
            Err(cause) => {
                let is_main =
                    |owner: &InstanceId| world.instances.with(*owner, |record| record.main_task == Some(id));
                let owner_of_main = task.owner.filter(is_main);
                let fate = if owner_of_main.is_some() { "starts again" } else { "has ended" };
                losses.push(format!("{} {fate}, since {cause}", describe_task(kernel, &task)));
                restarted.extend(owner_of_main);
                tasks.failed.push(id);
            }
        }
    }
    for owner in &restarted {
        world.instances.with(*owner, |record| record.main_task_failed = true);
    }
    if let Some(warning) = list_losses("some tasks of the saved world cannot go on", &losses) {
        loader.warn(warning);
    }

    world.tasks.load(tasks);
    let is_over = |task| matches!(world.tasks.state(task), Ok(TaskState::Done | TaskState::Failed) | Err(_));
    for (task, values) in woken_with.into_iter().filter(|(task, _)| !is_over(*task)) {
        references::retain_all(kernel, values.as_slice(), Holder::World);
        world.tasks.keep_for(task, Rc::new(values));
    }
    for awaited in world.tasks.all_awaited() {
        if matches!(awaited, Awaited::Task(task) if is_over(task)) {
            world.tasks.wake_waiters(awaited);
        }
    }
    restarted
}

fn describe_task(kernel: &Kernel, task: &ScheduledTask) -> String {
    match task.owner.map(|owner| kernel.world.instances.info(owner)) {
        Some(owner) => {
            format!("{} of {} on entity {}", task.name, kernel.scripts.name(owner.script), owner.entity)
        }
        None => task.name.to_string(),
    }
}

fn add_listener(kernel: &Kernel, event: EventId, listener: Listener, name: &str) {
    // It fails only for a handle that the engine has released once too often.
    let _ = events::add_listener(kernel, event, listener, name);
}

/// Revives the instances of patched scripts as a reload would, and tells every instance that it has been restored.
pub(super) fn resume(kernel: &Kernel, aftermath: Aftermath) {
    let instances = &kernel.world.instances;
    kernel.flush_reports();
    for instance in aftermath.instances.iter().filter(|instance| aftermath.patched.contains(instance)) {
        if let Err(error) = switches::revive(kernel, *instance) {
            kernel.report(&error);
        }
    }
    saves::attach_late(kernel, |_| true);

    let on_restore = kernel.symbols.intern("OnRestore");
    for instance in aftermath.instances {
        let has_new_code = aftermath.patched.contains(&instance);
        if has_new_code && instances.is_live(instance) {
            saves::retry_after_reload(kernel, instance);
        }
        notify(kernel, instance, on_restore, has_new_code || aftermath.restarted.contains(&instance));
    }
}

fn notify(kernel: &Kernel, instance: InstanceId, on_restore: Symbol, may_restart: bool) {
    let instances = &kernel.world.instances;
    if !instances.is_live(instance) || instances.with(instance, |record| record.stage != LifeStage::Created) {
        return;
    }
    if let Err(error) = calls::notify(kernel, instance, on_restore, &[]) {
        faults::fault(kernel, instance, error);
    }
    if may_restart && instances.with(instance, |record| record.main_task_failed) {
        lifecycle::start_main_task(kernel, instance);
    }
}
