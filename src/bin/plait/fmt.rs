//! `plait fmt`: formats Snake files in place.

use crate::{read_file, write_to_stdout};
use plait::runtime::{Error, Result, Runtime, Status, decode, write_file};
use plait::snake::formatter;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use walkdir::{DirEntry, WalkDir};

/// What messages call standard input.
const INPUT_NAME: &str = "<stdin>";

#[derive(clap::Args)]
pub struct Arguments {
    /// Snake files, or folders of them; - reads standard input and writes standard output
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing, list the files that are not formatted, and fail if there are any
    #[arg(long)]
    check: bool,
}

/// A file that cannot be formatted does not keep the others from it.
pub fn format(rt: &Runtime, arguments: &Arguments) -> Result<ExitCode> {
    let mut errors = Vec::new();
    let mut changed = Vec::new();
    for path in &arguments.paths {
        for file in files_at(path) {
            match file.and_then(|file| format_one(rt, &file, arguments.check)) {
                Ok(name) => changed.extend(name),
                Err(error) => errors.push(error),
            }
        }
    }

    if arguments.check {
        write_to_stdout(changed.iter().flat_map(|name| [name, "\n"]).collect::<String>().as_bytes())?;
    }
    Error::collect(errors)?;
    Ok(if arguments.check && !changed.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Gives its name if it was not formatted.
fn format_one(rt: &Runtime, path: &Path, only_checks: bool) -> Result<Option<String>> {
    if path == Path::new("-") {
        return Ok(format_input(only_checks)?.then(|| INPUT_NAME.to_owned()));
    }
    Ok(format_file(rt, path, only_checks)?.then(|| path.display().to_string()))
}

fn is_snake_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case("snk") || found.eq_ignore_ascii_case("xss"))
}

/// The path itself, or the Snake sources below it. What is hidden or only linked to is not the folder's own.
fn files_at(path: &Path) -> Vec<Result<PathBuf>> {
    if path == Path::new("-") || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_shown =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_source = |entry: &DirEntry| entry.file_type().is_file() && is_snake_source(entry.path());
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown);
    let sources = entries.filter(|entry| entry.as_ref().map_or(true, is_source));
    let unreadable = |cause| Error::new(Status::Io, format!("cannot list '{}': {cause}", path.display()));
    sources.map(|entry| entry.map(DirEntry::into_path).map_err(unreadable)).collect()
}

/// Gives whether the input was not formatted.
fn format_input(only_checks: bool) -> Result<bool> {
    let mut bytes = Vec::new();
    let unreadable = |cause| Error::new(Status::Io, format!("cannot read standard input: {cause}"));
    std::io::stdin().read_to_end(&mut bytes).map_err(unreadable)?;
    let formatted = format_bytes(INPUT_NAME, &bytes)?;
    if !only_checks {
        write_to_stdout(&formatted)?;
    }
    Ok(formatted != bytes)
}

/// Gives whether the file was not formatted.
fn format_file(rt: &Runtime, path: &Path, only_checks: bool) -> Result<bool> {
    let bytes = read_file(rt, path)?;
    if !is_snake_source(path) {
        return Err(Error::argument(format!("'{}' is not Snake source: .snk or .xss", path.display())));
    }
    let formatted = format_bytes(&path.to_string_lossy(), &bytes)?;
    let is_changed = formatted != bytes;
    if is_changed && !only_checks {
        replace(path, &formatted)?;
    }
    Ok(is_changed)
}

/// Whole or not at all. A script with a shebang stays executable.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let failure = |cause| Error::new(Status::Io, format!("cannot write '{}': {cause}", path.display()));
    let permissions = path.metadata().map_err(failure)?.permissions();
    if permissions.readonly() {
        return Err(failure(std::io::Error::other("the file is read-only")));
    }
    write_file(path, bytes)?;
    std::fs::set_permissions(path, permissions).map_err(failure)
}

/// In the encoding that they had.
fn format_bytes(name: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    // For its errors only, since it drops what has to be kept here.
    decode(name, bytes)?;
    let (read_unit, write_unit): (fn(_) -> _, fn(_) -> _) = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(Error::argument(format!("'{name}' is in UTF-32; save it as UTF-8 to format it")));
        }
        [0xff, 0xfe, ..] | [1..0x80, 0, ..] => (u16::from_le_bytes, u16::to_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..0x80, ..] => (u16::from_be_bytes, u16::to_be_bytes),
        _ => return Ok(formatter::format(name, &String::from_utf8_lossy(bytes))?.into_bytes()),
    };
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(read_unit).collect();
    let formatted = formatter::format(name, &String::from_utf16_lossy(&units))?;
    Ok(formatted.encode_utf16().flat_map(write_unit).collect())
}
