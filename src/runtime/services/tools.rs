//! What a language tells the debugger and the profiler.

use super::Services;
use crate::runtime::base::Error;
use crate::runtime::kernel::debugging::{self, Moment};
use crate::runtime::kernel::profiling;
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
    pub fn take_sample(&self) {
        profiling::take_sample(&self.kernel);
    }

    /// Charges the frames that are running with time that `ControlBlock::set_tick_taker` has taken over.
    pub fn add_sample(&self, time: Duration) {
        profiling::add_sample(&self.kernel, time);
    }

    /// The tools' part of a poll.
    #[inline]
    pub(super) fn serve_tools(&self) {
        self.take_sample();
        debugging::serve(&self.kernel, Moment::Poll(self.language));
    }

    /// The language's collector begins some work, which lasts until [`Self::end_collection`]. Both may be called from
    /// anywhere on the game's thread, and never call the language. They cost little, but a language may leave them out
    /// unless `LanguageTools::set_profiling` is on.
    pub fn begin_collection(&self) {
        profiling::begin_collection(&self.kernel, self.language);
    }

    pub fn end_collection(&self) {
        profiling::end_collection(&self.kernel);
    }

    /// For a collector that can only be timed afterwards: so much of the time since the last sample was its.
    pub fn note_collection(&self, duration: Duration) {
        self.kernel.profiler.note_collection(self.language, duration);
    }

    /// Takes the lines of a file at which `reach_line` can be called, in ascending order, and gives those that have a
    /// breakpoint. This never calls the language or the engine.
    pub fn place_breakpoints(&self, file: &str, lines_with_code: &[u32]) -> Vec<u32> {
        let Some(debugger) = self.kernel.debugging.debugger() else { return Vec::new() };
        debugger.place_breakpoints(&self.kernel.files, file, lines_with_code)
    }

    /// Whether the client has asked for any breakpoint in this file. If not, `place_breakpoints` gives none.
    pub fn has_breakpoints_in(&self, file: &str) -> bool {
        self.kernel
            .debugging
            .debugger()
            .is_some_and(|debugger| debugger.has_breakpoints_in(&self.kernel.files, file))
    }

    /// A script is about to run a line: one that it has come to from another line of the same call, by a jump back, or as
    /// a call's first. Coming back to the middle of a line from a call or a wait does not count. `depth` is how many
    /// frames of the same nesting lie below this one in `running_frames`. It is looked at only under `Tracing::EveryLine`.
    ///
    /// The game may be stopped in here for any time. Treat it as a call of a host function, in which any script may run.
    pub fn reach_line(&self, file: &str, line: u32, depth: u32) {
        debugging::with_debugger(&self.kernel, |debugger, game| {
            debugger.reach_line(game, self.language, file, line, depth)
        });
    }

    /// The same for an error that is being raised, timeouts too, while the frames that it will unwind are still there.
    /// `is_caught` says that a script of this run will catch it. An error that only passes through from a run further
    /// in is reported again here, and the runtime knows it.
    pub fn reach_fault(&self, error: &Error, is_caught: bool) {
        debugging::with_debugger(&self.kernel, |debugger, game| debugger.reach_fault(game, error, is_caught));
    }
}
