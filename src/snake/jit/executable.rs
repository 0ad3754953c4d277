//! Memory for machine code. It is never writable and executable at once, and never written again.

use region::{Allocation, Protection};

pub struct Executable(Allocation);

// SAFETY: the pages belong to the process, and nothing writes to them after `new`.
unsafe impl Send for Executable {}

impl Executable {
    /// Fails where the system refuses executable memory.
    pub fn new(code: &[u8]) -> region::Result<Executable> {
        let mut pages = region::alloc(code.len(), Protection::READ_WRITE)?;
        // SAFETY: the pages are new, large enough, and used by nothing else.
        unsafe {
            pages.as_mut_ptr::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
            region::protect(pages.as_ptr::<u8>(), pages.len(), Protection::READ_EXECUTE)?;
        }
        Ok(Executable(pages))
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr::<u8>() as usize
    }
}
