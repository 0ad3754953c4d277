//! A file as a language gets it.

use super::file_types::{FileTypes, check_size};
use super::text::decode;
use crate::runtime::base::{LanguageId, Result, SourceId};
use std::path::Path;

/// One version of a file.
#[derive(Clone, Debug)]
pub struct Source {
    pub id: SourceId,
    pub language: LanguageId,
    /// As the engine named it: for errors, and for reading its neighbours. It need not be on disk.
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
    pub(super) fn new(
        types: &FileTypes,
        id: SourceId,
        path: String,
        name: String,
        bytes: Vec<u8>,
    ) -> Result<Self> {
        let file_type = types.of(Path::new(&path)).ok_or_else(|| types.not_a_script(&path))?;
        check_size(&path, bytes.len() as u64, file_type.is_text)?;
        let content =
            if file_type.is_text { Content::Text(decode(&path, &bytes)?) } else { Content::Binary(bytes) };
        let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        Ok(Self { id, language: file_type.language, path, name, extension, content, is_entry: false })
    }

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
