//! One runtime's Lua state, and the borders between Rust and it.
//!
//! A Lua error is a `longjmp`, which runs no destructors. So Rust code that may raise one runs inside
//! [`Vm::enter`] or [`Vm::guarded`] and owns nothing; what needs dropping lives outside, and is borrowed.

use super::components::ComponentBinding;
use super::ffi::{self, Thread};
use super::files::Files;
use super::host::Declared;
use super::native::{self, Fault, RunFinalizer, Shared, Suspension};
use super::stack::Stack;
use super::tokens::Tokens;
use crate::runtime::{Error, NO_SLOT, Poll, Result, Runtime, Status};
use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{from_mut, null, null_mut};
use std::rc::Rc;

/// Stack slots that the binding's own steps may use without asking.
pub const WORKING_ROOM: usize = 8;

#[repr(C)]
pub struct Vm {
    /// First, so that the C side's pointer to it is a pointer to the whole.
    pub(super) shared: Shared,
    /// Null once the state is closed.
    main: Cell<Thread>,
    runtime: *const Runtime,
    /// The error that is unwinding, as the message handler saw it.
    pub(super) unwinding: Cell<Option<Error>>,
    /// The error for `Shared::fault`.
    pub(super) fault: Cell<Option<Error>>,
    /// The last error that came from elsewhere, with the string that stands for it in Lua.
    pub(super) passing: RefCell<Option<(String, Error)>>,
    /// Errors of finalizers and `__close` handlers, kept until the engine's handler may be called.
    pub(super) late_errors: RefCell<Vec<Error>>,
    /// Whether the binding's own bookkeeping is running, which no limit may cut short.
    unlimited: Cell<bool>,
    /// What `plait.wait` asked for.
    pub(super) wait_seconds: Cell<f64>,
    /// The pieces of a warning so far.
    pub(super) warning: RefCell<String>,
    pub(super) files: RefCell<Files>,
    pub(super) declared: RefCell<Declared>,
    pub(super) components: RefCell<Vec<Rc<ComponentBinding>>>,
    pub(super) functions: RefCell<Tokens<()>>,
    pub(super) tasks: RefCell<Tokens<super::tasks::Task>>,
}

impl Vm {
    /// An empty state, with no libraries and no memory limit yet.
    pub fn new(rt: &Runtime) -> Result<Box<Self>> {
        let pulse = rt.pulse();
        let vm = Box::new(Self {
            shared: Shared {
                fuel: pulse.fuel.as_ptr(),
                instance: pulse.instance.as_ptr(),
                host_calls: pulse.host.as_ptr(),
                stack_floor: pulse.stack_floor.as_ptr(),
                memory_used: Cell::new(0),
                memory_limit: Cell::new(usize::MAX),
                suspendable: Cell::new(null_mut()),
                fault: Cell::new(Fault::None),
                suspension: Cell::new(Suspension::None),
                overdue: Cell::new(0),
                vector_metatable: Cell::new(null()),
                message_handler: super::errors::message_handler,
                poll,
                note_fault,
                run_finalizer,
            },
            main: Cell::new(null_mut()),
            runtime: rt,
            unwinding: Cell::new(None),
            fault: Cell::new(None),
            passing: RefCell::default(),
            late_errors: RefCell::default(),
            unlimited: Cell::new(false),
            wait_seconds: Cell::new(0.0),
            warning: RefCell::default(),
            files: RefCell::default(),
            declared: RefCell::default(),
            components: RefCell::default(),
            functions: RefCell::default(),
            tasks: RefCell::default(),
        });
        // SAFETY: the box keeps its address, and closes the state before it goes.
        vm.main.set(unsafe { native::plait_lua_new_state(std::ptr::from_ref(&*vm).cast()) });
        if vm.main.get().is_null() { Err(rt.memory_error()) } else { Ok(vm) }
    }

