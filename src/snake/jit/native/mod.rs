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
mod perf_dump;
#[cfg(target_os = "linux")]
mod perf_map;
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

#[cfg(target_os = "linux")]
impl Subject<'_> {
    /// One line, which tells the `OnUpdate`s of two scripts apart.
    fn name_for_perf(self) -> String {
        let function = match self {
            Subject::Stub(name) => return name.to_owned(),
            Subject::Script(map) => map.places.function_at(super::code_map::ENTRY_PLACE),
        };
        let place = function.file.as_ref().map(|file| format!(" [{file}:{}]", function.first_line));
        (function.name() + &place.unwrap_or_default()).replace(char::is_control, " ")
    }
}

#[cfg(target_os = "linux")]
fn warn(message: &str) {
    use crate::support::stderr_log::{self, Level};
    stderr_log::write_for(super::LOG_TARGET, Level::Warn, message);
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
    pub fn announce(&mut self, subject: Subject, isa: &dyn TargetIsa, compiled: &CompiledCode) {
        perf_map::add(self.addresses(), subject);
        perf_dump::add(self.addresses().start, subject, isa, compiled);
        let eh_frame = self.unwind_table.as_ref().map(UnwindTable::bytes);
        self.debuggers_entry =
            object_file::write(self.addresses(), subject, eh_frame).map(debuggers::Entry::new);
    }

    #[cfg(not(target_os = "linux"))]
    pub fn announce(&mut self, _: Subject, _: &dyn TargetIsa, _: &CompiledCode) {}
}
