//! The files that the editor has open, whose texts take the place of the disk's.

use super::positions::{Encoding, Lines};
use super::uri::{path_of, uri_of};
use gen_lsp_types::{TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri};
use plait::languages::{PROVIDERS, SNAKE};
use plait::runtime::{Error, Result, Status, decode};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Document {
    /// As the editor spells it.
    pub uri: Uri,
    pub version: i32,
    pub text: String,
}

impl Document {
    pub fn apply(&mut self, change: Change, encoding: Encoding) {
        match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => self.text = whole.text,
            Change::TextDocumentContentChangePartial(part) => {
                let lines = Lines::new(&self.text, encoding);
                let (start, end) = (lines.offset(part.range.start), lines.offset(part.range.end));
                self.text.replace_range(start.min(end)..start.max(end), &part.text);
            }
        }
    }
}

/// By their paths. A script that is no file, or whose name does not say that it is Snake, has a relative one.
#[derive(Default)]
pub struct Documents(BTreeMap<PathBuf, Document>);

impl Documents {
    /// Gives its path.
    pub fn open(
        &mut self,
        TextDocumentItem { uri, language_id, version, text }: TextDocumentItem,
    ) -> PathBuf {
        let language = String::from(language_id);
        let path = path_of(&uri.0).filter(|path| is_script(path) || !language.starts_with("snake"));
        let path = path.unwrap_or_else(|| {
            let extension = if language == "snake-assembly" { "sasm" } else { "snk" };
            format!("{}.{extension}", uri.0).into()
        });
        self.0.insert(path.clone(), Document { uri, version, text });
        path
    }

    pub fn close(&mut self, path: &Path) {
        self.0.remove(path);
    }

    pub fn get(&self, path: &Path) -> Option<&Document> {
        self.0.get(path)
    }

    pub fn get_mut(&mut self, path: &Path) -> Option<&mut Document> {
        self.0.get_mut(path)
    }

    /// The paths and texts of those that are Snake.
    pub fn scripts(&self) -> impl Iterator<Item = (&Path, &str)> {
        let all = self.0.iter().map(|(path, document)| (path.as_path(), document.text.as_str()));
        all.filter(|(path, _)| is_script(path))
    }

    /// That of any file, whether or not it is open.
    pub fn path_of(&self, uri: &Uri) -> Option<PathBuf> {
        let open = self.0.iter().find(|(_, document)| document.uri == *uri);
        open.map(|(path, _)| path.clone()).or_else(|| path_of(&uri.0))
    }

    /// That of any file, whether or not it is open. A module that is only a copy inside a compiled file has none.
    pub fn uri_of(&self, path: &Path) -> Option<Uri> {
        self.get(path)
            .map(|document| document.uri.clone())
            .or_else(|| path.is_absolute().then(|| uri_of(path)))
    }

    /// The text of any file, as the runtime would decode it.
    pub fn read(&self, path: &Path) -> Result<String> {
        let name = path.to_string_lossy();
        if let Some(document) = self.get(path) {
            return decode(&name, document.text.as_bytes());
        }
        let unreadable =
            |cause| Error::new(Status::Io, format!("cannot read '{name}': {cause}")).at(&*name, 0, 0);
        decode(&name, &std::fs::read(path).map_err(unreadable)?)
    }
}

/// Whether it is Snake: source, assembly or bytecode.
pub fn is_script(path: &Path) -> bool {
    let mut extensions = PROVIDERS[SNAKE.index()].info.extensions();
    path.extension().is_some_and(|own| extensions.any(|known| own.eq_ignore_ascii_case(known)))
}
