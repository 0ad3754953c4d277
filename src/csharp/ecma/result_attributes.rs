//! The one change that is made to an assembly of someone else's: hiding the attributes of its methods' results.

use super::tables::MetadataTable;

/// How the metadata root begins: its signature, version 1.1, and a reserved word.
const ROOT_START: &[u8] = b"BSJB\x01\0\x01\0\0\0\0\0";
const TABLE_COUNT: usize = 64;

/// A result's attributes belong to a row of the `Param` table whose sequence number is 0. This gives each such row a
/// number that no method has, and a compiler then passes it over. Gives `None` if the file is not as expected.
pub fn hide_result_attributes(file: &mut [u8]) -> Option<()> {
    const SEQUENCE_IN_ROW: usize = 2;
    let stream = find_table_stream(file)?;
    let tables = Tables::read(file, stream)?;

    let start = tables.first_row + tables.size_before_params();
    let row_size = 4 + tables.string_size;
    let params = file.get_mut(start..start + tables.rows(MetadataTable::Param) * row_size)?;
    for row in params.chunks_exact_mut(row_size) {
        let sequence = &mut row[SEQUENCE_IN_ROW..SEQUENCE_IN_ROW + 2];
        if sequence == [0, 0] {
            sequence.fill(u8::MAX);
        }
    }
    Some(())
}

fn u32_at(file: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*file.get(offset..)?.first_chunk()?) as usize)
}

/// The offset of the stream `#~`, which compilers list first.
fn find_table_stream(file: &[u8]) -> Option<usize> {
    let root = file.windows(ROOT_START.len()).position(|window| window == ROOT_START)?;
    let version = root + ROOT_START.len();
    // After the version's length and text come two bytes of flags, and two that count the streams.
    let first_header = version + 4 + u32_at(file, version)? + 4;
    let name = file.get(first_header + 8..)?;
    name.starts_with(b"#~\0").then_some(root + u32_at(file, first_header)?)
}

/// What the header of the table stream says.
struct Tables {
    row_counts: [usize; TABLE_COUNT],
    first_row: usize,
    // The sizes of an index into each heap.
    string_size: usize,
    guid_size: usize,
    blob_size: usize,
}

impl Tables {
    fn read(file: &[u8], stream: usize) -> Option<Self> {
        const WIDE_HEAPS: usize = 6;
        const PRESENT_TABLES: usize = 8;
        const ROW_COUNTS: usize = 24;
        let wide_heaps = *file.get(stream + WIDE_HEAPS)?;
        let present = u64::from_le_bytes(*file.get(stream + PRESENT_TABLES..)?.first_chunk()?);

        let mut row_counts = [0; TABLE_COUNT];
        let mut offset = stream + ROW_COUNTS;
        for table in (0..TABLE_COUNT).filter(|table| present >> table & 1 != 0) {
            row_counts[table] = u32_at(file, offset)?;
            offset += 4;
        }

        let heap_size = |bit: u8| if wide_heaps & bit == 0 { 2 } else { 4 };
        Some(Self {
            row_counts,
            first_row: offset,
            string_size: heap_size(1),
            guid_size: heap_size(2),
            blob_size: heap_size(4),
        })
    }

    fn rows(&self, table: MetadataTable) -> usize {
        self.row_counts[table as usize]
    }

    /// The size of a cell that refers to a row of one of these tables, and has bits of a tag to say which.
    fn index_size(&self, tables: &[MetadataTable], tag_bits: u32) -> usize {
        if tables.iter().all(|table| self.rows(*table) < 1 << (u16::BITS - tag_bits)) { 2 } else { 4 }
    }

    /// The sums are the columns of each table, in the standard's order.
    fn size_before_params(&self) -> usize {
        use MetadataTable::{AssemblyRef, Field, MethodDef, Module, Param, TypeDef, TypeRef, TypeSpec};
        let (string, guid, blob) = (self.string_size, self.guid_size, self.blob_size);
        let scope = self.index_size(&[Module, AssemblyRef, TypeRef], 2);
        let base_type = self.index_size(&[TypeDef, TypeRef, TypeSpec], 2);
        let row_of = |table| self.index_size(&[table], 0);

        self.rows(Module) * (2 + string + 3 * guid)
            + self.rows(TypeRef) * (scope + 2 * string)
            + self.rows(TypeDef) * (4 + 2 * string + base_type + row_of(Field) + row_of(MethodDef))
            + self.rows(Field) * (2 + string + blob)
            + self.rows(MethodDef) * (4 + 2 + 2 + string + blob + row_of(Param))
    }
}
