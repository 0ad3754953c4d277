//! One client's state, and its decisions whether to stop.
//!
//! A language that is asked something may call back for its breakpoints, so no borrow is held across a call of the game.

use super::breakpoints::{Breakpoint, Breakpoints};
use super::client::{Client, output};
use super::goal::Goal;
use super::listener::ConnectionId;
use super::log_points;
use super::sources::Sources;
use super::threads::Threads;
use super::variables::Numbers;
use crate::runtime::{Error, Evaluated, Files, FrameRef, Inspector, LanguageId, Moment, Result, Tracing};
use dapts::{
    BreakpointEvent, BreakpointEventReason, OutputEvent, OutputEventCategory, StoppedEvent,
    StoppedEventReason, event,
};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

/// A pause that has met no line for this long is inside a built-in, such as a search with a bad pattern.
const LONGEST_WAIT_FOR_LINE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// It has sent `initialize`.
    Connected,
    /// It has sent `attach` or `launch`, and is setting its breakpoints.
    Configuring,
    Ready,
    Ended,
}

/// Which errors stop the game.
#[derive(Clone, Copy, Default)]
pub struct FaultFilters {
    pub uncaught: bool,
    pub caught: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StopPlace {
    Anywhere,
    /// Only frames can be looked at, since the language is in the middle of something.
    InBuiltIn,
}

/// Why the game is to stop.
pub struct Cause {
    reason: StoppedEventReason,
    breakpoints: Vec<u64>,
    place: StopPlace,
    fault: Option<Fault>,
}

#[derive(Clone)]
pub struct Fault {
    pub error: Error,
    pub is_caught: bool,
}

pub struct Stop {
    pub place: StopPlace,
    pub fault: Option<Fault>,
    pub numbers: Numbers,
}

/// The last error that a language has reported, to know it again as it passes through the runs further out.
struct PassingError {
    call: u64,
    nesting: u32,
    message: String,
}

pub struct Session {
    pub connection: ConnectionId,
    pub client: Client,
    pub stage: Cell<Stage>,
    /// Whether the client has started this process, and so reads its output already.
    pub has_launched: Cell<bool>,
    /// False for a client that only wants to run the program.
    pub wants_debugging: Cell<bool>,
    /// Whether the game is waiting for this client before it loads anything.
    pub expects_files: Cell<bool>,
    /// What the client counts from: 0 or 1.
    pub first_line: Cell<u32>,
    pub first_column: Cell<u32>,
    pub fault_filters: Cell<FaultFilters>,
    pub sources: RefCell<Sources>,
    pub breakpoints: RefCell<Breakpoints>,
    /// Set while the answer to `setBreakpoints` is being made, which says all that an event would.
    pub is_setting_breakpoints: Cell<bool>,
    pub threads: RefCell<Threads>,
    goal: Cell<Option<Goal>>,
    stop: RefCell<Option<Stop>>,
    next_numbers: RefCell<Numbers>,
    passing_error: RefCell<Option<PassingError>>,
}

impl Cause {
    fn new(reason: StoppedEventReason) -> Self {
        Self { reason, breakpoints: Vec::new(), place: StopPlace::Anywhere, fault: None }
    }
}

impl Session {
    pub fn new(connection: ConnectionId, client: Client) -> Self {
        Self {
            connection,
            client,
            stage: Cell::new(Stage::Connected),
            has_launched: Cell::new(false),
            wants_debugging: Cell::new(true),
            expects_files: Cell::new(false),
            first_line: Cell::new(1),
            first_column: Cell::new(1),
            fault_filters: Cell::default(),
            sources: RefCell::default(),
            breakpoints: RefCell::default(),
            is_setting_breakpoints: Cell::new(false),
            threads: RefCell::default(),
            goal: Cell::new(None),
            stop: RefCell::default(),
            next_numbers: RefCell::default(),
            passing_error: RefCell::default(),
        }
    }

    pub fn line_for_client(&self, line: u32) -> u32 {
        line.saturating_sub(1 - self.first_line.get())
    }

    pub fn line_from_client(&self, line: u32) -> u32 {
        line.saturating_add(1 - self.first_line.get())
    }

    pub fn describe_source(&self, files: &Files, in_game: &str) -> dapts::Source {
        let breakpoints = self.breakpoints.borrow();
        let known = breakpoints.matching(&self.sources.borrow(), files, in_game);
        self.sources.borrow_mut().describe(files, in_game, known.first().map(|(file, _)| file))
    }

    pub fn describe_breakpoint(&self, breakpoint: &Breakpoint) -> dapts::Breakpoint {
        let status = breakpoint.status();
        dapts::Breakpoint { line: status.line.map(|line| self.line_for_client(line)), ..status }
    }

    pub fn report_changed(&self, breakpoints: &[Rc<Breakpoint>]) {
        for breakpoint in breakpoints.iter().filter(|_| !self.is_setting_breakpoints.get()) {
            let breakpoint = self.describe_breakpoint(breakpoint);
            self.client.send_event::<event::Breakpoint>(BreakpointEvent {
                breakpoint,
                reason: BreakpointEventReason::Changed,
            });
        }
    }

    pub fn goal(&self) -> Option<Goal> {
        self.goal.get()
    }

    pub fn set_goal(&self, goal: Option<Goal>) {
        self.goal.set(goal);
    }

