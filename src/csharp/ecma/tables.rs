//! Metadata: the tables, the heaps that they point into, and their binary form.

use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Table {
    Module = 0x00,
    TypeRef = 0x01,
    TypeDef = 0x02,
    Field = 0x04,
    Method = 0x06,
    Param = 0x08,
    MemberRef = 0x0a,
    Constant = 0x0b,
    CustomAttribute = 0x0c,
    StandAloneSig = 0x11,
    PropertyMap = 0x15,
    Property = 0x17,
    MethodSemantics = 0x18,
    TypeSpec = 0x1b,
    Assembly = 0x20,
    AssemblyRef = 0x23,
    NestedClass = 0x29,
}

/// A row of a table, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub(super) table: Table,
    pub(super) row: u32,
}

impl Token {
    pub(super) fn encode(self) -> u32 {
        (self.table as u32) << 24 | self.row
    }
}

/// A kind of column that may point into several tables: the width of its tag, and each table's tag.
pub struct Choice(u32, &'static [(Table, u32)]);

pub const TYPE: Choice = Choice(2, &[(Table::TypeDef, 0), (Table::TypeRef, 1), (Table::TypeSpec, 2)]);
pub const SCOPE: Choice = Choice(2, &[(Table::Module, 0), (Table::AssemblyRef, 2), (Table::TypeRef, 3)]);
pub const CONSTANT_OWNER: Choice = Choice(2, &[(Table::Field, 0), (Table::Param, 1), (Table::Property, 2)]);
pub const ACCESSOR_OWNER: Choice = Choice(1, &[(Table::Property, 1)]);
pub const CONSTRUCTOR: Choice = Choice(3, &[(Table::Method, 2), (Table::MemberRef, 3)]);
pub const MEMBER_OWNER: Choice =
    Choice(3, &[(Table::TypeDef, 0), (Table::TypeRef, 1), (Table::Method, 3), (Table::TypeSpec, 4)]);
pub const ATTRIBUTE_OWNER: Choice = Choice(
    5,
    &[
        (Table::Method, 0),
        (Table::Field, 1),
        (Table::TypeRef, 2),
        (Table::TypeDef, 3),
        (Table::Param, 4),
        (Table::MemberRef, 6),
        (Table::Property, 9),
        (Table::StandAloneSig, 11),
        (Table::TypeSpec, 13),
        (Table::Assembly, 14),
    ],
);

impl Choice {
    pub fn encode(&self, token: Token) -> u32 {
        let (_, tag) =
            self.1.iter().find(|(table, _)| *table == token.table).expect("a table of this choice");
        token.row << self.0 | tag
    }
}

#[derive(Clone, Copy)]
pub enum Cell {
    Short(u16),
    /// A number, or an offset into a heap: heaps are always declared wide.
    Long(u32),
    Row(Token),
    Coded(&'static Choice, Option<Token>),
}

#[derive(Default)]
pub struct Metadata {
    tables: BTreeMap<Table, Vec<Vec<Cell>>>,
    names: Heap,
    blobs: Heap,
}

struct Heap {
    bytes: Vec<u8>,
    known: HashMap<Vec<u8>, u32>,
}

impl Default for Heap {
    fn default() -> Self {
        Heap { bytes: vec![0], known: HashMap::from([(vec![0], 0)]) }
    }
}

impl Heap {
    fn add(&mut self, entry: Vec<u8>) -> Cell {
        Cell::Long(*self.known.entry(entry).or_insert_with_key(|entry| {
            self.bytes.extend(entry);
            (self.bytes.len() - entry.len()) as u32
        }))
    }
}

/// Appends a number in the format's variable width.
pub fn compress(out: &mut Vec<u8>, number: u32) {
    match number {
        0..0x80 => out.push(number as u8),
        0x80..0x4000 => out.extend((number as u16 | 0x8000).to_be_bytes()),
        _ => out.extend((number | 0xc000_0000).to_be_bytes()),
    }
}

pub fn align(out: &mut Vec<u8>, to: usize) {
    out.resize(out.len().next_multiple_of(to), 0);
}

impl Metadata {
    pub fn name(&mut self, name: &str) -> Cell {
        self.names.add([name.as_bytes(), &[0]].concat())
    }

    pub fn blob(&mut self, bytes: &[u8]) -> Cell {
        let mut entry = Vec::new();
        compress(&mut entry, bytes.len() as u32);
        entry.extend(bytes);
        self.blobs.add(entry)
    }

    /// The token that the next row of `table` will have.
    pub fn next(&self, table: Table) -> Token {
        Token { table, row: self.count(table) + 1 }
    }

    pub fn add(&mut self, table: Table, row: &[Cell]) -> Token {
        let token = self.next(table);
        self.tables.entry(table).or_default().push(row.to_vec());
        token
    }

    fn count(&self, table: Table) -> u32 {
        self.tables.get(&table).map_or(0, |rows| rows.len() as u32)
    }

    /// A cell's number, and whether it takes four bytes.
    fn measure(&self, cell: Cell) -> (u32, bool) {
        match cell {
            Cell::Short(number) => (number.into(), false),
            Cell::Long(number) => (number, true),
            Cell::Row(token) => (token.row, self.count(token.table) > 0xffff),
            Cell::Coded(choice, token) => (
                token.map_or(0, |token| choice.encode(token)),
                choice.1.iter().any(|(table, _)| self.count(*table) >= 1 << (16 - choice.0)),
            ),
        }
    }

    /// The column by which the format wants `table` sorted.
    fn sort_column(table: Table) -> Option<usize> {
        match table {
            Table::CustomAttribute | Table::NestedClass => Some(0),
            Table::Constant => Some(1),
            Table::MethodSemantics => Some(2),
            _ => None,
        }
    }

    fn table_stream(&self) -> Vec<u8> {
        const SORTED_TABLES: u64 = 0x0000_1600_3301_fa00;
        let mut out = vec![0, 0, 0, 0, 2, 0, 7, 1];
        out.extend(self.tables.keys().map(|table| 1u64 << *table as u32).sum::<u64>().to_le_bytes());
        out.extend(SORTED_TABLES.to_le_bytes());
        out.extend(self.tables.values().flat_map(|rows| (rows.len() as u32).to_le_bytes()));
        for (table, rows) in &self.tables {
            let mut rows: Vec<_> = rows.iter().collect();
            if let Some(column) = Self::sort_column(*table) {
                rows.sort_by_key(|row| self.measure(row[column]).0);
            }
            for cell in rows.into_iter().flatten() {
                let (number, wide) = self.measure(*cell);
                out.extend(&number.to_le_bytes()[..if wide { 4 } else { 2 }]);
            }
        }
        // Readers may fetch a whole word at the last cell.
        out.extend([0; 4]);
        out
    }

    /// The metadata root and its streams. `module_id` tells this module from every other.
    pub fn finish(self, module_id: [u8; 16]) -> Vec<u8> {
        let mut streams = [
            ("#~", self.table_stream()),
            ("#Strings", self.names.bytes),
            ("#US", vec![0]),
            ("#GUID", module_id.to_vec()),
            ("#Blob", self.blobs.bytes),
        ];
        let mut out = b"BSJB\x01\0\x01\0\0\0\0\0\x0c\0\0\0v4.0.30319\0\0\0\0\x05\0".to_vec();
        let headers: usize = streams.iter().map(|(name, _)| 8 + (name.len() + 1).next_multiple_of(4)).sum();
        let mut offset = out.len() + headers;
        for (name, bytes) in &mut streams {
            align(bytes, 4);
            out.extend((offset as u32).to_le_bytes());
            out.extend((bytes.len() as u32).to_le_bytes());
            out.extend(name.bytes().chain([0]));
            align(&mut out, 4);
            offset += bytes.len();
        }
        out.extend(streams.iter().flat_map(|(_, bytes)| bytes));
        out
    }
}
