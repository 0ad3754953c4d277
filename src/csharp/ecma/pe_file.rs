//! The PE file around code and metadata: one section, no native code, any processor.

use super::PutBytes;

const DOS_SIGNATURE: &[u8] = b"MZ";
const PE_SIGNATURE: &[u8] = b"PE\0\0";
/// Where the MS-DOS header has the offset of the PE signature.
const PE_OFFSET_POSITION: usize = 0x3c;
const PE32_MAGIC: u16 = 0x10b;
const PE32_PLUS_MAGIC: u16 = 0x20b;

const DIRECTORY_COUNT: usize = 16;
const DIRECTORY_SIZE: usize = 8;
/// The data directory that leads to the CLI header.
const CLI_DIRECTORY: usize = 14;
const CLI_HEADER_SIZE: u32 = 72;

/// All the headers together fit in one unit of this.
const FILE_ALIGNMENT: u32 = 0x200;
const SECTION_ALIGNMENT: u32 = 0x2000;
const SECTION_ADDRESS: u32 = SECTION_ALIGNMENT;
/// The address of the first method body, which follows the CLI header.
pub const CODE_ADDRESS: u32 = SECTION_ADDRESS + CLI_HEADER_SIZE;

/// `code` must end on a multiple of four bytes.
pub fn write(code: &[u8], metadata: &[u8]) -> Vec<u8> {
    let section_size = CLI_HEADER_SIZE + (code.len() + metadata.len()) as u32;

    let mut out = Vec::new();
    write_dos_header(&mut out);
    write_file_header(&mut out);
    write_optional_header(&mut out, section_size);
    write_section_header(&mut out, section_size);
    out.align(FILE_ALIGNMENT as usize);

    write_cli_header(&mut out, CODE_ADDRESS + code.len() as u32, metadata.len() as u32);
    out.extend(code);
    out.extend(metadata);
    out.align(FILE_ALIGNMENT as usize);
    out
}

/// This only points to the next header.
fn write_dos_header(out: &mut Vec<u8>) {
    const SIZE: usize = 0x80;
    out.extend(DOS_SIGNATURE);
    out.resize(PE_OFFSET_POSITION, 0);
    out.put_u32(SIZE as u32);
    out.resize(SIZE, 0);
}

fn write_file_header(out: &mut Vec<u8>) {
    /// In an assembly that has only IL, x86 stands for any processor.
    const MACHINE_I386: u16 = 0x14c;
    const OPTIONAL_HEADER_SIZE: u16 = 0xe0;
    const EXECUTABLE_IMAGE: u16 = 0x2;
    const LARGE_ADDRESS_AWARE: u16 = 0x20;
    const DLL: u16 = 0x2000;

    out.extend(PE_SIGNATURE);
    out.put_u16(MACHINE_I386);
    out.put_u16(1); // the number of sections
    out.put_zeros(12); // the time stamp, and the place and size of the symbol table
    out.put_u16(OPTIONAL_HEADER_SIZE);
    out.put_u16(EXECUTABLE_IMAGE | LARGE_ADDRESS_AWARE | DLL);
}

fn write_optional_header(out: &mut Vec<u8>, section_size: u32) {
    const LINKER_VERSION: [u8; 2] = [8, 0];
    const IMAGE_BASE: u32 = 0x1000_0000;
    const SYSTEM_VERSION: u32 = 4;
    const CONSOLE_SUBSYSTEM: u16 = 3;
    /// Dynamic base, NX compatible, no SEH and terminal server aware, as compilers write.
    const DLL_CHARACTERISTICS: u16 = 0x8540;
    const RESERVED_BYTES: u32 = 0x10_0000;
    const COMMITTED_BYTES: u32 = 0x1000;

    out.put_u16(PE32_MAGIC);
    out.extend(LINKER_VERSION);
    out.put_u32(section_size.next_multiple_of(FILE_ALIGNMENT)); // the size of code
    out.put_zeros(12); // two sizes of data, and the entry point
    out.put_u32(SECTION_ADDRESS); // the base of code
    out.put_u32(0); // the base of data

    out.put_u32(IMAGE_BASE);
    out.put_u32(SECTION_ALIGNMENT);
    out.put_u32(FILE_ALIGNMENT);
    out.put_u32(SYSTEM_VERSION);
    out.put_u32(0); // the image's version
    out.put_u32(SYSTEM_VERSION); // the subsystem's version
    out.put_u32(0); // reserved
    out.put_u32(SECTION_ADDRESS + section_size.next_multiple_of(SECTION_ALIGNMENT)); // the size in memory
    out.put_u32(FILE_ALIGNMENT); // the size of the headers
    out.put_u32(0); // the checksum
    out.put_u16(CONSOLE_SUBSYSTEM);
    out.put_u16(DLL_CHARACTERISTICS);
    for _ in ["stack", "heap"] {
        out.put_u32(RESERVED_BYTES);
        out.put_u32(COMMITTED_BYTES);
    }
    out.put_u32(0); // the loader's flags

    out.put_u32(DIRECTORY_COUNT as u32);
    for directory in 0..DIRECTORY_COUNT {
        if directory == CLI_DIRECTORY {
            out.put_u32(SECTION_ADDRESS);
            out.put_u32(CLI_HEADER_SIZE);
        } else {
            out.put_zeros(DIRECTORY_SIZE);
        }
    }
}

