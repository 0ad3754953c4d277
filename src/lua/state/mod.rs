//! One runtime's Lua state, and how Rust works on it without letting one of Lua's errors jump over a frame.

mod call_sites;
mod calls;
pub mod errors;
mod protected;
pub mod registry;
mod runs;
mod setup;
pub mod stack;

pub use call_sites::{CallSite, PRELUDE_CHUNK, calling_function};

use crate::lua::boundary::declarations::BoundDeclarations;
use crate::lua::determinism::PORTABLE_MATHS;
use crate::lua::ffi::native::{self, LimitFault, NativeState, Suspension};
use crate::lua::ffi::tools::TracingLevel;
use crate::lua::ffi::{self, Thread, hooks};
use crate::lua::memory::arena::Arena;
use crate::lua::memory::collector::SpareTime;
use crate::lua::memory::leaks::LeakRecovery;
use crate::lua::memory::samples::HeapSamples;
use crate::lua::scripts::files::LuaFiles;
use crate::lua::scripts::initializers::EditLog;
use crate::lua::scripts::tasks::{LuaTask, TaskOrigin};
use crate::lua::tools::LuaTools;
use crate::runtime::{Entity, Error, Result, Services, Slot, Symbol};
use crate::support::tokens::CountedTokens;
use foldhash::{HashMap, HashSet};
use slab::Slab;
use stack::LuaStack;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// Stack slots that the binding's own code may use without asking.
pub const WORKING_ROOM: usize = 16;

#[repr(C)]
pub struct Lua {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    pub(crate) native: NativeState,
    /// Null once the state is closed.
    main: Cell<Thread>,
    pub(crate) services: Services,
    /// What `NativeState::arena` points to.
    pub(crate) arena: Rc<Arena>,

    /// The error that is unwinding, as the message handler saw it.
    pub(crate) unwinding_error: Cell<Option<Error>>,
    /// The error for `NativeState::fault`.
    limit_error: Cell<Option<Error>>,
    /// Whether a call has just failed, and left the value that was raised on top of the stack.
    raised_is_on_top: Cell<bool>,
    /// The last error that Rust raised in Lua, with the string that stands for it there. If that string comes
    /// back, so does the whole error.
    last_raised: RefCell<Option<(String, Error)>>,
    /// Errors that are kept until the engine's handler may be called, such as those of finalizers.
    pub(crate) deferred_errors: RefCell<Vec<Error>>,
    /// The pieces of a warning so far.
    pub(crate) partial_warning: RefCell<String>,

    /// Whether work is running that no limit may cut short.
    is_unlimited: Cell<bool>,
    /// Whether what is allocated is for a load or a new instance, or was handed in by the engine.
    is_setting_up: Cell<bool>,
    /// Roughly what the prelude and its copies of script data take up. The memory limit does not charge scripts for those.
    pub(crate) own_bytes: Cell<usize>,
    pub(crate) samples: RefCell<HeapSamples>,
    pub(crate) leak_recovery: LeakRecovery,
    pub(crate) spare_time: SpareTime,
    /// How many of the engine's objects have a userdata.
    pub(crate) held_objects: Cell<usize>,

    pub(crate) files: RefCell<LuaFiles>,
    pub(crate) edits: RefCell<EditLog>,
    #[cfg(not(feature = "lua-external"))]
    pub(crate) code_versions: RefCell<crate::lua::worlds::CodeVersions>,
    /// For each instance, the saved fields that its class does not vouch for and that are to be restored again.
    pub(crate) unfinished_fields: RefCell<HashMap<Slot, BTreeSet<String>>>,
    pub(crate) declarations: RefCell<BoundDeclarations>,
    /// The places that have been warned of since the last load, each with its warning.
    pub(crate) warnings: RefCell<HashSet<String>>,
    /// The slot of each instance, by the address of its table.
    pub(crate) slots: RefCell<HashMap<*const c_void, Slot>>,
    /// By symbol, whether the registry has a method's name.
    pub(crate) named_methods: RefCell<Vec<bool>>,
    pub(crate) on_update: Symbol,
    /// It is kept only for its memory.
    pub(crate) spare_entities: Cell<Vec<Entity>>,
    /// The tokens of the functions that the runtime holds. The functions themselves are in the registry, and
    /// the keys here are their addresses.
    pub(crate) functions: RefCell<CountedTokens<*const c_void, ()>>,
    /// A reload may put one function under several tokens. These are the ones that its address does not lead to.
    pub(crate) other_tokens: RefCell<HashMap<*const c_void, Vec<usize>>>,
    /// By token.
    pub(crate) tasks: RefCell<Slab<LuaTask>>,
    /// What `plait.wait` asked for.
    pub(crate) wait_seconds: Cell<f64>,
    /// The kinds of task whose `__close` handlers have run away since the last load.
    pub(crate) runaway_closers: RefCell<Vec<TaskOrigin>>,
    pub(crate) tools: LuaTools,
}

