//! `plait.json`, which tells `plait lsp` where the scripts and the engine's declarations are.

use super::contents::NewFile;
use super::io_error;
use crate::read_text;
use plait::runtime::{Error, Result, Runtime};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub const NAME: &str = "plait.json";

pub fn new(api: Option<&str>) -> NewFile {
    let mut project = json!({ "scripts": ["."] });
    if let Some(api) = api {
        project["api"] = api.into();
    }
    NewFile::of_user(NAME, &format!("{project:#}\n"))
}

/// The declaration file that the folder's project file names, if it has one that does.
pub fn read_api(rt: &Runtime, folder: &Path) -> Result<Option<PathBuf>> {
    let path = folder.join(NAME);
    if !path.exists() {
        return Ok(None);
    }
    let refusal =
        |cause: String, line: usize| Error::argument(cause).at(path.to_string_lossy(), line as u32, 0);
    let project: Value = serde_json::from_str(&read_text(rt, &path)?)
        .map_err(|cause| refusal(format!("this is not JSON: {cause}"), cause.line()))?;
    match &project["api"] {
        Value::Null => Ok(None),
        Value::String(api) => Ok((!api.is_empty()).then(|| folder.join(api))),
        other => Err(refusal(format!("\"api\" is the path of a declaration file, not {other}"), 0)),
    }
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
