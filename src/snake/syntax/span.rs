//! Ranges of bytes in a file's text.

/// The bytes from `start` up to, but without, `end`. Both lie on character boundaries.
///
/// A span may cover several lines. An empty one marks a place where something is missing. The driver refuses files
/// that are too large for 32-bit offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn empty_at(offset: u32) -> Self {
        Self { start: offset, end: offset }
    }

    /// From the start of this span to the end of `last`.
    pub fn through(self, last: Span) -> Self {
        Self { start: self.start, end: last.end }
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    /// Whether an editor's caret at `offset` is inside the span or at one of its ends.
    pub fn touches(self, offset: u32) -> bool {
        self.contains(Self::empty_at(offset))
    }

    /// The part of a file's text that the span covers.
    pub fn text(self, file_text: &str) -> &str {
        &file_text[self.start as usize..self.end as usize]
    }
}
