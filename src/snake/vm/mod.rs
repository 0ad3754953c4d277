//! The virtual machine: values, the heap, and the interpreter of register code.
//!
//! | | |
//! |---|---|
//! | data | `value`, `string`, `array`, `map` (with `shape` and `table`), `heap`, `memory` |
//! | the memory limit | `census` finds who holds the heap, and `leak` decides who is stopped |
//! | code | `link` makes a `code::Module` from the optimizer's output; `select` picks instructions |
//! | running | `run` is the outer loop, `dispatch` the inner one, and `step` the meaning of each step; `round` is a frame's `OnUpdate`s |
//! | meaning | `operators`, `access`, `text`, `builtins` |
//! | the engine | `border` converts values; `host`, `component` and `engine` call out |
//! | state | `script`, `instance`, `task`, `stack` |
//! | finding bugs | `stress` |

mod access;
pub mod array;
pub mod border;
mod builtins;
mod census;
pub mod code;
mod component;
mod dispatch;
mod engine;
pub mod fault;
pub mod heap;
pub mod host;
pub mod instance;
mod leak;
pub mod link;
pub mod map;
pub mod memory;
pub mod operators;
pub mod options;
mod round;
pub mod run;
pub mod script;
pub mod select;
pub mod shape;
mod slab;
pub mod stack;
mod step;
pub mod stress;
pub mod string;
pub mod table;
pub mod task;
mod text;
mod traceback;
pub mod value;

use crate::runtime::{Api, Callable, ControlBlock, Error, Services};

use fault::Outcome;
use heap::{Heap, Roots};
use instance::{Instances, Owner};
use memory::Memory;
use slab::Slab;
use stack::Stack;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// All of one runtime's Snake state. Like the runtime, it can be entered again while it is running.
pub struct Vm {
    rt: Services,
    control: Arc<ControlBlock>,
    #[cfg(feature = "jit")]
    pub jit: super::jit::Jit,
    /// Replaced only while no script is running.
    pub api: RefCell<Arc<Api>>,
    pub instances: Instances,
    pub tasks: RefCell<Slab<Rc<task::Task>>>,
    /// The functions that the runtime holds tokens for.
    pub functions: RefCell<Slab<border::HeldFunction>>,
    /// The runs that are under way, outermost first.
    running: RefCell<Vec<run::Running>>,
    spare_stacks: RefCell<Vec<Stack>>,
    spare_text: Cell<String>,
    spare_arena: Cell<Option<Box<bumpalo::Bump>>>,
    /// Work done inside built-ins since they last looked at the clock.
    labor: Cell<usize>,
    leaks: leak::Leaks,
    stress: stress::Stressor,

    pub memory: Rc<Memory>,
}

impl Vm {
    pub fn new(rt: &Services) -> Result<Vm, Error> {
        let memory = Memory::new(Heap::new(rt.control().clone())).map_err(|fault| fault.into_error(rt))?;
        memory.heap.set_stress(std::env::var_os("PLAIT_SNAKE_GC").is_some_and(|mode| mode == "stress"));
        Ok(Vm {
            rt: rt.clone(),
            control: rt.control().clone(),
            #[cfg(feature = "jit")]
            jit: Default::default(),
            api: rt.api().into(),
            instances: Instances::default(),
            tasks: RefCell::default(),
            functions: RefCell::default(),
            running: RefCell::default(),
            spare_stacks: RefCell::default(),
            spare_text: Cell::default(),
            spare_arena: Cell::default(),
            labor: Cell::new(0),
            leaks: Default::default(),
            stress: Default::default(),

            memory: Rc::new(memory),
        })
    }

    #[inline(always)]
    pub fn rt(&self) -> &Services {
        &self.rt
    }

    #[inline(always)]
    pub fn control(&self) -> &ControlBlock {
        &self.control
    }

    /// Frees everything that is unreachable.
    ///
    /// # Safety
    /// This is a safepoint: every value that is used afterwards is in a variable, in a task or below the top of a
    /// running stack, or can be reached from there.
    #[cold]
    pub unsafe fn collect(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.memory.heap.collect(self, || ()) };
        self.release_foreign_functions();
    }

    /// Does the collector's work that is due, for code of `owner`. Fails if that must stop for lack of memory.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn tend_heap(&self, owner: Owner) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.memory.heap.wants_full_collection() {
                return self.make_room(owner, 0);
            }
            self.step_heap();
        }
        Ok(())
    }

    /// Takes a step of the collector if one is due.
    ///
    /// # Safety
    /// As for `collect`.
    #[inline]
    pub unsafe fn step_heap(&self) {
        if self.memory.heap.wants_work() {
            // SAFETY: the caller's promise.
            unsafe { self.memory.heap.step(self, true) };
            self.release_foreign_functions();
        }
    }

    /// The collector's work that waits for the time between callbacks. Once a frame.
    ///
    /// # Safety
    /// As for `collect`.
    pub unsafe fn tend_frame(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.reclaim();
            self.memory.heap.catch_up(self);
        }
        self.release_foreign_functions();
    }

    fn release_foreign_functions(&self) {
        for handle in self.memory.heap.released.borrow_mut().drain(..) {
            // The runtime has forgotten every handle if it is being freed.
            let _ = self.rt().release_function(Callable(handle));
        }
    }
}

impl Roots for Vm {
    fn mark_resting(&self, heap: &Heap, cursor: &mut usize) -> Option<usize> {
        let (tasks, position) = (self.tasks.borrow(), *cursor);
        if position >= self.instances.places().max(tasks.places()) {
            return None;
        }
        *cursor += 1;
        let resting = tasks.get(position as u64).filter(|task| !task.is_running.get());
        Some(1 + self.instances.mark(heap, position) + resting.map_or(0, |task| task.stack.mark(heap)))
    }

    fn mark_running(&self, heap: &Heap) {
        self.running.borrow().iter().for_each(|running| _ = running.stack().mark(heap));
        self.spare_stacks.borrow().iter().for_each(|stack| _ = stack.mark(heap));
        self.memory.forget_bookmark();
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        self.spare_stacks.take().into_iter().for_each(|stack| stack.free(&self.memory.heap));
    }
}
