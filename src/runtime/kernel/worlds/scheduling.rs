//! The tasks in a saved world: all that the scheduler needs to go on as it would have.

use super::load::Loader;
use super::save::Saver;
use crate::runtime::base::{Result, TaskId};
use crate::runtime::graph::{Item, Node, damaged};
use crate::runtime::kernel::events;
use crate::runtime::values::{Value, Values};
use crate::runtime::world::{Awaited, HIGHEST_PRIORITY, SavedTasks, ScheduledTask};
use bumpalo::Bump;

/// A task's id is exact as a double.
const MOST_IDS: TaskId = 1 << 53;

/// The instances of a retired script are saved without their tasks, which count as failed.
pub(super) fn tasks_to_save(saver: &Saver) -> SavedTasks {
    let mut tasks = saver.kernel.world.tasks.saved();
    let is_stranded =
        |task: &ScheduledTask| task.owner.is_some_and(|owner| saver.instance_node(owner) == Item::Nil);
    tasks.failed.extend(tasks.live.extract_if(.., |(_, task)| is_stranded(task)).map(|(id, _)| id));
    tasks.failed.sort_unstable();
    tasks
}

pub(super) fn add_tasks(saver: &mut Saver, tasks: &SavedTasks, fields: &mut Vec<(&str, Item)>) {
    let long_steps: Vec<_> = tasks.long_steps.iter().map(|(name, length)| (&**name, int(*length))).collect();
    fields.extend([
        ("tasks", saver.list_of(&tasks.live, |saver, (id, task)| write_task(saver, *id, task))),
        ("firstTask", int(tasks.issued.start)),
        ("nextTask", int(tasks.issued.end)),
        ("failedTasks", saver.list_of(&tasks.failed, |_, id| int(*id))),
        ("longSteps", saver.record("plait:lengths", &long_steps)),
        ("usage", int(tasks.current_usage)),
    ]);
}

fn int(number: u64) -> Item {
    Item::Int(number.try_into().unwrap_or(i64::MAX))
}

fn write_task(saver: &mut Saver, id: TaskId, task: &ScheduledTask) -> Item {
    let kernel = saver.kernel;
    let awaited = match task.awaited {
        None => Item::Nil,
        Some(Awaited::Event(event)) => saver.text(&*kernel.event_names.name(event)),
        Some(Awaited::Task(other)) => int(other),
        Some(Awaited::Result(result)) => saver.object(result),
    };
    let fields = [
        ("id", int(id)),
        ("name", saver.text(&*task.name)),
        ("language", saver.language_name(task.language)),
        ("owner", task.owner.map_or(Item::Nil, |owner| saver.instance_node(owner))),
        (
            "script",
            task.script.filter(|_| task.owner.is_none()).map_or(Item::Nil, |script| saver.script(script)),
        ),
        ("state", saver.state_of_task(task.language, task.token)),
        ("priority", int(task.priority.into())),
        ("paused", Item::flag(task.is_paused)),
        ("held", Item::flag(task.is_held)),
        ("inLongStep", Item::flag(task.is_in_long_step)),
        ("wake", task.wake.map_or(Item::Nil, Item::Float)),
        ("unscaled", Item::flag(task.is_unscaled)),
        ("awaited", awaited),
        ("blocked", Item::flag(task.is_blocked)),
        (
            "wokenWith",
            kernel.world.tasks.kept_for(id).map_or(Item::Nil, |args| saver.values(args.as_slice())),
        ),
        ("usage", int(task.usage)),
        ("turn", int(task.ticket)),
    ];
    saver.record("plait:task", &fields)
}

/// The tasks of a file. They have no tokens yet.
pub(super) struct LoadedTasks {
    pub tasks: SavedTasks,
    /// One for each of `SavedTasks::live`.
    pub states: Vec<Item>,
    pub woken_with: Vec<(TaskId, Values)>,
}

pub(super) fn read_tasks(loader: &Loader, world: Node) -> Result<LoadedTasks> {
    let issued = world.int("firstTask")?..world.int("nextTask")?;
    if issued.start == 0 || issued.start > issued.end || issued.end > MOST_IDS {
        return Err(world.bad_field("nextTask"));
    }
    let tasks = SavedTasks { issued, current_usage: world.int("usage")?, ..SavedTasks::default() };
    let mut loaded = LoadedTasks { tasks, states: Vec::new(), woken_with: Vec::new() };

    for item in world.list("tasks")? {
        let node = loader.reader.node_of_kind(*item, "plait:task")?;
        let id = node.int("id")?;
        let is_in_order = loaded.tasks.live.last().is_none_or(|(last, _)| *last < id);
        if !is_in_order || !loaded.tasks.issued.contains(&id) {
            return Err(node.bad_field("id"));
        }
        loaded.tasks.live.push((id, read_task(loader, node)?));
        loaded.states.push(node.get("state"));
        if node.get("wokenWith") != Item::Nil {
            loaded.woken_with.push((id, Values::of(loader.arguments(node.get("wokenWith"), &Bump::new())?)));
        }
    }
    for item in world.list("failedTasks")? {
        let Item::Int(id) = item else { return Err(world.bad_field("failedTasks")) };
        loaded.tasks.failed.push(id.cast_unsigned());
    }
    for (name, length) in world.node("longSteps")?.entries {
        let Item::Int(length @ 0..) = length else { return Err(world.bad_field("longSteps")) };
        loaded.tasks.long_steps.push((loader.name(*name)?, length.cast_unsigned()));
    }
    Ok(loaded)
}

fn read_task(loader: &Loader, node: Node) -> Result<ScheduledTask> {
    let priority = node.int("priority")?;
    if !(1..=HIGHEST_PRIORITY).contains(&priority) {
        return Err(node.bad_field("priority"));
    }
    let language = loader.language(node.str("language")?)?;
    let mut task = ScheduledTask::new(language, 0, loader.name(node.get("name"))?, priority);
    task.owner = loader.optional_instance(node.get("owner"))?;
    task.script = match task.owner {
        Some(owner) => Some(loader.instances[owner.slot as usize].script),
        None => loader.reader.script(node.get("script")),
    };
    task.is_paused = node.flag("paused");
    task.is_held = node.flag("held");
    task.is_in_long_step = node.flag("inLongStep");
    task.is_unscaled = node.flag("unscaled");
    task.usage = node.int("usage")?;
    task.ticket = node.int("turn")?;

    task.wake = node.optional("wake", Node::float)?;
    if task.wake.is_some_and(|time| time.is_nan() || time.is_sign_negative()) {
        return Err(node.bad_field("wake"));
    }
    task.awaited = match node.get("awaited") {
        Item::Nil => None,
        Item::Text(_) => Some(Awaited::Event(events::find(loader.kernel, node.str("awaited")?)?)),
        Item::Int(_) => Some(Awaited::Task(node.int("awaited")?)),
        other => match loader.reader.value(other, &Bump::new())? {
            Value::Object(result) => Some(Awaited::Result(result.id)),
            _ => return Err(node.bad_field("awaited")),
        },
    };
    task.is_blocked = node.flag("blocked");
    if task.is_blocked && task.awaited.is_none() {
        return Err(damaged("a task is blocked, and waits for nothing"));
    }
    Ok(task)
}
