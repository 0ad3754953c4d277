//! Tasks: their handles, their states, and who owns them.

mod queues;
mod saved;
mod waits;

pub use saved::SavedTasks;
pub use waits::Awaited;

use super::groups::Groups;
use super::{Clock, clone_by_fields};
use crate::runtime::base::{Error, InstanceId, LanguageId, LanguageToken, Result, ScriptId, TaskId};
use crate::runtime::execution::SMALLEST_RATION;
use crate::runtime::values::Values;
use foldhash::HashMap;
use queues::{NO_TICKET, TaskQueues};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const MEDIUM_PRIORITY: u32 = 40;
pub const HIGHEST_PRIORITY: u32 = 100;

/// How many failed tasks are remembered as such. Older ones read as done.
const FAILURES_KEPT: usize = 4096;

/// The numbers are those of `plait_task_state`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
        match self {
            Self::Ready => "ready",
            Self::Waiting => "waiting",
            Self::Paused => "paused",
            Self::Done => "done",
            Self::Failed => "failed",
        }
    }
}

/// A task that has not ended.
#[derive(Clone)]
pub struct ScheduledTask {
    pub language: LanguageId,
    pub token: LanguageToken,
    pub name: Arc<str>,
    pub owner: Option<InstanceId>,
    /// Its owner's script, or with no owner that of the function that it began with.
    pub script: Option<ScriptId>,
    pub priority: u32,
    pub is_paused: bool,
    /// Whether it stands still because its owner is disabled or switched off.
    pub is_held: bool,
    /// Whether its last slice was cut short, and not ended by a wait or a pause.
    pub is_in_long_step: bool,
    /// The game time at which it wakes. While it is suspended, this is how long it still has to wait.
    pub wake: Option<f64>,
    /// Whether that time is unscaled, or the next one will be.
    pub is_unscaled: bool,
    /// What it waits for, or is about to.
    pub awaited: Option<Awaited>,
    /// Whether it has begun to wait for that, and so is in no queue.
    pub is_blocked: bool,
    /// How much of the budget it has had, divided by its priority.
    pub usage: u64,
    /// How much fuel it gets between two looks at the clock. This adapts to how fast it spends that.
    ration: i64,
    /// Which of its entries in the queues counts.
    pub ticket: u64,
    /// Whether that entry is in the queue of ready tasks.
    is_ready_in_queue: bool,
}

/// The task that is to run next.
#[derive(Clone, Copy)]
pub struct ReadyTask {
    pub id: TaskId,
    pub language: LanguageId,
    pub token: LanguageToken,
    pub owner: Option<InstanceId>,
    pub script: Option<ScriptId>,
    pub ration: i64,
    pub is_in_long_step: bool,
    /// How many other tasks are ready.
    pub rivals: usize,
}

#[derive(Default)]
pub struct Tasks(pub(super) RefCell<TaskTable>);

pub(super) struct TaskTable {
    live: HashMap<TaskId, ScheduledTask>,
    /// Every id that has been given out.
    issued: Range<TaskId>,
    by_owner: Groups<InstanceId, TaskId>,
    /// How many tasks each script's instances own, and under `None` how many have no owner.
    counts: HashMap<Option<ScriptId>, usize>,
    /// Sorted.
    failed: VecDeque<TaskId>,
    /// The tasks whose language has yet to hear that they have ended.
    ended: Vec<(LanguageId, LanguageToken)>,
    /// The functions whose latest step, in any task, proved long, and how much of the budget it took until then.
    long_steps: HashMap<Arc<str>, u64>,
    queues: TaskQueues,
    waiters: Groups<Awaited, TaskId>,
    /// The arguments of the events that have woken tasks.
    kept_for_waiters: HashMap<TaskId, Rc<Values>>,
}

clone_by_fields!(TaskTable {
    live,
    issued,
    by_owner,
    counts,
    failed,
    ended,
    long_steps,
    queues,
    waiters,
    kept_for_waiters,
});

impl Default for TaskTable {
    fn default() -> Self {
        // Each runtime counts from a base of its own, so that one's handle means nothing to another. The two
        // parts together fit the 53 bits of a double.
        const RUNTIME_BITS: u32 = 12;
        const COUNT_BITS: u32 = 40;
        static RUNTIMES: AtomicU64 = AtomicU64::new(0);
        let runtime = RUNTIMES.fetch_add(1, Relaxed) % (1 << RUNTIME_BITS);
        Self::counting_from((runtime << COUNT_BITS) + 1)
    }
}

impl TaskTable {
    fn counting_from(first: TaskId) -> Self {
        Self {
            live: HashMap::default(),
            issued: first..first,
            by_owner: Groups::default(),
            counts: HashMap::default(),
            failed: VecDeque::new(),
            ended: Vec::new(),
            long_steps: HashMap::default(),
            queues: TaskQueues::default(),
            waiters: Groups::default(),
            kept_for_waiters: HashMap::default(),
        }
    }

