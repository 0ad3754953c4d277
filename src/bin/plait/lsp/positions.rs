//! Converts between offsets in a text and the protocol's positions.

use gen_lsp_types::{Position, PositionEncodingKind, Range};
use plait::snake::syntax::Span;

/// What a column counts.
#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "utf-8" => Some(Self::Utf8),
            "utf-16" => Some(Self::Utf16),
            "utf-32" => Some(Self::Utf32),
            _ => None,
        }
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width_of(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }

    pub fn length_of(self, text: &str) -> u32 {
        let length =
            if text.is_ascii() { text.len() } else { text.chars().map(|it| self.width_of(it)).sum() };
        length as u32
    }

    /// The offset of a column in a line. One past the end is at the end, and one inside a character is at its start.
    fn offset_in(self, line: &str, column: u32) -> usize {
        let mut columns = 0;
        let is_past = |&(_, character): &(usize, char)| {
            columns += self.width_of(character);
            columns > column as usize
        };
        line.char_indices().find(is_past).map_or(line.len(), |(offset, _)| offset)
    }
}

/// The lines of a text. Each of `\n`, `\r\n` and `\r` ends one.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    encoding: Encoding,
    /// The columns that the editor's first line has before this text's.
    indent_of_first: u32,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Self {
        let bytes = text.as_bytes();
        let ends =
            memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&end| !bytes[end..].starts_with(b"\r\n"));
        let starts = [0].into_iter().chain(ends.map(|end| end + 1)).collect();
        Self { text, starts, encoding, indent_of_first: 0 }
    }

    /// For a text that has lost the byte order mark which the editor's has.
    pub fn after_marks_of(self, editors_text: &str) -> Self {
        let marks = &editors_text[..editors_text.len() - editors_text.trim_start_matches('\u{feff}').len()];
        Self { indent_of_first: self.encoding.length_of(marks), ..self }
    }

    /// Where a line starts, and its text without its end. One past the last is empty.
    fn line(&self, line: u32) -> (usize, &'a str) {
        let start_of = |line: usize| self.starts.get(line).copied().unwrap_or(self.text.len());
        let (start, end) = (start_of(line as usize), start_of(line as usize + 1));
        (start, self.text[start..end].trim_end_matches(['\n', '\r']))
    }

    fn indent_of(&self, line: u32) -> u32 {
        if line == 0 { self.indent_of_first } else { 0 }
    }

    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let (start, text) = self.line(line);
        start + self.encoding.offset_in(text, character.saturating_sub(self.indent_of(line)))
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = &self.text[self.starts[line]..offset];
        Position::new(line as u32, self.indent_of(line as u32) + self.encoding.length_of(before))
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start as usize), self.position(span.end as usize))
    }

    /// What an error marks, whose line and column count from 1, and in characters. With no column, it is the whole line.
    pub fn range_of_error(&self, line: u32, column: u32, length: u32) -> Range {
        let (start, text) = self.line(line.saturating_sub(1));
        let offset_of = |characters| start + Encoding::Utf32.offset_in(text, characters);
        self.range(match column.checked_sub(1) {
            Some(first) => Span::new(offset_of(first), offset_of(first.saturating_add(length.max(1)))),
            None => Span::new(start, start + text.len()),
        })
    }
}
