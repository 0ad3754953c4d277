//! Keeps track of the script code that is running, and makes it stop when it must.
//!
//! A *callback* is one run of script code with a time limit of its own. Callbacks nest, since a script may call the
//! engine and the engine may call another script.
//!
//! Running code never reads a clock. At each *safepoint* (a call, or a turn of a loop) it spends fuel and looks at
//! the alarm, both of which are in the [`ControlBlock`]. If its ration of fuel is used up or the alarm is raised, it
//! calls [`Execution::poll`], which says whether to go on, to yield, or to fail with a timeout.

mod callbacks;
mod control;
mod fuel_clock;
mod holds;
mod progress;
mod sampler;
mod slices;
mod watchdog;

pub use callbacks::{NESTING_OVERFLOW, Subject};
pub use control::{ControlBlock, HOST_CALL_FUEL, MAX_DEPTH, SAMPLE_IS_DUE, TASK_IS_PAUSED};
pub use fuel_clock::fuel_for;
pub use progress::Progress;
pub use sampler::{Activity, Sampler, UnchargedTime};
pub use slices::{Poll, SMALLEST_RATION, SliceLimit, UnsplitStep};

use crate::runtime::base::{Result, TaskId};
use std::cell::Cell;
use std::sync::Arc;

pub struct Execution {
    control: Arc<ControlBlock>,
    watchdog: watchdog::Registration,
    fuel_clock: fuel_clock::FuelClock,
    /// On whose behalf the innermost code runs.
    subject: Cell<Subject>,
    /// The serial number of the latest callback.
    last_serial: Cell<u32>,
    clock_stops: Cell<callbacks::ClockStops>,
    /// How often lists of calls have been interrupted.
    interruptions: Cell<u64>,
    /// The task whose slice is running, even if that task has since called the engine.
    task: Cell<Option<TaskId>>,
    /// Where that slice ends.
    slice_limit: Cell<SliceLimit>,
    /// Whether the innermost code is that task's own.
    is_in_task: Cell<bool>,
    /// Whether that task has been paused or stopped during its slice.
    task_must_yield: Cell<bool>,
}

impl Execution {
    pub fn new(call_limit_ms: u64) -> Result<Self> {
        let control = Arc::new(ControlBlock::new(call_limit_ms));
        Ok(Self {
            watchdog: watchdog::Registration::new(control.clone())?,
            control,
            fuel_clock: Default::default(),
            subject: Cell::new(Subject::Nobody),
            last_serial: Cell::new(0),
            clock_stops: Cell::default(),
            interruptions: Cell::new(0),
            task: Cell::new(None),
            slice_limit: Cell::new(SliceLimit::Fuel { last: 0 }),
            is_in_task: Cell::new(false),
            task_must_yield: Cell::new(false),
        })
    }

    #[inline(always)]
    pub fn control(&self) -> &Arc<ControlBlock> {
        &self.control
    }
}
