//! Runs the C# compiler in a temporary folder.

use super::assembly_image::AssemblyImage;
use super::diagnostics;
use crate::csharp::clr::{Clr, Toolchain};
use crate::csharp::embedded;
use crate::platform;
use crate::runtime::{Error, Result, Source, Status};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

/// What both compilers are given. Code page 65001 is UTF-8.
const COMMON_OPTIONS: [&str; 5] =
    ["-target:library", "-unsafe", "-codepage:65001", "-utf8output", "-define:PLAIT"];
const RESPONSE_FILE: &str = "options.rsp";
/// How much of a broken compiler's output goes into the error.
const MAX_QUOTED_CHARACTERS: usize = 500;

/// Compiles `sources` into the assembly `name`. It refers to ScriptCore and `references`.
pub fn compile(
    clr: &dyn Clr,
    name: &str,
    sources: &[Arc<Source>],
    references: &[&[u8]],
) -> Result<AssemblyImage> {
    let Toolchain { compilers, options } = clr.toolchain()?;
    let folder = tempfile::Builder::new().prefix("plait-").tempdir().map_err(folder_error)?;
    let compilation = Compilation { folder: folder.path(), name, sources };
    compilation.write_inputs(options, references).map_err(folder_error)?;

    let mut first_failure = None;
    for compiler in compilers {
        match compilation.run(compiler) {
            CompilerOutcome::Compiled(image) => return Ok(image),
            CompilerOutcome::Rejected(errors) => return Err(errors),
            CompilerOutcome::Broken(failure) => first_failure = first_failure.or(Some(failure)),
        }
    }
    Err(first_failure.unwrap_or_else(|| Error::unavailable("there is no C# compiler")))
}

fn folder_error(cause: std::io::Error) -> Error {
    Error::new(Status::Io, format!("cannot use a temporary folder to compile C#: {cause}"))
}

enum CompilerOutcome {
    Compiled(AssemblyImage),
    /// The sources have errors.
    Rejected(Error),
    /// The compiler has given neither errors nor an assembly, as one does that has been half removed.
    Broken(Error),
}

struct Compilation<'a> {
    folder: &'a Path,
    name: &'a str,
    sources: &'a [Arc<Source>],
}

impl Compilation<'_> {
    /// Writes the references, the sources, and a response file that names them after the toolchain's own `options`.
    fn write_inputs(&self, mut options: Vec<String>, references: &[&[u8]]) -> std::io::Result<()> {
        options.extend(COMMON_OPTIONS.map(String::from));
        options.push(format!("-out:\"{}.dll\"", self.name));

        for (position, image) in [embedded::CORE].iter().chain(references).enumerate() {
            let file = format!("reference-{position}.dll");
            fs::write(self.folder.join(&file), image)?;
            options.push(format!("-r:{file}"));
        }
        for (position, source) in self.sources.iter().enumerate() {
            let file = diagnostics::stand_in_name(position);
            fs::write(self.folder.join(&file), source.bytes())?;
            options.push(file);
        }
        fs::write(self.folder.join(RESPONSE_FILE), options.join("\n"))
    }

    fn run(&self, mut compiler: Command) -> CompilerOutcome {
        compiler.arg(format!("@{RESPONSE_FILE}")).current_dir(self.folder);
        let output = platform::run_isolated(&mut compiler, &self.folder.join("output.txt"));
        let program = compiler.get_program().display();
        let output = match output {
            Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            Err(cause) => {
                let failure = Error::unavailable(format!("cannot run the C# compiler {program}: {cause}"));
                return CompilerOutcome::Broken(failure);
            }
        };

        if let Err(errors) = Error::collect(diagnostics::parse(&output, self.sources)) {
            return CompilerOutcome::Rejected(errors);
        }

        let Some(code) = self.read_result(".dll") else {
            let quoted: String = output.trim().chars().take(MAX_QUOTED_CHARACTERS).collect();
            let failure =
                Error::compile(format!("the C# compiler {program} stopped without a result: {quoted}"));
            let path = self.sources.first().map_or("", |source| &source.path);
            return CompilerOutcome::Broken(failure.at(path, 0, 0));
        };
        let symbols = self.read_result(".pdb").or_else(|| self.read_result(".dll.mdb"));
        CompilerOutcome::Compiled(AssemblyImage { code, symbols: symbols.unwrap_or_default() })
    }

    /// Reads a file that the compiler has written. An empty one counts as missing.
    fn read_result(&self, suffix: &str) -> Option<Vec<u8>> {
        let bytes = fs::read(self.folder.join(format!("{}{suffix}", self.name))).ok()?;
        (!bytes.is_empty()).then_some(bytes)
    }
}
