//! Turns byte offsets into the lines and columns that people see.

use std::cell::Cell;

use super::Span;

/// Editors do not show this character at the start of a file, so it takes no column.
const BYTE_ORDER_MARK: char = '\u{feff}';
const BLOCK_BYTES: usize = u64::BITS as usize;

/// The offset at which a file's first line starts.
pub(super) fn start_of_text(text: &str) -> usize {
    text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len()
}

/// A stretch of one line. Lines and columns count from 1. Columns and lengths are in characters, so a tab, a Chinese
/// character and an emoji each count as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Underline {
    pub line: u32,
    pub column: u32,
    pub length: u32,
}

/// Where a text's lines and characters start. Only `\n` ends a line.
///
/// A look-up does not scan the line, so a minified file's one long line costs no more than short ones.
#[derive(Clone, Debug)]
pub struct LineIndex {
    line_starts: Vec<u32>,
    /// One for each [`BLOCK_BYTES`] of text. It is empty for ASCII, in which a byte is a character.
    blocks: Vec<CharacterBlock>,
    text_length: u32,
    /// The line that was found last. The compiler asks about each line many times in a row.
    last_line: Cell<u32>,
}

#[derive(Clone, Copy, Debug)]
struct CharacterBlock {
    characters_before: u32,
    /// Bit `n` is set if a character starts at byte `n` of the block.
    character_starts: u64,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let mut line_starts = vec![start_of_text(text) as u32];
        line_starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline as u32 + 1));

        let blocks = if text.is_ascii() { Vec::new() } else { character_blocks(text) };
        Self { line_starts, blocks, text_length: text.len() as u32, last_line: Cell::new(1) }
    }

    /// The line that holds the byte at `offset`.
    pub fn line_of(&self, offset: u32) -> u32 {
        if self.is_on_line(offset, self.last_line.get()) {
            return self.last_line.get();
        }

        let lines_begun = self.line_starts.partition_point(|&start| start <= offset);
        let line = lines_begun.max(1) as u32;
        self.last_line.set(line);
        line
    }

    /// Whether `line` holds the byte at `offset`. It takes no search.
    pub fn is_on_line(&self, offset: u32, line: u32) -> bool {
        let next_line_start = self.line_starts.get(line as usize);
        self.line_starts[line as usize - 1] <= offset && next_line_start.is_none_or(|&next| offset < next)
    }

    /// The part of a span that is on its first line. It is at least one character long, so that it can be seen.
    pub fn underline(&self, span: Span) -> Underline {
        let line = self.line_of(span.start);
        let line_start = self.line_starts[line as usize - 1];
        let line_end = match self.line_starts.get(line as usize) {
            Some(next_line_start) => next_line_start - 1,
            None => self.text_length,
        };

        let first = self.characters_before(span.start);
        let column = first.saturating_sub(self.characters_before(line_start)) + 1;
        let length = self.characters_before(span.end.min(line_end)) - first;
        Underline { line, column, length: length.max(1) }
    }

    fn characters_before(&self, offset: u32) -> u32 {
        let Some(block) = self.blocks.get(offset as usize / BLOCK_BYTES) else {
            return offset;
        };
        let earlier_bytes = (1 << (offset as usize % BLOCK_BYTES)) - 1;
        block.characters_before + (block.character_starts & earlier_bytes).count_ones()
    }
}

/// Covers every offset of the text, the one at its very end too.
fn character_blocks(text: &str) -> Vec<CharacterBlock> {
    let empty = CharacterBlock { characters_before: 0, character_starts: 0 };
    let mut blocks = vec![empty; text.len() / BLOCK_BYTES + 1];
    for (offset, _) in text.char_indices() {
        blocks[offset / BLOCK_BYTES].character_starts |= 1 << (offset % BLOCK_BYTES);
    }

    let mut characters = 0;
    for block in &mut blocks {
        block.characters_before = characters;
        characters += block.character_starts.count_ones();
    }
    blocks
}
