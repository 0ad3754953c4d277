//! `plait bindings`.

use crate::defines::DefineArguments;
use crate::read_declarations;
use clap::ValueEnum;
use plait::runtime::{Api, Error, Result, Runtime, Status, check_namespace, write_file};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// What plait_save_declarations wrote
    file: PathBuf,
    /// C# source with a project file, or stubs for the Lua language server
    #[arg(long)]
    lang: BindingsLanguage,
    /// The folder to write to
    #[arg(short = 'o', long, value_name = "FOLDER", default_value = ".")]
    output: PathBuf,
    #[command(flatten)]
    csharp: CSharpArguments,
}

/// What shapes a C# project.
#[derive(clap::Args)]
pub struct CSharpArguments {
    /// The namespace that the engine gives its C# bindings
    #[arg(long, value_name = "NAME", value_parser = namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    defines: DefineArguments,
}

#[cfg(feature = "csharp")]
impl CSharpArguments {
    /// Paths and contents.
    pub fn project(&self, api: &Api) -> Result<Vec<(String, Vec<u8>)>> {
        let defines = self.defines.added_to(plait::csharp::Defines::none());
        plait::csharp::bindings(api, self.namespace.as_deref().unwrap_or_default(), &defines)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum BindingsLanguage {
    Csharp,
    Lua,
}

pub fn namespace(text: &str) -> Result<String> {
    check_namespace(text).map(|()| text.to_owned())
}

pub fn write(rt: &Runtime, arguments: &Arguments) -> Result<()> {
    let files = generate(&read_declarations(rt, &arguments.file)?, arguments)?;
    let folder = &arguments.output;
    for (name, bytes) in files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(|cause| {
            Error::new(Status::Io, format!("cannot make '{}': {cause}", folder.display()))
        })?;
        write_file(&path, &bytes)?;
        println!("{}", path.display());
    }
    Ok(())
}

/// Names and contents.
#[allow(unused_variables, unreachable_patterns)]
fn generate(api: &Api, arguments: &Arguments) -> Result<Vec<(String, Vec<u8>)>> {
    match arguments.lang {
        #[cfg(feature = "csharp")]
        BindingsLanguage::Csharp => arguments.csharp.project(api),
        #[cfg(feature = "lua")]
        BindingsLanguage::Lua => {
            Ok(plait::lua::stubs(api).into_iter().map(|(name, text)| (name, text.into_bytes())).collect())
        }
        _ => Err(Error::unavailable("this build of Plait leaves that language out")),
    }
}