    fn insert(&mut self, id: TaskId, task: ScheduledTask) {
        if let Some(owner) = task.owner {
            self.by_owner.insert(owner, id);
        }
        *self.counts.entry(task.counted_under()).or_default() += 1;
        self.live.insert(id, task);
    }
}

impl ScheduledTask {
    /// A ready task with no owner.
    pub fn new(language: LanguageId, token: LanguageToken, name: Arc<str>, priority: u32) -> Self {
        Self {
            language,
            token,
            name,
            owner: None,
            script: None,
            priority,
            is_paused: false,
            is_held: false,
            is_in_long_step: false,
            wake: None,
            is_unscaled: false,
            awaited: None,
            is_blocked: false,
            usage: 0,
            ration: SMALLEST_RATION,
            ticket: NO_TICKET,
            is_ready_in_queue: false,
        }
    }

    pub fn is_suspended(&self) -> bool {
        self.is_paused || self.is_held
    }

    pub fn state(&self) -> TaskState {
        if self.is_suspended() {
            TaskState::Paused
        } else if self.wake.is_some() || self.is_blocked {
            TaskState::Waiting
        } else {
            TaskState::Ready
        }
    }

    /// Its key in `TaskTable::counts`.
    fn counted_under(&self) -> Option<ScriptId> {
        if self.owner.is_some() { self.script } else { None }
    }

    /// The time that its wait is measured by.
    fn now(&self, clock: Clock) -> f64 {
        if self.is_unscaled { clock.unscaled } else { clock.game }
    }

    /// Turns the time that it has left to wait into the time at which it wakes, and puts it in a queue.
    fn enqueue(&mut self, id: TaskId, clock: Clock, queues: &mut TaskQueues) {
        if !self.is_blocked {
            self.wake = self.wake.map(|left| self.now(clock) + left);
            queues.add(id, self);
        }
    }
}

impl Tasks {
    /// Gives the first task the id 1, whichever runtime of the process this is. There must have been no task yet.
    pub fn count_from_one(&self) {
        self.0.replace(TaskTable::counting_from(1));
    }

    pub fn add(&self, mut task: ScheduledTask) -> TaskId {
        let table = &mut *self.0.borrow_mut();
        let id = table.issued.end;
        table.issued.end += 1;
        table.queues.add(id, &mut task);
        table.insert(id, task);
        id
    }

    /// Ends a task as `Done` or `Failed`, and returns it. That is `None` if it had ended already.
    pub fn end(&self, id: TaskId, state: TaskState) -> Option<ScheduledTask> {
        let table = &mut *self.0.borrow_mut();
        let mut task = table.live.remove(&id)?;
        table.queues.remove(&mut task);
        table.ended.push((task.language, task.token));
        *table.counts.entry(task.counted_under()).or_default() -= 1;
        if let Some(owner) = task.owner {
            table.by_owner.remove(owner, id);
        }
        if let Some(awaited) = task.awaited {
            table.waiters.remove(awaited, id);
        }
        if state == TaskState::Failed {
            table.failed.insert(table.failed.partition_point(|other| *other < id), id);
            if table.failed.len() > FAILURES_KEPT {
                table.failed.pop_front();
            }
        }
        Some(task)
    }

    /// For a task that its language has made, and that will never be added.
    pub fn discard(&self, language: LanguageId, token: LanguageToken) {
        self.0.borrow_mut().ended.push((language, token));
    }

    /// Whether `next_ended` or `drop_stale_entries` has anything to do.
    #[inline]
    pub fn needs_sweep(&self) -> bool {
        let table = self.0.borrow();
        !table.ended.is_empty() || table.queues.is_mostly_stale(&table.live)
    }

    /// A task that its language must be told to drop.
    pub fn next_ended(&self) -> Option<(LanguageId, LanguageToken)> {
        self.0.borrow_mut().ended.pop()
    }

    pub fn state(&self, id: TaskId) -> Result<TaskState> {
        let table = self.0.borrow();
        match table.live.get(&id) {
            Some(task) => Ok(task.state()),
            None if table.failed.binary_search(&id).is_ok() => Ok(TaskState::Failed),
            None if table.issued.contains(&id) => Ok(TaskState::Done),
            None => Err(Error::not_found(format!("{id} is not a task of this runtime"))),
        }
    }

    /// Lends a task that has not ended to `access`, which must not call anything else here.
    pub fn with<R>(&self, id: TaskId, access: impl FnOnce(&mut ScheduledTask) -> R) -> Option<R> {
        self.0.borrow_mut().live.get_mut(&id).map(access)
    }

