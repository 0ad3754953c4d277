//! Breakpoints, and the lines and errors that the debugger is told of.

use crate::lua::ffi::tools::{self, TracingLevel};
use crate::lua::scripts::tokens::code_tokens;
use crate::lua::state::Lua;
use crate::lua::state::stack::LuaStack;
use crate::lua::tools::FrameView;
use crate::runtime::{Error, Result, Source, Tracing};
use foldhash::HashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Default)]
pub struct Breakpoints {
    by_path: HashMap<String, Vec<u32>>,
    /// What `NativeState::breakpoint_lines` points to. The C side goes by lines alone, which rules out nearly all code.
    lines: Vec<u32>,
}

/// Whether the line is only `function Name(parameters)`. Its own code stores the function, once, as the file is loaded.
/// Whoever sets a breakpoint there means the function's first line.
fn is_heading(line: &str) -> bool {
    if !line.trim_start().starts_with("function") {
        return false;
    }
    let tokens = code_tokens(line);
    let end_of_parameters = tokens.iter().position(|token| *token == ")");
    matches!(tokens[..], ["function", name, ..] if name != "(") && end_of_parameters == Some(tokens.len() - 1)
}

impl Lua {
    pub(crate) fn is_tracing(&self) -> bool {
        self.native.tracing.get() != TracingLevel::Off
    }

    pub(super) fn change_tracing(&self, tracing: Tracing) {
        let was_tracing = self.is_tracing();
        self.native.tracing.set(match tracing {
            Tracing::Off => TracingLevel::Off,
            Tracing::Breakpoints => TracingLevel::Breakpoints,
            Tracing::EveryLine => TracingLevel::EveryLine,
        });

        if !self.is_tracing() {
            self.tools.breakpoints.borrow_mut().by_path.clear();
            self.native.is_error_passing.set(false);
        } else if !was_tracing {
            let paths = self.tools.versions.borrow().paths();
            for path in paths.iter().filter(|path| self.services.has_breakpoints_in(path)) {
                self.place_breakpoints(path);
            }
        }
        self.renew_tracing();
    }

    /// This version of a file has been compiled, and is about to run.
    pub(crate) fn note_new_code(&self, source: &Arc<Source>) {
        self.tools.versions.borrow_mut().add(source);
        if self.is_tracing() {
            self.place_breakpoints(&source.path);
        }
    }

    pub(super) fn place_breakpoints(&self, path: &str) {
        let source = self.tools.versions.borrow().latest(path);
        let mut placed = Vec::new();
        if let Some(source) = source.filter(|_| self.services.has_breakpoints_in(path)) {
            match self.lines_with_code(&source) {
                Ok(mut lines) => {
                    for (line, _) in (1..).zip(source.text().lines()).filter(|(_, text)| is_heading(text)) {
                        lines.remove(&line);
                    }
                    placed = self.services.place_breakpoints(path, &Vec::from_iter(lines));
                }
                Err(error) => self.defer_error(error.about("cannot set breakpoints")),
            }
        }
        self.tools.breakpoints.borrow_mut().by_path.insert(path.to_owned(), placed);
        self.renew_tracing();
    }

    /// Tells the C side. The threads that are not running find out when they next do.
    fn renew_tracing(&self) {
        let breakpoints = &mut *self.tools.breakpoints.borrow_mut();
        let lines: BTreeSet<u32> = breakpoints.by_path.values().flatten().copied().collect();
        breakpoints.lines = Vec::from_iter(lines);
        self.native.breakpoint_lines.set(breakpoints.lines.as_ptr());
        self.native.breakpoint_count.set(breakpoints.lines.len());

        for run in self.runs() {
            // SAFETY: a run's thread is live.
            unsafe { tools::plait_lua_renew_tracing(run.thread) };
        }
    }

