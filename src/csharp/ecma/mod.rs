//! Writes a .NET assembly (ECMA-335, partition II), as much of the format as the bindings need. The names here are
//! the standard's.
//!
//! The bindings are written directly, not compiled, for three reasons: a shipped game has no compiler, C# cannot
//! say `calli` in a way that both runtimes' compilers accept, and addresses can be constants in the code.

mod builder;
mod code;
mod definitions;
pub mod flags;
mod metadata;
mod pe_file;
mod result_attributes;
mod signature;
mod tables;

pub use builder::AssemblyBuilder;
pub use code::{IlCode, IlLabel, IlLocal, IlOp};
pub use definitions::{IlConstant, NewMethod, NewParameter, NewProperty};
pub use pe_file::is_assembly;
pub use result_attributes::hide_result_attributes;
pub use signature::{CallingConvention, IlType};
pub use tables::MetadataToken;

/// Appending to the bytes of a file, in which every number is little-endian.
trait PutBytes {
    fn put_u16(&mut self, number: u16);
    fn put_u32(&mut self, number: u32);
    fn put_u64(&mut self, number: u64);
    fn put_zeros(&mut self, count: usize);
    /// Appends a number in the variable width that blobs use, which is big-endian.
    fn put_compressed(&mut self, number: u32);
    /// Pads with zeros to a multiple of `alignment`.
    fn align(&mut self, alignment: usize);
}

impl PutBytes for Vec<u8> {
    fn put_u16(&mut self, number: u16) {
        self.extend(number.to_le_bytes());
    }

    fn put_u32(&mut self, number: u32) {
        self.extend(number.to_le_bytes());
    }

    fn put_u64(&mut self, number: u64) {
        self.extend(number.to_le_bytes());
    }

    fn put_zeros(&mut self, count: usize) {
        self.resize(self.len() + count, 0);
    }

    fn put_compressed(&mut self, number: u32) {
        const TWO_BYTES_MARK: u16 = 0x8000;
        const FOUR_BYTES_MARK: u32 = 0xc000_0000;
        match number {
            0..0x80 => self.push(number as u8),
            0x80..0x4000 => self.extend((number as u16 | TWO_BYTES_MARK).to_be_bytes()),
            _ => self.extend((number | FOUR_BYTES_MARK).to_be_bytes()),
        }
    }

    fn align(&mut self, alignment: usize) {
        self.resize(self.len().next_multiple_of(alignment), 0);
    }
}
