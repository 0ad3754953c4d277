//! The engine's declarations, limits, options and handlers. None of these methods runs script code.

use super::{Runtime, load};
use crate::runtime::api::Api;
use crate::runtime::base::{Error, FaultPolicy, Limits, Result};
use crate::runtime::execution::ControlBlock;
use crate::runtime::files::FileReader;
use crate::runtime::kernel::{ErrorHandler, LogHandler, LogLevel};
use std::any::Any;
use std::io;
use std::rc::Rc;
use std::sync::Arc;

impl Runtime {
    pub fn api(&self) -> Arc<Api> {
        self.kernel.api.borrow().clone()
    }

    /// Adds declarations. The languages hear of them before script code next runs.
    pub fn declare<R>(&self, add: impl FnOnce(&mut Api) -> Result<R>) -> Result<R> {
        let added = add(Arc::make_mut(&mut self.kernel.api.borrow_mut()))?;
        self.languages.mark_declarations_changed();
        load::retry_failures(self, |_| true);
        Ok(added)
    }

    pub fn set_limits(&self, edit: impl FnOnce(&mut Limits)) {
        let old = self.kernel.limits.get();
        let mut limits = old;
        edit(&mut limits);
        if limits != old {
            self.kernel.world.runaways.forget_all_but_stopped();
            load::retry_failures(self, Error::is_runaway);
        }
        self.kernel.limits.set(limits);
        self.kernel.execution.control().set_call_limit(limits.call_ms);
        self.configure_languages();
    }

    /// Sets how much fuel a task's step may spend before it may be split. With 0, any step may be.
    pub fn set_step_fuel(&self, fuel: u64) {
        self.kernel.step_fuel.set(fuel);
    }

    pub fn set_fault_policy(&self, policy: FaultPolicy) {
        self.kernel.fault_policy.set(policy);
    }

    /// Edits the options of the language that has this type for them.
    pub fn set_options<T: Any + Clone + Default>(&self, edit: impl FnOnce(&mut T)) {
        let mut options = self.kernel.options.get();
        edit(&mut options);
        self.kernel.options.set(options);
        self.configure_languages();
    }

    fn configure_languages(&self) {
        for id in self.kernel.languages.ids() {
            self.kernel.languages.get(id).configure();
        }
    }

    /// Starts scripts' random numbers from the beginning of this seed's sequence.
    pub fn set_random_seed(&self, seed: u64) {
        self.kernel.world.seed.set(Some(seed));
        self.kernel.world.random.borrow_mut().seed(seed);
        for id in self.kernel.languages.ids() {
            self.kernel.languages.get(id).seed_random(seed);
        }
    }

    /// From now on the same scripts and calls give the same results in every run, or no longer need to.
    pub fn set_deterministic(&self, is_on: bool) -> Result<()> {
        let kernel = &*self.kernel;
        if is_on == kernel.execution.control().is_deterministic() {
            return Ok(());
        }
        if kernel.languages.ids().next().is_some() {
            return Err(Error::argument("determinism must be chosen before any script is loaded"));
        }
        kernel.execution.control().set_deterministic(is_on);
        kernel.world.callables.set_one_per_owner(is_on);
        if is_on {
            kernel.world.tasks.count_from_one();
        }
        if is_on && kernel.world.seed.get().is_none() {
            self.set_random_seed(0);
        }
        Ok(())
    }

    /// Turns the counting of calls and time on or off, and starts the counts from zero.
    pub fn set_statistics(&self, is_on: bool) {
        self.kernel.statistics.restart(is_on);
    }

    /// Turns the reloading of files as they are saved on or off.
    pub fn set_watching(&self, is_on: bool) -> Result<()> {
        if is_on {
            self.kernel.files.start_watching()?;
        } else {
            self.kernel.files.watcher.stop();
            self.compiles.discard_all();
        }
        Ok(())
    }

    pub fn set_error_handler(&self, handler: Option<ErrorHandler>) {
        self.kernel.reports.set_error_handler(handler);
    }

    pub fn set_log_handler(&self, handler: Option<LogHandler>) {
        self.kernel.reports.set_log_handler(handler);
    }

    /// Writes a line where scripts' output goes.
    pub fn log(&self, level: LogLevel, message: &str) {
        self.kernel.log(level, message);
    }

    /// `None` goes back to the disk.
    pub fn set_file_reader(&self, reader: Option<Box<dyn FileReader>>) {
        let control = self.kernel.execution.control().clone();
        let untimed = reader.map(|reader| Rc::new(UntimedReader { reader, control }) as Rc<dyn FileReader>);
        self.kernel.files.system.set_reader(untimed);
    }
}

/// A script may be waiting for a module's file, and the time that the engine takes over that is not the script's.
struct UntimedReader {
    reader: Box<dyn FileReader>,
    control: Arc<ControlBlock>,
}

impl FileReader for UntimedReader {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.control.in_engine(|| self.reader.read(path))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.control.in_engine(|| self.reader.list(folder))
    }
}
