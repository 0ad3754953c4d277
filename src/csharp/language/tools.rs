//! What the debugger and the profiler see. C# has debuggers of its own, so Plait's only shows its frames.

use super::CSharp;
use crate::csharp::protocol::MeasureClasses;
use crate::runtime::{LanguageToken, LanguageTools, ScriptId, StackFrame};

impl LanguageTools for CSharp {
    fn running_frames(&self, limit: usize) -> Vec<StackFrame> {
        if !self.connection.shared().is_entered() {
            return Vec::new();
        }
        self.domain().map(|domain| domain.running_frames(limit)).unwrap_or_default()
    }

    fn waiting_frames(&self, task: LanguageToken, limit: usize) -> Vec<StackFrame> {
        self.domain().map(|domain| domain.waiting_frames(task, limit)).unwrap_or_default()
    }

    fn set_profiling(&self, is_on: bool) {
        self.connection.shared().set_profiled(is_on.then_some(self.clr));
    }

    fn memory_by_script(&self) -> Vec<(ScriptId, usize)> {
        let Ok(domain) = self.domain() else { return Vec::new() };
        let measured = domain.send_and_read(&MeasureClasses {}, |classes| {
            // What a class holds that is no script belongs to none.
            let scripts = classes.get().iter().filter_map(|class| {
                let script = domain.scripts.get(class.name.get())?;
                Some((*script, class.bytes))
            });
            scripts.collect()
        });
        measured.unwrap_or_else(|error| {
            self.services.report(&error.about("C# could not measure its scripts"));
            Vec::new()
        })
    }
}