    /// # Safety
    /// `thread` belongs to a state that `Vm::new` made and that is still open.
    #[inline]
    pub unsafe fn of<'a>(thread: Thread) -> (&'a Self, Stack) {
        let mut user = null_mut();
        // SAFETY: the allocator's user pointer is the `Vm`.
        unsafe {
            ffi::lua_getallocf(thread, &mut user);
            (&*user.cast(), Stack::new(thread))
        }
    }

    pub fn runtime(&self) -> &Runtime {
        // SAFETY: a runtime stays where it is, and outlives its languages.
        unsafe { &*self.runtime }
    }

    pub fn main(&self) -> Stack {
        assert!(!self.main.get().is_null(), "the Lua state is closed");
        // SAFETY: checked above.
        unsafe { Stack::new(self.main.get()) }
    }

    /// Runs the remaining finalizers and frees the state.
    pub fn close(&self) {
        if !self.main.get().is_null() {
            // SAFETY: the state is open, and no script is running.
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

    /// The way in from the runtime: calls `run` with an empty stack, and turns whatever is raised into an `Err`.
    #[inline]
    pub fn enter<R>(&self, run: impl FnOnce(Stack) -> Result<R>) -> Result<R> {
        self.apart(|| self.guarded(self.main(), 0, 0, run))
    }

    /// Calls `run` with the top `arguments` values as its whole stack, and leaves the top `results` values of that
    /// in their place. A fault stays in force, so that a native function passes it on.
    pub fn guarded<R>(
        &self,
        stack: Stack,
        arguments: c_int,
        results: c_int,
        run: impl FnOnce(Stack) -> Result<R>,
    ) -> Result<R> {
        if !stack.has_room(WORKING_ROOM) {
            stack.pop(arguments);
            return Err(self.no_room());
        }
        let (mut run, mut outcome) = (Some(run), None);
        let mut body = |inner: Stack| {
            let run = run.take().expect("Lua calls this once");
            outcome = Some(
                catch_unwind(AssertUnwindSafe(|| run(inner)))
                    .unwrap_or_else(|panic| Err(Error::from_panic(panic))),
            );
            if results == ffi::LUA_MULTRET { inner.top() } else { results.min(inner.top()) }
        };
        let mut body: &mut dyn FnMut(Stack) -> c_int = &mut body;
        let base = stack.top() - arguments;
        stack.push_function(super::errors::message_handler, 0);
        stack.push_function(call_closure, 0);
        if arguments > 0 {
            stack.insert(base + 1);
            stack.insert(base + 1);
        }
        stack.push_pointer(from_mut(&mut body).cast());
        let status = stack.try_call(arguments + 1, results, base + 1);
        let outcome = match outcome {
            Some(outcome) if status == ffi::LUA_OK && self.shared.fault.get() == Fault::None => outcome,
            _ => Err(self.caught(stack, status)),
        };
        if outcome.is_ok() && results != 0 {
            stack.remove(base + 1)
        } else {
            stack.set_top(base)
        }
        outcome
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
    pub fn bookkeeping<R>(&self, run: impl FnOnce(Stack) -> Result<R>) -> Result<R> {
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
        self.shared.memory_limit.set(if self.unlimited.get() {
            usize::MAX
        } else {
            self.runtime().options().memory_bytes
        });
    }

    /// Runs script code that belongs to no callback, on a clock of its own. `run` returns Lua's status and
    /// leaves any error on `stack`; that error is reported later.
    pub fn aside(&self, stack: Stack, what: &str, run: impl FnOnce() -> c_int) {
        let mut run = Some(run);
        let mut run_once = || {
            let Some(run) = run.take() else { return };
            let status = self.apart(|| match self.with_unlimited(false, run) {
                ffi::LUA_OK => None,
                status => Some(self.caught(stack, status).about(what)),
            });
            self.late_errors.borrow_mut().extend(status);
        };
        let entered = self.runtime().callback(NO_SLOT, || {
            run_once();
            Ok(())
        });
        if entered.is_err() {
            run_once(); // too deep for another callback: it shares the current one's clock
        }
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
        self.close();
    }
}

/// Wraps a `fn(&Vm, Stack) -> Result<c_int>` as a Lua function that raises its `Err`.
macro_rules! lua_function {
    ($body:expr) => {{
        unsafe extern "C-unwind" fn function(thread: $crate::lua::ffi::Thread) -> std::ffi::c_int {
            let body: fn(
                &$crate::lua::Vm,
                $crate::lua::stack::Stack,
            ) -> $crate::runtime::Result<std::ffi::c_int> = $body;
            // SAFETY: only a `Vm`'s state is given this function.
            unsafe { $crate::lua::state::run_native(thread, body) }
        }
        function as $crate::lua::ffi::lua_CFunction
    }};
}
pub(super) use lua_function;

/// # Safety
/// As for [`Vm::of`], and Lua has just called a function on `thread`.
#[inline]
pub unsafe fn run_native(thread: Thread, body: impl FnOnce(&Vm, Stack) -> Result<c_int>) -> c_int {
    // SAFETY: the caller's promise.
    let (vm, stack) = unsafe { Vm::of(thread) };
    match catch_unwind(AssertUnwindSafe(|| body(vm, stack)))
        .unwrap_or_else(|panic| Err(Error::from_panic(panic)))
    {
        Ok(results) => return results,
        Err(error) => vm.push_error(stack, error),
    }
    stack.raise()
}

unsafe extern "C-unwind" fn call_closure(thread: Thread) -> c_int {
    // SAFETY: `Vm::guarded` passes a pointer to its closure as the last argument.
    unsafe {
        let stack = Stack::new(thread);
        let body = stack.userdata(-1).cast::<&mut dyn FnMut(Stack) -> c_int>();
        stack.pop(1);
        (*body)(stack)
    }
}

unsafe extern "C" fn poll(shared: *const Shared) -> c_int {
    // SAFETY: `Shared` is the first field of a `Vm`.
    let vm = unsafe { &*shared.cast::<Vm>() };
    let answer = vm.runtime().poll();
    (if vm.unlimited.get() { Poll::Continue } else { answer }) as c_int
}

unsafe extern "C" fn note_fault(_: *const Shared, thread: Thread) {
    // SAFETY: the C side passes the thread that is running.
    let (vm, stack) = unsafe { Vm::of(thread) };
    let rt = vm.runtime();
    let error = if vm.shared.fault.get() == Fault::Timeout { rt.timeout_error() } else { rt.memory_error() };
    vm.fault.set(Some(vm.place(stack, error)));
}

unsafe extern "C" fn run_finalizer(_: *const Shared, thread: Thread, run: RunFinalizer, data: *mut c_void) {
    // SAFETY: the C side passes the thread that is running, and a `run` that catches every error.
    unsafe {
        let (vm, stack) = Vm::of(thread);
        vm.aside(stack, "in __gc", || run(thread, data));
    }
}
