//! The signal handlers themselves, and the record of the engine's.

use super::{FaultFilter, FaultSignals, HardwareFault};
use crate::platform::{signal_stack, stack_pointer};
use libc::{
    SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGINT, SIGQUIT, SIGSEGV, SIGTERM, c_int, c_void, sigaction, siginfo_t,
};
use parking_lot::Mutex;
use std::cell::Cell;
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;

/// The first is the one that is watched: a crash reporter that sets any of them sets that too.
const SHARED: [c_int; 3] = [SIGSEGV, SIGFPE, SIGBUS];
/// The runtimes take these too, to print their threads or to exit. They are the engine's business alone.
const KEPT: [c_int; 5] = [SIGILL, SIGABRT, SIGQUIT, SIGINT, SIGTERM];

/// One of the engine's handlers, and the one that it replaced. Never freed, since a signal may be reading it.
struct EngineHandler {
    action: sigaction,
    older: Option<&'static EngineHandler>,
}

/// The managed runtime's handlers. Never freed either.
struct ManagedHandlers {
    actions: [sigaction; SHARED.len()],
    may_be_managed: FaultFilter,
}

/// The signal that a thread is handling. An engine's handler that passes it on to the one that it replaced comes
/// back to `dispatch` with the same `info`, from deeper in the stack, and means the next older one.
#[derive(Clone, Copy)]
struct SignalDelivery {
    info: usize,
    /// The stack pointer in the first `dispatch`.
    depth: usize,
    /// Whether one of the engine's handlers has had it.
    is_forwarded: bool,
    next: Option<&'static EngineHandler>,
}

static ENGINE: [AtomicPtr<EngineHandler>; SHARED.len()] =
    [const { AtomicPtr::new(null_mut()) }; SHARED.len()];
static MANAGED: AtomicPtr<ManagedHandlers> = AtomicPtr::new(null_mut());
/// The actions that lead to `dispatch`, while the managed runtime has the signals.
static DISPATCHERS: Mutex<Option<[sigaction; SHARED.len()]>> = Mutex::new(None);

thread_local! {
    static DELIVERY: Cell<Option<SignalDelivery>> = const { Cell::new(None) };
}

fn default_action() -> sigaction {
    // SAFETY: all zeroes is a valid action.
    sigaction { sa_sigaction: libc::SIG_DFL, ..unsafe { std::mem::zeroed() } }
}

fn installed(signal: c_int) -> sigaction {
    let mut action = default_action();
    // SAFETY: this only fills in `action`.
    unsafe { libc::sigaction(signal, null(), &mut action) };
    action
}

/// # Safety
/// The action's handler has the signature that its flags say.
unsafe fn install(signal: c_int, action: &sigaction) {
    // SAFETY: the caller's promise.
    unsafe { libc::sigaction(signal, action, null_mut()) };
}

fn engine_handler(signal: c_int) -> Option<&'static EngineHandler> {
    let index = SHARED.iter().position(|shared| *shared == signal)?;
    // SAFETY: the pointer is null or was leaked by `remember`.
    unsafe { ENGINE[index].load(SeqCst).as_ref() }
}

/// Records `action` as the engine's latest handler for one of `SHARED`, unless it is Plait's own.
fn remember(index: usize, action: sigaction) {
    let older = engine_handler(SHARED[index]);
    let ours = [dispatch as *const (), forward as *const ()].map(<*const ()>::addr);
    let is_known = older.is_some_and(|older| older.action.sa_sigaction == action.sa_sigaction);
    if !ours.contains(&action.sa_sigaction) && !is_known {
        ENGINE[index].store(Box::leak(Box::new(EngineHandler { action, older })), SeqCst);
    }
}

/// The instruction and stack pointers, where their place in a context is known.
///
/// # Safety
/// `context` is what the kernel gave to a signal handler.
unsafe fn registers(context: *mut c_void) -> Option<(usize, usize)> {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller's promise.
    let machine = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    cfg_select! {
        all(target_os = "linux", target_arch = "x86_64") => {
            let register = |name: c_int| machine.gregs[name as usize] as usize;
            Some((register(libc::REG_RIP), register(libc::REG_RSP)))
        }
        all(target_os = "linux", target_arch = "aarch64") => {
            Some((machine.pc as usize, machine.sp as usize))
        }
        _ => {
            let _ = context;
            None
        }
    }
}

/// The managed runtime's handler, if the fault may be its own.
///
/// # Safety
/// The arguments are what the kernel gave to a signal handler.
unsafe fn managed_action_for(
    signal: c_int,
    info: *mut siginfo_t,
    context: *mut c_void,
) -> Option<&'static sigaction> {
    // SAFETY: the pointer is null or was leaked by `install_around`.
    let managed = unsafe { MANAGED.load(SeqCst).as_ref() }?;
    // SAFETY: the caller's promise.
    let (code, address, registers) = unsafe { ((*info).si_code, (*info).si_addr(), registers(context)) };
    let was_sent_by_a_process = code <= 0;
    let is_claimed = registers.is_none_or(|(instruction, stack_pointer)| {
        let address = (signal != SIGFPE).then_some(address.addr());
        !was_sent_by_a_process
            && (managed.may_be_managed)(&HardwareFault { instruction, address, stack_pointer })
    });
    let index = SHARED.iter().position(|shared| *shared == signal)?;
    is_claimed.then_some(&managed.actions[index])
}

