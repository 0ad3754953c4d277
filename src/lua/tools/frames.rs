//! The calls of all of Lua's threads as one stack. Reading it allocates nothing in Lua.

use crate::lua::ffi::tools::{self, CallId, Run, ThreadCall};
use crate::lua::ffi::{self, Thread};
use crate::lua::state::stack::LuaStack;
use crate::lua::state::{Lua, PRELUDE_CHUNK};
use crate::lua::tools::names::library_name;
use crate::runtime::{Error, FrameKind, FrameRef, HostFunction, LanguageToken, Result, StackFrame};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ffi::{CStr, c_int};

/// Who is looking, which decides what the innermost frame is.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum FrameView {
    /// It is not a function of the library: a script that waits or fails is shown at its own line.
    #[default]
    Stop,
    /// Nor is it one of the engine's.
    Fault,
    /// It is whatever is running.
    Sample,
    /// The same, but a function that has only just been called gives way to its caller, whose time it was.
    SampleOfCaller,
}

/// A call that is under way. It is good until its thread next runs.
#[derive(Clone, Copy)]
pub struct Call<'lua> {
    pub stack: LuaStack<'lua>,
    pub facts: ThreadCall,
    pub nesting: u32,
}

impl<'lua> Call<'lua> {
    fn chunk_name(&self) -> Option<&'lua CStr> {
        // SAFETY: it is null, or a string that lives as long as the call's function.
        (!self.facts.chunk_name.is_null()).then(|| unsafe { CStr::from_ptr(self.facts.chunk_name) })
    }

    fn is_of_prelude(&self) -> bool {
        self.chunk_name() == Some(PRELUDE_CHUNK)
    }

    pub fn is_of_script(&self) -> bool {
        self.chunk_name().is_some_and(|name| name != PRELUDE_CHUNK)
    }

    /// `None` for code that `load` has made from a string.
    pub fn path(&self) -> Option<Cow<'lua, str>> {
        self.chunk_name()?.to_bytes().strip_prefix(b"@").map(String::from_utf8_lossy)
    }

    fn kind(&self) -> FrameKind {
        match self.facts.function {
            None => FrameKind::Script,
            Some(_) if self.facts.host.is_null() => FrameKind::BuiltIn,
            Some(_) => FrameKind::Host,
        }
    }

    /// Whether it means anything to a script's author.
    fn is_shown(&self, caller: Option<&Call>) -> bool {
        match self.kind() {
            FrameKind::Script => self.is_of_script(),
            FrameKind::Host => true,
            FrameKind::BuiltIn => {
                self.facts.function.and_then(library_name).is_some()
                    && !caller.is_some_and(Call::is_of_prelude)
            }
        }
    }
}

/// How far a thread's calls have been read.
#[derive(Clone, Copy, Default)]
struct Cursor {
    level: c_int,
    last_read: CallId,
}

impl Cursor {
    /// Reads the next call further out, unless that is `end`.
    fn step(&mut self, stack: LuaStack, end: CallId) -> Option<ThreadCall> {
        let mut facts = ThreadCall::default();
        // SAFETY: the thread is live, and `last_read` is null or its call at the level before.
        let exists =
            unsafe { tools::plait_lua_read_call(stack.thread(), self.level, self.last_read, &mut facts) };
        if !exists || facts.id == end {
            return None;
        }
        *self = Self { level: self.level + 1, last_read: facts.id };
        Some(facts)
    }
}

/// All the calls on one thread, innermost first.
pub fn calls_on(stack: LuaStack<'_>) -> impl Iterator<Item = Call<'_>> {
    let mut cursor = Cursor::default();
    std::iter::from_fn(move || {
        cursor.step(stack, std::ptr::null()).map(|facts| Call { stack, facts, nesting: 0 })
    })
}

fn shown<'lua>(calls: impl Iterator<Item = Call<'lua>>, view: FrameView) -> impl Iterator<Item = Call<'lua>> {
    let mut calls = calls.peekable();
    let mut is_innermost = true;
    let shown_calls = std::iter::from_fn(move || {
        loop {
            let call = calls.next()?;
            let caller = calls.peek().filter(|caller| caller.nesting == call.nesting);
            let gives_way = std::mem::take(&mut is_innermost)
                && view == FrameView::SampleOfCaller
                && caller.is_some_and(|caller| caller.is_shown(None));
            if call.is_shown(caller) && !gives_way {
                return Some(call);
            }
        }
    });
    shown_calls.skip_while(move |call| match view {
        FrameView::Stop => call.kind() == FrameKind::BuiltIn,
        FrameView::Fault => call.kind() != FrameKind::Script,
        FrameView::Sample | FrameView::SampleOfCaller => false,
    })
}

