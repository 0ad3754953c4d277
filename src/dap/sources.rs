//! The game names a file as the engine did when it loaded that, and the client by an absolute path.

use crate::runtime::{Content, Error, Files, Result};
use dapts::Source;
use std::path::{Component, Path, PathBuf};

/// A file as the client knows it.
#[derive(Clone, PartialEq)]
pub enum ClientFile {
    Path(PathBuf),
    /// One that is not on disk, whose text the client has asked the game for. This is the game's name for it.
    FromGame(String),
}

/// The game runs a copy of the scripts that the client edits.
pub struct Roots {
    pub client: PathBuf,
    pub game: PathBuf,
}

#[derive(Default)]
pub struct Sources {
    pub roots: Option<Roots>,
    /// The game's files that are not on disk. The client's reference to one is its position, from 1.
    from_game: Vec<String>,
}

impl Sources {
    pub fn client_file(&self, source: &Source) -> Result<ClientFile> {
        match (source.source_reference, &source.path) {
            (Some(reference @ 1..), _) => Ok(ClientFile::FromGame(self.referred_to(reference)?.to_owned())),
            (_, Some(path)) => Ok(ClientFile::Path(path.into())),
            _ => Err(Error::argument("a source needs a path or a reference")),
        }
    }

    fn referred_to(&self, reference: u32) -> Result<&str> {
        let file = (reference as usize).checked_sub(1).and_then(|index| self.from_game.get(index));
        file.map(String::as_str).ok_or_else(|| Error::not_found(format!("there is no source {reference}")))
    }

    pub fn is_same(&self, files: &Files, in_game: &str, in_client: &ClientFile) -> bool {
        let path = match in_client {
            ClientFile::FromGame(name) => return name == in_game,
            ClientFile::Path(path) => path,
        };
        // This is asked of every file that is loaded, and most need no look at the disk.
        let names = Path::new(in_game).file_name().zip(path.file_name());
        if !names.is_some_and(|(one, other)| one.eq_ignore_ascii_case(other)) {
            return false;
        }
        match self.on_disk(files, in_game) {
            Some(found) => {
                found.canonicalize().is_ok_and(|found| path.canonicalize().is_ok_and(|path| path == found))
            }
            // It has come from memory or from the engine's archive, where it has the end of its path as its name.
            None => {
                let parts =
                    Path::new(in_game).components().filter(|part| matches!(part, Component::Normal(_)));
                path.ends_with(PathBuf::from_iter(parts))
            }
        }
    }

    /// Where the client can open one of the game's files.
    fn on_disk(&self, files: &Files, in_game: &str) -> Option<PathBuf> {
        let location = match files.table.source_at(in_game) {
            Some(source) => files.table.location(source.id)?,
            None => PathBuf::from(in_game),
        };
        let location = std::path::absolute(location).ok()?;
        let original = self.roots.as_ref().and_then(|roots| {
            let below =
                location.canonicalize().ok()?.strip_prefix(roots.game.canonicalize().ok()?).ok()?.to_owned();
            Some(roots.client.join(below))
        });
        Some(original.unwrap_or(location)).filter(|path| path.is_file())
    }

    /// `known` is the client's own name for the file, if it has given one. It may lead through a link.
    pub fn describe(&mut self, files: &Files, in_game: &str, known: Option<&ClientFile>) -> Source {
        let name = Path::new(in_game).file_name().map(|name| name.to_string_lossy().into_owned());
        let path = match known {
            Some(ClientFile::Path(path)) => Some(path.clone()),
            _ => self.on_disk(files, in_game),
        };
        if let Some(path) = path {
            return Source { name, path: Some(path.to_string_lossy().into_owned()), ..Default::default() };
        }

        let index = self.from_game.iter().position(|file| file == in_game).unwrap_or_else(|| {
            self.from_game.push(in_game.to_owned());
            self.from_game.len() - 1
        });
        Source {
            name,
            path: Some(in_game.to_owned()),
            source_reference: Some(index as u32 + 1),
            ..Default::default()
        }
    }

    pub fn text(&self, files: &Files, reference: u32) -> Result<String> {
        let file = self.referred_to(reference)?;
        match files.table.source_at(file).map(|source| source.content.clone()) {
            Some(Content::Text(text)) => Ok(text),
            _ => Err(Error::not_found(format!("the game does not have the source of '{file}'"))),
        }
    }
}
