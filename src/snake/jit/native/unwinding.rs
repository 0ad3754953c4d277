//! Tables for the unwinder behind `backtrace()` and C++'s exceptions.

use crate::snake::jit::executable::Executable;
use cranelift_codegen::CompiledCode;
use cranelift_codegen::gimli::LittleEndian;
use cranelift_codegen::gimli::write::{Address, EhFrame, EndianVec, FrameTable};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;

/// Each record of a table begins with its length. One of 0 ends the table.
const LENGTH_BYTES: usize = size_of::<u32>();

unsafe extern "C" {
    fn __register_frame(record: *const u8);
    fn __deregister_frame(record: *const u8);
}

/// It is registered until it is dropped. It has two records: what all functions have in common, and one function.
pub struct UnwindTable(Box<[u8]>);

/// Puts the code in memory. Fails where the system refuses that.
pub fn load(
    isa: &dyn TargetIsa,
    compiled: &CompiledCode,
) -> region::Result<(Executable, Option<UnwindTable>)> {
    let memory = Executable::new(compiled.code_buffer())?;
    let table = UnwindTable::new(isa, compiled, memory.address());
    Ok((memory, table))
}

impl UnwindTable {
    fn new(isa: &dyn TargetIsa, compiled: &CompiledCode, address: usize) -> Option<UnwindTable> {
        let UnwindInfo::SystemV(info) = compiled.create_unwind_info(isa).ok()?? else { return None };
        let mut frames = FrameTable::default();
        let common = frames.add_cie(isa.create_systemv_cie()?);
        frames.add_fde(common, info.to_fde(Address::Constant(address as u64)));
        let mut section = EhFrame(EndianVec::new(LittleEndian));
        frames.write_eh_frame(&mut section).ok()?;

        let mut bytes = section.0.into_vec();
        bytes.extend([0; LENGTH_BYTES]);
        let table = UnwindTable(bytes.into());
        // SAFETY: the table is well formed, and stays where it is until it is deregistered.
        unsafe { __register_frame(table.function_record()) };
        Some(table)
    }

    /// The table as a section of an object file.
    #[cfg(target_os = "linux")]
    pub fn eh_frame(&self) -> &[u8] {
        &self.0
    }

    /// GCC's unwinder takes the records from an address on, and LLVM's takes one function's. This suits both.
    fn function_record(&self) -> *const u8 {
        let length = self.0.first_chunk().expect("the table has records");
        self.0[LENGTH_BYTES + u32::from_le_bytes(*length) as usize..].as_ptr()
    }
}

impl Drop for UnwindTable {
    fn drop(&mut self) {
        // SAFETY: `new` has registered that address.
        unsafe { __deregister_frame(self.function_record()) };
    }
}