impl Lua {
    /// The calls of all runs, innermost first, each with its run.
    fn running_calls(&self) -> impl Iterator<Item = (Call<'_>, Run)> {
        let mut runs = self.runs().peekable();
        // A thread that is in several runs goes on in each from where the last one ended.
        let mut cursors = SmallVec::<[(Thread, Cursor); 4]>::new();
        std::iter::from_fn(move || {
            loop {
                let run = *runs.peek()?;
                let known = cursors.iter().position(|(thread, _)| *thread == run.thread);
                let position = known.unwrap_or_else(|| {
                    cursors.push((run.thread, Cursor::default()));
                    cursors.len() - 1
                });
                // SAFETY: a run's thread is live.
                let stack = unsafe { LuaStack::new(self, run.thread) };
                match cursors[position].1.step(stack, run.call_below) {
                    Some(facts) => return Some((Call { stack, facts, nesting: run.nesting }, run)),
                    None => runs.next(),
                };
            }
        })
    }

    fn shown_running_calls(&self) -> impl Iterator<Item = Call<'_>> {
        shown(self.running_calls().map(|(call, _)| call), self.tools.view.get())
    }

    /// Those of a task that is not running, and of the coroutines that it is inside.
    pub(super) fn shown_waiting_calls(&self, task: LanguageToken) -> impl Iterator<Item = Call<'_>> {
        let threads = std::iter::successors(self.stack_of_task(task), |outer| {
            // SAFETY: a thread keeps alive the coroutine that it is resuming.
            unsafe {
                let inner = tools::plait_lua_inner_coroutine(outer.thread());
                (!inner.is_null()).then(|| LuaStack::new(self, inner))
            }
        });
        shown(Vec::from_iter(threads).into_iter().rev().flat_map(calls_on), FrameView::Stop)
    }

    /// The frame's call, and then those further out in its run. It is empty for a task that has not begun.
    pub(super) fn calls_from(&self, frame: FrameRef) -> impl Iterator<Item = Call<'_>> {
        let calls: Box<dyn Iterator<Item = Call>> = match frame.task {
            Some(task) => Box::new(self.shown_waiting_calls(task)),
            None => Box::new(self.shown_running_calls()),
        };
        let mut calls = calls.skip(frame.index).peekable();
        let nesting = calls.peek().map(|call| call.nesting);
        calls.take_while(move |call| Some(call.nesting) == nesting)
    }

    /// `None` for a frame that has no variables.
    pub(super) fn script_call_at(&self, frame: Option<FrameRef>) -> Option<Call<'_>> {
        self.calls_from(frame?).next().filter(Call::is_of_script)
    }

    /// How many frames of the innermost run lie below the innermost.
    pub(super) fn depth_in_run(&self) -> u32 {
        self.calls_from(FrameRef { task: None, index: 0 }).skip(1).count() as u32
    }

    /// Whether a script of the innermost run would catch an error. `None` if that run has no script's call to show.
    pub(super) fn would_be_caught(&self) -> Option<bool> {
        // A stock Lua takes longer for each level, which after an endless recursion would add up to minutes.
        let most_calls = if cfg!(feature = "lua-external") { 1000 } else { usize::MAX };
        let nesting = self.runs().next()?.nesting;
        let mut has_script = false;
        let mut is_caught = false;
        for (call, run) in self.running_calls().take(most_calls).take_while(|(_, run)| run.nesting == nesting)
        {
            has_script |= call.is_of_script();
            is_caught |= call.facts.catches_errors || run.catches_errors;
            if has_script && is_caught {
                break;
            }
        }
        has_script.then_some(is_caught)
    }

    pub(super) fn describe_running_frames(&self, limit: usize) -> Vec<StackFrame> {
        let Some(run) = self.runs().next() else { return Vec::new() };
        let accessor = self.tools.accessor.borrow().clone();
        let accessor = accessor.map(|name| frame_without_file(FrameKind::Host, name, run.nesting));
        let frames = self.shown_running_calls().map(|call| self.describe_call(&call));
        accessor.into_iter().chain(frames).take(limit).collect()
    }

    pub(super) fn describe_waiting_frames(&self, task: LanguageToken, limit: usize) -> Vec<StackFrame> {
        let Some(stack) = self.stack_of_task(task) else { return Vec::new() };
        // SAFETY: the thread is live.
        let is_new =
            unsafe { ffi::lua_status(stack.thread()) } == ffi::LUA_OK && calls_on(stack).next().is_none();
        if is_new {
            return self.describe_new_task(stack).into_iter().take(limit).collect();
        }
        self.shown_waiting_calls(task).take(limit).map(|call| self.describe_call(&call)).collect()
    }

    fn describe_call(&self, call: &Call) -> StackFrame {
        let ThreadCall { function, host, line, first_line, last_line, .. } = call.facts;
        if !host.is_null() {
            // SAFETY: the C side has taken it from the upvalue of such a function.
            return frame_without_file(
                FrameKind::Host,
                unsafe { self.name_of_binding(host.cast()) },
                call.nesting,
            );
        }
        if let Some(name) = function.and_then(library_name) {
            return frame_without_file(FrameKind::BuiltIn, name.to_owned(), call.nesting);
        }

        let file = call.path().unwrap_or_default().into_owned();
        let [line, first_line, last_line] = [line, first_line, last_line].map(|line| line.max(0) as u32);
        let function = self.title_of(&file, first_line, last_line, || call.name_at_caller());
        let first_line = first_line.max(1);
        StackFrame { kind: FrameKind::Script, function, file, line, first_line, nesting: call.nesting }
    }

    /// Its stack has its function and the arguments.
    fn describe_new_task(&self, stack: LuaStack) -> Option<StackFrame> {
        /// Of the prelude's `run_entry`, counting the function itself.
        const PATH_OF_ENTRY: c_int = 4;
        if !stack.is_function(1) || !stack.has_room(1) {
            return None;
        }
        let Some(definition) = stack.definition_of(1) else {
            let name = self.name_of_native(stack, 1).unwrap_or_else(|| "?".to_owned());
            return Some(frame_without_file(FrameKind::BuiltIn, name, 0));
        };

        let (file, first_line) = match definition.is_of_prelude {
            true => (stack.lossy_text(PATH_OF_ENTRY), 0),
            false => (definition.path, definition.first_line),
        };
        let function = self.title_of(&file, first_line, definition.last_line, || None);
        let line = first_line.max(1);
        Some(StackFrame { kind: FrameKind::Script, function, file, line, first_line: line, nesting: 0 })
    }

    pub(super) fn with_view<R>(&self, view: FrameView, look: impl FnOnce() -> R) -> R {
        let outer_view = self.tools.view.replace(view);
        scopeguard::defer! { self.tools.view.set(outer_view) }
        look()
    }

    pub(crate) fn take_sample(&self, view: FrameView) {
        self.with_view(view, || self.services.take_sample());
    }

    /// A property's getter or setter has just returned. Lua has no call for it.
    #[inline(always)]
    pub(crate) fn sample_accessor_if_due(&self, accessor: &HostFunction) {
        if self.services.control().is_sample_due() {
            self.sample_accessor(accessor);
        }
    }

    #[cold]
    fn sample_accessor(&self, accessor: &HostFunction) {
        self.tools.accessor.replace(Some(accessor.name.clone()));
        self.take_sample(FrameView::Sample);
        self.tools.accessor.take();
    }

    /// The same as `script_call_at`, for a frame whose variables have been listed.
    pub(super) fn require_call_at(&self, frame: Option<FrameRef>) -> Result<Call<'_>> {
        self.script_call_at(frame).ok_or_else(|| Error::not_found("that call has ended"))
    }
}

fn frame_without_file(kind: FrameKind, function: String, nesting: u32) -> StackFrame {
    StackFrame { kind, function, file: String::new(), line: 0, first_line: 0, nesting }
}
