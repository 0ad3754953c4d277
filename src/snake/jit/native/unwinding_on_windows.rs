//! Function tables, which Windows' debuggers, profilers and exceptions all unwind with.

use crate::snake::jit::executable::Executable;
use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use windows_sys::Win32::System::Diagnostics::Debug::{
    IMAGE_RUNTIME_FUNCTION_ENTRY, IMAGE_RUNTIME_FUNCTION_ENTRY_0, RtlAddFunctionTable, RtlDeleteFunctionTable,
};

/// It is registered until it is dropped.
pub struct UnwindTable(Box<IMAGE_RUNTIME_FUNCTION_ENTRY>);

/// Puts the code in memory. Fails where the system refuses that.
pub fn load(
    isa: &dyn TargetIsa,
    compiled: &CompiledCode,
) -> region::Result<(Executable, Option<UnwindTable>)> {
    let code = compiled.code_buffer();
    let Ok(Some(UnwindInfo::WindowsX64(info))) = compiled.create_unwind_info(isa) else {
        return Ok((Executable::new(code)?, None));
    };

    // The entry gives the place of the unwind codes as an offset from the code, so they follow it.
    let offset = code.len().next_multiple_of(align_of::<u32>());
    let mut image = code.to_vec();
    image.resize(offset + info.emit_size(), 0);
    info.emit(&mut image[offset..]);
    let memory = Executable::new(&image)?;

    let entry = Box::new(IMAGE_RUNTIME_FUNCTION_ENTRY {
        BeginAddress: 0,
        EndAddress: code.len() as u32,
        Anonymous: IMAGE_RUNTIME_FUNCTION_ENTRY_0 { UnwindInfoAddress: offset as u32 },
    });
    // SAFETY: the entry and the memory stay where they are until the entry is deleted.
    let is_added = unsafe { RtlAddFunctionTable(&*entry, 1, memory.address() as _) };
    Ok((memory, is_added.then(|| UnwindTable(entry))))
}

impl Drop for UnwindTable {
    fn drop(&mut self) {
        // SAFETY: `load` has added that entry.
        unsafe { RtlDeleteFunctionTable(&*self.0) };
    }
}
