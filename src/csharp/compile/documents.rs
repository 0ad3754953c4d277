//! The three names of a source: the stand-in that the compiler sees, the full path that goes into symbols and
//! `[CallerFilePath]`, and the engine's own path for it, which errors have.

use crate::runtime::{Source, decode};
use std::path::PathBuf;
use std::sync::Arc;

/// The compiler sees each source under this name and a number, so that no path of the user's is ever an argument.
/// The weaver knows it too.
const STEM: &str = "plait-source-";

pub(super) struct Document {
    pub source: Arc<Source>,
    /// A debugger or a script can open this from any working directory. A source from memory has only its name.
    pub full_path: String,
    is_on_disk: bool,
}

impl Document {
    pub fn new(source: &Arc<Source>, location: Option<PathBuf>) -> Self {
        // A file that only the engine's own reader knows is nowhere on the disk.
        let on_disk = location.filter(|location| location.is_file());
        let full_path = on_disk.and_then(|location| location.into_os_string().into_string().ok());
        let is_on_disk = full_path.is_some();
        Self {
            source: source.clone(),
            full_path: full_path.unwrap_or_else(|| source.path.clone()),
            is_on_disk,
        }
    }

    /// The SHA-256 by which a debugger tells that a file is the one that was compiled. It is of the bytes on disk, from
    /// which the source's text differs in its BOM, its line ends or its encoding. If the file has been edited since it
    /// was read, it is of that text, so that the debugger sees the difference.
    pub fn checksum(&self) -> [u8; 32] {
        let is_compiled =
            |bytes: &Vec<u8>| decode(&self.full_path, bytes).is_ok_and(|text| text == self.source.text());
        let on_disk = if self.is_on_disk { std::fs::read(&self.full_path).ok() } else { None };
        hmac_sha256::Hash::hash(on_disk.filter(is_compiled).as_deref().unwrap_or(self.source.bytes()))
    }
}

pub(super) fn stand_in_name(position: usize) -> String {
    format!("{STEM}{position}.cs")
}

/// Replaces each stand-in in `text`, and the folder before it, with the source's own path.
pub fn restore_paths(text: &str, paths: &[impl AsRef<str>]) -> String {
    let mut restored = String::new();
    let mut rest = text;
    while let Some((before, position, after)) = split_at_stand_in(rest)
        && let Some(path) = paths.get(position)
    {
        restored += without_trailing_folder(before);
        restored += path.as_ref();
        rest = after;
    }
    restored + rest
}

/// Finds the first stand-in. Gives the text before it, its source's position, and the text after it.
pub(super) fn split_at_stand_in(text: &str) -> Option<(&str, usize, &str)> {
    let (before, rest) = text.split_once(STEM)?;
    let (number, after) = rest.split_once(".cs")?;
    Some((before, number.parse().ok()?, after))
}

fn without_trailing_folder(text: &str) -> &str {
    /// In a message or a traceback, a path comes after one of these.
    const BEFORE_PATH: [char; 4] = ['(', '\n', '\'', '`'];
    if !text.ends_with(['/', '\\']) {
        return text;
    }
    text.rfind(BEFORE_PATH).map_or("", |index| &text[..=index])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_traceback_loses_the_temporary_folder() {
        let paths = ["Door.cs"];
        assert_eq!(restore_paths("Door.Open (/tmp/x/plait-source-0.cs:3)", &paths), "Door.Open (Door.cs:3)");
        assert_eq!(restore_paths("/tmp/x/plait-source-0.cs", &paths), "Door.cs");
    }
}