/// # Safety
/// Only the kernel calls this, or a handler that passes on what the kernel gave it.
unsafe extern "C" fn dispatch(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let depth = stack_pointer();
    // A handler that has left by `siglongjmp` leaves its delivery behind. The next is at the very same depth.
    let is_passed_on = DELIVERY
        .get()
        .is_some_and(|last| last.is_forwarded && last.info == info.addr() && last.depth != depth);
    if !is_passed_on {
        let next = engine_handler(signal);
        DELIVERY.set(Some(SignalDelivery { info: info.addr(), depth, is_forwarded: false, next }));
    }
    // SAFETY: the caller's promise, and handlers do not unwind.
    unsafe {
        match managed_action_for(signal, info, context).filter(|_| !is_passed_on) {
            Some(action) => signal_stack::on_roomy_stack(|| call(action, signal, info, context)),
            None => forward(signal, info, context),
        }
    }
}

/// # Safety
/// As for `dispatch`.
unsafe extern "C" fn forward(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // There is no delivery while the runtime is starting, and this is the installed handler.
    let first =
        SignalDelivery { info: info.addr(), depth: 0, is_forwarded: false, next: engine_handler(signal) };
    let delivery = DELIVERY.get().filter(|delivery| delivery.info == info.addr()).unwrap_or(first);
    let next = delivery.next.and_then(|handler| handler.older);
    DELIVERY.set(Some(SignalDelivery { is_forwarded: true, next, ..delivery }));

    let action = delivery.next.map_or_else(default_action, |handler| handler.action);
    // SAFETY: the caller's promise. The engine installed this action, and the default one has no handler.
    unsafe {
        if action.sa_flags & libc::SA_RESETHAND != 0 {
            install(signal, &default_action());
        }
        if action.sa_flags & libc::SA_ONSTACK != 0 {
            signal_stack::on_engines_stack(|| call(&action, signal, info, context));
        } else {
            call(&action, signal, info, context);
        }
    }
    DELIVERY.set(None);
}

/// Does what the kernel would have done with this action. With no handler, a fault ends the process.
///
/// # Safety
/// The action was installed for this signal, and the other arguments are what the kernel gave to a handler.
unsafe fn call(action: &sigaction, signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    type Plain = unsafe extern "C" fn(c_int);
    type WithInfo = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    // SAFETY: the caller's promise; the flags say which signature the handler has.
    unsafe {
        if matches!(action.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN) {
            install(signal, &default_action());
            libc::raise(signal);
        } else if action.sa_flags & libc::SA_SIGINFO != 0 {
            std::mem::transmute::<usize, WithInfo>(action.sa_sigaction)(signal, info, context);
        } else {
            std::mem::transmute::<usize, Plain>(action.sa_sigaction)(signal);
        }
    }
}

impl FaultSignals {
    /// Runs `start`, in which a managed runtime installs its handlers.
    pub fn install_around<R>(may_be_managed: FaultFilter, start: impl FnOnce() -> R) -> R {
        let kept = KEPT.map(installed);
        for (index, signal) in SHARED.into_iter().enumerate() {
            let engine = installed(signal);
            remember(index, engine);
            let sa_flags = libc::SA_SIGINFO | (engine.sa_flags & libc::SA_ONSTACK);
            let action = sigaction { sa_sigaction: forward as *const () as usize, sa_flags, ..engine };
            // SAFETY: `forward` takes what `SA_SIGINFO` gives.
            unsafe { install(signal, &action) };
        }
        let result = start();
        for (signal, action) in KEPT.into_iter().zip(&kept) {
            // SAFETY: it was installed before.
            unsafe { install(signal, action) };
        }

        let actions = SHARED.map(installed);
        MANAGED.store(Box::leak(Box::new(ManagedHandlers { actions, may_be_managed })), SeqCst);
        // The runtime's handlers still run with the stack and the blocked signals that they asked for.
        let dispatchers = actions.map(|action| sigaction {
            sa_sigaction: dispatch as *const () as usize,
            sa_flags: action.sa_flags | libc::SA_SIGINFO,
            ..action
        });
        for (signal, action) in SHARED.into_iter().zip(&dispatchers) {
            // SAFETY: `dispatch` takes what `SA_SIGINFO` gives.
            unsafe { install(signal, action) };
        }
        *DISPATCHERS.lock() = Some(dispatchers);
        result
    }

    /// Puts Plait's handlers back in front if the engine has set its own. Costs one system call.
    pub fn reinstall() {
        let current = installed(SHARED[0]).sa_sigaction;
        let dispatchers = DISPATCHERS.lock();
        let Some(dispatchers) = dispatchers.as_ref().filter(|ours| ours[0].sa_sigaction != current) else {
            return;
        };
        for (index, signal) in SHARED.into_iter().enumerate() {
            remember(index, installed(signal));
            // SAFETY: `install_around` installed it before.
            unsafe { install(signal, &dispatchers[index]) };
        }
    }

    /// Installs the engine's handlers again, for good.
    pub fn uninstall() {
        Self::reinstall();
        let dispatchers = DISPATCHERS.lock().take();
        if dispatchers.is_none() {
            return;
        }
        for signal in SHARED {
            if let Some(handler) = engine_handler(signal) {
                // SAFETY: the engine installed it before.
                unsafe { install(signal, &handler.action) };
            }
        }
    }
}
