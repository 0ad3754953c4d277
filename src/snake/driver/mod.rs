//! Takes the files of one script through the front end. It needs no runtime, and may run on any thread.

mod analysis;
mod engine;
mod host_check;
mod input;
mod link;

pub use self::analysis::{Analysis, analyze};
pub use self::input::{Input, InputContent, MAX_FILE_BYTES};
pub use super::assembly::disassemble;
use super::assembly::print_with_sources;
pub use super::bytecode::encode;
use super::bytecode::{Program, decode};
pub use super::linker::EngineNames;
pub use super::syntax::Diagnostic;
use super::syntax::with_stack;

/// Links files into one verified program, or gives every error in them.
///
/// With no `engine`, the engine's names are those that the files declare with `host`, and are checked only at load.
pub fn compile(inputs: &[Input], engine: Option<&EngineNames>) -> Result<Program, Vec<Diagnostic>> {
    for input in inputs {
        input.check_size()?;
    }

    with_stack(|| match inputs {
        [only @ Input { content: InputContent::Bytecode(bytes), .. }] => load_bytecode(only, bytes, engine),
        _ => link::link(inputs, engine),
    })
}

/// Compiles to assembly that shows each source line, and that assembles to the bytes that [`compile`] gives.
pub fn compile_to_assembly(
    inputs: &[Input],
    engine: Option<&EngineNames>,
) -> Result<String, Vec<Diagnostic>> {
    let program = compile(inputs, engine)?;
    let text_of = |file: &str| inputs.iter().filter(|input| input.name == file).find_map(Input::as_text);
    Ok(print_with_sources(&program, text_of))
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
    }
    Ok(program)
}
