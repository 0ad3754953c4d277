//! What a running game is to stop for, besides breakpoints and faults.

use crate::runtime::{FrameKind, Inspector, TaskId};
use dapts::StoppedEventReason;
use std::time::Instant;

#[derive(Clone, Copy)]
pub enum Goal {
    /// The first line that any script runs.
    Entry,
    /// The same, but that the game stops without a line if none comes.
    Pause {
        since: Instant,
        has_frame_begun: bool,
    },
    Step(Step),
}

#[derive(Clone, Copy)]
pub enum StepKind {
    In,
    Over,
    Out,
}

/// How deep a frame is in the stack of all languages: the nesting of its run, and its depth in that.
type Depth = (u32, u32);

/// A step stays with its task across any number of waits, and with its call until that is over. Then it ends at the next
/// line of any script.
#[derive(Clone, Copy)]
pub struct Step {
    kind: StepKind,
    runner: Runner,
    start: Depth,
}

#[derive(Clone, Copy)]
enum Runner {
    Task(TaskId),
    /// An `Inspector::outermost_call`.
    Call(u64),
    /// There was no frame to step from.
    Nobody,
}

impl Goal {
    /// From the innermost line of a task, or with `None` of the call that is running outside any task.
    pub fn step(game: &Inspector, kind: StepKind, task: Option<TaskId>) -> Self {
        let is_running = task == game.current_task();
        let stack = if task.is_some() || is_running { game.stack(task, usize::MAX) } else { Vec::new() };
        let has_lines = stack
            .iter()
            .position(|found| found.frame.kind == FrameKind::Script && game.is_debuggee(found.language));
        let Some(innermost) = has_lines else {
            return Self::Step(Step { kind, runner: Runner::Nobody, start: (0, 0) });
        };

        let nesting = stack[innermost].frame.nesting;
        let below = stack[innermost + 1..].iter().take_while(|found| found.frame.nesting == nesting).count();
        // A slice of a task is always an outermost callback.
        let start = (if is_running { nesting } else { 1 }, below as u32);
        Self::Step(Step {
            kind,
            runner: task.map_or(Runner::Call(game.outermost_call()), Runner::Task),
            start,
        })
    }

    /// Whether the line that is about to run is the goal. `depth` is that of `Services::reach_line`.
    pub fn is_reached(self, game: &Inspector, depth: u32) -> bool {
        let Self::Step(step) = self else { return true };
        if !self.is_under_way(game) {
            return !matches!(step.runner, Runner::Task(task) if game.has_task(task));
        }
        let here = (game.nesting(), depth);
        match step.kind {
            StepKind::In => true,
            StepKind::Over => here <= step.start,
            StepKind::Out => here < step.start,
        }
    }

    /// Whether the code that is running is that of a step.
    pub fn is_under_way(self, game: &Inspector) -> bool {
        match self {
            Self::Step(Step { runner: Runner::Task(task), .. }) => game.current_task() == Some(task),
            Self::Step(Step { runner: Runner::Call(call), .. }) => {
                game.nesting() > 0 && game.outermost_call() == call
            }
            _ => false,
        }
    }

    pub fn reason(self) -> StoppedEventReason {
        match self {
            Self::Entry => StoppedEventReason::Entry,
            Self::Pause { .. } => StoppedEventReason::Pause,
            Self::Step(_) => StoppedEventReason::Step,
        }
    }
}
