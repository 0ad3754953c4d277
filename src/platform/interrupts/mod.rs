//! Looking at where another thread is, between two of its instructions.

#[cfg_attr(all(target_os = "linux", target_arch = "x86_64"), path = "linux.rs")]
#[cfg_attr(all(windows, target_arch = "x86_64"), path = "windows.rs")]
mod system;

pub use system::{Interrupter, thread_to_interrupt};

/// Those of a thread that has been interrupted.
#[derive(Clone, Copy, Default)]
pub struct InterruptedRegisters {
    pub instruction: usize,
    pub stack: usize,
    pub frame: usize,
}

/// It gets the thread and its registers. It runs while that stands still, and maybe in a signal handler. So it must not allocate, wait or panic.
pub type InterruptHandler = Box<dyn Fn(u64, InterruptedRegisters) + Send + Sync>;

/// Says that a copy of a stack will be searched on purpose, though frames have words that were never written. Valgrind
/// would otherwise report each comparison with one.
pub fn declare_initialized(words: &mut [usize]) {
    const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
    let request = [MAKE_MEM_DEFINED, words.as_mut_ptr() as usize, size_of_val(words), 0, 0, 0];
    // SAFETY: the rotations add up to two whole turns, so only Valgrind sees anything in these instructions.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            in("rax") request.as_ptr(),
            out("rdx") _,
            out("rdi") _,
            options(nostack),
        );
    }
    let _ = request;
}
