//! A thread's call stack, with the frames that Plait cannot stop in labelled.

use super::session::Session;
use super::threads::GAME_THREAD;
use super::variables::FrameContext;
use crate::runtime::{FrameKind, Inspector, LocatedFrame, Result, TaskId};
use dapts::{StackFrame, StackFramePresentationHint, StackTraceArguments, StackTraceResponse};

/// A stack that has overflowed has hundreds of times as many.
const MOST_FRAMES: usize = 1000;

pub fn trace(session: &Session, game: &Inspector, asked: StackTraceArguments) -> Result<StackTraceResponse> {
    session.with_stop(|_| ())?;
    let task = session.threads.borrow().task_of(asked.thread_id)?;
    let has_frames = task.is_some() || asked.thread_id == GAME_THREAD && game.current_task().is_none();
    let frames = if has_frames { game.stack(task, MOST_FRAMES) } else { Vec::new() };
    let bottom = match frames.len() {
        MOST_FRAMES => Some("[more calls]"),
        _ if asked.thread_id == GAME_THREAD => Some("[engine]"),
        _ => None,
    };

    let total = frames.len() + usize::from(bottom.is_some());
    let start = asked.start_frame.unwrap_or(0).min(total as u64) as usize;
    let count =
        asked.levels.filter(|levels| *levels > 0).unwrap_or(u64::MAX).min((total - start) as u64) as usize;
    let describe = |index: usize| match frames.get(index) {
        Some(found) => describe(session, game, task, found),
        None => label(session, bottom.unwrap_or_default().to_owned()),
    };
    let stack_frames = (start..start + count).map(describe).collect::<Result<_>>()?;
    Ok(StackTraceResponse { stack_frames, total_frames: Some(total as u64) })
}

fn describe(
    session: &Session,
    game: &Inspector,
    task: Option<TaskId>,
    found: &LocatedFrame,
) -> Result<StackFrame> {
    let frame = &found.frame;
    let mut shown = match frame.kind {
        FrameKind::Host => return label(session, format!("{} [engine]", frame.function)),
        FrameKind::BuiltIn => return label(session, format!("{} [built-in]", frame.function)),
        FrameKind::Script if game.is_debuggee(found.language) => {
            let context = FrameContext { language: found.language, task, place: Some(found.place) };
            plain_frame(
                session.with_stop(|stop| stop.numbers.add_frame(Some(context)))?,
                frame.function.clone(),
            )
        }
        FrameKind::Script => {
            let name = format!("{} [{}]", frame.function, game.language_name(found.language));
            StackFrame {
                presentation_hint: Some(StackFramePresentationHint::Subtle),
                ..label(session, name)?
            }
        }
    };
    if !frame.file.is_empty() {
        shown.source = Some(session.describe_source(game.files(), &frame.file));
        shown.line = session.line_for_client(frame.line);
        shown.column = session.first_column.get();
    }
    Ok(shown)
}

fn label(session: &Session, name: String) -> Result<StackFrame> {
    let id = session.with_stop(|stop| stop.numbers.add_frame(None))?;
    Ok(StackFrame { presentation_hint: Some(StackFramePresentationHint::Label), ..plain_frame(id, name) })
}

fn plain_frame(id: u64, name: String) -> StackFrame {
    StackFrame {
        id,
        name,
        source: None,
        line: 0,
        column: 0,
        end_line: None,
        end_column: None,
        can_restart: None,
        instruction_pointer_reference: None,
        module_id: None,
        presentation_hint: None,
    }
}
