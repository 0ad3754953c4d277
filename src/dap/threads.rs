//! Tasks as the protocol's threads. All other code runs on a thread of its own, the game's.

use crate::runtime::{Error, Inspector, NO_ENTITY, Result, TaskId, TaskInfo};
use dapts::Thread;
use foldhash::HashMap;

pub const GAME_THREAD: u64 = 1;
/// It stands for the tasks that are not listed, and has no frames.
const OVERFLOW_THREAD: u64 = 2;
/// An editor draws every thread, and asks for them all at each stop.
const MOST_LISTED_TASKS: usize = 1000;

/// A thread's id has 32 bits, and a task's has more.
#[derive(Default)]
pub struct Threads {
    ids: HashMap<TaskId, u64>,
    given_out: u64,
}

impl Threads {
    pub fn id_of(&mut self, task: Option<TaskId>) -> u64 {
        let Some(task) = task else { return GAME_THREAD };
        *self.ids.entry(task).or_insert_with(|| {
            self.given_out += 1;
            OVERFLOW_THREAD + self.given_out
        })
    }

    /// `None` for a thread that is no task.
    pub fn task_of(&self, thread: u64) -> Result<Option<TaskId>> {
        match self.ids.iter().find(|(_, id)| **id == thread) {
            Some((task, _)) => Ok(Some(*task)),
            None if thread == GAME_THREAD || thread == OVERFLOW_THREAD => Ok(None),
            None => Err(Error::not_found(format!("there is no thread {thread}"))),
        }
    }

    /// In a crowd, the running task is listed and those of its entity, and then the oldest.
    pub fn list(&mut self, game: &Inspector) -> Vec<Thread> {
        self.ids.retain(|task, _| game.has_task(*task));
        let running = game.current_task();
        let entity = game.current_instance().map(|(_, entity)| entity);
        let mut tasks = game.tasks();
        let left_out = tasks.len().saturating_sub(MOST_LISTED_TASKS);
        if left_out > 0 {
            tasks.sort_by_key(|task| (Some(task.id) != running, Some(task.entity) != entity));
            tasks.truncate(MOST_LISTED_TASKS);
        }

        let mut threads = vec![Thread { id: GAME_THREAD, name: "Game".into() }];
        if running.is_some_and(|running| tasks.iter().all(|task| task.id != running)) {
            threads.push(Thread { id: self.id_of(running), name: "a task that has been stopped".into() });
        }
        for task in &tasks {
            threads.push(Thread { id: self.id_of(Some(task.id)), name: name_of(task, running) });
        }
        if left_out > 0 {
            threads.push(Thread { id: OVERFLOW_THREAD, name: format!("and {left_out} more tasks") });
        }
        threads
    }
}

fn name_of(task: &TaskInfo, running: Option<TaskId>) -> String {
    let state = if running == Some(task.id) { "running" } else { task.state.name() };
    match task.entity {
        NO_ENTITY => format!("{} ({state})", task.name),
        entity => format!("{}, entity {entity} ({state})", task.name),
    }
}
