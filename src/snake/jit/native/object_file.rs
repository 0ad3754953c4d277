//! An ELF file that describes one piece of code to a debugger. It has no code itself, only the address.

use super::{Subject, debug_info};
use crate::snake::jit::code_map::ENTRY_PLACE;
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};
use std::ops::Range;

/// Enough for every section.
const ALIGNMENT: usize = 8;

const BLANK_SECTION: SectionHeader = SectionHeader {
    name: None,
    sh_type: elf::SHT_PROGBITS,
    sh_flags: 0,
    sh_addr: 0,
    sh_offset: 0,
    sh_size: 0,
    sh_link: 0,
    sh_info: 0,
    sh_addralign: 1,
    sh_entsize: 0,
};

const FILE_HEADER: FileHeader = FileHeader {
    os_abi: elf::ELFOSABI_NONE,
    abi_version: 0,
    e_type: elf::ET_REL,
    e_machine: elf::EM_X86_64,
    e_entry: 0,
    e_flags: 0,
};

pub fn write(addresses: Range<usize>, subject: Subject, eh_frame: Option<&[u8]>) -> Option<Vec<u8>> {
    let (name, mut sections) = match subject {
        Subject::Stub(name) => (name.to_owned(), Vec::new()),
        Subject::Script(map) => (map.places.function_at(ENTRY_PLACE).name(), debug_info::sections(map)?),
    };
    sections.extend(eh_frame.map(|bytes| (".eh_frame", bytes.to_vec())));
    assemble(addresses, &debug_info::without_nul(&name), &sections)
}

/// The writer wants room for everything reserved first, and then all written in the same order.
fn assemble(addresses: Range<usize>, name: &[u8], sections: &[(&str, Vec<u8>)]) -> Option<Vec<u8>> {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    let text = writer.reserve_section_index();
    let mut headers = vec![SectionHeader {
        name: Some(writer.add_section_name(b".text")),
        sh_type: elf::SHT_NOBITS,
        sh_flags: (elf::SHF_ALLOC | elf::SHF_EXECINSTR).into(),
        sh_addr: addresses.start as u64,
        sh_size: addresses.len() as u64,
        ..BLANK_SECTION
    }];
    for (name, bytes) in sections {
        writer.reserve_section_index();
        headers.push(SectionHeader {
            name: Some(writer.add_section_name(name.as_bytes())),
            sh_offset: writer.reserve(bytes.len(), ALIGNMENT) as u64,
            sh_size: bytes.len() as u64,
            ..BLANK_SECTION
        });
    }
    let symbol = Sym {
        name: Some(writer.add_string(name)),
        section: Some(text),
        st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
        st_other: elf::STV_DEFAULT,
        st_shndx: 0,
        st_value: 0,
        st_size: addresses.len() as u64,
    };
    writer.reserve_symbol_index(Some(text));
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    writer.write_file_header(&FILE_HEADER).ok()?;
    for (_, bytes) in sections {
        writer.write_align(ALIGNMENT);
        writer.write(bytes);
    }
    writer.write_null_symbol();
    writer.write_symbol(&symbol);
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for header in &headers {
        writer.write_section_header(header);
    }
    // The null symbol is the only local one.
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Some(file)
}
