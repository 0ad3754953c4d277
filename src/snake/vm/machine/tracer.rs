//! Whether a debugger follows the scripts, and what the VM keeps for one.

use super::traceback::add_traceback;
use super::{TierMode, Vm};
use crate::runtime::Tracing;
use crate::snake::vm::base::Fault;
use crate::snake::vm::code::{Breakpoints, SourceMap, VmFunction};
use crate::snake::vm::state::Stack;
use crate::snake::vm::values::{Heap, VmValue};
use foldhash::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Weak;

/// Whoever loads scripts, since the VM does not keep what code was made from.
pub trait SourceMapper {
    /// `None` for code that is in no file, such as a console's.
    fn map_to_source(&self, function: &VmFunction) -> Option<SourceMap>;
}

#[derive(Default)]
pub struct Tracer {
    tracing: Cell<Tracing>,
    pub mapper: OnceCell<Weak<dyn SourceMapper>>,
    /// By the name of the file.
    breakpoints: RefCell<HashMap<String, Breakpoints>>,
    /// The values that the debugger has handles to.
    held: RefCell<Vec<VmValue>>,
}

impl Tracer {
    #[inline]
    pub fn tracing(&self) -> Tracing {
        self.tracing.get()
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.tracing() != Tracing::Off
    }

    /// All the code from one file shares them.
    pub fn breakpoints_of(&self, file: &str) -> Breakpoints {
        self.breakpoints.borrow_mut().entry(file.to_owned()).or_default().clone()
    }

    /// Keeps a value alive until `release_all`.
    pub fn hold(&self, heap: &Heap, value: VmValue) {
        heap.barrier(value);
        self.held.borrow_mut().push(value);
    }

    pub fn release_all(&self) {
        self.held.borrow_mut().clear();
    }

    pub(super) fn mark(&self, heap: &Heap) {
        heap.mark_all(self.held.borrow().iter().copied());
    }
}

impl Vm {
    /// Running code begins to be followed at its next safepoint.
    pub fn set_tracing(&self, tracing: Tracing) {
        let was_stepping = self.is_stepping();
        self.tracer.tracing.set(tracing);
        if tracing == Tracing::Off {
            self.tracer.breakpoints.borrow().values().for_each(|lines| lines.borrow_mut().clear());
            self.visit_stacks(|stack| stack.shadows.clear_unless_edited());
        }

        self.choose_tier_mode();
        if !was_stepping && self.is_stepping() && self.is_running() {
            self.control.raise_alarm();
            self.end_ration();
        }
    }

    /// Code is stepped while it is traced, and after that for as long as a running frame has been edited.
    pub fn choose_tier_mode(&self) {
        let running = self.running.borrow();
        if self.tracer.is_on() || running.iter().any(|run| run.stack().shadows.has_edits()) {
            return self.tier_mode.set(TierMode::Stepping);
        }
        // Nothing else keeps a shadow up to date.
        running.iter().for_each(|run| run.stack().shadows.clear());
        self.tier_mode.set(self.wanted_tier_mode.get());
    }

    #[inline(always)]
    pub fn is_stepping(&self) -> bool {
        self.tier_mode.get() == TierMode::Stepping
    }

    /// No script may run out of memory for the sake of variables that only a debugger has. Gives whether there were any.
    pub(super) fn forget_shadowed_objects(&self) -> bool {
        let mut has_forgotten = false;
        self.visit_stacks(|stack| has_forgotten |= stack.forget_shadowed_objects());
        has_forgotten
    }

    /// Visits those of the tasks, and those that are running. It may visit one twice.
    fn visit_stacks(&self, mut visit: impl FnMut(&Stack)) {
        self.tasks.borrow().iter().for_each(|(_, task)| visit(&task.stack));
        self.running.borrow().iter().for_each(|run| visit(run.stack()));
    }

    /// `None` for the prelude, and for code that is in no file.
    #[inline]
    pub fn source_map<'a>(&self, function: &'a VmFunction) -> Option<&'a SourceMap> {
        if function.source_map.get().is_none() && function.file.is_some() {
            let map = self.tracer.mapper.get()?.upgrade()?.map_to_source(function)?;
            function.source_map.get_or_init(|| Box::new(map));
        }
        function.source_map.get().map(|map| &**map)
    }

    /// Tells the debugger of a fault at the stack's next instruction. Any script may run meanwhile.
    #[cold]
    pub fn trace_fault(&self, stack: &Stack, fault: &Fault, is_caught: bool) {
        let mut error = fault.clone().into_error(&self.services);
        add_traceback(&mut error, stack);
        stack.update_top();
        self.services.reach_fault(&error, is_caught);
    }
}
