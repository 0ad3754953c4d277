//! Reads `plait.json`, which says where a project's scripts and its engine's declarations are.

use plait::runtime::{Error, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const PROJECT_FILE: &str = "plait.json";

/// A file with no version has the first.
pub const NEWEST_VERSION: u64 = 1;

/// What that file says. An editor may say the same in its `initializationOptions`.
#[derive(Clone, Default)]
pub struct Settings {
    pub api: Option<PathBuf>,
    #[cfg_attr(not(feature = "snake"), allow(dead_code, reason = "only the language server needs them"))]
    pub scripts: Vec<PathBuf>,
}

impl Settings {
    pub fn of_file(file: &Path, text: &str) -> Result<Self> {
        let name = file.to_string_lossy();
        let json = serde_json::from_str(text).map_err(|cause| {
            Error::argument(format!("this is not JSON: {cause}")).at(&*name, cause.line() as u32, 0)
        })?;
        Self::from_json(&json, file.parent().unwrap_or(file)).map_err(|error| error.at(&*name, 0, 0))
    }

    /// Its paths start from `folder`.
    pub fn from_json(json: &Value, folder: &Path) -> Result<Self> {
        // An editor that is set up in Lua sends an empty table as a list.
        if !json.is_object() && !json.is_null() && *json != Value::Array(Vec::new()) {
            return Err(Error::argument("the settings must be an object, with \"api\" or \"scripts\""));
        }
        check_version(&json["version"])?;

        let path_in = |value: &Value, rule: &str| match value {
            Value::Null => Ok(None),
            Value::String(path) => Ok((!path.is_empty()).then(|| folder.join(path))),
            _ => Err(Error::argument(format!("{rule}, not {value}"))),
        };
        let api = path_in(&json["api"], "\"api\" is the path of a declaration file")?;
        let listed = json["scripts"].as_array().map_or(std::slice::from_ref(&json["scripts"]), Vec::as_slice);
        let mut scripts = Vec::new();
        for value in listed {
            scripts.extend(path_in(value, "\"scripts\" has the paths of folders")?);
        }
        Ok(Self { api, scripts })
    }
}

fn check_version(version: &Value) -> Result<()> {
    let cause = match version.as_u64() {
        None if version.is_null() => return Ok(()),
        Some(1..=NEWEST_VERSION) => return Ok(()),
        Some(newer) if newer > NEWEST_VERSION => {
            format!("the file has version {version}, but this Plait reads up to {NEWEST_VERSION}")
        }
        _ => format!("\"version\" is a whole number from 1 up, not {version}"),
    };
    Err(Error::argument(cause))
}
