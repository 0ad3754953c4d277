//! One frame.

use super::{Runtime, gate, watch};
use crate::runtime::base::{Error, Result, ScriptId, Status};
use crate::runtime::kernel::{Budget, Kernel, cleanup, lifecycle, messages, saves, scheduler};

impl Runtime {
    /// Loads the edits that have been watched for. Then runs the `OnCreate`s that are due, every `OnUpdate`, the
    /// queued messages, and tasks for as long as the budget lasts.
    pub fn update(&self, dt: f32, task_budget: Budget) -> Result<()> {
        let Some(permit) = gate::permit(self) else {
            return Err(Error::new(
                Status::Busy,
                "a frame cannot begin inside a script's call or another frame",
            ));
        };
        if !dt.is_finite() || dt < 0.0 {
            return Err(Error::argument(format!("dt must be a time in seconds, not {dt}")));
        }
        self.kernel.execution.check_room()?;

        watch::load_edits(self, &permit);
        self.gate.shut_during(|| run_frame(&self.kernel, dt, task_budget));
        Ok(())
    }
}

fn run_frame(kernel: &Kernel, dt: f32, task_budget: Budget) {
    scheduler::advance_time(kernel, dt.into());
    saves::settle_references(kernel);
    enroll_newcomers(kernel);
    for position in 0..kernel.world.instances.frame_order_length() {
        update_script(kernel, kernel.world.instances.script_in_frame_order(position), dt);
    }
    messages::deliver_all(kernel);

    // No script is running here, so what has ended can give its memory back before the tasks need it.
    cleanup::recover_from_leaks(kernel);
    kernel.flush_reports();
    cleanup::sweep(kernel);
    for id in kernel.languages.ids() {
        kernel.notify_language(id, |language| language.tick());
    }
    scheduler::run_tasks(kernel, task_budget);
}

/// Those that are attached meanwhile wait for the next frame, so that no chain of spawns can hold this one up.
fn enroll_newcomers(kernel: &Kernel) {
    let instances = &kernel.world.instances;
    for position in 0..instances.newcomer_positions() {
        if let Some(instance) = instances.newcomer_at(position) {
            instances.enroll(instance);
            lifecycle::create_if_due(kernel, instance);
        }
    }
}

/// One call into the language, which loops over the roster on its own side.
fn update_script(kernel: &Kernel, script: ScriptId, dt: f32) {
    if !kernel.scripts.needs_updates(script) {
        return;
    }
    let Some(roster) = kernel.world.instances.roster_of(script) else { return };
    let _timer = kernel.statistics.time(script, roster.count);
    kernel.notify_language(kernel.scripts.language(script), |language| {
        kernel.execution.run_roster(|| language.update(script, &roster.entries, dt));
    });
}
