//! Takes the files of one script through the front end. It needs no runtime, and may run on any thread.

mod analysis;
mod console;
mod engine;
mod host_check;
mod input;
mod link;
mod modules;
mod warnings;

pub use self::analysis::{Analysis, analyze, analyze_among};
pub use self::console::{CompiledConsole, compile_console};
pub use self::input::{Input, InputContent, MAX_FILE_BYTES};
pub use self::modules::{
    FoundImports, InterfaceCache, MODULE_EXTENSIONS, ModuleGraph, broken_module, copies_in, find_imports,
    locate_module, missing_module, module_files, paths_in,
};
pub use super::assembly::disassemble;
use super::assembly::print_with_sources;
pub use super::bytecode::encode;
use super::bytecode::{Program, decode};
pub use super::checker::Scrutiny;
use super::linker::ImportScope;
pub use super::linker::{CallShape, ConstantFormula, EngineNames, LiveConstants};
pub use super::resolver::refold;
pub use super::syntax::Diagnostic;
use super::syntax::with_stack;

/// What the front end makes of a script's files.
pub struct CompiledScript {
    pub program: Program,
    /// Empty unless the program is for `ProgramUse::Runtime`.
    pub constants: LiveConstants,
    pub warnings: Vec<Diagnostic>,
}

/// What a program is compiled for.
#[derive(Clone, Copy, PartialEq)]
pub enum ProgramUse {
    /// To be written as bytecode or assembly.
    File,
    /// Straight to the VM, so that its constants can be live ones.
    Runtime,
}

/// Links files into one verified program, or gives every error in them.
///
/// With no `engine`, the engine's names are those that the files declare with `host`, and are checked only at load.
/// With no `modules`, each `import` of source is an error.
fn compile_among(
    program_use: ProgramUse,
    inputs: &[Input],
    engine: Option<&EngineNames>,
    modules: Option<ImportScope>,
    scrutiny: Scrutiny,
) -> Result<CompiledScript, Vec<Diagnostic>> {
    for input in inputs {
        input.check_size()?;
    }

    with_stack(|| match inputs {
        [only @ Input { content: InputContent::Bytecode(bytes), .. }] => {
            let program = load_bytecode(only, bytes, engine)?;
            Ok(CompiledScript { program, constants: LiveConstants::default(), warnings: Vec::new() })
        }
        _ => link::link(program_use, inputs, engine, modules, scrutiny),
    })
}

/// The same for a file, with no modules and without the warnings.
pub fn compile(inputs: &[Input], engine: Option<&EngineNames>) -> Result<Program, Vec<Diagnostic>> {
    Ok(compile_among(ProgramUse::File, inputs, engine, None, Scrutiny::Ordinary)?.program)
}

/// Compiles to assembly that shows each source line, and that assembles to the bytes that [`compile`] gives.
pub fn compile_to_assembly(
    inputs: &[Input],
    engine: Option<&EngineNames>,
) -> Result<String, Vec<Diagnostic>> {
    Ok(assembly_of(&compile(inputs, engine)?, inputs))
}

/// The same for a program that has been compiled from these inputs.
pub fn assembly_of(program: &Program, inputs: &[Input]) -> String {
    let text_of = |file: &str| inputs.iter().filter(|input| input.name == file).find_map(Input::as_text);
    print_with_sources(program, text_of)
}

/// An `.sbc` file on its own is a linked program already.
fn load_bytecode(
    input: &Input,
    bytes: &[u8],
    engine: Option<&EngineNames>,
) -> Result<Program, Vec<Diagnostic>> {
    let program = decode(bytes).map_err(|problem| input.error(problem))?;
    if let Some(engine) = engine {
        host_check::check_host_names(&program, engine)?;
        for copy in &program.embedded {
            host_check::check_host_names(&copy.program, engine)?;
        }
    }
    Ok(program)
}
