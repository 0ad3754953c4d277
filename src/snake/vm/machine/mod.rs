//! The `Vm`, and what it does by itself, with no script running in it.
//!
//! | | |
//! |---|---|
//! | `activation` | one run of script code, and the stacks for those |
//! | `fuel` | what scripts spend, and polls |
//! | `tier` | what a higher tier, such as a JIT, must implement |
//! | `collection` | the roots, and when the collector works |
//! | `memory_limit`, `census`, `leak` | making room, finding who holds the heap, and deciding who is stopped |
//! | `modules` | the scripts that share code, and the variables of modules |
//! | `snapshot` | copying all that scripts have, and putting it back |
//! | `traceback` | from a fault to an error |
//! | `frames`, `samples` | the calls that are under way, and when the profiler looks at them |
//! | `tracer`, `shadowing` | whether a debugger follows the scripts, and what it sees of a frame |
//! | `stress` | for finding bugs |

mod activation;
mod census;
mod collection;
mod frames;
mod fuel;
mod leak;
mod memory_limit;
mod modules;
mod samples;
mod shadowing;
mod snapshot;
mod stress;
mod tier;
mod traceback;
mod tracer;

pub use activation::{Activation, Event, RunOwner, UpdateQueue};
pub use collection::KeptValues;
pub use frames::{FunctionLabel, ShownFrame, UpperFrames};
pub use fuel::{BYTES_PER_FUEL, MOVED_VALUES_PER_FUEL, SCANNED_BYTES_PER_FUEL, STORED_VALUES_PER_FUEL};
pub use shadowing::MappedFrame;
pub use snapshot::VmSnapshot;
pub use stress::{Collection, Stress};
pub use tier::{Tier, TierMode};
pub use tracer::SourceMapper;

use crate::runtime::{Api, ControlBlock, Entity, Error, LanguageToken, NewTask, Services};
use crate::snake::names::{GENERATED_MARK, generated};
use crate::snake::vm::base::Maths;
use crate::snake::vm::base::{Owner, VmResult, fail};
use crate::snake::vm::code::{Accessors, Arrival, CallTarget, Classes};
use crate::snake::vm::state::{Instance, Script, ScriptVersion, Stack, Task, VmInstances};
use crate::snake::vm::values::{Heap, Memory, VmValue, tag};
use crate::support::tokens::CountedTokens;
use bumpalo::Bump;
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// All of one runtime's Snake state. Like the runtime, it can be entered again while it is running.
///
/// It must not move once code has run, since a higher tier may keep addresses inside it.
pub struct Vm {
    pub services: Services,
    /// The same as that of `services`, but one load nearer.
    pub control: Arc<ControlBlock>,
    tier: Option<Box<dyn Tier>>,
    tier_mode: Cell<TierMode>,
    /// What that is unless code is being stepped.
    wanted_tier_mode: Cell<TierMode>,
    pub tracer: tracer::Tracer,
    is_profiling: Cell<bool>,
    /// While a sample is being taken: where the innermost run was when that fell due, if it has moved on since.
    sampled_frames: Cell<Option<UpperFrames>>,
    /// Replaced only while no script is running.
    pub api: RefCell<Arc<Api>>,
    pub accessors: Accessors,
    pub instances: VmInstances,
    pub classes: Classes,
    pub modules: modules::Modules,
    pub snapshots: snapshot::Snapshots,
    pub maths: Maths,
    /// What the function of the latest `Event::Call` gets as its object or its closure.
    pub hidden_argument: Cell<VmValue>,
    /// By their tokens.
    pub tasks: RefCell<Slab<Rc<Task>>>,
    /// The function values that the runtime holds, by their tokens.
    pub functions: RefCell<CountedTokens<HeldKey, HeldFunction>>,
    /// The runs that are under way, outermost first.
    running: RefCell<Vec<activation::RunningStack>>,
    /// What Rust code keeps across a call out of the script; see `Vm::keep_values`.
    kept_values: RefCell<Vec<Cell<VmValue>>>,
    #[expect(
        clippy::vec_box,
        reason = "each call takes one and puts it back, and a box is one word to move"
    )]
    spare_stacks: RefCell<Vec<Box<Stack>>>,
    pub spare_entities: Cell<Vec<Entity>>,
    /// How many frames have ended with the collector idle, while scripts held some of the engine's objects.
    idle_frames: Cell<u32>,
    pub spare_text: Cell<String>,
    pub spare_arena: Cell<Option<Box<Bump>>>,
    /// Work done inside built-ins since one last checked the time limit.
    unchecked_work: Cell<usize>,
    leaks: memory_limit::LeakHistory,
    stress: stress::Stressor,
    /// Last, since dropping the other fields gives memory back to it.
    pub memory: Rc<Memory>,
}

/// What a token stands for: a function value, and the instance whose variables it sees.
#[derive(Clone)]
pub struct HeldFunction {
    pub instance: Rc<Instance>,
    function: VmValue,
    /// For a closure, its instance's when it was given out.
    epoch: Option<u32>,
}

/// The address of the instance, the epoch, and the function's identity. The entry keeps alive what those stand for.
type HeldKey = (usize, Option<u32>, [u64; 2]);

