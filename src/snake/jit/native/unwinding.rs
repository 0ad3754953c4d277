//! Tables for the unwinder behind `backtrace()` and C++'s exceptions.

use crate::snake::jit::executable::Executable;
use cranelift_codegen::CompiledCode;
use cranelift_codegen::gimli::write::{Address, EhFrame, EndianVec, FrameTable};
use cranelift_codegen::gimli::{DW_EH_PE_absptr, DwEhPe, LittleEndian};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;

/// Each record of a table begins with its length. One of 0 ends the table.
const LENGTH_BYTES: usize = size_of::<u32>();

unsafe extern "C" {
    fn __register_frame(record: *const u8);
    fn __deregister_frame(record: *const u8);
}

/// It is registered until it is dropped.
pub struct UnwindTable(Box<[u8]>);

/// Puts the code in memory. Fails where the system refuses that.
pub fn load(
    isa: &dyn TargetIsa,
    compiled: &CompiledCode,
) -> region::Result<(Executable, Option<UnwindTable>)> {
    let memory = Executable::new(compiled.code_buffer())?;
    let table = eh_frame(isa, compiled, memory.address() as u64, DW_EH_PE_absptr);
    Ok((memory, table.map(UnwindTable::register)))
}

/// A table for code at this address. It has two records: what all functions have in common, and the one function.
pub fn eh_frame(
    isa: &dyn TargetIsa,
    compiled: &CompiledCode,
    address: u64,
    encoding: DwEhPe,
) -> Option<Vec<u8>> {
    let UnwindInfo::SystemV(info) = compiled.create_unwind_info(isa).ok()?? else { return None };
    let mut common = isa.create_systemv_cie()?;
    common.fde_address_encoding = encoding;
    let mut frames = FrameTable::default();
    let common = frames.add_cie(common);
    frames.add_fde(common, info.to_fde(Address::Constant(address)));
    let mut section = EhFrame(EndianVec::new(LittleEndian));
    frames.write_eh_frame(&mut section).ok()?;

    let mut bytes = section.0.into_vec();
    bytes.extend([0; LENGTH_BYTES]);
    Some(bytes)
}

/// Where the function's record is in such a table.
pub fn function_offset(table: &[u8]) -> usize {
    LENGTH_BYTES + u32::from_le_bytes(*table.first_chunk().expect("the table has records")) as usize
}

impl UnwindTable {
    fn register(bytes: Vec<u8>) -> UnwindTable {
        let table = UnwindTable(bytes.into());
        // SAFETY: the table is well formed, and stays where it is until it is deregistered.
        unsafe { __register_frame(table.function_record()) };
        table
    }

    #[cfg(target_os = "linux")]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// GCC's unwinder takes the records from an address on, and LLVM's takes one function's. This suits both.
    fn function_record(&self) -> *const u8 {
        self.0[function_offset(&self.0)..].as_ptr()
    }
}

impl Drop for UnwindTable {
    fn drop(&mut self) {
        // SAFETY: `register` has registered that address.
        unsafe { __deregister_frame(self.function_record()) };
    }
}
