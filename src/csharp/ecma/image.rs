//! The PE file around code and metadata: one section, no native code, any processor.

use super::tables::align;

const FILE_ALIGNMENT: u32 = 0x200;
const SECTION_ADDRESS: u32 = 0x2000;
const CLI_HEADER_SIZE: u32 = 72;
/// The address of the first method body, which follows the CLI header.
pub const CODE_ADDRESS: u32 = SECTION_ADDRESS + CLI_HEADER_SIZE;

fn words(out: &mut Vec<u8>, values: &[u32]) {
    out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
}

fn halves(out: &mut Vec<u8>, values: &[u16]) {
    out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
}

/// `code` must end on a multiple of four bytes.
pub fn write(code: &[u8], metadata: &[u8]) -> Vec<u8> {
    let size = CLI_HEADER_SIZE + (code.len() + metadata.len()) as u32;
    let stored_size = size.next_multiple_of(FILE_ALIGNMENT);
    let image_size = SECTION_ADDRESS + size.next_multiple_of(SECTION_ADDRESS);

    // The MS-DOS header only points to the next.
    let mut out = b"MZ".to_vec();
    out.resize(0x3c, 0);
    words(&mut out, &[0x80]);
    out.resize(0x80, 0);

    // The file header: x86 (which stands for any), one section, a DLL.
    out.extend(b"PE\0\0");
    halves(&mut out, &[0x14c, 1]);
    words(&mut out, &[0, 0, 0]);
    halves(&mut out, &[0xe0, 0x2022]);

    // The optional header: sizes and bases, versions, subsystem, stack and heap.
    halves(&mut out, &[0x10b, 8]);
    words(
        &mut out,
        &[stored_size, 0, 0, 0, SECTION_ADDRESS, 0, 0x1000_0000, SECTION_ADDRESS, FILE_ALIGNMENT],
    );
    halves(&mut out, &[4, 0, 0, 0, 4, 0]);
    words(&mut out, &[0, image_size, FILE_ALIGNMENT, 0]);
    halves(&mut out, &[3, 0x8540]);
    words(&mut out, &[0x10_0000, 0x1000, 0x10_0000, 0x1000, 0, 16]);

    // Of the sixteen directories only the fifteenth, the CLI header, is present.
    words(&mut out, &[0; 28]);
    words(&mut out, &[SECTION_ADDRESS, CLI_HEADER_SIZE, 0, 0]);

    out.extend(b".text\0\0\0");
    words(&mut out, &[size, SECTION_ADDRESS, stored_size, FILE_ALIGNMENT, 0, 0, 0, 0x6000_0020]);
    align(&mut out, FILE_ALIGNMENT as usize);

    // The CLI header: runtime 2.5, where the metadata is, IL only.
    words(
        &mut out,
        &[CLI_HEADER_SIZE, 0x0005_0002, CODE_ADDRESS + code.len() as u32, metadata.len() as u32, 1],
    );
    words(&mut out, &[0; 13]);
    out.extend(code);
    out.extend(metadata);
    align(&mut out, FILE_ALIGNMENT as usize);
    out
}

/// Whether `file` is a whole PE file with a CLI header: neither a native library, nor one that is still being written.
pub fn is_assembly(file: &[u8]) -> bool {
    let word = |at: usize| Some(u32::from_le_bytes(file.get(at..at + 4)?.try_into().ok()?) as usize);
    let half = |at: usize| Some(word(at)? & 0xffff);
    let check = || {
        let header = word(0x3c)?;
        let optional = header + 24;
        let directories = optional + if half(optional)? == 0x20b { 112 } else { 96 };
        let sections = optional + half(header + 20)?;
        let is_whole = |section: usize| Some(word(section + 16)? + word(section + 20)? <= file.len());
        let all_whole = (0..half(header + 6)?).all(|i| is_whole(sections + 40 * i) == Some(true));
        Some(
            file.starts_with(b"MZ")
                && word(header)? == 0x4550
                && word(directories + 14 * 8)? != 0
                && all_whole,
        )
    };
    check().unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::is_assembly;

    #[test]
    fn no_part_of_an_assembly_passes_for_one() {
        let file = crate::csharp::ecma::Assembly::new("Empty").finish();
        assert!(is_assembly(&file));
        assert!((0..file.len()).all(|length| !is_assembly(&file[..length])));
    }
}