impl HeldFunction {
    /// `None` if its instance is gone, or if it is a closure and that has lost its memory.
    #[inline(always)]
    pub fn function(&self) -> Option<VmValue> {
        let is_kept =
            self.instance.is_alive() && self.epoch.is_none_or(|epoch| epoch == self.instance.epoch());
        is_kept.then_some(self.function)
    }
}

impl Vm {
    pub fn new(services: Services, tier: Option<Box<dyn Tier>>) -> Result<Vm, Error> {
        let control = services.control().clone();
        let memory = Memory::new(Heap::new(control.clone(), services.allocator()))
            .map_err(|fault| fault.into_error(&services))?;
        memory.heap.set_stress(std::env::var_os("PLAIT_SNAKE_GC").is_some_and(|mode| mode == "stress"));
        Ok(Vm {
            api: services.api().into(),
            maths: if services.is_deterministic() { Maths::Portable } else { Maths::System },
            services,
            control,
            tier,
            tier_mode: Cell::new(TierMode::Off),
            wanted_tier_mode: Cell::new(TierMode::Off),
            tracer: Default::default(),
            is_profiling: Cell::new(false),
            sampled_frames: Cell::new(None),
            instances: VmInstances::default(),
            classes: Classes::default(),
            modules: Default::default(),
            snapshots: Default::default(),
            hidden_argument: VmValue::NONE.into(),
            tasks: RefCell::default(),
            functions: RefCell::default(),
            running: RefCell::default(),
            accessors: Accessors::default(),
            kept_values: RefCell::default(),
            spare_stacks: RefCell::default(),
            spare_entities: Cell::default(),
            idle_frames: Cell::new(0),
            spare_text: Cell::default(),
            spare_arena: Cell::default(),
            unchecked_work: Cell::new(0),
            leaks: Default::default(),
            stress: Default::default(),
            memory: Rc::new(memory),
        })
    }

    /// Makes this the version of the script that calls reach.
    pub fn make_current(&self, script: &Rc<Script>, version: Rc<ScriptVersion>) {
        let is_first = !script.has_code();
        script.make_current(&self.instances, &self.classes, version);
        self.note_frames_of(script);
        if !is_first {
            self.discard_compiled_code(script);
        }
    }

    /// Stores into a top-level variable for code that may not know its type: a console's, or that of an old version.
    pub fn set_checked_variable(&self, owner: Owner, place: u32, mut value: VmValue) -> VmResult<()> {
        let instance = self.instances.get(owner).expect("a running instance exists");
        let version = instance.script.current();
        if let Some(variable) = version.variables.iter().find(|variable| variable.index == place)
            && let Some(ty) = &variable.check
        {
            let Some(admitted) = ty.admit(value) else {
                fail!("{}", ty.refusal(&format!("'{}'", variable.global.name), value))
            };
            value = admitted;
        }
        instance.set(&self.memory.heap, place, value);
        Ok(())
    }

    pub fn new_task(
        &self,
        instance: Rc<Instance>,
        target: CallTarget,
        arguments: &[VmValue],
    ) -> VmResult<NewTask> {
        let function = target.function;
        instance.assert_can_run(function);
        let stack = Stack::default();
        // SAFETY: the stack is new, and a script keeps the code that unfinished tasks are in.
        let pushed =
            unsafe { self.push_first_frame(&stack, target, arguments.len(), |index| Ok(arguments[index])) };
        if let Err(fault) = pushed {
            stack.free(&self.memory.heap);
            return Err(fault);
        }

        let priority = instance.script.priority();
        let task = Rc::new(Task::new(&self.memory.heap, instance, stack));
        task.arrival.set(Arrival::Start);
        let token = self.tasks.borrow_mut().insert(task) as LanguageToken;
        let is_generated = function.name.contains(GENERATED_MARK);
        let name =
            if is_generated { generated::describe(&function.name).into() } else { function.name.clone() };
        Ok(NewTask { token, name, priority })
    }

    #[inline]
    pub fn task(&self, token: LanguageToken) -> Option<Rc<Task>> {
        self.tasks.borrow().get(token as usize).cloned()
    }

    pub fn drop_task(&self, token: LanguageToken) {
        let task = self.tasks.borrow_mut().try_remove(token as usize);
        if let Some(task) = task {
            task.discard(&self.memory.heap);
        }
    }

    /// The token for a function value of this instance, with one more hold on it.
    pub fn hold_function(&self, instance: Rc<Instance>, function: VmValue) -> LanguageToken {
        let mut functions = self.functions.borrow_mut();
        let epoch = function.is(tag::CLOSURE).then(|| instance.epoch());
        let key = (Rc::as_ptr(&instance) as usize, epoch, function.function_identity());
        let Some(token) = functions.find(key) else {
            return functions.insert(key, HeldFunction { instance, function, epoch }) as LanguageToken;
        };
        functions.hold(token);
        token as LanguageToken
    }

    pub fn held_function(&self, token: LanguageToken) -> Option<HeldFunction> {
        self.functions.borrow().get(token as usize).cloned()
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        self.set_profiling(false);
        for stack in self.spare_stacks.take() {
            stack.free(&self.memory.heap);
        }
    }
}
