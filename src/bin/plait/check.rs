//! `plait check`: reports the compile errors in scripts of any language, and runs nothing.

use crate::defines::DefineArguments;
use crate::{minimal_engine, read_declarations};
use plait::runtime::{Error, Result, Runtime};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scripts, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The engine's declarations [default: those of plait run]
    #[arg(long, value_name = "FILE")]
    api: Option<PathBuf>,
    /// The namespace that the engine gives its C# bindings
    #[arg(long, value_name = "NAME", value_parser = crate::bindings::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    defines: DefineArguments,
}

pub fn check(rt: &Runtime, arguments: &Arguments) -> Result<()> {
    let api = arguments.api.as_ref().map(|path| read_declarations(rt, path)).transpose()?;
    minimal_engine::declare_or(rt, api)?;
    #[cfg(feature = "csharp")]
    rt.set_options(|options: &mut plait::csharp::CSharpOptions| {
        options.namespace = arguments.namespace.clone().unwrap_or_default();
        options.defines = arguments.defines.added_to(Default::default());
    });

    let paths: Vec<&Path> = arguments.paths.iter().map(PathBuf::as_path).collect();
    #[cfg(feature = "snake")]
    let (paths, link_error) = check_linked_snake_files(rt, paths);
    #[cfg(not(feature = "snake"))]
    let link_error = None;

    let read = rt.files().read_paths_with_libraries(&paths);
    let compile_errors = rt.check(&read.ids);
    Error::collect(read.errors.into_iter().chain(link_error).chain(compile_errors))
}

/// Snake files that need each other are checked as one script. Gives the other paths, and that script's errors.
#[cfg(feature = "snake")]
fn check_linked_snake_files<'a>(rt: &Runtime, mut paths: Vec<&'a Path>) -> (Vec<&'a Path>, Option<Error>) {
    let Some(linked) = crate::snake::Linked::among(rt, &paths, false) else { return (paths, None) };
    paths.retain(|path| !linked.contains(path));
    (paths, linked.check(rt).err())
}
