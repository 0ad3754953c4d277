//! `plait.json`, which tells `plait lsp` where the scripts and the engine's declarations are.

use super::contents::NewFile;
use super::io_error;
use crate::read_text;
use crate::settings::{NEWEST_VERSION, PROJECT_FILE, Settings};
use plait::runtime::{Result, Runtime};
use serde_json::json;
use std::path::{Path, PathBuf};

pub fn new(api: Option<&str>) -> NewFile {
    let mut project = json!({ "version": NEWEST_VERSION, "scripts": ["."] });
    if let Some(api) = api {
        project["api"] = api.into();
    }
    NewFile::of_user(PROJECT_FILE, &format!("{project:#}\n"))
}

/// The declaration file that the folder's project file names, if it has one that does.
pub fn read_api(rt: &Runtime, folder: &Path) -> Result<Option<PathBuf>> {
    let path = folder.join(PROJECT_FILE);
    if !path.exists() {
        return Ok(None);
    }
    Ok(Settings::of_file(&path, &read_text(rt, &path)?)?.api)
}

/// A file's path as seen from a folder, so that a project can be moved whole. Both exist.
pub fn path_from(folder: &Path, file: &Path) -> Result<String> {
    let real = |path: &Path| path.canonicalize().map_err(|cause| io_error("find", path, cause));
    let (folder, file) = (real(folder)?, real(file)?);
    let Some((steps_up, below)) = folder
        .ancestors()
        .enumerate()
        .find_map(|(steps, above)| Some((steps, file.strip_prefix(above).ok()?)))
    else {
        // It is on another drive.
        return Ok(file.to_string_lossy().into_owned());
    };
    let names = below.iter().map(|name| name.to_string_lossy());
    Ok(Vec::from_iter(std::iter::repeat_n("..".into(), steps_up).chain(names)).join("/"))
}
