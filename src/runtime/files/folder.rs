//! The folders that the engine has loaded from, and the names of the files in them.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Folder {
    /// As the engine named it.
    pub path: PathBuf,
    /// Where it is, even if the engine changes its working directory. Links stay in this, so it follows one that is
    /// pointed somewhere else.
    pub location: PathBuf,
    /// The one name that it had when it was loaded, however it was spelt.
    pub identity: PathBuf,
    /// Whether all of it is loaded. If not, some file in it is, and only modules are looked for here.
    pub is_whole: bool,
}

/// A file by its folder and its path below that, from which all its names follow.
#[derive(Clone)]
pub(super) struct Place {
    pub folder: Arc<Folder>,
    pub relative: PathBuf,
}

impl Folder {
    pub fn place_of(self: &Arc<Self>, relative: impl Into<PathBuf>) -> Place {
        Place { folder: self.clone(), relative: relative.into() }
    }

    /// The place of a path that leads into this folder, by any of the folder's names. The path is normalized.
    pub fn place_at(self: &Arc<Self>, path: &Path) -> Option<Place> {
        let names = [&normalized(&self.path), &self.location, &self.identity];
        let mut below = names.into_iter().filter_map(|name| path.strip_prefix(name).ok());
        below.find(|relative| leads_down(relative)).map(|relative| self.place_of(relative))
    }
}

impl Place {
    pub fn location(&self) -> PathBuf {
        self.folder.location.join(&self.relative)
    }

    /// What makes two loads the same file.
    pub fn identity(&self) -> PathBuf {
        self.folder.identity.join(&self.relative)
    }

    /// `Source::path`.
    pub fn path(&self) -> String {
        self.folder.path.join(&self.relative).to_string_lossy().into_owned()
    }

    /// `Source::name`.
    pub fn script_name(&self) -> String {
        script_name(&self.relative)
    }
}

pub(super) fn script_name(relative: &Path) -> String {
    with_slashes(&relative.with_extension(""))
}

/// Scripts' names have `/` on every system, and so do the paths that the engine's reader gets.
pub(super) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Takes `.` and `..` out of a path, as far as its text allows.
pub(super) fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            _ => result.push(part),
        }
    }
    result
}

/// Whether a path stays inside any folder that it is joined to.
pub(super) fn leads_down(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}