    #[cfg(not(feature = "lua-external"))]
    fn lines_with_code(&self, source: &Source) -> Result<BTreeSet<u32>> {
        unsafe extern "C" fn add_line(lines: *mut std::ffi::c_void, line: std::ffi::c_int) {
            // SAFETY: it is the set below.
            unsafe { &mut *lines.cast::<BTreeSet<u32>>() }.insert(line as u32);
        }

        self.inspect(|stack| {
            crate::lua::scripts::load_chunk(stack, &source.path, source.text())?;
            let mut lines = BTreeSet::new();
            // SAFETY: a chunk is on top.
            unsafe { tools::plait_lua_visit_lines(stack.thread(), add_line, (&raw mut lines).cast()) };
            Ok(lines)
        })
    }

    /// A stock Lua does not show the functions inside a chunk, so this goes by the text.
    #[cfg(feature = "lua-external")]
    fn lines_with_code(&self, source: &Source) -> Result<BTreeSet<u32>> {
        use crate::lua::scripts::tokens::{is_code, tokens_with_lines};
        const MAKES_NO_CODE: [&str; 10] = ["do", "else", "end", "repeat", "then", "(", ")", "}", ",", ";"];
        let tokens = tokens_with_lines(source.text());
        let code = tokens.filter(|(token, _)| is_code(token) && !MAKES_NO_CODE.contains(token));
        Ok(code.map(|(_, line)| line).collect())
    }

    pub(crate) fn report_line(&self, path: &str, line: u32) {
        let is_stepping = self.native.tracing.get() == TracingLevel::EveryLine;
        let has_breakpoint =
            || self.tools.breakpoints.borrow().by_path.get(path).is_some_and(|lines| lines.contains(&line));
        if self.tools.is_at_work.get() || !(is_stepping || has_breakpoint()) {
            return;
        }
        let depth = if is_stepping { self.depth_in_run() } else { 0 };
        self.keeping_raised_error(|| self.services.reach_line(path, line, depth));
    }

    /// The value on top of this stack is being raised.
    pub(crate) fn report_error(&self, stack: LuaStack) {
        let has_been_reported = self.native.is_error_passing.take();
        if !has_been_reported && !self.has_fault() {
            self.report_to_debugger(true, || self.peek_error(stack, self.message_of_raised(stack)));
        }
    }

    pub(crate) fn note_new_fault(&self) {
        self.tools.is_fault_new.set(self.is_tracing());
    }

    /// A fault is raised again at each `pcall` on its way, and reported only the first time.
    pub(crate) fn report_fault(&self) {
        if self.tools.is_fault_new.take() {
            self.report_to_debugger(false, || self.fault_error());
        }
    }

    fn report_to_debugger(&self, can_be_caught: bool, error: impl FnOnce() -> Error) {
        if !self.is_tracing() || self.tools.is_at_work.get() || self.is_unlimited() {
            return;
        }
        let Some(would_be_caught) = self.would_be_caught() else { return };
        let error = error();
        self.keeping_raised_error(|| {
            self.with_view(FrameView::Fault, || {
                self.services.reach_fault(&error, can_be_caught && would_be_caught)
            })
        });
    }

    /// What the engine would be told of the value on top, but for a `__tostring`, which is a script's code.
    fn message_of_raised(&self, raiser: LuaStack) -> String {
        if raiser.is_string(-1) {
            return raiser.lossy_text(-1);
        }
        if !raiser.has_room(1) {
            return "error raised with a value that is no string".to_owned();
        }
        let raised = raiser.top();
        let message = self.inspect(|stack| {
            raiser.push_copy(raised);
            raiser.move_to(stack, 1);
            if stack.is_table(1) && stack.get_field(1, "message")? == crate::lua::ffi::LUA_TSTRING {
                return Ok(stack.lossy_text(-1));
            }
            let text = self.text_of(stack, 1)?;
            Ok(if stack.number(1).is_some() { text } else { format!("error raised with {text}") })
        });
        message.unwrap_or_else(|error| error.message.clone())
    }
}
