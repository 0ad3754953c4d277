//! The memory limit. `samples` finds out who has filled the heap, and `leaks` gets that memory back.

pub mod arena;
pub mod collector;
pub mod leaks;
pub mod samples;
