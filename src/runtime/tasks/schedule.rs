//! Shares a frame's budget among ready tasks: the one that has had the least time for its priority runs next.

use super::{HIGHEST_PRIORITY, Task, TaskId, TaskState};
use crate::runtime::callback::TimeSlice;
use crate::runtime::{Defer, NO_SLOT, Runtime, Step};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A slice is the budget's share for one ready task, within these bounds: long enough to be worth the switch,
/// and well short of any time limit.
const SHORTEST_SLICE: Duration = Duration::from_micros(40);
const LONGEST_SLICE: Duration = Duration::from_micros(500);
/// A slice that overruns by more was most likely descheduled by the system, which is not the task's doing.
const LONGEST_CHARGED_OVERRUN: Duration = Duration::from_micros(500);
/// `dt` is a float, so fifty frames of 0.02 come to a little under 1.
const WAIT_TOLERANCE: f64 = 1e-6;

/// A key, then a ticket that breaks ties in order of arrival, then the task.
type Queue = BinaryHeap<Reverse<(u64, u64, TaskId)>>;

/// A task leaves a queue by changing its ticket; the stale entry is dropped when it comes up.
#[derive(Default)]
pub(super) struct Queues {
    /// By usage.
    ready: Queue,
    /// By wake time, whose bits sort as it does.
    waiting: Queue,
    tickets: u64,
    /// The usage of the last task to run. One that joins starts here, with no credit for its time away.
    usage: u64,
    /// The sum of every `dt`.
    time: f64,
}

impl Queues {
    pub fn add(&mut self, id: TaskId, task: &mut Task) {
        self.tickets += 1;
        task.ticket = self.tickets;
        task.usage = task.usage.max(self.usage);
        match task.wake {
            Some(time) => self.waiting.push(Reverse((time.to_bits(), task.ticket, id))),
            None => self.ready.push(Reverse((task.usage, task.ticket, id))),
        }
    }

    pub fn suspend(&self, task: &mut Task) {
        task.ticket = 0;
        task.wake = task.wake.map(|time| (time - self.time).max(0.0));
    }

    pub fn restore(&mut self, id: TaskId, task: &mut Task) {
        task.wake = task.wake.map(|left| self.time + left);
        self.add(id, task);
    }

    pub fn shed_stale_entries(&mut self, live: &HashMap<TaskId, Task>) {
        if self.ready.len() + self.waiting.len() > 2 * live.len() + 64 {
            for queue in [&mut self.ready, &mut self.waiting] {
                queue.retain(|Reverse((_, ticket, id))| {
                    live.get(id).is_some_and(|task| task.ticket == *ticket)
                });
            }
        }
    }
}

impl Runtime {
    /// The sum of every frame's `dt`, in seconds.
    pub fn game_time(&self) -> f64 {
        self.tasks.table.borrow().queues.time
    }

    pub(crate) fn advance_time(&self, dt: f64) {
        let table = &mut *self.tasks.table.borrow_mut();
        table.queues.time += dt;
        while let Some(&Reverse((time, ticket, id))) = table.queues.waiting.peek()
            && f64::from_bits(time) <= table.queues.time
        {
            table.queues.waiting.pop();
            if let Some(task) = table.live.get_mut(&id).filter(|task| task.ticket == ticket) {
                task.wake = None;
                table.queues.add(id, task);
            }
        }
    }

    pub(crate) fn run_tasks(&self, budget: Duration) {
        if self.tasks.table.borrow().queues.ready.is_empty() {
            return;
        }
        let mut now = Instant::now();
        let deadline = now + budget;
        while now < deadline
            && let Some((id, rivals)) = self.next_ready_task()
        {
            let share = (budget / (rivals + 1)).clamp(SHORTEST_SLICE, LONGEST_SLICE);
            now = self.run_slice(id, now, deadline.min(now + share));
            // Within the budget, and before the next task needs the memory.
            self.drop_ended_tasks();
        }
    }

    /// With the number of others that are ready.
    fn next_ready_task(&self) -> Option<(TaskId, u32)> {
        let table = &mut *self.tasks.table.borrow_mut();
        loop {
            let Reverse((usage, ticket, id)) = table.queues.ready.pop()?;
            if table.live.get(&id).is_some_and(|task| task.ticket == ticket) {
                table.queues.usage = usage;
                return Some((id, table.queues.ready.len() as u32));
            }
        }
    }

    /// Gives the time at which it ended.
    fn run_slice(&self, id: TaskId, start: Instant, deadline: Instant) -> Instant {
        let Task { language, token, owner, script, mut fuel, .. } = self.tasks.table.borrow().live[&id];
        // An instance's task that its constructor started waits for `OnCreate`, as its first call would.
        if owner.is_some_and(|slot| !self.ensure_created(slot)) || !self.is_ready(id) {
            return Instant::now();
        }
        let step = self.callback(owner.unwrap_or(NO_SLOT), || {
            let _timer = script.map(|script| self.time_script(script, 1));
            let _restore = Defer(|| {
                self.tasks.current.set(None);
                self.tasks.must_yield.set(false);
            });
            self.tasks.current.set(Some(id));
            self.running.slice.set(Some(TimeSlice { deadline, last_poll: start, fuel }));
            self.pulse().fuel.store(fuel, Relaxed);
            let step = self.language(language).resume(self, token);
            fuel = self.running.slice.get().map_or(fuel, |slice| slice.fuel);
            Ok(step)
        });
        let end = Instant::now();
        let used = end.min(deadline + LONGEST_CHARGED_OVERRUN) - start;
        match step.unwrap_or_else(Step::Failed) {
            Step::Preempted => self.requeue(id, used, fuel, None),
            Step::Wait(seconds) => self.requeue(id, used, fuel, Some(seconds)),
            Step::Done => self.end_task(id, TaskState::Done),
            Step::Exit(code) => {
                self.tasks.exit_code.set(Some(code));
                self.end_task(id, TaskState::Done);
            }
            Step::Failed(error) => self.end_with_error(id, owner, script, error),
        }
        end
    }

    fn is_ready(&self, id: TaskId) -> bool {
        self.task_state(id).is_ok_and(|state| state == TaskState::Ready)
    }

    fn requeue(&self, id: TaskId, used: Duration, fuel: i32, wait: Option<f64>) {
        let table = &mut *self.tasks.table.borrow_mut();
        let Some(task) = table.live.get_mut(&id) else { return };
        task.usage += used.as_nanos() as u64 * u64::from(HIGHEST_PRIORITY) / u64::from(task.priority);
        task.fuel = fuel;
        task.wake = wait.map(|seconds| if seconds > 0.0 { seconds * (1.0 - WAIT_TOLERANCE) } else { 0.0 });
        if task.is_suspended() {
            task.ticket = 0;
        } else {
            table.queues.restore(id, task);
        }
    }
}
