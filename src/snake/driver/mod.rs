//! Takes the files of one script through the front end. It needs no runtime, and may run on any thread.

mod engine;
mod unit;

use bumpalo::Bump;

use self::unit::Unit;
pub use super::assembly::{Api, disassemble};
use super::assembly::{Linker, print_with_sources};
pub use super::bytecode::encode;
use super::bytecode::{Atom, Function, Operand, Position, Program, decode, verify};
pub use super::syntax::Diagnostic;
use super::syntax::{Diagnostics, MAX_ERRORS, did_you_mean, with_stack};

/// The size of one file. A million lines of source take about half of it.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// One file of a script.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What errors call it. Its extension says which kind of text it holds: source, unless it is one of the others.
    pub name: &'a str,
    pub content: Content<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    /// Source or assembly, with `\n` or `\r\n` at the end of each line.
    Text(&'a str),
    /// An `.sbc` file.
    Bytecode(&'a [u8]),
}

impl<'a> Input<'a> {
    pub fn text(name: &'a str, text: &'a str) -> Self {
        Self { name, content: Content::Text(text) }
    }

    pub fn bytecode(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, content: Content::Bytecode(bytes) }
    }

    fn error(&self, message: String) -> Vec<Diagnostic> {
        vec![Diagnostic { file: self.name.to_owned(), position: Position::default(), message }]
    }

    fn check_size(&self) -> Result<(), Vec<Diagnostic>> {
        let size = match self.content {
            Content::Text(text) => text.len(),
            Content::Bytecode(bytes) => bytes.len(),
        };
        if size > MAX_FILE_BYTES {
            return Err(
                self.error(format!("the file is too large: the limit is {} MiB", MAX_FILE_BYTES >> 20))
            );
        }
        Ok(())
    }
}

/// Links files into one verified program, or gives every error in them.
///
/// With no `api`, the engine's names are those that the files declare with `host`, and are checked only at load.
pub fn compile(inputs: &[Input], api: Option<&Api>) -> Result<Program, Vec<Diagnostic>> {
    inputs.iter().try_for_each(Input::check_size)?;
    with_stack(|| match inputs {
        [input @ Input { content: Content::Bytecode(bytes), .. }] => {
            let program = decode(bytes).map_err(|problem| input.error(problem))?;
            let unbound = api.map(|api| unbound_names(&program, api)).unwrap_or_default();
            if unbound.is_empty() { Ok(program) } else { Err(unbound) }
        }
        _ => link(inputs, api),
    })
}

/// Compiles to assembly that shows each source line, and that assembles to the bytes that [`compile`] gives.
pub fn compile_to_assembly(inputs: &[Input], api: Option<&Api>) -> Result<String, Vec<Diagnostic>> {
    let source = |file: &str| {
        inputs.iter().find_map(|input| match input.content {
            Content::Text(text) if input.name == file => Some(text),
            _ => None,
        })
    };
    Ok(print_with_sources(&compile(inputs, api)?, source))
}

fn link(inputs: &[Input], api: Option<&Api>) -> Result<Program, Vec<Diagnostic>> {
    let (arena, mut linker) = (Bump::new(), Linker::new(api));
    let mut errors: Vec<_> = inputs.iter().map(|input| Diagnostics::new(input.name)).collect();
    let parsed: Vec<_> =
        inputs.iter().zip(&mut errors).map(|(input, errors)| Unit::parse(input, &arena, errors)).collect();
    // With a file half read, its names would be reported as missing everywhere.
    if let Some(mut units) = parsed.into_iter().collect::<Option<Vec<_>>>() {
        for step in Unit::STEPS {
            units.iter_mut().zip(&mut errors).for_each(|(unit, errors)| step(unit, &mut linker, errors));
        }
    }
    let errors: Vec<_> = errors.into_iter().flat_map(Diagnostics::into_sorted).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let program = linker.finish();
    verify(&program)
        .map_err(|problem| inputs[0].error(format!("the linked program is invalid: {problem}")))?;
    Ok(program)
}

/// The first use of each host function or constant that the engine lacks, or declares otherwise.
fn unbound_names(program: &Program, api: &Api) -> Vec<Diagnostic> {
    let (mut imports, mut constants) =
        (vec![false; program.imports.len()], vec![false; program.host_constants.len()]);
    let missing = |name: &str| format!("the engine declares no `{name}`{}", did_you_mean(name, api.names()));
    let mut errors = Vec::new();
    for Function { code, file, .. } in &program.functions {
        for instruction in code {
            let mut problems = Vec::new();
            for mut operand in instruction.operands.iter().copied() {
                if let Operand::Import(index) = operand
                    && !std::mem::replace(&mut imports[index as usize], true)
                {
                    let import = &program.imports[index as usize];
                    let signature = api.function(&import.name, false).ok_or_else(|| missing(&import.name));
                    problems.extend(signature.and_then(|signature| signature.check(import.arguments)).err());
                }
                operand.for_each_atom(|&mut atom| {
                    if let Atom::HostConstant(index) = atom
                        && !std::mem::replace(&mut constants[index as usize], true)
                    {
                        let name = &program.host_constants[index as usize];
                        problems.extend(api.constant(name, false).is_none().then(|| missing(name)));
                    }
                });
            }
            let (file, position) = (&program.files[*file as usize], instruction.position);
            errors.extend(problems.into_iter().map(|message| Diagnostic {
                file: file.clone(),
                position,
                message,
            }));
            if errors.len() >= MAX_ERRORS {
                return errors;
            }
        }
    }
    errors
}
