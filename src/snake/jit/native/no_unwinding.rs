//! Stands in for `unwinding` on Windows for other processors, for which no code is made.

use crate::snake::jit::executable::Executable;
use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;

pub enum UnwindTable {}

pub fn load(_: &dyn TargetIsa, compiled: &CompiledCode) -> region::Result<(Executable, Option<UnwindTable>)> {
    Ok((Executable::new(compiled.code_buffer())?, None))
}
