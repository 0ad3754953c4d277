//! Shares a frame's budget among the ready tasks, one slice at a time.

use super::{Kernel, cleanup, lifecycle, tasks};
use crate::runtime::execution::SliceLimit;
use crate::runtime::language::SliceEnd;
use crate::runtime::world::{ReadyTask, TaskState};
use std::time::{Duration, Instant};

/// How much the tasks of one frame may do.
#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Time(Duration),
    /// No clock is read, so the tasks run in the same order and pause at the same places every time. With a single
    /// task, the frame ends at the first safepoint where the task has spent more than this.
    Fuel(u64),
}

/// The scheduler's bounds, in the unit of a budget.
struct SliceRules {
    /// A slice is the budget's share for one ready task. It must be long enough to be worth the switch...
    shortest: u64,
    /// ...and well short of any time limit.
    longest: u64,
    /// The most that a task is charged for going on past the end of its slice.
    longest_overrun: u64,
    /// What a slice costs however little it does.
    least_charge: u64,
}

/// In nanoseconds. A slice that overruns by more was most likely descheduled by the system, which is not the task's
/// doing.
const TIME_RULES: SliceRules =
    SliceRules { shortest: 40_000, longest: 500_000, longest_overrun: 500_000, least_charge: 0 };

/// Not every language spends fuel, and a slice that was free could be run for ever.
const FUEL_RULES: SliceRules =
    SliceRules { shortest: 1 << 12, longest: 1 << 16, longest_overrun: u64::MAX, least_charge: 16 };

/// `dt` is a float, so fifty frames of 0.02 come to a little under 1. A wait is shortened by this part of itself.
const WAIT_TOLERANCE: f64 = 1e-6;

/// Measures slices in the unit of a budget.
enum Meter {
    /// One slice ends where the next begins, which saves reading the clock twice.
    Time {
        last_reading: Instant,
    },
    Fuel {
        last_reading: u64,
    },
}

impl Meter {
    /// The limit of a slice that begins at the last reading.
    fn limit_after(&self, length: u64, ration: i64) -> SliceLimit {
        match *self {
            Self::Time { last_reading } => SliceLimit::Time {
                deadline: last_reading + Duration::from_nanos(length),
                last_poll: last_reading,
                ration,
            },
            Self::Fuel { last_reading } => SliceLimit::Fuel { last: last_reading + length },
        }
    }

    /// Takes a new reading, and returns how much has been used since the last.
    fn advance(&mut self, kernel: &Kernel) -> u64 {
        match self {
            Self::Time { last_reading } => {
                let start = std::mem::replace(last_reading, Instant::now());
                (*last_reading - start).as_nanos() as u64
            }
            Self::Fuel { last_reading } => {
                let start = std::mem::replace(last_reading, kernel.execution.control().fuel_spent());
                *last_reading - start
            }
        }
    }
}

/// Moves the game's time on, and wakes the tasks whose wait is over.
pub fn advance_time(kernel: &Kernel, dt: f64) {
    let now = kernel.world.time.get() + dt;
    kernel.world.time.set(now);
    kernel.world.tasks.wake_due(now);
}

/// Runs ready tasks until the budget is used up, or none is ready.
pub fn run_tasks(kernel: &Kernel, budget: Budget) {
    if !kernel.world.tasks.may_have_ready() {
        return;
    }
    let (total, rules, mut meter) = match budget {
        Budget::Time(time) => {
            (time.as_nanos() as u64, TIME_RULES, Meter::Time { last_reading: Instant::now() })
        }
        Budget::Fuel(fuel) => {
            (fuel, FUEL_RULES, Meter::Fuel { last_reading: kernel.execution.control().fuel_spent() })
        }
    };

    let mut left = total;
    while left > 0 {
        let Some(mut task) = kernel.world.tasks.pop_ready() else { break };
        let share = (total / (task.rivals as u64 + 1)).clamp(rules.shortest, rules.longest);
        let length = share.min(left);
        let limit = meter.limit_after(length, task.ration);

        let end = run_slice(kernel, &mut task, limit);
        let used = meter.advance(kernel).max(rules.least_charge);
        left = left.saturating_sub(used);
        if let Some(end) = end {
            let charge = used.min(length.saturating_add(rules.longest_overrun));
            after_slice(kernel, &task, end, charge);
        }
        // This is done within the budget, and before the next task needs the memory.
        cleanup::drop_ended_tasks(kernel);
    }
}

/// Returns `None` if the task could not run after all.
fn run_slice(kernel: &Kernel, task: &mut ReadyTask, limit: SliceLimit) -> Option<SliceEnd> {
    if let Some(owner) = task.owner {
        // A task that a constructor has started waits for `OnCreate`, as the instance's first call would. That may
        // fail, or may pause or stop the task.
        lifecycle::create_if_due(kernel, owner);
        if !kernel.world.instances.is_live(owner) || kernel.world.tasks.state(task.id) != Ok(TaskState::Ready)
        {
            return None;
        }
    }

    let language = kernel.languages.get(task.language);
    let outcome = kernel.callback(task.owner, || {
        let _timer = task.script.and_then(|script| kernel.statistics.time(script, 1));
        let (end, limit) = kernel.execution.run_slice(task.id, limit, || language.resume(task.token));
        if let SliceLimit::Time { ration, .. } = limit {
            task.ration = ration;
        }
        Ok(end)
    });
    Some(outcome.unwrap_or_else(SliceEnd::Failed))
}

fn after_slice(kernel: &Kernel, task: &ReadyTask, end: SliceEnd, charge: u64) {
    let now = kernel.world.time.get();
    match end {
        SliceEnd::Preempted => kernel.world.tasks.requeue(task, charge, None, now),
        SliceEnd::Wait(seconds) => {
            let seconds = if seconds > 0.0 { seconds * (1.0 - WAIT_TOLERANCE) } else { 0.0 };
            kernel.world.tasks.requeue(task, charge, Some(seconds), now);
        }
        SliceEnd::Done => tasks::end(kernel, task.id, TaskState::Done),
        SliceEnd::Exit(code) => {
            kernel.world.exit_code.set(Some(code));
            tasks::end(kernel, task.id, TaskState::Done);
        }
        SliceEnd::Failed(error) => tasks::fail_as(kernel, task.id, task.owner, task.script, error),
    }
}
