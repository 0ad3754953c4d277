//! One runtime's Lua state, and the way in to it from the runtime.

use super::components::ComponentBinding;
use super::ffi::{self, Thread};
use super::files::Files;
use super::hooks;
use super::host::Declared;
use super::leaks::Leaks;
use super::native::{self, Fault, Shared, Suspension};
use super::samples::Samples;
use super::stack::Stack;
use super::tokens::Tokens;
use crate::runtime::{Error, HOST_CALL_FUEL, HostFunction, Result, Services, Status, Value};
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// Stack slots that the binding's own steps may use without asking.
pub const WORKING_ROOM: usize = 16;

#[repr(C)]
pub struct Vm {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    pub(super) shared: Shared,
    /// Null once the state is closed.
    main: Cell<Thread>,
    services: Services,
    /// The error that is unwinding, as the message handler saw it.
    pub(super) unwinding: Cell<Option<Error>>,
    /// The error for `Shared::fault`.
    pub(super) fault: Cell<Option<Error>>,
    /// Whether a call has just failed, and left the value that was raised on top of the stack.
    pub(super) raised_is_on_top: Cell<bool>,
    /// The last error that came from elsewhere, with the string that stands for it in Lua.
    pub(super) passing: RefCell<Option<(String, Error)>>,
    /// Errors of finalizers and `__close` handlers, kept until the engine's handler may be called.
    pub(super) late_errors: RefCell<Vec<Error>>,
    /// Whether the binding's own bookkeeping is running, which no limit may cut short.
    unlimited: Cell<bool>,
    /// Whether what is allocated is for a new instance, or was handed in by the engine.
    setting_up: Cell<bool>,
    pub(super) samples: RefCell<Samples>,
    pub(super) leaks: Leaks,
    /// What `plait.wait` asked for.
    pub(super) wait_seconds: Cell<f64>,
    /// The pieces of a warning so far.
    pub(super) warning: RefCell<String>,
    pub(super) files: RefCell<Files>,
    pub(super) declared: RefCell<Declared>,
    pub(super) components: RefCell<Vec<Rc<ComponentBinding>>>,
    pub(super) functions: RefCell<Tokens<()>>,
    pub(super) tasks: RefCell<Tokens<super::tasks::Task>>,
    /// The kinds of task whose `__close` handlers have run away since the last load.
    pub(super) runaway_closers: RefCell<Vec<super::tasks::TaskKind>>,
}

impl Vm {
    /// An empty state, with no libraries and no memory limit yet.
    pub(super) fn new(services: Services) -> Result<Rc<Self>> {
        let control = services.control();
        let vm = Rc::new(Self {
            shared: Shared {
                fuel: control.fuel.as_ptr(),
                alarm: control.alarm.as_ptr(),
                instance: control.instance.as_ptr(),
                host_calls: control.host_epoch.as_ptr(),
                stack_floor: control.stack_floor.as_ptr(),
                memory_used: Cell::new(0),
                memory_limit: Cell::new(usize::MAX),
                sample_above: Cell::new(usize::MAX),
                until_sample: Cell::new(0),
                has_samples: Cell::new(false),
                wants_place: Cell::new(false),
                suspendable: Cell::new(null_mut()),
                fault: Cell::new(Fault::None),
                suspension: Cell::new(Suspension::None),
                overdue: Cell::new(0),
                vector_metatable: Cell::new(null()),
                message_handler: hooks::MESSAGE_HANDLER,
                poll: hooks::poll,
                note_fault: hooks::note_fault,
                run_finalizer: hooks::run_finalizer,
                sample_block: hooks::sample_block,
                forget_block: hooks::forget_block,
                place_sample: hooks::place_sample,
                make_room: hooks::make_room,
            },
            main: Cell::new(null_mut()),
            services: services.clone(),
            unwinding: Cell::new(None),
            fault: Cell::new(None),
            raised_is_on_top: Cell::new(false),
            passing: RefCell::default(),
            late_errors: RefCell::default(),
            unlimited: Cell::new(false),
            setting_up: Cell::new(false),
            samples: RefCell::default(),
            leaks: Leaks::default(),
            wait_seconds: Cell::new(0.0),
            warning: RefCell::default(),
            files: RefCell::default(),
            declared: RefCell::default(),
            components: RefCell::default(),
            functions: RefCell::default(),
            tasks: RefCell::default(),
            runaway_closers: RefCell::default(),
        });
        // SAFETY: the `Rc` keeps its address, and closes the state before it goes.
        vm.main.set(unsafe { native::plait_lua_new_state(std::ptr::from_ref(&*vm).cast()) });
        if vm.main.get().is_null() { Err(services.memory_error()) } else { Ok(vm) }
    }