    /// How closely the languages must be followed now.
    pub fn tracing(&self) -> Tracing {
        match self.stage.get() {
            Stage::Connected | Stage::Ended => Tracing::Off,
            _ if !self.wants_debugging.get() => Tracing::Off,
            _ if self.goal.get().is_some() => Tracing::EveryLine,
            _ => Tracing::Breakpoints,
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.borrow().is_some()
    }

    pub fn with_stop<R>(&self, access: impl FnOnce(&mut Stop) -> R) -> Result<R> {
        self.stop
            .borrow_mut()
            .as_mut()
            .map(access)
            .ok_or_else(|| Error::unavailable("the game is running; pause it first"))
    }

    pub fn begin_stop(&self, game: &Inspector, cause: Cause) {
        let Cause { reason, breakpoints, place, fault } = cause;
        let instance =
            game.current_instance().map(|(script, entity)| format!("Paused in {script}, entity {entity}"));
        self.client.send_event::<event::Stopped>(StoppedEvent {
            reason,
            description: instance,
            thread_id: Some(self.threads.borrow_mut().id_of(game.current_task())),
            all_threads_stopped: Some(true),
            hit_breakpoint_ids: Some(breakpoints).filter(|ids| !ids.is_empty()),
            text: fault.as_ref().map(|fault| fault.error.message.clone()),
            preserve_focus_hint: None,
        });
        self.goal.set(None);
        self.stop.replace(Some(Stop { place, fault, numbers: self.next_numbers.take() }));
    }

    pub fn end_stop(&self) {
        if let Some(stop) = self.stop.take() {
            self.next_numbers.replace(stop.numbers.for_next_stop());
        }
    }

    /// For a pause that no line has come for.
    pub fn cause_to_stop_at(&self, game: &Inspector, moment: Moment) -> Option<Cause> {
        let Some(Goal::Pause { since, has_frame_begun }) = self.goal.get() else { return None };
        let pause = Cause::new(StoppedEventReason::Pause);
        match moment {
            Moment::BetweenFrames => {
                self.goal.set(Some(Goal::Pause { since, has_frame_begun: true }));
                has_frame_begun.then_some(pause)
            }
            Moment::Poll(language) if !game.is_debuggee(language) => Some(pause),
            Moment::Poll(_) => (since.elapsed() > LONGEST_WAIT_FOR_LINE)
                .then_some(Cause { place: StopPlace::InBuiltIn, ..pause }),
        }
    }

    /// This also writes the line's log points.
    pub fn cause_to_stop_at_line(
        &self,
        game: &Inspector,
        language: LanguageId,
        file: &str,
        line: u32,
        depth: u32,
    ) -> Option<Cause> {
        // A line has been reached, so any error has been caught.
        self.passing_error.take();
        let mut breakpoints = self.breakpoints.borrow().at(file, line);
        if !breakpoints.is_empty() {
            game.hold(|| {
                breakpoints.retain(|breakpoint| self.hit(game, language, file, line, breakpoint));
                game.for_each_debuggee(|_, debuggee| debuggee.release_handles());
            });
        }
        if breakpoints.is_empty() {
            return self
                .goal
                .get()
                .filter(|goal| goal.is_reached(game, depth))
                .map(|goal| Cause::new(goal.reason()));
        }
        let breakpoints = breakpoints.iter().map(|breakpoint| breakpoint.id).collect();
        Some(Cause { breakpoints, ..Cause::new(StoppedEventReason::Breakpoint) })
    }

    /// Returns whether the breakpoint stops the game. One whose condition fails does, so that it can be mended.
    fn hit(
        &self,
        game: &Inspector,
        language: LanguageId,
        file: &str,
        line: u32,
        breakpoint: &Breakpoint,
    ) -> bool {
        let innermost = Some(FrameRef { task: None, index: 0 });
        let evaluate =
            |code: &str| game.with_debuggee(language, None, |debuggee| debuggee.evaluate(innermost, code));
        let print = |category, text: String| {
            let source = Some(self.describe_source(game.files(), file));
            self.client.send_output(OutputEvent {
                source,
                line: Some(self.line_for_client(line)),
                ..output(category, text + "\n")
            });
        };

        let wish = &breakpoint.wish;
        match wish.condition.as_deref().map(evaluate) {
            Some(Ok(condition)) if !condition.is_true => return false,
            Some(Err(error)) => {
                print(
                    OutputEventCategory::Stderr,
                    format!("{file}:{line}: the breakpoint's condition failed: {}", error.message),
                );
                return true;
            }
            _ => {}
        }
        if !breakpoint.hit() {
            return false;
        }
        let Some(message) = &wish.log_message else { return true };
        let show = |code: &str| match evaluate(code) {
            Ok(Evaluated { text, variable, .. }) => text.unwrap_or(variable.value),
            Err(error) => format!("<{}>", error.message),
        };
        print(OutputEventCategory::Console, log_points::fill_in(message, show));
        false
    }

    pub fn cause_to_stop_at_fault(&self, game: &Inspector, error: &Error, is_caught: bool) -> Option<Cause> {
        let filters = self.fault_filters.get();
        if !(if is_caught { filters.caught } else { filters.uncaught }) {
            return None;
        }
        let (call, nesting) = (game.outermost_call(), game.nesting());
        let earlier =
            self.passing_error.replace(Some(PassingError { call, nesting, message: error.message.clone() }));
        // A host function that it has passed through may have added to its text.
        let is_known = earlier.is_some_and(|earlier| {
            earlier.call == call && earlier.nesting > nesting && error.message.contains(&earlier.message)
        });
        let fault = Some(Fault { error: error.clone(), is_caught });
        (!is_known).then(|| Cause { fault, ..Cause::new(StoppedEventReason::Exception) })
    }
}
