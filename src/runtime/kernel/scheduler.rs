//! Shares a frame's budget among the ready tasks, one slice at a time.
//!
//! A task's *step* goes from one wait to the next. Scripts take it for granted that nothing else runs in the middle of
//! one, so the first slice of a step lasts until the step ends, or until it proves to be a long one.
//! That may take the frame past its budget. So a step that is likely to be long waits for a frame with room for it.

use super::profiling::Zone;
use super::{Kernel, cleanup, lifecycle, tasks};
use crate::runtime::execution::{SliceLimit, UnsplitStep, fuel_for};
use crate::runtime::language::SliceEnd;
use crate::runtime::world::{ReadyTask, TaskState};
use std::time::{Duration, Instant};

/// The fuel after which a step may be split, unless the engine says otherwise: about a millisecond's work.
pub(super) const DEFAULT_STEP_FUEL: u64 = 50_000;

/// How much the tasks of one frame may do.
#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Time(Duration),
    /// No clock is read, so the tasks run in the same order and pause at the same places every time. With a single
    /// task and no fuel for unsplit steps, the frame ends at the first safepoint where the task has spent more than this.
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
    /// The same for the first slice of a step, which is meant to.
    longest_step_overrun: u64,
    /// What a slice costs however little it does.
    least_charge: u64,
}

/// In nanoseconds. A slice that overruns by more was most likely descheduled by the system, which is not the task's
/// doing.
const TIME_RULES: SliceRules = SliceRules {
    shortest: 40_000,
    longest: 500_000,
    longest_overrun: 500_000,
    longest_step_overrun: 10_000_000,
    least_charge: 0,
};

/// Not every language spends fuel, and a slice that was free could be run for ever.
const FUEL_RULES: SliceRules = SliceRules {
    shortest: 1 << 12,
    longest: 1 << 16,
    longest_overrun: u64::MAX,
    longest_step_overrun: u64::MAX,
    least_charge: 16,
};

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
    /// The limit of a slice that begins at the last reading, and that is not cut short before it has spent `step_fuel`.
    fn limit_after(&self, kernel: &Kernel, length: u64, ration: i64, step_fuel: u64) -> SliceLimit {
        match *self {
            Self::Time { last_reading } => SliceLimit::Time {
                deadline: last_reading + Duration::from_nanos(length),
                last_poll: last_reading,
                ration,
                step: (step_fuel > 0).then(|| unsplit_step(kernel, last_reading, step_fuel)),
            },
            Self::Fuel { last_reading } => {
                SliceLimit::Fuel { last: last_reading.saturating_add(length.max(step_fuel)) }
            }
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

fn unsplit_step(kernel: &Kernel, start: Instant, fuel: u64) -> UnsplitStep {
    let time_limit = Duration::from_millis(kernel.limits.get().call_ms);
    UnsplitStep {
        last_fuel: kernel.execution.control().fuel_spent().saturating_add(fuel),
        latest: if time_limit.is_zero() { None } else { start.checked_add(time_limit / 2) },
    }
}

/// Moves the game's time on, and wakes the tasks whose wait is over. Returns the frame's length in game time.
pub fn advance_time(kernel: &Kernel, dt: f32) -> f32 {
    let mut clock = kernel.world.clock.get();
    let scaled_dt = (dt * clock.scale).min(f32::MAX);
    clock.game += f64::from(scaled_dt);
    clock.unscaled += f64::from(dt);
    kernel.world.clock.set(clock);
    kernel.world.tasks.wake_due(clock);
    scaled_dt
}

/// Runs ready tasks until the budget is used up, or none is ready.
pub fn run_tasks(kernel: &Kernel, budget: Budget) {
    if !kernel.world.tasks.has_ready() {
        return;
    }
    let is_deterministic = kernel.execution.control().is_deterministic();
    let budget = match budget {
        Budget::Time(time) if is_deterministic => Budget::Fuel(fuel_for(time)),
        other => other,
    };
    // A task that could have been sliced must not run into the time limit.
    let time_limit = Duration::from_millis(kernel.limits.get().call_ms);
    let most_step_fuel =
        if is_deterministic && !time_limit.is_zero() { fuel_for(time_limit / 2) } else { u64::MAX };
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
        let step_fuel = if task.is_in_long_step { 0 } else { kernel.step_fuel.get().min(most_step_fuel) };
        let is_frame_too_full = step_fuel > 0 && kernel.world.tasks.expected_unsplit_length(task.id) > left;
        if is_frame_too_full && left < total {
            kernel.world.tasks.put_back(task.id);
            break;
        }
        let limit = meter.limit_after(kernel, length, task.ration, step_fuel);

        let end = run_slice(kernel, &mut task, limit);
        let used = meter.advance(kernel).max(rules.least_charge);
        left = left.saturating_sub(used);
        if let Some(end) = end {
            let overrun = if step_fuel > 0 { rules.longest_step_overrun } else { rules.longest_overrun };
            let charge = used.min(length.saturating_add(overrun));
            if step_fuel > 0 {
                let is_long = matches!(end, SliceEnd::Preempted) && used > length;
                kernel.world.tasks.note_unsplit_length(task.id, is_long.then_some(charge));
            }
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
        let _zone = kernel.zone(Zone::Task(task.id));
        let (end, limit) = kernel.execution.run_slice(task.id, limit, || language.resume(task.token));
        if let SliceLimit::Time { ration, .. } = limit {
            task.ration = ration;
        }
        Ok(end)
    });
    Some(outcome.unwrap_or_else(SliceEnd::Failed))
}

fn after_slice(kernel: &Kernel, task: &ReadyTask, end: SliceEnd, charge: u64) {
    let now = kernel.world.clock.get();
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
