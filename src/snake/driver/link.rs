//! Parses or decodes each file of a script, and hands them all to the linker.

use bumpalo::Bump;

use super::warnings::find_warnings;
use super::{CompiledScript, Input, InputContent, ProgramUse};
use crate::snake::assembly::{AssemblyInput, AssemblyModule, disassemble_with_spans};
use crate::snake::bytecode::{EmbeddedModule, decode, is_module_path, verify};
use crate::snake::checker::{self, Scrutiny};
use crate::snake::compiler::SourceInput;
use crate::snake::linker::{BytecodeInput, EngineNames, ImportScope, Linkable, Linker, ModuleInterface};
use crate::snake::resolver::FileResolver;
use crate::snake::syntax::{self, Diagnostic, Diagnostics};

enum ParsedInput<'a> {
    Source(SourceInput<'a>),
    Assembly(AssemblyInput<'a>),
    Bytecode(BytecodeInput),
}

/// One file on its way through the front end.
struct InputFile<'a> {
    name: &'a str,
    /// It is `None` if the file could not be read to its end.
    parsed: Option<ParsedInput<'a>>,
    errors: Diagnostics,
}

pub(super) fn link(
    program_use: ProgramUse,
    inputs: &[Input],
    engine: Option<&EngineNames>,
    modules: Option<ImportScope>,
    scrutiny: Scrutiny,
) -> Result<CompiledScript, Vec<Diagnostic>> {
    let arena = Bump::new();
    let mut linker = Linker::new(engine);
    if program_use == ProgramUse::Runtime {
        linker.keep_constants_live();
    }
    if let Some(scope) = modules {
        linker.set_import_scope(scope);
    }

    let mut files = Vec::new();
    for input in inputs {
        let mut errors = Diagnostics::new(input.name, input.as_text().unwrap_or_default());
        let parsed = parse(input, &arena, &mut linker, &mut errors);
        files.push(InputFile { name: input.name, parsed, errors });
    }

    // With a file half read, its names would be reported as missing everywhere.
    let linkable: Option<Vec<_>> = files.iter_mut().map(InputFile::as_linkable).collect();
    if let Some(mut linkable) = linkable {
        linker.link(&mut linkable);
    }

    for file in &mut files {
        linker.embed(file.assemble_modules(engine));
    }

    let mut warnings = check_sources(&linker, &mut files, scrutiny);
    let errors: Vec<_> = files.into_iter().flat_map(InputFile::into_errors).collect();
    if !errors.is_empty() {
        return Err(errors);
    }

    warnings.extend(find_warnings(&linker));
    let file_order = |file: &String| linker.program.files.iter().position(|known| known == file);
    warnings.sort_by_key(|found| (file_order(&found.file), found.underline.line, found.underline.column));
    let (program, constants) = linker.finish();
    verify(&program)
        .map_err(|problem| inputs[0].error(format!("the linked program is invalid: {problem}")))?;
    Ok(CompiledScript { program, constants, warnings })
}

/// Gives the warnings. A script that has errors already is not checked, since parts of it may be missing.
fn check_sources(linker: &Linker, files: &mut [InputFile], scrutiny: Scrutiny) -> Vec<Diagnostic> {
    if files.iter().any(|file| file.parsed.is_none() || !file.errors.is_empty()) {
        return Vec::new();
    }
    let file_count = files.len();
    let mut sources = Vec::new();
    for InputFile { parsed, errors, .. } in files {
        if let Some(ParsedInput::Source(source)) = parsed {
            sources.push((&source.resolver, errors));
        }
    }
    let has_other_files = sources.len() < file_count;
    checker::check(linker, &mut sources, has_other_files, scrutiny)
}

/// What a file offers as a module. Its errors are left for when it is compiled.
pub(super) fn interface_of(input: &Input, engine: Option<&EngineNames>) -> ModuleInterface {
    let mut linker = Linker::new(engine);
    declare_file(input, &mut linker);
    linker.interface()
}

/// Takes a file through every pass but the last, and ignores its errors.
pub(super) fn declare_file(input: &Input, linker: &mut Linker) {
    let arena = Bump::new();
    let mut errors = Diagnostics::new(input.name, input.as_text().unwrap_or_default());
    let parsed = parse(input, &arena, linker, &mut errors);
    let mut file = InputFile { name: input.name, parsed, errors };
    if let Some(linkable) = file.as_linkable() {
        linker.declare_all(&mut [linkable]);
    }
}

fn parse<'a>(
    input: &Input<'a>,
    arena: &'a Bump,
    linker: &mut Linker,
    errors: &mut Diagnostics,
) -> Option<ParsedInput<'a>> {
    let dialect = input.dialect();
    match input.content {
        InputContent::Text(text) if dialect.assembly => {
            AssemblyInput::parse(input.name, text, dialect.ignore_case, arena, errors)
                .map(ParsedInput::Assembly)
        }
        InputContent::Text(text) => {
            let tree = syntax::parse(text, dialect.ignore_case, arena, errors);
            if !tree.is_complete {
                return None;
            }
            let file = linker.file(input.name);
            Some(ParsedInput::Source(SourceInput {
                resolver: FileResolver::new(tree, file, dialect.ignore_case),
            }))
        }
        InputContent::Bytecode(bytes) => match decode(bytes) {
            Ok(program) => Some(ParsedInput::Bytecode(BytecodeInput::new(program))),
            Err(problem) => {
                errors.report_for_whole_file(problem);
                None
            }
        },
    }
}

impl InputFile<'_> {
    fn as_linkable(&mut self) -> Option<(&mut dyn Linkable, &mut Diagnostics)> {
        let linkable: &mut dyn Linkable = match self.parsed.as_mut()? {
            ParsedInput::Source(source) => source,
            ParsedInput::Assembly(assembly) => assembly,
            ParsedInput::Bytecode(bytecode) => bytecode,
        };
        Some((linkable, &mut self.errors))
    }

    /// The programs that follow the `Module` directives of an assembly file.
    fn assemble_modules(&mut self, engine: Option<&EngineNames>) -> Vec<EmbeddedModule> {
        let Some(ParsedInput::Assembly(assembly)) = &mut self.parsed else { return Vec::new() };
        let mut modules = Vec::new();
        for AssemblyModule { path, path_span, mut input } in assembly.take_modules() {
            if !is_module_path(path) {
                self.errors.report(path_span, format!("{path:?} cannot be a module's path"));
            }
            let mut linker = Linker::new(engine);
            linker.link(&mut [(&mut input, &mut self.errors)]);
            modules.push(EmbeddedModule { path: path.to_owned(), program: linker.finish().0 });
        }
        modules
    }

    fn into_errors(self) -> Vec<Diagnostic> {
        match &self.parsed {
            Some(ParsedInput::Bytecode(bytecode)) if !bytecode.problems().is_empty() => {
                bytecode_errors(self.name, bytecode)
            }
            _ => self.errors.into_sorted(),
        }
    }
}

/// An `.sbc` file has no lines of its own, so its link errors give the line and column in what `plait disasm` prints.
fn bytecode_errors(name: &str, bytecode: &BytecodeInput) -> Vec<Diagnostic> {
    let (listing, spans) = disassemble_with_spans(bytecode.program());
    let mut errors = Diagnostics::new(name, &listing);
    for (part, message) in bytecode.problems() {
        errors.report(spans[part], message);
    }

    // The spans are not offsets into the file that the errors name.
    errors.into_sorted().into_iter().map(|error| Diagnostic { span: None, ..error }).collect()
}
