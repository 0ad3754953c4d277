//! One call stack of all the languages' frames.

use super::Kernel;
use crate::runtime::base::{LanguageId, TaskId};
use crate::runtime::language::{FrameRef, StackFrame};
use std::cmp::Reverse;

/// A frame, and how its language knows it.
#[derive(Clone)]
pub struct LocatedFrame {
    pub language: LanguageId,
    pub place: FrameRef,
    pub frame: StackFrame,
}

/// The innermost of the calls that are under way, innermost first.
pub fn running(kernel: &Kernel, limit: usize) -> Vec<LocatedFrame> {
    let mut stack = Vec::new();
    if !kernel.execution.is_running() {
        return stack;
    }
    for language in kernel.languages.ids() {
        let frames = kernel.languages.get(language).tools().running_frames(limit);
        let locate = |(index, frame)| LocatedFrame { language, place: FrameRef { task: None, index }, frame };
        stack.extend(frames.into_iter().enumerate().map(locate));
    }
    stack.sort_by_key(|located| Reverse(located.frame.nesting));
    stack.truncate(limit);
    stack
}

/// The same for a task, whether it is running or not. One that has ended has none.
pub fn of_task(kernel: &Kernel, task: TaskId, limit: usize) -> Vec<LocatedFrame> {
    if kernel.execution.current_task() == Some(task) {
        return running(kernel, limit);
    }
    let Some((language, token)) = kernel.world.tasks.with(task, |task| (task.language, task.token)) else {
        return Vec::new();
    };
    let frames = kernel.languages.get(language).tools().waiting_frames(token, limit);
    let locate =
        |(index, frame)| LocatedFrame { language, place: FrameRef { task: Some(token), index }, frame };
    frames.into_iter().enumerate().map(locate).collect()
}
