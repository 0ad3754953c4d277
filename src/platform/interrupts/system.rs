//! Where threads cannot be interrupted.

use super::InterruptHandler;

pub struct Interrupter;

impl Interrupter {
    pub fn new(_: InterruptHandler) -> Interrupter {
        Interrupter
    }

    pub fn interrupt(&self, _thread: u64) -> bool {
        false
    }
}

pub fn thread_to_interrupt() -> u64 {
    0
}
