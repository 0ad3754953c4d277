//! Runs the C# compiler in a temporary folder.

use super::clr::{Clr, Toolchain};
use super::weaver::Image;
use super::{diagnostics, embedded, unavailable};
use crate::platform;
use crate::runtime::{Error, Result, Source, Status};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

/// Compiles `sources` into the assembly `name`. It refers to ScriptCore and `references`.
pub fn compile(clr: &dyn Clr, name: &str, sources: &[Arc<Source>], references: &[&[u8]]) -> Result<Image> {
    let Toolchain { compilers, mut options } = clr.toolchain()?;
    let io = |cause: std::io::Error| {
        Error::new(Status::Io, format!("cannot use a temporary folder to compile C#: {cause}"))
    };
    let folder = tempfile::Builder::new().prefix("plait-").tempdir().map_err(io)?;
    let write = |file: &str, bytes: &[u8]| fs::write(folder.path().join(file), bytes).map_err(io);

    options.extend(
        ["-target:library", "-unsafe", "-codepage:65001", "-utf8output", "-define:PLAIT"].map(String::from),
    );
    options.push(format!("-out:\"{name}.dll\""));
    for (position, image) in [embedded::CORE].iter().chain(references).enumerate() {
        write(&format!("reference-{position}.dll"), image)?;
        options.push(format!("-r:reference-{position}.dll"));
    }
    for (position, source) in sources.iter().enumerate() {
        write(&diagnostics::stand_in_name(position), source.bytes())?;
        options.push(diagnostics::stand_in_name(position));
    }
    write("options.rsp", options.join("\n").as_bytes())?;

    // A compiler that gives neither errors nor an assembly is broken, as one that has been half removed is.
    let mut first_failure = None;
    for compiler in compilers {
        match run(compiler, folder.path(), name, sources) {
            Outcome::Compiled(image) => return Ok(image),
            Outcome::Rejected(errors) => return Err(errors),
            Outcome::Broken(failure) => first_failure = first_failure.or(Some(failure)),
        }
    }
    Err(first_failure.unwrap_or_else(|| unavailable("there is no C# compiler")))
}

enum Outcome {
    Compiled(Image),
    /// The sources have errors.
    Rejected(Error),
    /// The compiler itself has failed.
    Broken(Error),
}

fn run(mut compiler: Command, folder: &Path, name: &str, sources: &[Arc<Source>]) -> Outcome {
    compiler.arg("@options.rsp").current_dir(folder);
    let output = platform::run_isolated(&mut compiler, &folder.join("output.txt"));
    let program = compiler.get_program().display();
    let said = match output {
        Ok(output) => String::from_utf8_lossy(&output).into_owned(),
        Err(cause) => {
            return Outcome::Broken(unavailable(format!("cannot run the C# compiler {program}: {cause}")));
        }
    };
    if let Err(errors) = Error::collect(diagnostics::parse(&said, sources)) {
        return Outcome::Rejected(errors);
    }

    let read = |suffix: &str| {
        fs::read(folder.join(format!("{name}{suffix}"))).ok().filter(|bytes| !bytes.is_empty())
    };
    let Some(code) = read(".dll") else {
        let said: String = said.trim().chars().take(500).collect();
        let failure = Error::compile(format!("the C# compiler {program} stopped without a result: {said}"));
        return Outcome::Broken(failure.at(sources.first().map_or("", |source| &source.path), 0, 0));
    };
    Outcome::Compiled(Image { code, symbols: read(".pdb").or_else(|| read(".dll.mdb")).unwrap_or_default() })
}
