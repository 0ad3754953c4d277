//! By suspending the thread.

use super::{InterruptHandler, InterruptedRegisters};
use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::System::Diagnostics::Debug::{CONTEXT, CONTEXT_FULL_AMD64, GetThreadContext};
use windows_sys::Win32::System::Threading::{
    GetCurrentThreadId, OpenThread, ResumeThread, SuspendThread, THREAD_GET_CONTEXT, THREAD_SUSPEND_RESUME,
};

/// The system wants more alignment than the binding has.
#[repr(align(16))]
struct AlignedContext(CONTEXT);

pub struct Interrupter(InterruptHandler);

impl Interrupter {
    pub fn new(handler: InterruptHandler) -> Interrupter {
        Interrupter(handler)
    }

    /// Runs the handler while that thread, which is not this one, is suspended. False if it cannot be.
    pub fn interrupt(&self, thread: u64) -> bool {
        // SAFETY: the handle is used only while it is open, and all zeroes is a context.
        unsafe {
            let handle = OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, 0, thread as u32);
            if handle.is_null() {
                return false;
            }
            scopeguard::defer! { CloseHandle(handle); }
            if SuspendThread(handle) == u32::MAX {
                return false;
            }
            scopeguard::defer! { ResumeThread(handle); }

            let AlignedContext(context) = &mut AlignedContext(std::mem::zeroed());
            context.ContextFlags = CONTEXT_FULL_AMD64;
            if GetThreadContext(handle, context) == 0 {
                return false;
            }
            (self.0)(
                thread,
                InterruptedRegisters {
                    instruction: context.Rip as usize,
                    stack: context.Rsp as usize,
                    frame: context.Rbp as usize,
                },
            );
            true
        }
    }
}

/// The current thread, as `Interrupter::interrupt` takes it.
#[inline]
pub fn thread_to_interrupt() -> u64 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { GetCurrentThreadId() }.into()
}
