//! Compiled code as native tools see it: unwinders, debuggers and `perf`.
//!
//! They are told on the compiler's thread, before the code first runs. None of them is needed to run it, so code that
//! cannot be described is used all the same.

#[cfg(target_os = "linux")]
mod debug_info;
#[cfg(target_os = "linux")]
mod debuggers;
#[cfg(target_os = "linux")]
mod object_file;
#[cfg(target_os = "linux")]
mod perf;
#[cfg_attr(all(windows, target_arch = "x86_64"), path = "unwinding_on_windows.rs")]
#[cfg_attr(all(windows, not(target_arch = "x86_64")), path = "no_unwinding.rs")]
mod unwinding;

use super::code_map::CodeMap;
use super::executable::Executable;
use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;
use std::ops::Range;
use unwinding::UnwindTable;

/// What a piece of code is.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux's tools take names"))]
pub enum Subject<'a> {
    /// One of the JIT's own, with its name.
    Stub(&'static str),
    Script(&'a CodeMap),
}

/// Machine code in memory, which the tools know of until it is dropped.
pub struct NativeCode {
    #[cfg(target_os = "linux")]
    debuggers_entry: Option<debuggers::Entry>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "it is only dropped"))]
    unwind_table: Option<UnwindTable>,
    bytes: usize,
    /// Last, so that no tool still knows of an address that is given out again.
    memory: Executable,
}

impl NativeCode {
    /// Fails where the system refuses executable memory.
    pub fn new(isa: &dyn TargetIsa, compiled: &CompiledCode) -> region::Result<NativeCode> {
        let (memory, unwind_table) = unwinding::load(isa, compiled)?;
        Ok(NativeCode {
            #[cfg(target_os = "linux")]
            debuggers_entry: None,
            unwind_table,
            bytes: compiled.code_buffer().len(),
            memory,
        })
    }

    pub fn addresses(&self) -> Range<usize> {
        self.memory.address()..self.memory.address() + self.bytes
    }

    /// Gives the code its name, and its lines if it has any.
    #[cfg(target_os = "linux")]
    pub fn announce(&mut self, subject: Subject) {
        perf::add_to_map(self.addresses(), subject);
        let eh_frame = self.unwind_table.as_ref().map(UnwindTable::eh_frame);
        self.debuggers_entry =
            object_file::write(self.addresses(), subject, eh_frame).map(debuggers::Entry::new);
    }

    #[cfg(not(target_os = "linux"))]
    pub fn announce(&mut self, _: Subject) {}
}
