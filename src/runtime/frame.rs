//! One frame.

use super::{Defer, Error, NO_SLOT, Result, Runtime, ScriptId, Status};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

impl Runtime {
    /// Takes in watched edits, then runs `OnCreate`s, `OnUpdate`s, messages and tasks.
    pub fn update(&self, dt: f32, task_budget: Duration) -> Result<()> {
        if self.is_busy() {
            return Err(Error::new(
                Status::Busy,
                "a frame cannot begin inside a script's call or another frame",
            ));
        } else if !dt.is_finite() || dt < 0.0 {
            return Err(Error::argument(format!("dt must be a time in seconds, not {dt}")));
        }
        // Fails if the stack is too full to run any script.
        self.callback(NO_SLOT, || Ok(()))?;
        self.take_in_watched_edits();

        self.in_frame.set(true);
        let _restore = Defer(|| self.in_frame.set(false));
        self.advance_time(dt.into());
        self.welcome_newcomers();
        let scripts = self.scripts.borrow().frame_order.len();
        for position in 0..scripts {
            let script = self.scripts.borrow().frame_order[position];
            self.update_script(script, dt);
        }
        self.deliver_messages();
        self.reclaim();
        self.post_notices();
        self.sweep();
        self.started().for_each(|(id, _)| self.housekeep(id, |language| language.tend(self)));
        self.run_tasks(task_budget);
        Ok(())
    }

    /// Those that are attached meanwhile wait for the next frame, so that no chain of spawns can hold this one.
    fn welcome_newcomers(&self) {
        let newcomers = self.instances.borrow().newcomers.clone();
        let count = newcomers.entries().len();
        for position in 0..count {
            if let Some(slot) = newcomers.get(position) {
                self.enroll(slot);
                self.ensure_created(slot);
            }
        }
    }

    fn update_script(&self, id: ScriptId, dt: f32) {
        let (language, roster) = match &self.scripts.borrow()[id] {
            script if script.has_update && script.instances > 0 && script.is_runnable() => {
                (script.language, script.roster.clone())
            }
            _ => return,
        };
        let _timer = self.time_script(id, roster.count());
        self.housekeep(language, |language| {
            self.running.instance.set(None);
            language.update(self, id, &roster.entries(), dt);
            self.pulse().instance.store(NO_SLOT, Relaxed);
        });
    }
}
