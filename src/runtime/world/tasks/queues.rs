//! The order in which tasks run and wake.
//!
//! Of the ready tasks, the one that has had the least time for its priority runs next. A task leaves a queue by
//! changing its ticket, which costs nothing; the stale entry is dropped when it comes to the front.

use super::ScheduledTask;
use crate::runtime::base::TaskId;
use crate::runtime::world::{Clock, clone_by_fields};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The ticket of a task that is in no queue.
pub(super) const NO_TICKET: u64 = 0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueueEntry {
    key: u64,
    /// Breaks ties in order of arrival.
    ticket: u64,
    task: TaskId,
}

#[derive(Default)]
pub(super) struct TaskQueues {
    /// The key is the task's usage.
    ready: BinaryHeap<Reverse<QueueEntry>>,
    /// The key is the bits of the task's wake time, which sort as a time that is not negative does.
    waiting: BinaryHeap<Reverse<QueueEntry>>,
    /// The same in unscaled time.
    waiting_unscaled: BinaryHeap<Reverse<QueueEntry>>,
    last_ticket: u64,
    /// The usage of the last task to run. One that joins starts here, with no credit for its time away.
    pub current_usage: u64,
    /// How many entries of `ready` are not stale.
    ready_count: usize,
}

clone_by_fields!(TaskQueues { ready, waiting, waiting_unscaled, last_ticket, current_usage, ready_count });

type LiveTasks = HashMap<TaskId, ScheduledTask>;

impl QueueEntry {
    fn is_current(&self, live: &LiveTasks) -> bool {
        live.get(&self.task).is_some_and(|task| task.ticket == self.ticket)
    }
}

impl TaskQueues {
    pub fn add(&mut self, id: TaskId, task: &mut ScheduledTask) {
        self.remove(task);
        task.is_ready_in_queue = task.wake.is_none();
        self.ready_count += usize::from(task.is_ready_in_queue);
        self.last_ticket += 1;
        task.ticket = self.last_ticket;
        task.usage = task.usage.max(self.current_usage);
        let entry = |key| Reverse(QueueEntry { key, ticket: task.ticket, task: id });
        match task.wake {
            Some(time) if task.is_unscaled => self.waiting_unscaled.push(entry(time.to_bits())),
            Some(time) => self.waiting.push(entry(time.to_bits())),
            None => self.ready.push(entry(task.usage)),
        }
    }

    /// The task need not be in a queue.
    pub fn remove(&mut self, task: &mut ScheduledTask) {
        task.ticket = NO_TICKET;
        self.ready_count -= usize::from(std::mem::take(&mut task.is_ready_in_queue));
    }

    pub fn ready_count(&self) -> usize {
        self.ready_count
    }

    pub fn pop_ready(&mut self, live: &mut LiveTasks) -> Option<TaskId> {
        while let Some(Reverse(entry)) = self.ready.pop() {
            if let Some(task) = live.get_mut(&entry.task).filter(|task| task.ticket == entry.ticket) {
                self.remove(task);
                self.current_usage = entry.key;
                return Some(entry.task);
            }
        }
        None
    }

    /// Makes the tasks ready whose wake time has come.
    pub fn wake_due(&mut self, clock: Clock, live: &mut LiveTasks) {
        while let Some(entry) = pop_due(&mut self.waiting, clock.game)
            .or_else(|| pop_due(&mut self.waiting_unscaled, clock.unscaled))
        {
            if let Some(task) = live.get_mut(&entry.task).filter(|task| task.ticket == entry.ticket) {
                task.wake = None;
                task.is_unscaled = false;
                self.add(entry.task, task);
            }
        }
    }

    /// Whether the stale entries are over half of all. They must not pile up behind a long wait.
    #[inline]
    pub fn is_mostly_stale(&self, live: &LiveTasks) -> bool {
        const ALWAYS_TOLERATED: usize = 64;
        self.ready.len() + self.waiting.len() + self.waiting_unscaled.len()
            > 2 * live.len() + ALWAYS_TOLERATED
    }

    pub fn drop_stale_entries(&mut self, live: &LiveTasks) {
        if self.is_mostly_stale(live) {
            for queue in [&mut self.ready, &mut self.waiting, &mut self.waiting_unscaled] {
                queue.retain(|Reverse(entry)| entry.is_current(live));
            }
        }
    }
}

fn pop_due(waiting: &mut BinaryHeap<Reverse<QueueEntry>>, now: f64) -> Option<QueueEntry> {
    let &Reverse(entry) = waiting.peek().filter(|Reverse(entry)| f64::from_bits(entry.key) <= now)?;
    waiting.pop();
    Some(entry)
}
