//! What a language tells the debugger and the profiler.

use super::Services;
use crate::runtime::base::Error;
use std::time::Duration;

impl Services {
    /// How many callbacks and calls between scripts are under way. A run of script code that the runtime has asked for
    /// begins at a higher number than every run further out, in whatever language. The outermost has 1.
    #[inline]
    pub fn nesting(&self) -> u32 {
        self.kernel.execution.nesting()
    }

    /// Charges the time since the last sample to the frames that are running, if a sample is due.
    ///
    /// [`Self::poll`] does this, and so does the runtime as a callback begins and ends. A language does it too where it
    /// finds `SAMPLE_IS_DUE` in `ControlBlock::after_host_call`: after a host function, while `running_frames` still gives
    /// that as the innermost frame, and wherever else the next safepoint would blame the wrong function, as before a
    /// return. If the innermost frame is a host function's, it gets only the time during which the engine had control.
    pub fn take_sample(&self) {}

    /// The language's collector begins some work, which lasts until [`Self::end_collection`]. Both may be called from
    /// anywhere on the game's thread, and never call the language. They cost little, but a language may leave them out
    /// unless `LanguageTools::set_profiling` is on.
    pub fn begin_collection(&self) {}

    pub fn end_collection(&self) {}

    /// For a collector that can only be timed afterwards: so much of the time since the last sample was its.
    pub fn note_collection(&self, _duration: Duration) {}

    /// Takes the lines of a file at which `reach_line` can be called, in ascending order, and gives those that have a
    /// breakpoint. This never calls the language or the engine.
    pub fn place_breakpoints(&self, _file: &str, _lines_with_code: &[u32]) -> Vec<u32> {
        Vec::new()
    }

    /// Whether the client has asked for any breakpoint in this file. If not, `place_breakpoints` gives none.
    pub fn has_breakpoints_in(&self, _file: &str) -> bool {
        false
    }

    /// A script is about to run a line: one that it has come to from another line of the same call, by a jump back, or as
    /// a call's first. Coming back to the middle of a line from a call or a wait does not count. `depth` is how many
    /// frames of this run lie below, and is looked at only under `Tracing::EveryLine`.
    ///
    /// The game may be stopped in here for any time. Treat it as a call of a host function, in which any script may run.
    pub fn reach_line(&self, _file: &str, _line: u32, _depth: u32) {}

    /// The same for an error that is being raised, timeouts too, while the frames that it will unwind are still there.
    /// `is_caught` says that a script of this run will catch it. An error that only passes through from a run further
    /// in is reported again here, and the runtime knows it.
    pub fn reach_fault(&self, _error: &Error, _is_caught: bool) {}
}
