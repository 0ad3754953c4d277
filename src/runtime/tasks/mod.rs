//! Tasks: their handles and states. `schedule` decides which one runs.

mod schedule;

use super::callback::LEAST_FUEL;
use super::instances::Stage;
use super::{Author, Entity, Error, LanguageId, NO_ENTITY, NewTask, Result, Runtime, ScriptId, Slot, Token};
use foldhash::HashMap;
use schedule::Queues;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MEDIUM_PRIORITY: u32 = 40;
const HIGHEST_PRIORITY: u32 = 100;
/// How many failed tasks are remembered as such; older ones read as done.
const FAILURES_KEPT: usize = 4096;
/// For the instances of each script, so that one which starts tasks without end takes nothing from the others.
/// Far above real use.
const MAX_TASKS: usize = 2_000_000;

/// `plait_task`. Never 0, never used twice in a runtime, and exact as a double.
pub type TaskId = u64;

/// The numbers are those of `plait_task_state`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum TaskState {
    Ready,
    Waiting,
    Paused,
    Done,
    Failed,
}

impl TaskState {
    /// As scripts see it.
    pub fn name(self) -> &'static str {
        ["ready", "waiting", "paused", "done", "failed"][self as usize]
    }
}

pub struct TaskInfo {
    pub id: TaskId,
    pub state: TaskState,
    pub priority: u32,
    pub name: Arc<str>,
    pub script: Option<ScriptId>,
    pub entity: Entity,
}

struct Task {
    language: LanguageId,
    token: Token,
    name: Arc<str>,
    owner: Option<Slot>,
    script: Option<ScriptId>,
    priority: u32,
    /// The game time at which it wakes; while it is suspended, the time that it has left to wait.
    wake: Option<f64>,
    paused: bool,
    /// Its instance is disabled.
    held: bool,
    /// Time used, divided by priority. The ready task with the least runs next.
    usage: u64,
    fuel: i32,
    /// Which of its entries in the queues counts; 0 is none.
    ticket: u64,
}

impl Task {
    fn is_suspended(&self) -> bool {
        self.paused || self.held
    }

    fn state(&self) -> TaskState {
        match self.wake {
            _ if self.is_suspended() => TaskState::Paused,
            Some(_) => TaskState::Waiting,
            None => TaskState::Ready,
        }
    }
}

#[derive(Default)]
pub(super) struct Tasks {
    table: RefCell<Table>,
    current: Cell<Option<TaskId>>,
    /// The current task has been paused or stopped.
    must_yield: Cell<bool>,
    exit_code: Cell<Option<i64>>,
}

struct Table {
    live: HashMap<TaskId, Task>,
    issued: std::ops::Range<TaskId>,
    by_owner: BTreeSet<(Slot, TaskId)>,
    /// How many tasks each script's instances own, and under `None` how many have no owner.
    counts: HashMap<Option<ScriptId>, usize>,
    failed: BTreeSet<TaskId>,
    /// Waiting for their language to be told.
    ended: Vec<(LanguageId, Token)>,
    queues: Queues,
}

impl Default for Table {
    fn default() -> Self {
        // Each runtime counts from its own base, so that one's handle means nothing to another.
        static RUNTIMES: AtomicU64 = AtomicU64::new(0);
        let first = ((RUNTIMES.fetch_add(1, Relaxed) % (1 << 12)) << 40) + 1;
        Self {
            live: HashMap::default(),
            issued: first..first,
            by_owner: BTreeSet::new(),
            counts: HashMap::default(),
            failed: BTreeSet::new(),
            ended: Vec::new(),
            queues: Queues::default(),
        }
    }
}

impl Tasks {
    pub fn current_must_yield(&self) -> bool {
        self.must_yield.get()
    }
}

pub(super) fn check_priority(priority: u32) -> Result<()> {
    if priority > HIGHEST_PRIORITY {
        return Err(Error::argument(format!("a priority is from 1 to {HIGHEST_PRIORITY}, not {priority}")));
    }
    Ok(())
}

impl Runtime {
    /// For a script's `start`: schedules a task that the language has made, owned by the current instance. The
    /// language gets `drop_task` even if this fails. An error has `Status::Script` and no place.
    pub fn spawn(&self, language: LanguageId, task: NewTask) -> Result<TaskId> {
        let author = self.current_author();
        let count = self.tasks.table.borrow().counts.get(&author.script()).copied().unwrap_or_default();
        let room = if count >= MAX_TASKS {
            self.note_refusal(author);
            Err(Error::script(format!("too many tasks: the limit is {MAX_TASKS}")))
        } else {
            check_priority(task.priority).map_err(Error::for_script)
        };
        room.inspect_err(|_| self.tasks.table.borrow_mut().ended.push((language, task.token)))?;
        Ok(self.schedule(language, task, self.current_instance()))
    }

