//! What the debugger and the profiler ask of a language. What it tells them is in `services/tools.rs`.
//!
//! Neither tool may change what the game does. So but for [`Debuggee::evaluate`] and [`Debuggee::set_variable`], nothing
//! here runs script code, calls the engine's handlers, or changes how much fuel any script will spend.

use crate::runtime::base::{LanguageToken, Result, ScriptId};
use std::ops::Range;

pub trait LanguageTools {
    /// The innermost of the language's calls that are under way, innermost first and at most `limit`. They are those of
    /// all its runs, also the ones that have called the engine or another language, but not those of Plait's own code.
    ///
    /// This is called within any service that may run script code or the engine's, `poll` among them, and so also from
    /// whatever a host function does. It should be quick when none of the language's code is running.
    fn running_frames(&self, limit: usize) -> Vec<StackFrame>;

    /// The same for a task that is not running. One that has not begun has one frame, at its function's start.
    fn waiting_frames(&self, task: LanguageToken, limit: usize) -> Vec<StackFrame>;

    /// Samples are being taken or zones are wanted, or neither is any longer. Scripts may be running.
    fn set_profiling(&self, _is_on: bool) {}

    /// The bytes of the live objects that each script's instances, tasks and own variables lead to. An object that
    /// several lead to is counted once, for the first of them. No script is running.
    fn memory_by_script(&self) -> Vec<(ScriptId, usize)>;

    /// `None` for a language that has debuggers of its own. Its frames are then only shown.
    fn debuggee(&self) -> Option<&dyn Debuggee> {
        None
    }
}

/// A call that is under way.
#[derive(Clone, Debug, PartialEq)]
pub struct StackFrame {
    pub kind: FrameKind,
    /// As the source spells it, such as `Guard:OnUpdate` or `Path.find`.
    pub function: String,
    /// As in errors, which for a loaded file is `Source::path`. It is empty if there is none.
    pub file: String,
    /// The line that is running or has made the call. From 1; 0 when unknown.
    pub line: u32,
    /// Where the function begins.
    pub first_line: u32,
    /// What `Services::nesting` was when the run that holds this frame began. It orders the frames of all languages.
    pub nesting: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameKind {
    Script,
    /// A function of the language's own library.
    BuiltIn,
    /// A function or a method that the engine has declared.
    Host,
}

/// One of the frames that `running_frames` or `waiting_frames` would give now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameRef {
    /// The waiting task that has it, or `None` if it is running.
    pub task: Option<LanguageToken>,
    /// Its position in that list.
    pub index: usize,
}

/// How closely the debugger follows a language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tracing {
    /// No client is attached, and the debugger must cost nothing.
    #[default]
    Off,
    /// The language calls `Services::reach_line` at the lines that `Services::place_breakpoints` gave, and
    /// `Services::reach_fault` for errors.
    Breakpoints,
    /// It also calls `reach_line` at every other line.
    EveryLine,
}

/// A language that Plait's debugger can stop in.
///
/// The first three methods may be called wherever `running_frames` may, and take effect in the code that is running
/// too. The others are called only while the game is stopped: between two frames, in `reach_line` or `reach_fault`, or
/// in a poll of a language that is no debuggee. All but `release_handles` are then called inside a callback.
pub trait Debuggee {
    fn set_tracing(&self, tracing: Tracing);

    /// The client has changed the breakpoints of this file, which is named as in [`StackFrame::file`]. If the language
    /// has code from it, it calls `Services::place_breakpoints`. It does the same by itself for all code that it loads
    /// while tracing is on, before any of that runs.
    fn renew_breakpoints(&self, file: &str);

    /// The files that the language has code from, but that are not loaded files themselves: the sources of a compiled one,
    /// say.
    fn other_files(&self) -> Vec<String> {
        Vec::new()
    }

    /// The groups of variables that a frame sees, nearest first: `Locals`, `Captures`, `Fields`, `Components` and
    /// `Globals`. An empty group but the first may be left out.
    fn scopes(&self, frame: FrameRef) -> Vec<Scope>;

    /// The items of a scope or a value that lie in this range. The range may go past their end.
    fn items(&self, handle: VariableHandle, range: Range<usize>) -> Result<Vec<Variable>>;

    /// The first `limit` of its other parts: variables, fields or entries, in an order that stays the same.
    fn named_parts(&self, handle: VariableHandle, limit: usize) -> Result<Vec<Variable>>;

    /// Sets the item or part that has this [`Variable::name`] to the value of an expression, and gives it as it is then.
    /// The expression sees the frame from which the handle was reached.
    fn set_variable(&self, handle: VariableHandle, name: &str, expression: &str) -> Result<Variable>;

    /// Runs an expression or statements that see the frame's variables and may assign to them, or with no frame only
    /// what is global. This is called for each hit of a conditional breakpoint.
    fn evaluate(&self, frame: Option<FrameRef>, code: &str) -> Result<Evaluated>;

    /// The game is about to go on, and no handle will be used again.
    fn release_handles(&self);
}

/// A language's own number for a scope, or for a value that has parts. It keeps that value alive.
pub type VariableHandle = u32;

pub struct Scope {
    pub name: &'static str,
    pub handle: VariableHandle,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variable {
    /// A name, or in brackets an index or a key as a script would write it.
    pub name: String,
    /// One short line: a string in quotes, a table as its first few parts.
    pub value: String,
    pub type_name: String,
    /// For a value that has items or other parts.
    pub handle: Option<VariableHandle>,
    /// How many items it has, if it is a list.
    pub items: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evaluated {
    /// With no name. Statements give one with no value.
    pub variable: Variable,
    /// Whether an `if` would take it for true.
    pub is_true: bool,
    /// The text itself if it is a string, for a log point.
    pub text: Option<String>,
}
