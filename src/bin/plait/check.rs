//! `plait check`.

use crate::{read_declarations, world};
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
}

pub fn check(rt: &Runtime, arguments: &Arguments) -> Result<()> {
    world::declare_or(rt, arguments.api.as_ref().map(|path| read_declarations(rt, path)).transpose()?)?;
    #[cfg(feature = "csharp")]
    rt.set_options(|options: &mut plait::csharp::CSharpOptions| {
        options.namespace = arguments.namespace.clone().unwrap_or_default()
    });
    #[cfg_attr(not(feature = "snake"), allow(unused_mut))]
    let mut paths: Vec<&Path> = arguments.paths.iter().map(PathBuf::as_path).collect();
    // Snake files that need each other are good if they link.
    #[cfg(feature = "snake")]
    if let Some(linked) =
        crate::snake::Linked::among(rt, &paths, false).filter(|linked| linked.check(rt).is_ok())
    {
        paths.retain(|path| !linked.contains(path));
    }
    let read = rt.read_paths(&paths, false);
    Error::collect(read.errors.into_iter().chain(rt.check(&read.ids)))
}