    pub(super) fn schedule(&self, language: LanguageId, task: NewTask, owner: Option<Slot>) -> TaskId {
        let NewTask { token, name, priority } = task;
        let priority = if priority == 0 { MEDIUM_PRIORITY } else { priority.min(HIGHEST_PRIORITY) };
        let script = owner.map(|slot| self.instance(slot).script);
        let orphan =
            owner.is_some_and(|slot| self.edit_instance(slot, |instance| instance.stage == Stage::Detached));
        let id = {
            let table = &mut *self.tasks.table.borrow_mut();
            let id = table.issued.end;
            table.issued.end += 1;
            table.by_owner.extend(owner.map(|slot| (slot, id)));
            *table.counts.entry(script).or_default() += 1;
            let (wake, paused, held, usage, fuel, ticket) = (None, false, false, 0, LEAST_FUEL, 0);
            let task = Task {
                language,
                token,
                name,
                owner,
                script,
                priority,
                wake,
                paused,
                held,
                usage,
                fuel,
                ticket,
            };
            table.queues.add(id, table.live.entry(id).or_insert(task));
            id
        };
        if orphan || self.closed.get() {
            self.end_task(id, TaskState::Done);
        } else if owner.is_some_and(|slot| self.has_faulted(slot)) {
            let _ = self.edit_task(id, |task| task.held = true);
        }
        id
    }

    /// Names the script of a task that no instance owns.
    pub(super) fn credit_task(&self, id: TaskId, script: Option<ScriptId>) {
        if let Some(task) = self.tasks.table.borrow_mut().live.get_mut(&id)
            && task.owner.is_none()
        {
            task.script = script;
        }
    }

    /// The task whose slice is running, even if it has since called the engine.
    pub fn current_task(&self) -> Option<TaskId> {
        self.tasks.current.get()
    }

    /// Whether the running code is a task's own, with no call from the engine or another script in between:
    /// only then can it wait.
    pub fn is_in_task(&self) -> bool {
        self.running.slice.get().is_some()
    }

    /// The code of the last task that ended with `Step::Exit`.
    pub fn exit_code(&self) -> Option<i64> {
        self.tasks.exit_code.get()
    }

    pub fn task_state(&self, id: TaskId) -> Result<TaskState> {
        let table = self.tasks.table.borrow();
        match table.live.get(&id) {
            Some(task) => Ok(task.state()),
            None if table.failed.contains(&id) => Ok(TaskState::Failed),
            None if table.issued.contains(&id) => Ok(TaskState::Done),
            None => Err(Error::not_found(format!("{id} is not a task of this runtime"))),
        }
    }

    /// A waiting task's clock stops too. A task that pauses or stops itself should call `poll` next, which
    /// says `Yield`.
    pub fn pause_task(&self, id: TaskId) -> Result<()> {
        self.edit_task(id, |task| task.paused = true)
    }

    pub fn resume_task(&self, id: TaskId) -> Result<()> {
        self.edit_task(id, |task| task.paused = false)
    }

    pub fn set_task_priority(&self, id: TaskId, priority: u32) -> Result<()> {
        check_priority(priority)?;
        self.edit_task(id, |task| task.priority = if priority == 0 { MEDIUM_PRIORITY } else { priority })
    }

    /// Stopping a task that has ended does nothing.
    pub fn stop_task(&self, id: TaskId) -> Result<()> {
        self.task_state(id).map(|_| self.end_task(id, TaskState::Done))
    }

    /// Ends some of a language's tasks as failed, and reports nothing: the language tells their one cause itself.
    pub fn fail_tasks(&self, language: LanguageId, is_failed: impl Fn(Token) -> bool) {
        let table = self.tasks.table.borrow();
        let failed = table.live.iter().filter(|(_, task)| task.language == language && is_failed(task.token));
        let ids: Vec<TaskId> = failed.map(|(id, _)| *id).collect();
        drop(table);
        for id in ids {
            self.end_task(id, TaskState::Failed);
        }
    }

    /// Ends a task with an error, which is its instance's fault if it has one. The error handler runs.
    pub fn fail_task(&self, id: TaskId, error: Error) {
        let task = self.tasks.table.borrow().live.get(&id).map(|task| (task.owner, task.script));
        let (owner, script) = task.unwrap_or_default();
        self.end_with_error(id, owner, script, error);
    }