    /// # Safety
    /// `thread` belongs to a state that `Vm::new` made and that is still open.
    #[inline]
    pub(super) unsafe fn of<'a>(thread: Thread) -> (&'a Self, Stack<'a>) {
        let mut user = null_mut();
        // SAFETY: the allocator's user pointer is the `Vm`.
        unsafe {
            ffi::lua_getallocf(thread, &mut user);
            let vm = &*user.cast();
            (vm, Stack::new(vm, thread))
        }
    }

    pub fn runtime(&self) -> &Services {
        &self.services
    }

    /// `Services::call_host_exact`, at the cost in fuel of a host call.
    #[inline(always)]
    pub(super) fn call_host_exact<R>(
        &self,
        function: &HostFunction,
        args: &[Value],
        read_results: impl FnOnce(&[Value]) -> R,
    ) -> Result<R> {
        self.services.control().spend_fuel(HOST_CALL_FUEL);
        self.services.call_host_exact(function, args, read_results)
    }

    pub(super) fn main(&self) -> Stack<'_> {
        assert!(!self.main.get().is_null(), "the Lua state is closed");
        // SAFETY: checked above.
        unsafe { Stack::new(self, self.main.get()) }
    }

    /// Runs the remaining finalizers and frees the state.
    ///
    /// # Safety
    /// No script is running, and no `Stack` of this state is in use.
    pub(super) unsafe fn close(&self) {
        if !self.main.get().is_null() {
            // SAFETY: the state is open, and nothing uses it.
            unsafe { ffi::lua_close(self.main.get()) };
            self.main.set(null_mut());
        }
    }

    /// Runs `run` apart from any script further out: it cannot suspend that script's task, and a fault ends here.
    #[inline]
    pub fn apart<R>(&self, run: impl FnOnce() -> R) -> R {
        let shared = &self.shared;
        let task = (shared.suspendable.replace(null_mut()), shared.overdue.replace(0));
        let faults = (shared.fault.replace(Fault::None), self.fault.take(), self.unwinding.take());
        let result = run();
        shared.suspendable.set(task.0);
        shared.overdue.set(task.1);
        shared.fault.set(faults.0);
        self.fault.set(faults.1);
        self.unwinding.set(faults.2);
        result
    }

    /// The way in from the runtime: calls `run` with an empty stack, and takes off what it leaves there.
    #[inline]
    pub(super) fn enter<R>(&self, run: impl FnOnce(Stack) -> Result<R>) -> Result<R> {
        let stack = self.main().above();
        if !stack.has_room(WORKING_ROOM) {
            return Err(self.no_room());
        }
        let outcome = self.apart(|| {
            let outcome = hooks::contain(|| run(stack));
            if self.shared.fault.get() == Fault::None { outcome } else { Err(self.fault_error()) }
        });
        self.raised_is_on_top.set(false);
        stack.set_top(0);
        outcome
    }

    /// `enter`, to make what a script starts out with or the engine hands it.
    pub(super) fn set_up<R>(&self, run: impl FnOnce(Stack) -> Result<R>) -> Result<R> {
        let outer = self.setting_up.replace(true);
        let outcome = self.enter(run);
        self.setting_up.set(outer);
        outcome
    }

    pub(super) fn is_setting_up(&self) -> bool {
        self.setting_up.get() || self.unlimited.get()
    }

    pub(super) fn is_unlimited(&self) -> bool {
        self.unlimited.get()
    }

    /// Why a stack could not grow.
    #[cold]
    pub fn no_room(&self) -> Error {
        // Lua does not say. A stack at its largest is about 16 MB.
        const LARGEST_STACK: usize = 16 << 20;
        if self.shared.memory_limit.get().saturating_sub(self.shared.memory_used.get()) < LARGEST_STACK {
            self.runtime().memory_error()
        } else {
            Error::script("stack overflow")
        }
    }

    /// `enter`, without limits.
    pub(super) fn bookkeeping<R>(&self, run: impl FnOnce(Stack) -> Result<R>) -> Result<R> {
        self.without_limits(|| self.enter(run))
    }

    /// Runs what must not stop halfway, with the limits lifted. It must run no script code.
    pub fn without_limits<R>(&self, run: impl FnOnce() -> R) -> R {
        self.with_unlimited(true, run)
    }

    fn with_unlimited<R>(&self, unlimited: bool, run: impl FnOnce() -> R) -> R {
        let outer = self.unlimited.replace(unlimited);
        self.take_memory_limit();
        let result = run();
        self.unlimited.set(outer);
        self.take_memory_limit();
        result
    }

    pub fn take_memory_limit(&self) {
        let limit = self.runtime().limits().memory_bytes;
        let allowed =
            if self.unlimited.get() { usize::MAX } else { limit.saturating_add(self.leaks.loan.get()) };
        self.shared.memory_limit.set(allowed);
        self.shared.sample_above.set(limit / 2);
    }

    /// Runs script code that belongs to no callback, on a clock of its own. `run` returns Lua's status and
    /// leaves any error on `stack`; that error is reported later. Says whether the code ran away.
    pub(super) fn aside(&self, stack: Stack, what: &str, run: impl FnOnce() -> c_int) -> bool {
        let mut ran_away = false;
        self.runtime().finalizer_callback(|| {
            let error = self.apart(|| match self.with_unlimited(false, run) {
                ffi::LUA_OK => None,
                status => Some(self.caught(stack, status).about(what)),
            });
            ran_away = error.as_ref().is_some_and(Error::is_runaway);
            self.late_errors.borrow_mut().extend(error);
        });
        ran_away
    }

    /// A fault in a call that the engine made on the state itself has met no border to end it.
    pub fn forget_stray_fault(&self) {
        self.shared.fault.set(Fault::None);
        self.fault.take();
    }

    /// Makes `error` the fault that is unwinding, if it is of that kind.
    pub fn adopt_fault(&self, error: Error) {
        if self.shared.fault.get() == Fault::None {
            self.shared.fault.set(if error.status == Status::Timeout {
                Fault::Timeout
            } else {
                Fault::Memory
            });
            self.fault.set(Some(error));
        }
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // SAFETY: a `Stack` borrows the `Vm`, and so does whatever runs a script.
        unsafe { self.close() };
    }
}
