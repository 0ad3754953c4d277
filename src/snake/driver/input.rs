//! The files that the front end is given.

use crate::snake::syntax::{Diagnostic, Dialect};

const MEBIBYTE: usize = 1 << 20;

/// The greatest size of one file. A million lines of source take about half of it.
pub const MAX_FILE_BYTES: usize = 64 * MEBIBYTE;

/// One file of a script.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What errors call it. For text, its extension says which kind: source, unless it is one of the other three.
    pub name: &'a str,
    pub content: InputContent<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum InputContent<'a> {
    /// Source or assembly, with `\n` or `\r\n` at the end of each line.
    Text(&'a str),
    /// An `.sbc` file.
    Bytecode(&'a [u8]),
}

impl<'a> Input<'a> {
    pub fn text(name: &'a str, text: &'a str) -> Self {
        Self { name, content: InputContent::Text(text) }
    }

    pub fn bytecode(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, content: InputContent::Bytecode(bytes) }
    }

    pub(super) fn as_text(&self) -> Option<&'a str> {
        match self.content {
            InputContent::Text(text) => Some(text),
            InputContent::Bytecode(_) => None,
        }
    }

    pub fn dialect(&self) -> Dialect {
        let extension =
            self.name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
        Dialect {
            assembly: matches!(extension.as_str(), "sasm" | "xasm"),
            ignore_case: matches!(extension.as_str(), "xss" | "xasm"),
        }
    }

    /// The errors of a compile that failed because of this file as a whole.
    pub(in crate::snake) fn error(&self, message: String) -> Vec<Diagnostic> {
        vec![Diagnostic::for_whole_file(self.name, message)]
    }

    pub(in crate::snake) fn check_size(&self) -> Result<(), Vec<Diagnostic>> {
        let size = match self.content {
            InputContent::Text(text) => text.len(),
            InputContent::Bytecode(bytes) => bytes.len(),
        };
        if size > MAX_FILE_BYTES {
            return Err(
                self.error(format!("the file is too large: the limit is {} MiB", MAX_FILE_BYTES / MEBIBYTE))
            );
        }
        Ok(())
    }
}
