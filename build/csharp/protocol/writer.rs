//! Writes the constants, enums and structs of one C# file.

use super::description::{DescribedConstant, DescribedEnum, DescribedStruct};
use super::names::{TypeTranslator, pascal_case};

pub const INLINE: &str = "[MethodImpl(MethodImplOptions.AggressiveInlining)]";

pub struct ProtocolWriter {
    text: String,
    depth: usize,
    pub types: TypeTranslator,
}

impl ProtocolWriter {
    pub fn new(namespace: &str) -> Self {
        let mut writer = Self { text: String::new(), depth: 0, types: TypeTranslator::new() };
        writer.line("// Written by build/csharp/protocol, from src/csharp/protocol/description.");
        writer.line("using System;");
        writer.line("using System.Runtime.CompilerServices;");
        writer.open(&format!("namespace {namespace}"));
        writer
    }

    pub fn finish(mut self) -> String {
        for (name, item) in std::mem::take(&mut self.types.slices) {
            self.slice(&name, &item);
        }
        self.close();
        self.text
    }

    pub fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    /// Begins a block, which [`Self::close`] ends.
    pub fn open(&mut self, head: &str) {
        self.line(head);
        self.line("{");
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    pub fn comment(&mut self, doc: &[&str]) {
        for line in doc {
            self.line(&format!("//{line}"));
        }
    }

    pub fn constants(&mut self, constants: &[DescribedConstant]) {
        self.open("static class Protocol");
        for constant in constants {
            let ty = self.types.translate(constant.ty);
            self.line(&format!("internal const {ty} {} = {};", pascal_case(constant.name), constant.value));
        }
        self.close();
    }

    pub fn enums(&mut self, enums: &[DescribedEnum]) {
        for described in enums {
            self.open(&format!("enum {}", described.name));
            for member in &described.members {
                self.line(&format!("{member},"));
            }
            self.close();
        }
    }

    pub fn records(&mut self, records: &[DescribedStruct]) {
        for record in records {
            let name = self.types.translate(record.name);
            self.structure(&name, record);
        }
    }

    /// A C# struct that holds no references is laid out as C would, with one byte for a `bool`.
    pub fn structure(&mut self, name: &str, described: &DescribedStruct) {
        self.comment(described.doc);
        self.open(&format!("unsafe struct {name}"));
        for field in &described.fields {
            let ty = self.types.translate(field.ty);
            self.comment(field.doc);
            self.line(&format!("internal {ty} {};", pascal_case(field.name)));
        }
        self.close();
    }

    /// The C# side of `SharedSlice`.
    fn slice(&mut self, name: &str, item: &str) {
        self.open(&format!("unsafe struct {name}"));
        self.line(&format!("internal {item}* Start;"));
        self.line("internal long Length;");
        self.line(INLINE);
        self.open(&format!("internal {name}({item}* start, long length)"));
        self.line("Start = start;");
        self.line("Length = length;");
        self.close();
        self.close();
    }
}
