//! Runs one C# compiler once, in a temporary folder.

use super::assembly_image::AssemblyImage;
use super::diagnostics::{self, Diagnostics};
use super::documents;
use super::polyfills::{self, Adjustments};
use crate::csharp::clr::{Clr, Compiler};
use crate::csharp::embedded;
use crate::csharp::options::{CSharpOptions, CSharpRuntime};
use crate::platform;
use crate::runtime::{Error, Source, Status};
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Arc;

/// What every compiler is given.
const COMMON_OPTIONS: [&str; 8] = [
    "-target:library",
    "-nostdlib",
    "-unsafe",
    "-langversion:latest",
    // UTF-8.
    "-codepage:65001",
    "-utf8output",
    "-define:PLAIT",
    // The first three say that a field is never read or never written, which the engine may do by name. The others
    // say that a library was built against another version of an assembly.
    "-nowarn:169,414,649,1701,1702",
];
const MSCORLIB: &str = "mscorlib.dll";
const RESPONSE_FILE: &str = "options.rsp";
/// How much of a broken compiler's output goes into the error.
const MAX_QUOTED_CHARACTERS: usize = 500;

pub struct Compilation<'a> {
    pub clr: &'a dyn Clr,
    pub compiler: &'a Compiler,
    /// That of the assembly.
    pub name: &'a str,
    pub sources: &'a [Arc<Source>],
    pub options: &'a CSharpOptions,
    /// The assemblies that may be referred to, other than ScriptCore and the class library.
    pub references: &'a [&'a [u8]],
    /// The names, in lower case, of the game's libraries among those. Each replaces its namesake in the class library.
    pub library_names: &'a HashSet<OsString>,
}

pub struct Compiled {
    pub image: AssemblyImage,
    pub warnings: Vec<Error>,
}

pub enum CompilerFailure {
    /// The sources have errors.
    Rejected(Error),
    /// The compiler has given neither errors nor an assembly, as one does that has been half removed.
    Broken(Error),
}

