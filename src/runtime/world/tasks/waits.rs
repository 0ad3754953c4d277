//! Tasks that wait for something other than time.
//!
//! A task says what it will wait for while it still runs, and is blocked when its slice ends in a wait. What it waits
//! for may come in between, and then that wait is an ordinary one.

use super::Tasks;
use crate::runtime::base::{EventId, TaskId};
use crate::runtime::values::{ObjectId, Values};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Awaited {
    Event(EventId),
    /// The end of another task.
    Task(TaskId),
    /// A pending result.
    Result(ObjectId),
}

impl Tasks {
    pub fn begin_wait(&self, id: TaskId, awaited: Awaited) {
        let table = &mut *self.0.borrow_mut();
        let Some(task) = table.live.get_mut(&id) else { return };
        if let Some(earlier) = task.awaited.replace(awaited) {
            table.waiters.remove(earlier, id);
        }
        table.waiters.insert(awaited, id);
    }

    /// Makes the tasks that wait for this ready, and returns them.
    #[inline]
    pub fn wake_waiters(&self, awaited: Awaited) -> Vec<TaskId> {
        let table = &mut *self.0.borrow_mut();
        if table.waiters.is_empty() {
            return Vec::new();
        }
        let mut ids: Vec<_> = table.waiters.members(awaited).collect();
        ids.sort_unstable();
        for &id in &ids {
            table.waiters.remove(awaited, id);
            let task = table.live.get_mut(&id).expect("a task that ends stops waiting");
            task.awaited = None;
            let was_blocked = std::mem::take(&mut task.is_blocked);
            if was_blocked && !task.is_suspended() {
                table.queues.add(id, task);
            }
        }
        ids
    }

    /// Keeps what a task's wait gives, until the task takes it. Returns what was kept before.
    pub fn keep_for(&self, id: TaskId, values: Rc<Values>) -> Option<Rc<Values>> {
        self.0.borrow_mut().kept_for_waiters.insert(id, values)
    }

    pub fn kept_for(&self, id: TaskId) -> Option<Rc<Values>> {
        self.0.borrow().kept_for_waiters.get(&id).cloned()
    }

    #[inline]
    pub fn take_kept(&self, id: TaskId) -> Option<Rc<Values>> {
        let table = &mut *self.0.borrow_mut();
        if table.kept_for_waiters.is_empty() { None } else { table.kept_for_waiters.remove(&id) }
    }
}
