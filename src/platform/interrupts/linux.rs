//! With a signal. `SIGURG` is ignored by default, debuggers pass it on in silence, and `gprof` and its like do not use it.

use super::{InterruptHandler, InterruptedRegisters};
use libc::{c_int, c_void, siginfo_t};
use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

const SIGNAL: c_int = libc::SIGURG;

/// One for each `Interrupter` of the process.
static REQUESTS: RwLock<Vec<Arc<Request>>> = RwLock::new(Vec::new());
/// What the signal did before the first interrupt, or `None` if it cannot be handled. The handler then stays for good,
/// since a signal may still be on its way, and the library is never unmapped.
static PREVIOUS_ACTION: OnceLock<Option<libc::sigaction>> = OnceLock::new();

struct Request {
    /// The thread that has been sent a signal and has yet to handle it, or 0.
    thread: AtomicU64,
    handler: InterruptHandler,
}

/// Its handler does not run after it has been dropped.
pub struct Interrupter(Arc<Request>);

impl Interrupter {
    pub fn new(handler: InterruptHandler) -> Interrupter {
        let request = Arc::new(Request { thread: AtomicU64::new(0), handler });
        REQUESTS.write().unwrap_or_else(PoisonError::into_inner).push(request.clone());
        Interrupter(request)
    }

    /// Has the handler run soon, unless the thread blocks the signal. False if it certainly will not.
    pub fn interrupt(&self, thread: u64) -> bool {
        if PREVIOUS_ACTION.get_or_init(install_handler).is_none() {
            return false;
        }
        self.0.thread.store(thread, SeqCst);
        // SAFETY: the call takes only numbers, and fails if the thread has ended.
        unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, SIGNAL) == 0 }
    }
}

impl Drop for Interrupter {
    fn drop(&mut self) {
        let mut requests = REQUESTS.write().unwrap_or_else(PoisonError::into_inner);
        requests.retain(|request| !Arc::ptr_eq(request, &self.0));
    }
}

/// The current thread, as `Interrupter::interrupt` takes it.
#[inline]
pub fn thread_to_interrupt() -> u64 {
    thread_local!(static ID: Cell<u64> = const { Cell::new(0) });
    if ID.get() == 0 {
        ID.set(thread_id());
    }
    ID.get()
}

fn thread_id() -> u64 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}

fn install_handler() -> Option<libc::sigaction> {
    // SAFETY: all zeroes is an action with an empty mask, and the handler has the signature that the flags say.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        let mut previous = action;
        action.sa_sigaction = handle_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        (libc::sigaction(SIGNAL, &action, &mut previous) == 0).then_some(previous)
    }
}

unsafe extern "C" fn handle_signal(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes the context of the code that it has interrupted.
    let saved = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs };
    let registers = InterruptedRegisters {
        instruction: saved[libc::REG_RIP as usize] as usize,
        stack: saved[libc::REG_RSP as usize] as usize,
        frame: saved[libc::REG_RBP as usize] as usize,
    };

    let thread = thread_id();
    let mut was_requested = false;
    if let Ok(requests) = REQUESTS.try_read() {
        for request in requests.iter() {
            if request.thread.compare_exchange(thread, 0, SeqCst, SeqCst).is_ok() {
                (request.handler)(thread, registers);
                was_requested = true;
            }
        }
    }
    if !was_requested {
        // SAFETY: they are the system's arguments for this signal.
        unsafe { pass_on(signal, info, context) };
    }
}

/// Gives the engine's own handler a signal that Plait has not sent.
unsafe fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(Some(previous)) = PREVIOUS_ACTION.get() else { return };
    let handler = previous.sa_sigaction;
    if handler == libc::SIG_DFL || handler == libc::SIG_IGN {
        return;
    }
    type PlainHandler = unsafe extern "C" fn(c_int);
    type InformedHandler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    // SAFETY: the flags say which signature the handler has.
    unsafe {
        if previous.sa_flags & libc::SA_SIGINFO == 0 {
            std::mem::transmute::<usize, PlainHandler>(handler)(signal);
        } else {
            std::mem::transmute::<usize, InformedHandler>(handler)(signal, info, context);
        }
    }
}
