//! Gathers the rows of the tables and the heaps that they point into, and writes them in their binary form.

use super::PutBytes;
use super::tables::{MetadataTable, MetadataToken, TableCell};
use std::collections::{BTreeMap, HashMap};

/// Every stream, and every name of one, is padded to a multiple of this.
const ALIGNMENT: usize = 4;

#[derive(Default)]
pub struct MetadataBuilder {
    tables: BTreeMap<MetadataTable, Vec<Vec<TableCell>>>,
    strings: MetadataHeap,
    blobs: MetadataHeap,
    /// The string literals of code.
    user_strings: MetadataHeap,
}

/// Byte strings one after another, each stored once.
struct MetadataHeap {
    bytes: Vec<u8>,
    offsets: HashMap<Vec<u8>, u32>,
}

impl Default for MetadataHeap {
    /// Every heap begins with its empty entry, which is one zero.
    fn default() -> Self {
        Self { bytes: vec![0], offsets: HashMap::from([(vec![0], 0)]) }
    }
}

impl MetadataHeap {
    fn add(&mut self, entry: Vec<u8>) -> TableCell {
        if let Some(offset) = self.offsets.get(&entry) {
            return TableCell::Long(*offset);
        }
        let offset = self.bytes.len() as u32;
        self.bytes.extend(&entry);
        self.offsets.insert(entry, offset);
        TableCell::Long(offset)
    }
}

impl MetadataBuilder {
    pub fn add_string(&mut self, text: &str) -> TableCell {
        self.strings.add([text.as_bytes(), b"\0"].concat())
    }

    pub fn add_blob(&mut self, bytes: &[u8]) -> TableCell {
        let mut entry = Vec::new();
        entry.put_compressed(bytes.len() as u32);
        entry.extend(bytes);
        self.blobs.add(entry)
    }

    /// Gives the operand of an `ldstr`.
    pub fn add_user_string(&mut self, text: &str) -> u32 {
        const USER_STRING: u32 = 0x70 << 24;
        let mut units: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        // A last byte says whether the text needs more than 8-bit handling.
        units.push(u8::from(!text.is_ascii()));

        let mut entry = Vec::new();
        entry.put_compressed(units.len() as u32);
        entry.extend(units);
        USER_STRING | number_of(self.user_strings.add(entry))
    }

    pub fn add_row(&mut self, table: MetadataTable, row: &[TableCell]) -> MetadataToken {
        let token = self.next_row(table);
        self.tables.entry(table).or_default().push(row.to_vec());
        token
    }

    /// The token that the next row of `table` will have.
    pub fn next_row(&self, table: MetadataTable) -> MetadataToken {
        MetadataToken { table, row: self.row_count(table) + 1 }
    }

    fn row_count(&self, table: MetadataTable) -> u32 {
        self.tables.get(&table).map_or(0, |rows| rows.len() as u32)
    }

    /// Whether a cell takes four bytes and not two. One that refers to rows does if there are too many of those.
    fn is_wide(&self, cell: TableCell) -> bool {
        let overflows = |table: MetadataTable, bits: u32| self.row_count(table) >= 1 << bits;
        match cell {
            TableCell::Short(_) => false,
            TableCell::Long(_) => true,
            TableCell::Row(token) => overflows(token.table, u16::BITS),
            TableCell::Coded(index, _) => {
                index.tags.iter().any(|(table, _)| overflows(*table, u16::BITS - index.tag_bits))
            }
        }
    }

    fn table_stream(&self) -> Vec<u8> {
        const SCHEMA_VERSION: [u8; 2] = [2, 0];
        const ALL_HEAPS_WIDE: u8 = 0x7;
        /// One bit for each table that the standard wants sorted.
        const SORTED_TABLES: u64 = 0x0000_1600_3301_fa00;
        let present_tables = self.tables.keys().map(|table| 1u64 << *table as u32).sum();

        let mut out = Vec::new();
        out.put_u32(0); // reserved
        out.extend(SCHEMA_VERSION);
        out.push(ALL_HEAPS_WIDE);
        out.push(1); // reserved
        out.put_u64(present_tables);
        out.put_u64(SORTED_TABLES);
        for rows in self.tables.values() {
            out.put_u32(rows.len() as u32);
        }

        for (table, rows) in &self.tables {
            self.write_rows(&mut out, *table, rows);
        }
        // Readers may fetch a whole word at the last cell.
        out.put_u32(0);
        out
    }

    fn write_rows(&self, out: &mut Vec<u8>, table: MetadataTable, rows: &[Vec<TableCell>]) {
        let mut rows: Vec<_> = rows.iter().collect();
        if let Some(column) = table.sort_column() {
            rows.sort_by_key(|row| number_of(row[column]));
        }
        for &cell in rows.into_iter().flatten() {
            if self.is_wide(cell) {
                out.put_u32(number_of(cell));
            } else {
                out.put_u16(number_of(cell) as u16);
            }
        }
    }

    /// The metadata root and its streams. `module_id` tells this module from every other.
    pub fn finish(self, module_id: [u8; 16]) -> Vec<u8> {
        let mut streams = [
            ("#~", self.table_stream()),
            ("#Strings", self.strings.bytes),
            ("#US", self.user_strings.bytes),
            ("#GUID", module_id.to_vec()),
            ("#Blob", self.blobs.bytes),
        ];
        for (_, bytes) in &mut streams {
            bytes.align(ALIGNMENT);
        }

        let mut out = root_header(streams.len());
        let headers_size: usize = streams.iter().map(|(name, _)| stream_header(name, 0, 0).len()).sum();
        let mut offset = out.len() + headers_size;
        for (name, bytes) in &streams {
            out.extend(stream_header(name, offset, bytes.len()));
            offset += bytes.len();
        }
        for (_, bytes) in &streams {
            out.extend(bytes);
        }
        out
    }
}

fn number_of(cell: TableCell) -> u32 {
    match cell {
        TableCell::Short(number) => number.into(),
        TableCell::Long(number) => number,
        TableCell::Row(token) => token.row,
        TableCell::Coded(index, token) => token.map_or(0, |token| index.encode(token)),
    }
}

fn root_header(stream_count: usize) -> Vec<u8> {
    const RUNTIME_VERSION: &[u8] = b"v4.0.30319\0\0";
    let mut out = b"BSJB".to_vec();
    out.put_u16(1); // the major version
    out.put_u16(1); // the minor version
    out.put_u32(0); // reserved
    out.put_u32(RUNTIME_VERSION.len() as u32);
    out.extend(RUNTIME_VERSION);
    out.put_u16(0); // flags
    out.put_u16(stream_count as u16);
    out
}

fn stream_header(name: &str, offset: usize, size: usize) -> Vec<u8> {
    let mut out = Vec::new();
    out.put_u32(offset as u32);
    out.put_u32(size as u32);
    out.extend(name.as_bytes());
    out.push(0);
    out.align(ALIGNMENT);
    out
}