impl Compilation<'_> {
    pub fn run(&self) -> Result<Compiled, CompilerFailure> {
        let mut adjustments = Adjustments::default();
        loop {
            let errors = match self.run_once(&adjustments) {
                Err(CompilerFailure::Rejected(errors)) if self.needs_polyfills() => errors,
                outcome => return outcome,
            };
            let extended = adjustments.extended_for(&errors);
            if extended == adjustments {
                return Err(CompilerFailure::Rejected(errors));
            }
            adjustments = extended;
        }
    }

    fn needs_polyfills(&self) -> bool {
        self.clr.kind() == CSharpRuntime::Mono && self.compiler.program.is_roslyn()
    }

    fn run_once(&self, adjustments: &Adjustments) -> Result<Compiled, CompilerFailure> {
        let folder = tempfile::Builder::new().prefix("plait-").tempdir().map_err(folder_failure)?;
        let folder = folder.path();
        self.write_inputs(folder, adjustments).map_err(folder_failure)?;

        let mut command = self.compiler.program.command();
        command.arg(format!("@{RESPONSE_FILE}")).current_dir(folder);
        let output = platform::run_isolated(&mut command, &folder.join("output.txt"));
        let program = command.get_program().display();
        let output = output.map_err(|cause| {
            CompilerFailure::Broken(Error::unavailable(format!(
                "cannot run the C# compiler {program}: {cause}"
            )))
        })?;
        let output = String::from_utf8_lossy(&output);

        let Diagnostics { errors, mut warnings } = diagnostics::parse(&output, self.sources);
        Error::collect(errors).map_err(CompilerFailure::Rejected)?;
        // That a polyfill takes the place of another assembly's type is nothing that a script could mend.
        warnings.retain(|warning| !warning.message.contains(polyfills::FILE));
        warnings.retain(|warning| !is_about_hiding_a_later_member(warning));

        let Some(image) = self.read_results(folder) else {
            let quoted: String = output.trim().chars().take(MAX_QUOTED_CHARACTERS).collect();
            let failure =
                Error::compile(format!("the C# compiler {program} stopped without a result: {quoted}"));
            let path = self.sources.first().map_or("", |source| &source.path);
            return Err(CompilerFailure::Broken(failure.at(path, 0, 0)));
        };
        Ok(Compiled { image, warnings })
    }

    /// Writes the references, the sources, and a response file that names them.
    fn write_inputs(&self, folder: &Path, adjustments: &Adjustments) -> std::io::Result<()> {
        let mut arguments = self.options(folder);
        for file in self.class_library() {
            if adjustments.hides_read_only_marks && file.ends_with(MSCORLIB) {
                fs::write(folder.join(MSCORLIB), polyfills::without_read_only_marks(fs::read(file)?))?;
                arguments.push(format!("-r:\"{}\"", folder.join(MSCORLIB).display()));
            } else {
                arguments.push(format!("-r:\"{}\"", file.display()));
            }
        }
        for (position, image) in [embedded::CORE].iter().chain(self.references).enumerate() {
            let file = format!("reference-{position}.dll");
            fs::write(folder.join(&file), image)?;
            arguments.push(format!("-r:{file}"));
        }
        for (position, source) in self.sources.iter().enumerate() {
            let file = documents::stand_in_name(position);
            fs::write(folder.join(&file), source.bytes())?;
            arguments.push(file);
        }
        if self.needs_polyfills() {
            fs::write(folder.join(polyfills::FILE), adjustments.source())?;
            arguments.push(polyfills::FILE.into());
        }
        fs::write(folder.join(RESPONSE_FILE), arguments.join("\n"))
    }

    fn options(&self, folder: &Path) -> Vec<String> {
        let program = &self.compiler.program;
        let mut options: Vec<_> =
            program.options().iter().chain(&COMMON_OPTIONS).map(|&text| text.into()).collect();
        options.push(format!("-out:\"{}.dll\"", self.name));
        options.push(
            if self.clr.is_debugged() || self.options.is_for_debugging { "-optimize-" } else { "-optimize" }
                .into(),
        );
        if program.is_roslyn() {
            options.push(path_map(folder));
        }

        let runtime_defines: &[&str] = match self.clr.kind() {
            // mcs defines this by itself, and scripts use it to tell that they are on Mono.
            CSharpRuntime::Mono => &["__MonoCS__"],
            CSharpRuntime::CoreClr => &["NET", "NETCOREAPP"],
        };
        let defines = runtime_defines.iter().copied().chain(self.options.defines.names());
        options.extend(defines.map(|name| format!("-define:{name}")));
        options
    }

    fn class_library(&self) -> impl Iterator<Item = &Path> {
        let facades = if self.library_names.is_empty() { &[] } else { self.compiler.facades.as_slice() };
        let files = self.compiler.class_library.iter().chain(facades).map(|file| file.as_path());
        files.filter(|file| !self.library_names.contains(&lowercase_stem(file)))
    }

    fn read_results(&self, folder: &Path) -> Option<AssemblyImage> {
        // An empty file counts as missing.
        let read = |suffix: &str| {
            fs::read(folder.join(format!("{}{suffix}", self.name))).ok().filter(|bytes| !bytes.is_empty())
        };
        let symbols = read(".pdb").or_else(|| read(".dll.mdb"));
        Some(AssemblyImage { code: read(".dll")?, symbols: symbols.unwrap_or_default() })
    }
}

/// `Entity` did not always have these members, and a script that has its own is not at fault.
fn is_about_hiding_a_later_member(warning: &Error) -> bool {
    const MEMBERS: [&str; 3] = ["Entity.Enabled'", "Entity.IsAlive'", "Entity.SetEnabled("];
    warning.message.ends_with("(CS0108)") && MEMBERS.iter().any(|member| warning.message.contains(member))
}

/// The option that keeps the temporary folder out of Roslyn's output. The name of a `file` class has a hash of its
/// source's path, and must be the same at the next reload.
fn path_map(folder: &Path) -> String {
    let escaped = folder.to_string_lossy().replace(',', ",,").replace('=', "==");
    format!("-pathmap:\"{escaped}=/plait\"")
}

fn folder_failure(cause: std::io::Error) -> CompilerFailure {
    CompilerFailure::Broken(Error::new(
        Status::Io,
        format!("cannot use a temporary folder to compile C#: {cause}"),
    ))
}

/// The name by which assemblies' files are compared.
pub fn lowercase_stem(path: &Path) -> OsString {
    path.file_stem().unwrap_or_default().to_ascii_lowercase()
}