fn write_section_header(out: &mut Vec<u8>, section_size: u32) {
    const CONTAINS_CODE: u32 = 0x20;
    const EXECUTABLE: u32 = 0x2000_0000;
    const READABLE: u32 = 0x4000_0000;

    out.extend(b".text\0\0\0");
    out.put_u32(section_size);
    out.put_u32(SECTION_ADDRESS);
    out.put_u32(section_size.next_multiple_of(FILE_ALIGNMENT)); // its size in the file
    out.put_u32(FILE_ALIGNMENT); // its offset in the file
    out.put_zeros(12); // relocations and line numbers
    out.put_u32(CONTAINS_CODE | EXECUTABLE | READABLE);
}

fn write_cli_header(out: &mut Vec<u8>, metadata_address: u32, metadata_size: u32) {
    const RUNTIME_MAJOR_VERSION: u16 = 2;
    const RUNTIME_MINOR_VERSION: u16 = 5;
    const IL_ONLY: u32 = 0x1;
    let end = out.len() + CLI_HEADER_SIZE as usize;

    out.put_u32(CLI_HEADER_SIZE);
    out.put_u16(RUNTIME_MAJOR_VERSION);
    out.put_u16(RUNTIME_MINOR_VERSION);
    out.put_u32(metadata_address);
    out.put_u32(metadata_size);
    out.put_u32(IL_ONLY);
    // There is no entry point, resource or signature.
    out.resize(end, 0);
}

/// Whether `file` is a whole PE file with a CLI header: neither a native library, nor one that is still being written.
pub fn is_assembly(file: &[u8]) -> bool {
    file.starts_with(DOS_SIGNATURE) && check_headers(file).unwrap_or(false)
}

/// Gives `None` if the file ends before its headers do.
fn check_headers(file: &[u8]) -> Option<bool> {
    // Offsets from the PE signature.
    const SECTION_COUNT: usize = 6;
    const OPTIONAL_HEADER_SIZE: usize = 20;
    const OPTIONAL_HEADER: usize = 24;
    // Offsets in the optional header.
    const PE32_DIRECTORIES: usize = 96;
    const PE32_PLUS_DIRECTORIES: usize = 112;
    // Offsets in a section's header.
    const SIZE_IN_FILE: usize = 16;
    const OFFSET_IN_FILE: usize = 20;
    const SECTION_HEADER_SIZE: usize = 40;
    let u16_at = |offset: usize| Some(u16::from_le_bytes(*file.get(offset..)?.first_chunk()?) as usize);
    let u32_at = |offset: usize| Some(u32::from_le_bytes(*file.get(offset..)?.first_chunk()?) as usize);

    let header = u32_at(PE_OFFSET_POSITION)?;
    if !file.get(header..)?.starts_with(PE_SIGNATURE) {
        return Some(false);
    }

    let optional_header = header + OPTIONAL_HEADER;
    let is_64_bit = u16_at(optional_header)? == usize::from(PE32_PLUS_MAGIC);
    let directories = optional_header + if is_64_bit { PE32_PLUS_DIRECTORIES } else { PE32_DIRECTORIES };
    let has_cli_header = u32_at(directories + CLI_DIRECTORY * DIRECTORY_SIZE)? != 0;

    let sections = optional_header + u16_at(header + OPTIONAL_HEADER_SIZE)?;
    for index in 0..u16_at(header + SECTION_COUNT)? {
        let section = sections + index * SECTION_HEADER_SIZE;
        let section_end = u32_at(section + OFFSET_IN_FILE)? + u32_at(section + SIZE_IN_FILE)?;
        if section_end > file.len() {
            return Some(false);
        }
    }
    Some(has_cli_header)
}

#[cfg(test)]
mod tests {
    use super::is_assembly;

    #[test]
    fn no_part_of_an_assembly_passes_for_one() {
        let file = crate::csharp::ecma::AssemblyBuilder::new("Empty").finish();
        assert!(is_assembly(&file));
        assert!((0..file.len()).all(|length| !is_assembly(&file[..length])));
    }
}
