//! Shares the processor's fault signals between the engine and Mono or .NET.
//!
//! A managed runtime turns a null reference or a division by zero into an exception by catching the signal, so its
//! handler must be the one installed. It passes on the faults that are not its own to the handler that it found,
//! which is `forward`; and that calls whichever handler the engine set last, before or after C# started.

/// On Windows, where handlers form a chain by themselves, all of this does nothing.
pub struct FaultSignals;

#[cfg(not(unix))]
impl FaultSignals {
    pub fn lend<R>(start: impl FnOnce() -> R) -> R {
        start()
    }

    pub fn reclaim() {}

    pub fn give_back() {}
}

#[cfg(unix)]
mod unix {
    use super::FaultSignals;
    use libc::{
        SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGINT, SIGQUIT, SIGSEGV, SIGTERM, c_int, c_void, sigaction,
        siginfo_t,
    };
    use parking_lot::Mutex;
    use std::cell::Cell;
    use std::ptr::{null, null_mut};
    use std::sync::atomic::AtomicPtr;
    use std::sync::atomic::Ordering::SeqCst;

    /// The first is the one that is watched: a crash reporter that sets any of them sets that too.
    const SHARED: [c_int; 4] = [SIGSEGV, SIGFPE, SIGBUS, SIGILL];
    /// The runtimes take these too, to print their threads or to exit. They are the engine's business alone.
    const KEPT: [c_int; 4] = [SIGABRT, SIGQUIT, SIGINT, SIGTERM];

    /// One of the engine's handlers, and the one that it replaced. Never freed, since a signal may be reading it.
    struct Handler {
        action: sigaction,
        older: Option<&'static Handler>,
    }

    static ENGINE: [AtomicPtr<Handler>; 4] = [const { AtomicPtr::new(null_mut()) }; 4];
    /// The managed runtime's handlers, while it has the signals.
    static MANAGED: Mutex<Option<[sigaction; 4]>> = Mutex::new(None);

    fn installed(signal: c_int) -> sigaction {
        // SAFETY: all zeroes is a valid action, and this only reads.
        unsafe {
            let mut action = std::mem::zeroed();
            libc::sigaction(signal, null(), &mut action);
            action
        }
    }

    fn install(signal: c_int, action: &sigaction) {
        // SAFETY: every action here was installed before, or is `forward` or the default.
        unsafe { libc::sigaction(signal, action, null_mut()) };
    }

    fn engine_handler(index: usize) -> Option<&'static Handler> {
        // SAFETY: the pointer is null or was leaked by `remember`.
        unsafe { ENGINE[index].load(SeqCst).as_ref() }
    }

    fn remember(index: usize, action: sigaction) {
        let older = engine_handler(index);
        if older.is_none_or(|older| older.action.sa_sigaction != action.sa_sigaction) {
            ENGINE[index].store(Box::leak(Box::new(Handler { action, older })), SeqCst);
        }
    }

    extern "C" fn forward(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
        // A handler that passes a fault on to the one that it replaced comes back here with the same `info`, from
        // deeper in the stack, and means the next older one.
        thread_local!(static LAST: Cell<(usize, usize, Option<&'static Handler>)> = const { Cell::new((0, 0, None)) });
        let (here, (last_info, last_depth, older)) = (crate::platform::stack_pointer(), LAST.get());
        let newest = || engine_handler(SHARED.iter().position(|shared| *shared == signal)?);
        let handler = if last_info == info.addr() && here < last_depth { older } else { newest() };
        LAST.set((info.addr(), here, handler.and_then(|handler| handler.older)));
        // SAFETY: the engine installed this handler with this signature. With none, the default action ends the process.
        unsafe {
            let default = sigaction { sa_sigaction: libc::SIG_DFL, ..std::mem::zeroed() };
            let action = handler.map_or(default, |handler| handler.action);
            if matches!(action.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN) {
                install(signal, &default);
                libc::raise(signal);
                return;
            }
            if action.sa_flags & libc::SA_RESETHAND != 0 {
                install(signal, &default);
            }
            if action.sa_flags & libc::SA_SIGINFO != 0 {
                std::mem::transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(
                    action.sa_sigaction,
                )(signal, info, context);
            } else {
                std::mem::transmute::<usize, extern "C" fn(c_int)>(action.sa_sigaction)(signal);
            }
        }
        LAST.set((0, 0, None));
    }

    impl FaultSignals {
        /// Runs `start`, in which a managed runtime installs its handlers.
        pub fn lend<R>(start: impl FnOnce() -> R) -> R {
            let kept = KEPT.map(installed);
            for (index, signal) in SHARED.into_iter().enumerate() {
                let engine = installed(signal);
                if engine.sa_sigaction != forward as *const () as usize {
                    remember(index, engine);
                }
                let sa_flags = libc::SA_SIGINFO | (engine.sa_flags & libc::SA_ONSTACK);
                install(
                    signal,
                    &sigaction { sa_sigaction: forward as *const () as usize, sa_flags, ..engine },
                );
            }
            let result = start();
            KEPT.into_iter().zip(&kept).for_each(|(signal, action)| install(signal, action));
            *MANAGED.lock() = Some(SHARED.map(installed));
            result
        }

        /// Puts the managed runtime's handlers back in front if the engine has set its own. Costs one system call.
        pub fn reclaim() {
            let current = installed(SHARED[0]).sa_sigaction;
            let managed = MANAGED.lock();
            let Some(managed) = managed.as_ref().filter(|managed| managed[0].sa_sigaction != current) else {
                return;
            };
            for (index, signal) in SHARED.into_iter().enumerate() {
                let engine = installed(signal);
                if engine.sa_sigaction != managed[index].sa_sigaction {
                    remember(index, engine);
                    install(signal, &managed[index]);
                }
            }
        }

        /// Installs the engine's handlers again, for good.
        pub fn give_back() {
            Self::reclaim();
            if MANAGED.lock().take().is_some() {
                for (index, signal) in SHARED.into_iter().enumerate() {
                    engine_handler(index).inspect(|handler| install(signal, &handler.action));
                }
            }
        }
    }
}
