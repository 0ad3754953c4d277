//! DWARF for one piece of code: its function, those that are inlined in it, and their lines.

use crate::snake::jit::code_map::{CodeMap, ENTRY_PLACE, PlaceId};
use crate::snake::vm::machine::FunctionLabel;
use cranelift_codegen::gimli::write::{
    self, Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Range, RangeList,
    Sections, UnitEntryId,
};
use cranelift_codegen::gimli::{self, Encoding, Format, LittleEndian};
use std::collections::BTreeMap;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };
/// Stands for the file of a built-in that is written in Snake.
const NO_FILE: &str = "<built-in>";

/// Each section's name and contents.
pub fn sections(map: &CodeMap) -> Option<Vec<(&'static str, Vec<u8>)>> {
    let mut unit = UnitWriter::new(map);
    unit.add_lines();
    unit.add_functions();
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    unit.dwarf.write(&mut sections).ok()?;

    let mut named = Vec::new();
    let keep = |id: gimli::SectionId, section: &mut EndianVec<_>| {
        named.extend(Some((id.name(), section.take())).filter(|(_, bytes)| !bytes.is_empty()));
        write::Result::Ok(())
    };
    sections.for_each_mut(keep).ok()?;
    Some(named)
}

/// Strings end at a NUL in ELF and in DWARF, and a script's name may be any text.
pub fn without_nul(text: &str) -> Vec<u8> {
    text.bytes().filter(|&byte| byte != 0).collect()
}

fn file_name(function: &FunctionLabel) -> Vec<u8> {
    let name = function.file.as_deref().map(without_nul).filter(|name| !name.is_empty());
    name.unwrap_or_else(|| NO_FILE.into())
}

/// One copy of a function: the call that it is inlined at, and its index.
type InlinedCopy = (PlaceId, u32);

struct UnitWriter<'a> {
    map: &'a CodeMap,
    dwarf: DwarfUnit,
}

impl<'a> UnitWriter<'a> {
    fn new(map: &'a CodeMap) -> Self {
        let name = file_name(map.places.function_at(ENTRY_PLACE));
        let mut dwarf = DwarfUnit::new(ENCODING);
        let folder = LineString::String(".".into());
        let file = LineString::String(name.clone());
        dwarf.unit.line_program = LineProgram::new(ENCODING, Default::default(), folder, None, file, None);

        let mut writer = UnitWriter { map, dwarf };
        let root = writer.dwarf.unit.root();
        writer.set(root, gimli::DW_AT_name, AttributeValue::String(name));
        writer.set_whole_range(root);
        writer
    }

    fn set(&mut self, entry: UnitEntryId, name: gimli::DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    fn start(&self) -> Address {
        Address::Constant(self.map.addresses.start as u64)
    }

    fn set_whole_range(&mut self, entry: UnitEntryId) {
        self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(self.start()));
        self.set(entry, gimli::DW_AT_high_pc, AttributeValue::Udata(self.map.addresses.len() as u64));
    }

    fn file_of(&mut self, function: &FunctionLabel) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        program.add_file(LineString::String(file_name(function)), program.default_directory(), None)
    }

    fn add_lines(&mut self) {
        let (map, start) = (self.map, self.start());
        self.dwarf.unit.line_program.begin_sequence(Some(start));
        for (offsets, place) in map.stretches() {
            let file = self.file_of(map.places.function_at(place));
            let program = &mut self.dwarf.unit.line_program;
            let row = program.row();
            row.address_offset = offsets.start.into();
            row.file = file;
            row.line = map.places.at(place).line.into();
            program.generate_row();
        }
        self.dwarf.unit.line_program.end_sequence(map.addresses.len() as u64);
    }

    fn add_function(&mut self, function: &FunctionLabel) -> UnitEntryId {
        let entry = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
        self.set(entry, gimli::DW_AT_name, AttributeValue::String(without_nul(&function.name())));
        entry
    }

    fn add_functions(&mut self) {
        let places = &self.map.places;
        let outermost = self.add_function(places.function_at(ENTRY_PLACE));
        self.set_whole_range(outermost);

        // A call's place is older than those inside it, so each copy comes after the one that it is inlined in.
        let mut entries = BTreeMap::<InlinedCopy, UnitEntryId>::new();
        for ((call, function), ranges) in self.inlined_copies() {
            let origin = self.add_function(&places.functions[function as usize]);
            self.set(origin, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));

            let place = places.at(call);
            let parent = place.caller.map_or(outermost, |outer_call| entries[&(outer_call, place.function)]);
            let entry = self.dwarf.unit.add(parent, gimli::DW_TAG_inlined_subroutine);
            let file = self.file_of(places.function_at(call));
            let ranges = self.dwarf.unit.ranges.add(RangeList(ranges));
            self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
            self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
            self.set(entry, gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
            self.set(entry, gimli::DW_AT_call_line, AttributeValue::Udata(place.line.into()));
            entries.insert((call, function), entry);
        }
    }

    /// The offsets of each, with those of the copies that are inlined in it.
    fn inlined_copies(&self) -> BTreeMap<InlinedCopy, Vec<Range>> {
        let places = &self.map.places;
        let mut copies = BTreeMap::<InlinedCopy, Vec<Range>>::new();
        for (offsets, innermost) in self.map.stretches() {
            for place in places.outwards_from(innermost).map(|id| places.at(id)) {
                let Some(call) = place.caller else { break };
                let ranges = copies.entry((call, place.function)).or_default();
                match ranges.last_mut() {
                    Some(Range::OffsetPair { end, .. }) if *end == u64::from(offsets.start) => {
                        *end = offsets.end.into()
                    }
                    _ => ranges
                        .push(Range::OffsetPair { begin: offsets.start.into(), end: offsets.end.into() }),
                }
            }
        }
        copies
    }
}
