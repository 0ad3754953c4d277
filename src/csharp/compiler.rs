//! Runs the C# compiler in a temporary folder.

use super::clr::Clr;
use super::weaver::Image;
use super::{diagnostics, managed, unavailable};
use crate::platform;
use crate::runtime::{Error, Result, Source, Status};
use std::fs;
use std::process::Stdio;
use std::sync::Arc;

/// Compiles `sources` into the assembly `name`. It refers to ScriptCore and `references`.
pub fn compile(clr: &dyn Clr, name: &str, sources: &[Arc<Source>], references: &[&[u8]]) -> Result<Image> {
    let (mut command, mut options) = clr.compiler()?;
    let io = |cause: std::io::Error| {
        Error::new(Status::Io, format!("cannot use a temporary folder to compile C#: {cause}"))
    };
    let folder = tempfile::Builder::new().prefix("plait-").tempdir().map_err(io)?;
    let write = |file: &str, bytes: &[u8]| fs::write(folder.path().join(file), bytes).map_err(io);

    options.extend(
        ["-target:library", "-unsafe", "-codepage:65001", "-utf8output", "-define:PLAIT"].map(String::from),
    );
    options.push(format!("-out:\"{name}.dll\""));
    for (position, image) in [managed::CORE].iter().chain(references).enumerate() {
        write(&format!("reference-{position}.dll"), image)?;
        options.push(format!("-r:reference-{position}.dll"));
    }
    for (position, source) in sources.iter().enumerate() {
        write(&diagnostics::stand_in_name(position), source.bytes())?;
        options.push(diagnostics::stand_in_name(position));
    }
    write("options.rsp", options.join("\n").as_bytes())?;

    platform::hide_console(&mut command);
    let output = command.arg("@options.rsp").current_dir(folder.path()).stdin(Stdio::null()).output();
    let program = command.get_program().display();
    let said = match output {
        Ok(output) => String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        Err(cause) => return Err(unavailable(format!("cannot run the C# compiler {program}: {cause}"))),
    };
    Error::collect(diagnostics::parse(&said, sources))?;

    let read = |suffix: &str| {
        fs::read(folder.path().join(format!("{name}{suffix}"))).ok().filter(|bytes| !bytes.is_empty())
    };
    let code = read(".dll").ok_or_else(|| {
        let said: String = said.trim().chars().take(500).collect();
        Error::compile(format!("the C# compiler {program} stopped without a result: {said}")).at(
            sources.first().map_or("", |source| &source.path),
            0,
            0,
        )
    })?;
    Ok(Image { code, symbols: read(".pdb").or_else(|| read(".dll.mdb")).unwrap_or_default() })
}
