//! Engines turn on flush-to-zero and floating-point traps. Scripts, and Rust itself, need the IEEE defaults.

/// The standard floating-point mode until this is dropped, when the engine's comes back.
pub struct StandardFloatMode(Option<control::Mode>);

impl StandardFloatMode {
    #[inline]
    pub fn enter() -> Self {
        let engines = control::read();
        if control::is_standard(engines) {
            return Self(None);
        }
        // SAFETY: this is the mode that Rust assumes.
        unsafe { control::write(control::STANDARD) };
        Self(Some(engines))
    }
}

impl Drop for StandardFloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(engines) = self.0 {
            // SAFETY: it was read from the registers, and the call that needed the standard mode is over.
            unsafe { control::write(engines) };
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    /// MXCSR, and the x87 control word, which Mono and `long double` use.
    pub type Mode = (u32, u16);
    pub const STANDARD: Mode = (0x1f80, if cfg!(windows) { 0x027f } else { 0x037f });
    const SSE_STATUS_BITS: u32 = 0x3f;
    const X87_PRECISION_BITS: u16 = 0x0300;

    #[inline]
    pub fn is_standard((sse, x87): Mode) -> bool {
        let (standard_sse, standard_x87) = STANDARD;
        // The status bits only record what has happened, and systems differ in their usual precision.
        sse & !SSE_STATUS_BITS == standard_sse
            && x87 & !X87_PRECISION_BITS == standard_x87 & !X87_PRECISION_BITS
    }

    #[inline]
    pub fn read() -> Mode {
        let mut sse = 0_u32;
        let mut x87 = 0_u16;
        // SAFETY: stores two control registers to locals.
        unsafe { asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &mut sse, in(reg) &mut x87, options(nostack)) };
        (sse, x87)
    }

    /// # Safety
    /// The mode is the standard one, or came from `read` and no float is computed in Rust under it.
    pub unsafe fn write((sse, x87): Mode) {
        // SAFETY: the caller's promise. Pending x87 exceptions are cleared first, as unmasking them would trap.
        unsafe { asm!("ldmxcsr [{}]", "fnclex", "fldcw [{}]", in(reg) &sse, in(reg) &x87, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    /// FPCR.
    pub type Mode = u64;
    pub const STANDARD: Mode = 0;

    pub fn is_standard(mode: Mode) -> bool {
        mode == STANDARD
    }

    pub fn read() -> Mode {
        let mode;
        // SAFETY: reads a control register.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nomem, nostack)) };
        mode
    }

    /// # Safety
    /// The mode is the standard one, or came from `read` and no float is computed in Rust under it.
    pub unsafe fn write(mode: Mode) {
        // SAFETY: the caller's promise.
        unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
    }
}
