//! `plait diff`: where two saved worlds differ.

use super::{read_file, write_to_stdout};
use plait::runtime::{Difference, OpenedWorld, Result, Runtime};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// As for `diff` and `cmp`.
const DIFFERENT: u8 = 1;
const TROUBLE: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with the bytes of plait_save_world
    first: PathBuf,
    /// Another
    second: PathBuf,
    /// How many differences to list
    #[arg(long, value_name = "COUNT", default_value_t = 50)]
    most: usize,
}

pub fn diff(rt: &Runtime, arguments: &Arguments) -> ExitCode {
    match print_differences(rt, arguments) {
        Ok(false) => ExitCode::SUCCESS,
        Ok(true) => DIFFERENT.into(),
        Err(error) => {
            super::print_error(rt, &error);
            TROUBLE.into()
        }
    }
}

/// Returns whether there are any.
fn print_differences(rt: &Runtime, arguments: &Arguments) -> Result<bool> {
    let (first, second) = (open(rt, &arguments.first)?, open(rt, &arguments.second)?);
    let differences = first.compare(&second, arguments.most)?;

    let mut text = String::new();
    for Difference { place, first, second } in &differences.listed {
        text += &format!("{place}: {first} / {second}\n");
    }
    if differences.unlisted > 0 {
        text += &format!("and {} more\n", differences.unlisted);
    }
    write_to_stdout(text.as_bytes())?;
    Ok(!text.is_empty())
}

fn open(rt: &Runtime, path: &Path) -> Result<OpenedWorld> {
    OpenedWorld::open(&read_file(rt, path)?).map_err(|error| error.at(path.to_string_lossy(), 0, 0))
}