    /// The tasks that have not ended and for which `is_wanted` holds, oldest first.
    pub fn find_all(&self, is_wanted: impl Fn(&ScheduledTask) -> bool) -> Vec<TaskId> {
        let table = self.0.borrow();
        let mut ids: Vec<_> =
            table.live.iter().filter(|(_, task)| is_wanted(task)).map(|(id, _)| *id).collect();
        ids.sort_unstable();
        ids
    }

    /// Oldest first.
    pub fn owned_by(&self, owner: InstanceId) -> Vec<TaskId> {
        let mut ids: Vec<_> = self.0.borrow().by_owner.members(owner).collect();
        ids.sort_unstable();
        ids
    }

    /// How many tasks a script's instances own, or for `None` how many have no owner.
    pub fn count_of(&self, script: Option<ScriptId>) -> usize {
        self.0.borrow().counts.get(&script).copied().unwrap_or_default()
    }

    /// The busiest state of any task: ready before waiting before paused. `None` if there are no tasks. One that time
    /// alone will not wake counts as paused.
    pub fn busiest_state(&self) -> Option<TaskState> {
        let state_of = |task: &ScheduledTask| if task.is_blocked { TaskState::Paused } else { task.state() };
        self.0.borrow().live.values().map(state_of).min()
    }
}

/// Moving tasks in and out of the queues.
impl Tasks {
    /// Takes a task that has just been suspended out of its queue. If it is waiting, its clock stops.
    pub fn dequeue(&self, id: TaskId, clock: Clock) {
        let table = &mut *self.0.borrow_mut();
        if let Some(task) = table.live.get_mut(&id) {
            table.queues.remove(task);
            task.wake = task.wake.map(|time| (time - task.now(clock)).max(0.0));
        }
    }

    /// Undoes [`Self::dequeue`].
    pub fn enqueue(&self, id: TaskId, clock: Clock) {
        let table = &mut *self.0.borrow_mut();
        if let Some(task) = table.live.get_mut(&id) {
            task.enqueue(id, clock, &mut table.queues);
        }
    }

    pub fn wake_due(&self, clock: Clock) {
        let table = &mut *self.0.borrow_mut();
        table.queues.wake_due(clock, &mut table.live);
    }

    pub fn has_ready(&self) -> bool {
        self.0.borrow().queues.ready_count() > 0
    }

    /// Takes the next task out of the ready queue. It stays in none until [`Self::requeue`].
    pub fn pop_ready(&self) -> Option<ReadyTask> {
        let table = &mut *self.0.borrow_mut();
        let id = table.queues.pop_ready(&mut table.live)?;
        let ScheduledTask { language, token, owner, script, ration, is_in_long_step, .. } = table.live[&id];
        let rivals = table.queues.ready_count();
        Some(ReadyTask { id, language, token, owner, script, ration, is_in_long_step, rivals })
    }

    /// Undoes [`Self::pop_ready`].
    pub fn put_back(&self, id: TaskId) {
        let table = &mut *self.0.borrow_mut();
        if let Some(task) = table.live.get_mut(&id) {
            table.queues.add(id, task);
        }
    }

    /// How much of the budget the task's next step is likely to take before it can be split, or 0 if little.
    #[inline]
    pub fn expected_unsplit_length(&self, id: TaskId) -> u64 {
        let table = self.0.borrow();
        if table.long_steps.is_empty() {
            return 0;
        }
        table.live.get(&id).and_then(|task| table.long_steps.get(&task.name)).copied().unwrap_or(0)
    }

    /// Records that for a step which has just had its first slice. `None` if the step was a short one.
    #[inline]
    pub fn note_unsplit_length(&self, id: TaskId, length: Option<u64>) {
        let table = &mut *self.0.borrow_mut();
        if length.is_none() && table.long_steps.is_empty() {
            return;
        }
        let Some(task) = table.live.get(&id) else { return };
        match length {
            Some(length) => table.long_steps.insert(task.name.clone(), length),
            None => table.long_steps.remove(&task.name),
        };
    }

    /// Puts a task back after a slice in which it `used` so much of the budget. With `wait`, it is not ready again
    /// for that many seconds.
    pub fn requeue(&self, ran: &ReadyTask, used: u64, wait: Option<f64>, clock: Clock) {
        let table = &mut *self.0.borrow_mut();
        let Some(task) = table.live.get_mut(&ran.id) else { return };
        task.usage += used * u64::from(HIGHEST_PRIORITY) / u64::from(task.priority);
        task.ration = ran.ration;
        task.is_blocked = wait.is_some() && task.awaited.is_some();
        task.wake = wait.filter(|_| !task.is_blocked);
        task.is_in_long_step = wait.is_none() && !task.is_paused;
        if task.is_suspended() || task.is_blocked {
            table.queues.remove(task);
        } else {
            task.enqueue(ran.id, clock, &mut table.queues);
        }
    }

    pub fn drop_stale_entries(&self) {
        let table = &mut *self.0.borrow_mut();
        table.queues.drop_stale_entries(&table.live);
    }
}