    /// The task may have been stopped as it ran, so its owner and script are given.
    fn end_with_error(&self, id: TaskId, owner: Option<Slot>, script: Option<ScriptId>, mut error: Error) {
        let name = self.tasks.table.borrow().live.get(&id).map(|task| task.name.clone());
        self.end_task(id, TaskState::Failed);
        if let Some(slot) = owner {
            let script = self.instance(slot).script;
            let was_stopped = self.is_stopped(script);
            self.fault(slot, error);
            if let Some(name) = name.filter(|_| !was_stopped && self.is_stopped(script)) {
                self.fail_twins(script, &name);
            }
            return;
        }
        if let Some(script) = script.filter(|_| error.script.is_empty()) {
            error.script = self.script(script).name.to_string();
        }
        self.drop_floods_of(Author::Task(id), &error);
        self.report(&error);
    }

    /// The script has been stopped for a task that ran away. Its twins would go on in the same code after a
    /// reload, and stop it again.
    fn fail_twins(&self, script: ScriptId, name: &str) {
        for task in self.list_tasks() {
            if task.script == Some(script) && task.entity != NO_ENTITY && *task.name == *name {
                self.end_task(task.id, TaskState::Failed);
            }
        }
    }

    fn edit_task(&self, id: TaskId, edit: impl FnOnce(&mut Task)) -> Result<()> {
        self.task_state(id)?;
        let table = &mut *self.tasks.table.borrow_mut();
        let task = table.live.get_mut(&id).ok_or_else(|| Error::not_found(format!("task {id} has ended")))?;
        let was_suspended = task.is_suspended();
        edit(task);
        match (was_suspended, task.is_suspended()) {
            (before, now) if before == now => {}
            (_, now) if self.current_task() == Some(id) => self.set_must_yield(now),
            (_, true) => table.queues.suspend(task),
            (_, false) => table.queues.restore(id, task),
        }
        Ok(())
    }

    fn set_must_yield(&self, must: bool) {
        self.tasks.must_yield.set(must);
        self.pulse().fuel.store(0, Relaxed);
    }

    fn end_task(&self, id: TaskId, how: TaskState) {
        let table = &mut *self.tasks.table.borrow_mut();
        let Some(task) = table.live.remove(&id) else { return };
        table.ended.push((task.language, task.token));
        *table.counts.entry(task.owner.and(task.script)).or_default() -= 1;
        if let Some(slot) = task.owner {
            table.by_owner.remove(&(slot, id));
            if how == TaskState::Failed {
                self.note_failed_task(slot, id);
            }
        }
        if how == TaskState::Failed && table.failed.insert(id) && table.failed.len() > FAILURES_KEPT {
            table.failed.pop_first();
        }
        if self.current_task() == Some(id) {
            self.set_must_yield(true);
        }
    }

    pub(super) fn tasks_of(&self, slot: Slot) -> Vec<TaskId> {
        self.tasks.table.borrow().by_owner.range((slot, 0)..=(slot, TaskId::MAX)).map(|(_, id)| *id).collect()
    }

    pub(super) fn stop_tasks_of(&self, slot: Slot) {
        self.tasks_of(slot).into_iter().for_each(|id| self.end_task(id, TaskState::Done));
    }

    /// A disabled instance's tasks stand still until it is revived.
    pub(super) fn hold_tasks_of(&self, slot: Slot, held: bool) {
        self.tasks_of(slot).into_iter().for_each(|id| drop(self.edit_task(id, |task| task.held = held)));
    }

    pub(super) fn stop_tasks_where(&self, wanted: impl Fn(&TaskInfo) -> bool) {
        self.list_tasks().into_iter().filter(wanted).for_each(|task| self.end_task(task.id, TaskState::Done));
    }

    pub(super) fn stop_all_tasks(&self) {
        self.stop_tasks_where(|_| true);
    }

    /// Lets languages forget the tasks that have ended. No script may be running.
    pub fn drop_ended_tasks(&self) {
        while let Some((language, token)) = { self.tasks.table.borrow_mut().ended.pop() } {
            self.housekeep(language, |language| language.drop_task(self, token));
        }
        let table = &mut *self.tasks.table.borrow_mut();
        table.queues.shed_stale_entries(&table.live);
    }

    /// The tasks that have not ended, oldest first.
    pub fn list_tasks(&self) -> Vec<TaskInfo> {
        let table = self.tasks.table.borrow();
        let describe = |(id, task): (&TaskId, &Task)| TaskInfo {
            id: *id,
            state: task.state(),
            priority: task.priority,
            name: task.name.clone(),
            script: task.script,
            entity: task.owner.map_or(NO_ENTITY, |slot| self.instance(slot).entity),
        };
        let mut tasks: Vec<_> = table.live.iter().map(describe).collect();
        tasks.sort_by_key(|task| task.id);
        tasks
    }

    /// The busiest state of any task: ready before waiting before paused; `None` with no tasks.
    pub fn busiest_task_state(&self) -> Option<TaskState> {
        self.tasks.table.borrow().live.values().map(Task::state).min_by_key(|state| *state as u32)
    }
}
