//! A frame, its phases, and the time between frames.

use super::gate::Permit;
use super::{Runtime, gate, watch};
use crate::runtime::base::{Entity, Error, Result, Status};
use crate::runtime::kernel::debugging::{self, Moment};
use crate::runtime::kernel::profiling::Zone;
use crate::runtime::kernel::{
    Budget, Kernel, cleanup, messages, objects, pending, phases, saves, scheduler, snapshots, worlds,
};
use crate::runtime::language::ExtraArguments;
use crate::runtime::values::Value;
use crate::runtime::world::Clock;
use std::time::{Duration, Instant};

impl Runtime {
    /// Loads the edits that have been watched for. Then runs the `OnCreate`s that are due, every `OnUpdate`, the
    /// queued messages, and tasks for as long as the budget lasts.
    pub fn update(&self, dt: f32, task_budget: Budget) -> Result<()> {
        let permit = self.permit_between_frames("a frame cannot begin")?;
        if !dt.is_finite() || dt < 0.0 {
            return Err(Error::argument(format!("dt must be a time in seconds, not {dt}")));
        }
        self.kernel.execution.check_room()?;

        self.serve_debugger();
        let _zone = self.kernel.zone(Zone::Frame);
        watch::load_edits(self, &permit);
        self.gate.shut_during(|| run_frame(&self.kernel, dt, task_budget));
        Ok(())
    }

    /// The first step of a frame, by itself.
    pub fn apply_edits(&self) -> Result<()> {
        let permit = self.permit_between_frames("edits cannot be applied")?;
        self.serve_debugger();
        watch::load_edits(self, &permit);
        Ok(())
    }

    /// Runs a callback on every instance that has it. Unlike a frame, it may be asked for under a running script.
    pub fn run_phase(&self, callback: &str, args: &[Value]) -> Result<()> {
        let kernel = &*self.kernel;
        kernel.execution.check_room()?;
        let are_rosters_idle = gate::permit(self).is_some();
        self.gate.shut_during(|| {
            saves::retry_due(kernel);
            if are_rosters_idle {
                phases::enroll_newcomers(kernel);
            }
            let run = |method| phases::run_on_all(kernel, method, args, ExtraArguments::Dropped);
            kernel.symbols.with_symbol(callback, run);
        });
        Ok(())
    }

    /// The same on the scripts of some entities. `args` has the same number of values for each.
    pub fn run_batch(&self, callback: &str, entities: &[Entity], args: &[Value]) -> Result<()> {
        let kernel = &*self.kernel;
        kernel.execution.check_room()?;
        self.gate.shut_during(|| {
            saves::retry_due(kernel);
            kernel
                .symbols
                .with_symbol(callback, |method| phases::run_on_entities(kernel, method, entities, args));
        });
        Ok(())
    }

    /// Lets the collectors work for this long, or with `None` until all garbage is gone. Then releases the objects
    /// that no script holds.
    pub fn collect(&self, budget: Option<Duration>) -> Result<()> {
        self.permit_between_frames("a collection cannot begin")?;
        let kernel = &*self.kernel;
        let deadline = budget.map(|budget| Instant::now() + budget);
        self.gate.shut_during(|| {
            snapshots::free_dropped(kernel);
            cleanup::forget_all_that_has_ended(kernel);
            let mut languages_left = kernel.languages.ids().count() as u32;
            for id in kernel.languages.ids() {
                // What one language does not use of its share goes to the others.
                let now = Instant::now();
                let share =
                    deadline.map(|deadline| deadline.saturating_duration_since(now) / languages_left.max(1));
                kernel.notify_language(id, |language| language.collect(share.map(|share| now + share)));
                languages_left = languages_left.saturating_sub(1);
            }
            objects::release_unheld(kernel);
        });
        Ok(())
    }

    pub fn set_time_scale(&self, scale: f32) -> Result<()> {
        if !scale.is_finite() || scale < 0.0 {
            return Err(Error::argument(format!("a time scale is 0 or more, not {scale}")));
        }
        self.kernel.world.clock.update(|clock| Clock { scale, ..clock });
        Ok(())
    }

    fn serve_debugger(&self) {
        self.gate.shut_during(|| debugging::serve(&self.kernel, Moment::BetweenFrames));
    }

    pub(super) fn permit_between_frames(&self, refusal: &str) -> Result<Permit> {
        gate::permit(self).ok_or_else(|| {
            Error::new(Status::Busy, format!("{refusal} inside a script's call or another frame"))
        })
    }
}

fn run_frame(kernel: &Kernel, dt: f32, task_budget: Budget) {
    let scaled_dt = scheduler::advance_time(kernel, dt);
    snapshots::free_dropped(kernel);
    worlds::forget_loaded_functions(kernel);
    pending::begin_frame(kernel);
    saves::settle_references(kernel);
    phases::enroll_newcomers(kernel);
    phases::run_updates(kernel, scaled_dt);
    messages::deliver_all(kernel);

    // No script is running here, so what has ended can give its memory back before the tasks need it.
    cleanup::recover_from_leaks(kernel);
    kernel.flush_reports();
    cleanup::sweep(kernel);
    for id in kernel.languages.ids() {
        kernel.notify_language(id, |language| language.tick());
    }
    scheduler::run_tasks(kernel, task_budget);
    objects::release_unheld(kernel);
}
