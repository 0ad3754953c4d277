//! A file as a language gets it.

use crate::runtime::LanguageId;

/// The same for every version of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceId(pub u32);

#[derive(Clone, Debug)]
pub struct Source {
    pub id: SourceId,
    pub language: LanguageId,
    /// As the engine named it: for errors, and for `Runtime::read_file` of its neighbours. It need not be on disk.
    pub path: String,
    /// Its path below the loaded folder, with `/` and no extension: `ai/Guard`.
    pub name: String,
    /// In lower case, with no dot.
    pub extension: String,
    pub content: Content,
    /// Named to `plait run` as a program: its top-level code is the entry point, and does not run at load.
    pub is_entry: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// With no BOM, `\n` for every line end, and a shebang line left empty.
    Text(String),
    Binary(Vec<u8>),
}

impl Source {
    /// Empty for a binary file.
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Text(text) => text,
            Content::Binary(_) => "",
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.content {
            Content::Text(text) => text.as_bytes(),
            Content::Binary(bytes) => bytes,
        }
    }
}
