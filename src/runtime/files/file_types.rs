//! Which files are scripts, and in which language.

use crate::runtime::base::{Error, LanguageId, LanguageInfo, Result, Status};
use std::path::Path;
use std::sync::Arc;

/// These are far above any script that a person writes, or that a tool generates for one to read.
const MAX_TEXT_BYTES: u64 = 64 << 20;
pub(super) const MAX_BINARY_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct FileTypes {
    /// By `LanguageId`.
    languages: Arc<[LanguageInfo]>,
}

#[derive(Clone, Copy)]
pub struct FileType {
    pub language: LanguageId,
    pub is_text: bool,
}

impl FileTypes {
    pub fn new(languages: impl IntoIterator<Item = LanguageInfo>) -> Self {
        Self { languages: languages.into_iter().collect() }
    }

    pub fn languages(&self) -> impl Iterator<Item = (LanguageId, &LanguageInfo)> {
        (0..).map(LanguageId).zip(self.languages.iter())
    }

    pub fn info(&self, language: LanguageId) -> &LanguageInfo {
        &self.languages[language.index()]
    }

    /// The type of a file by its extension, in any case.
    pub fn of(&self, path: &Path) -> Option<FileType> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        let (language, info) =
            self.languages().find(|(_, info)| info.extensions().any(|known| known == extension))?;
        Some(FileType { language, is_text: info.text_extensions.contains(&extension.as_str()) })
    }

    pub(super) fn not_a_script(&self, path: &str) -> Error {
        let extensions = self.languages.iter().flat_map(LanguageInfo::extensions);
        let known: Vec<_> = extensions.map(|extension| format!(".{extension}")).collect();
        let message = format!("'{path}' is not a script: its name must end in one of {}", known.join(" "));
        Error::argument(message).at(path, 0, 0)
    }

    /// Whether this is where an IDE builds the project in its parent folder.
    pub(super) fn is_build_output(&self, folder: &Path) -> bool {
        let (Some(name), Some(parent)) = (folder.file_name(), folder.parent()) else { return false };
        let mut layouts = self.languages.iter().filter_map(|info| info.project);
        layouts.any(|layout| {
            layout.output_folders.iter().any(|output| name == *output)
                && has_file_with(parent, layout.extension)
        })
    }
}

fn has_file_with(folder: &Path, extension: &str) -> bool {
    let Ok(entries) = folder.read_dir() else { return false };
    entries.flatten().any(|entry| entry.path().extension().is_some_and(|found| found == extension))
}

pub(super) fn check_size(path: &str, size: u64, is_text: bool) -> Result<()> {
    let limit = if is_text { MAX_TEXT_BYTES } else { MAX_BINARY_BYTES };
    if size > limit {
        let message = format!("'{path}' is over the limit of {} MiB", limit >> 20);
        return Err(Error::new(Status::Io, message).at(path, 0, 0));
    }
    Ok(())
}

/// Whether a file or folder is hidden, or is what an editor or an archiver leaves beside the real one.
pub(super) fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '#', '~']) || name.ends_with('~') || name == "__MACOSX"
}