fn new_native_state(services: &Services, arena: &Arena) -> NativeState {
    let control = services.control();
    NativeState {
        fuel: Cell::new(control.fuel.as_ptr()),
        alarm: control.alarm.as_ptr(),
        instance: control.instance.as_ptr(),
        host_epoch: control.host_epoch.as_ptr(),
        stack_floor: control.stack_floor.as_ptr(),
        after_host_call: control.after_host_call.as_ptr(),
        arena: arena.native(),
        memory_used: Cell::new(0),
        memory_limit: Cell::new(usize::MAX),
        sample_above: Cell::new(usize::MAX),
        until_sample: Cell::new(0),
        unmetered_bytes: Cell::new(0),
        has_samples: Cell::new(false),
        sample_needs_line: Cell::new(false),
        is_poll_due: Cell::new(false),
        is_deterministic: services.is_deterministic(),
        suspendable: Cell::new(null_mut()),
        fault: Cell::new(LimitFault::None),
        suspension: Cell::new(Suspension::None),
        overdue_polls: Cell::new(0),
        vector_metatable: Cell::new(null()),
        tables: Default::default(),
        structs: Cell::new(null()),
        struct_count: Cell::new(0),
        maths: &PORTABLE_MATHS,
        uncounted_fuel: Cell::new(i64::MAX),
        open_files: Cell::new(null_mut()),
        last_file_serial: Cell::new(0),
        has_c_modules: Cell::new(false),
        run: Cell::new(null()),
        tracing: Cell::new(TracingLevel::Off),
        breakpoint_lines: Cell::new(null()),
        breakpoint_count: Cell::new(0),
        is_profiling: Cell::new(false),
        is_poll_of_call: Cell::new(false),
        is_error_passing: Cell::new(false),
        message_handler: hooks::MESSAGE_HANDLER,
        convert_value: hooks::CONVERT_VALUE,
        name_of_method: hooks::NAME_OF_METHOD,
        poll: hooks::poll,
        note_fault: hooks::note_fault,
        run_finalizer: hooks::run_finalizer,
        sample_block: hooks::sample_block,
        forget_block: hooks::forget_block,
        locate_sample: hooks::locate_sample,
        make_room: hooks::make_room,
        unscaled_time: hooks::unscaled_time,
        reach_line: hooks::reach_line,
        reach_error: hooks::reach_error,
        reach_fault: hooks::reach_fault,
        take_sample: hooks::take_sample,
        mark_collection: hooks::mark_collection,
        has_mixed_metatables: Cell::new(false),
        instance_keys: Cell::new([0; native::INSTANCE_KEY_BYTES]),
    }
}

impl Lua {
    /// An empty state, with no libraries and no memory limit yet.
    pub(crate) fn new(services: Services) -> Result<Rc<Self>> {
        let arena = Arena::new(services.allocator()).ok_or_else(|| services.memory_error())?;
        let lua = Rc::new(Self {
            native: new_native_state(&services, &arena),
            main: Cell::new(null_mut()),
            arena: Rc::new(arena),
            on_update: services.symbol("OnUpdate"),
            services,
            unwinding_error: Cell::new(None),
            limit_error: Cell::new(None),
            raised_is_on_top: Cell::new(false),
            last_raised: RefCell::default(),
            deferred_errors: RefCell::default(),
            partial_warning: RefCell::default(),
            is_unlimited: Cell::new(false),
            is_setting_up: Cell::new(false),
            own_bytes: Cell::new(0),
            samples: RefCell::default(),
            leak_recovery: LeakRecovery::default(),
            spare_time: SpareTime::default(),
            held_objects: Cell::new(0),
            files: RefCell::default(),
            edits: RefCell::default(),
            #[cfg(not(feature = "lua-external"))]
            code_versions: RefCell::default(),
            unfinished_fields: RefCell::default(),
            declarations: RefCell::default(),
            warnings: RefCell::default(),
            slots: RefCell::default(),
            named_methods: RefCell::default(),
            spare_entities: Cell::default(),
            functions: RefCell::default(),
            other_tokens: RefCell::default(),
            tasks: RefCell::default(),
            wait_seconds: Cell::new(0.0),
            runaway_closers: RefCell::default(),
            tools: LuaTools::default(),
        });

        // SAFETY: the `Rc` keeps its address, and closes the state before it goes.
        let main = unsafe { native::plait_lua_new_state(Rc::as_ptr(&lua).cast()) };
        if main.is_null() {
            return Err(lua.services.memory_error());
        }
        lua.main.set(main);
        Ok(lua)
    }

    /// The state that a thread belongs to, and the thread's stack.
    ///
    /// # Safety
    /// `thread` belongs to a state that `Lua::new` made and that is still open.
    #[inline]
    pub(crate) unsafe fn of<'a>(thread: Thread) -> (&'a Self, LuaStack<'a>) {
        let mut user = null_mut();
        // SAFETY: the allocator's user pointer is the `Lua`.
        unsafe {
            ffi::lua_getallocf(thread, &mut user);
            let lua = &*user.cast();
            (lua, LuaStack::new(lua, thread))
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.main.get().is_null()
    }

    /// The stack of the main thread, on which all but tasks and coroutines run.
    pub(crate) fn main(&self) -> LuaStack<'_> {
        assert!(self.is_open(), "the Lua state is closed");
        // SAFETY: checked above.
        unsafe { LuaStack::new(self, self.main.get()) }
    }

    /// Counts work that Rust does for the running script, on whichever counter the C side is using.
    #[inline(always)]
    pub(crate) fn spend_fuel(&self, amount: i64) {
        // SAFETY: it points into the control block or into `self`, and only this thread touches either counter.
        unsafe { *self.native.fuel.get() -= amount };
    }

    /// Runs the remaining finalizers and frees the state.
    ///
    /// # Safety
    /// No script is running, and no `LuaStack` of this state is in use.
    pub(crate) unsafe fn close(&self) {
        if self.is_open() {
            // SAFETY: the state is open, and nothing uses it.
            unsafe { native::plait_lua_close_state(self.main.get()) };
            self.main.set(null_mut());
            self.close_files_after(0);
        }
    }
}

impl Drop for Lua {
    fn drop(&mut self) {
        // SAFETY: a `LuaStack` borrows the `Lua`, and so does whatever runs a script.
        unsafe { self.close() };
    }
}
