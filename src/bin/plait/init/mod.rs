//! `plait init`: makes a folder of scripts ready for editors, their language servers and their debuggers.

mod contents;
mod project_file;

use crate::bindings::CSharpArguments;
use crate::settings::PROJECT_FILE;
use crate::{minimal_engine, read_declarations, write_to_stdout};
use contents::{NewFile, Owner};
use plait::runtime::{Error, Result, Runtime, Status, write_file};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of scripts, which is made if it is not there
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The engine's declarations [default: those that plait.json names, or else those of plait run]
    #[arg(long, value_name = "FILE")]
    api: Option<PathBuf>,
    #[command(flatten)]
    csharp: CSharpArguments,
}

pub fn init(rt: &Runtime, arguments: &Arguments) -> Result<()> {
    let folder = &arguments.folder;
    let recorded_api = project_file::read_api(rt, folder)?;
    let api_path = arguments.api.clone().or(recorded_api.clone()).or_else(|| only_declaration_file(folder));
    let declared = api_path.as_ref().map(|path| read_declarations(rt, path)).transpose()?;
    minimal_engine::declare_or(rt, declared)?;

    // Whatever can be refused comes before the first write.
    let mut files = contents::for_tools(&rt.api(), &arguments.csharp, folder)?;
    make_folder(folder)?;
    let api_in_project = api_path.as_ref().map(|path| project_file::path_from(folder, path)).transpose()?;
    files.push(project_file::new(api_in_project.as_deref()));
    let has_project = folder.join(PROJECT_FILE).exists();
    if !has_project && !has_scripts(rt, folder) {
        files.extend(contents::starter_scripts());
    }
    for file in &files {
        write(folder, file)?;
    }

    let recorded_api = recorded_api.and_then(|path| project_file::path_from(folder, &path).ok());
    if let Some(api) = api_in_project.filter(|api| has_project && recorded_api.as_ref() != Some(api)) {
        let path = folder.join(PROJECT_FILE);
        eprintln!(
            "warning: for the language server, put \"api\": {} in {}",
            serde_json::json!(api),
            path.display()
        );
    }
    Ok(())
}

fn only_declaration_file(folder: &Path) -> Option<PathBuf> {
    let found = files_with_extension(folder, "api");
    <[PathBuf; 1]>::try_from(found).ok().map(|[path]| path)
}

fn files_with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.is_file() && path.extension().is_some_and(|found| found == extension)).collect()
}

/// One that cannot be read counts too.
fn has_scripts(rt: &Runtime, folder: &Path) -> bool {
    let read = rt.files().read_paths_with_libraries(&[folder]);
    !read.ids.is_empty() || read.errors.iter().any(|error| !error.file.is_empty())
}

fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|cause| io_error("make", folder, cause))
}

fn io_error(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::new(Status::Io, format!("cannot {verb} '{}': {cause}", path.display()))
}

/// Says what it has done.
fn write(folder: &Path, file: &NewFile) -> Result<()> {
    let path = folder.join(&file.path);
    let old_content = std::fs::read(&path).ok();
    if old_content.as_ref() == Some(&file.content) {
        return Ok(());
    }
    make_folder(path.parent().unwrap_or(folder))?;

    let done = match file.owner {
        Owner::Plait => {
            write_file(&path, &file.content)?;
            if old_content.is_some() { "renewed" } else { "created" }
        }
        Owner::User => match File::create_new(&path).and_then(|mut new| new.write_all(&file.content)) {
            Ok(()) => "created",
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => "kept   ",
            Err(cause) => return Err(io_error("write", &path, cause)),
        },
    };
    write_to_stdout(format!("{done} {}\n", path.display()).as_bytes())
}
