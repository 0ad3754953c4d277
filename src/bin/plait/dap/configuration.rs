//! The arguments of `launch` and `attach`. Editors add keys of their own, so others are passed over.

use plait::runtime::{Error, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub struct LaunchConfiguration {
    /// A script, or a folder of them.
    pub program: PathBuf,
    pub frames: Option<u64>,
    /// More arguments of `plait run`.
    pub args: Vec<String>,
    pub cwd: Option<PathBuf>,
    /// A variable with no value is taken out.
    pub env: BTreeMap<String, Option<String>>,
}

pub struct AttachConfiguration {
    pub port: u16,
}

/// Reads a key as an `Option` of whatever type is wanted.
macro_rules! optional {
    ($arguments:expr, $key:literal) => {
        serde_json::from_value::<Option<_>>($arguments[$key].clone())
            .map_err(|cause| Error::argument(format!("'{}' is wrong: {cause}", $key)))?
    };
}

impl LaunchConfiguration {
    pub fn read(arguments: &Value) -> Result<Self> {
        let missing = || Error::argument("'launch' needs 'program': a script, or a folder of them");
        Ok(Self {
            program: optional!(arguments, "program").ok_or_else(missing)?,
            frames: optional!(arguments, "frames"),
            args: optional!(arguments, "args").unwrap_or_default(),
            cwd: optional!(arguments, "cwd"),
            env: optional!(arguments, "env").unwrap_or_default(),
        })
    }
}

impl AttachConfiguration {
    pub fn read(arguments: &Value) -> Result<Self> {
        let host: Option<String> = optional!(arguments, "host");
        if let Some(host) = host.filter(|host| !["localhost", "127.0.0.1"].contains(&host.as_str())) {
            return Err(Error::argument(format!(
                "a game listens only on its own machine, not on '{host}'; forward its port"
            )));
        }
        let missing = || Error::argument("'attach' needs 'port': the engine's PLAIT_OPTION_DAP_PORT");
        Ok(Self { port: optional!(arguments, "port").ok_or_else(missing)? })
    }
}
