//! The tasks as a saved world has them: with nothing that depends on how the queues have been used.

use super::queues::NO_TICKET;
use super::{Awaited, FAILURES_KEPT, ScheduledTask, TaskTable, Tasks};
use crate::runtime::base::TaskId;
use crate::runtime::values::Values;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Default)]
pub struct SavedTasks {
    pub issued: Range<TaskId>,
    /// Oldest first. Their tickets count from 1, in the order in which they joined their queues.
    pub live: Vec<(TaskId, ScheduledTask)>,
    pub failed: Vec<TaskId>,
    /// By name.
    pub long_steps: Vec<(Arc<str>, u64)>,
    pub current_usage: u64,
}

impl Tasks {
    pub fn saved(&self) -> SavedTasks {
        let table = self.0.borrow();
        let mut live: Vec<_> = table.live.iter().map(|(id, task)| (*id, task.clone())).collect();
        live.sort_unstable_by_key(|(_, task)| task.ticket);
        let queued = live.iter_mut().filter(|(_, task)| task.ticket != NO_TICKET);
        for (rank, (_, task)) in (1..).zip(queued) {
            task.ticket = rank;
        }
        live.sort_unstable_by_key(|(id, _)| *id);

        let mut long_steps: Vec<_> = table.long_steps.clone().into_iter().collect();
        long_steps.sort();
        SavedTasks {
            issued: table.issued.clone(),
            live,
            failed: table.failed.iter().copied().collect(),
            long_steps,
            current_usage: table.queues.current_usage,
        }
    }

    /// Forgets every task without a word to its language, and takes these, whose ids all differ. Returns what was kept
    /// for the old ones.
    pub fn load(&self, mut saved: SavedTasks) -> Vec<Rc<Values>> {
        let mut table = TaskTable::counting_from(saved.issued.start);
        table.issued = saved.issued;
        saved.failed.sort_unstable();
        table.failed.extend(&saved.failed[saved.failed.len().saturating_sub(FAILURES_KEPT)..]);
        table.long_steps.extend(saved.long_steps);

        saved.live.sort_by_key(|(_, task)| task.ticket);
        for (id, mut task) in saved.live {
            task.ticket = NO_TICKET;
            if !task.is_suspended() && !task.is_blocked {
                table.queues.add(id, &mut task);
            }
            if let Some(awaited) = task.awaited {
                table.waiters.insert(awaited, id);
            }
            table.insert(id, task);
        }
        table.queues.current_usage = saved.current_usage;
        self.0.replace(table).kept_for_waiters.into_values().collect()
    }

    /// All that some task waits for, in an order that depends on nothing but the tasks.
    pub fn all_awaited(&self) -> Vec<Awaited> {
        let waiters = &self.0.borrow().waiters;
        let mut awaited: Vec<_> = waiters.keys().collect();
        awaited.sort_by_cached_key(|awaited| waiters.members(*awaited).min());
        awaited
    }
}
