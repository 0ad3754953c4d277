//! What belongs to no one language: the command, the manual, the layers, and the runtime's own parsers.

#![cfg(all(feature = "cli", feature = "csharp", feature = "lua", feature = "snake"))]

mod command;
mod fmt;
mod imports;
mod init;
mod layers;
mod manual;
mod monkey;
mod properties;
mod saves;
mod snake_modules;
mod worlds;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The files with this extension at any depth below a folder of the project, with their text.
fn files_below(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let (mut found, mut folders) = (Vec::new(), vec![root().join(folder)]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|end| end == extension) {
                found.push((path.clone(), std::fs::read_to_string(path).unwrap()));
            }
        }
    }
    assert!(!found.is_empty(), "no .{extension} files below {folder}");
    found
}

/// An empty folder to run the command in.
struct Desk(tempfile::TempDir);

#[derive(Debug)]
struct Outcome {
    code: i32,
    out: String,
    errors: String,
}

impl Desk {
    fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::Builder::new().prefix("plait 桌 ").tempdir().unwrap());
        for (name, text) in files {
            desk.write(name, text);
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// `arguments` is split at spaces. `plait run` has no time limit of its own, so this gives it one.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new("timeout");
        command.args(["120", env!("CARGO_BIN_EXE_plait")]).args(arguments.split_whitespace());
        command.current_dir(&self.0).stdin(Stdio::null());
        command
    }

    fn plait(&self, arguments: &str) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }

    /// The output of a command that must work.
    fn output_of(&self, arguments: &str) -> String {
        let outcome = self.plait(arguments);
        assert_eq!(outcome.code, 0, "plait {arguments}: {outcome:?}");
        outcome.out
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            errors: text(output.stderr),
        }
    }
}
