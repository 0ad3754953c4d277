//! `plait check`: reports the compile errors and warnings in scripts of any language, and runs nothing.

use crate::defines::DefineArguments;
use crate::{diagnostics, log, minimal_engine, read_declarations};
use plait::runtime::{Error, LogLevel, Result, Runtime};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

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
    /// Fail if there is a warning, in any language
    #[arg(long)]
    deny_warnings: bool,
    /// Do not warn of C# that may give other results in another run, such as DateTime.Now
    #[arg(long)]
    allow_nondeterminism: bool,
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
        options.warns_of_nondeterminism = !arguments.allow_nondeterminism;
    });

    let logged_warnings = count_logged_warnings(rt);
    let mut warnings = Vec::new();
    let paths: Vec<&Path> = arguments.paths.iter().map(PathBuf::as_path).collect();
    #[cfg(feature = "snake")]
    let (paths, link_error) = check_linked_snake_files(rt, paths, &mut warnings);
    #[cfg(not(feature = "snake"))]
    let link_error = None;

    let read = rt.files().read_paths_with_libraries(&paths);
    let compile_errors = rt.check(&read.ids, &mut warnings);
    diagnostics::print_warnings(&warnings, &|path| rt.files().table.source_at(path));
    Error::collect(read.errors.into_iter().chain(link_error).chain(compile_errors))?;

    if arguments.deny_warnings && warnings.len() + logged_warnings.get() > 0 {
        return Err(Error::compile("there are warnings, and --deny-warnings is set"));
    }
    Ok(())
}

/// C# and Lua log their warnings, as they do at a load.
fn count_logged_warnings(rt: &Runtime) -> Rc<Cell<usize>> {
    let count = Rc::new(Cell::new(0));
    let counter = count.clone();
    rt.set_log_handler(Some(Rc::new(move |level, line| {
        if matches!(level, LogLevel::Warning) {
            counter.update(|count| count + 1);
        }
        log::print_line(level, line);
    })));
    count
}

/// Snake files that need each other are checked as one script. Gives the other paths, and that script's errors.
#[cfg(feature = "snake")]
fn check_linked_snake_files<'a>(
    rt: &Runtime,
    mut paths: Vec<&'a Path>,
    warnings: &mut Vec<Error>,
) -> (Vec<&'a Path>, Option<Error>) {
    let Some(linked) = crate::snake::Linked::among(rt, &paths, false) else { return (paths, None) };
    paths.retain(|path| !linked.contains(path));
    (paths, linked.check(rt).map(|found| warnings.extend(found)).err())
}
