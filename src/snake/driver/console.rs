//! Compiles what is typed into a console, among the names of a script that is already running.

use bumpalo::Bump;

use super::{Diagnostic, EngineNames, Input};
use crate::snake::bytecode::{Constant, Global, Initial, Literal, Opcode, Position, Program, verify};
use crate::snake::compiler::SourceInput;
use crate::snake::linker::{CallShape, CodeBuilder, FilePosition, Linker};
use crate::snake::names::GENERATED_MARK;
use crate::snake::resolver::FileResolver;
use crate::snake::syntax::{CONSOLE_FUNCTION, ConsoleForm, Diagnostics, parse_console, with_stack};

/// The script's top-level names.
pub struct ConsoleScope<'a> {
    pub functions: Vec<(&'a str, CallShape)>,
    pub globals: Vec<&'a Global>,
    pub constants: &'a [(String, Constant)],
}

pub struct CompiledConsole {
    /// It has the scope's variables, and begins with an empty function in the place of each of the scope's.
    pub program: Program,
    /// The index of the function that is the code.
    pub entry: usize,
    /// Whether the code ends in an expression, whose value that function returns.
    pub has_value: bool,
}

pub fn compile_console(
    file: &str,
    text: &str,
    scope: &ConsoleScope,
    engine: &EngineNames,
) -> Result<CompiledConsole, Vec<Diagnostic>> {
    let input = Input::text(file, text);
    input.check_size()?;

    let arena = Bump::new();
    let parse = |form| {
        let mut errors = Diagnostics::new(file, text);
        let parsed = with_stack(|| parse_console(text, form, &arena, &mut errors));
        without_errors(errors).map(|()| parsed)
    };
    let (tree, has_value) = parse(ConsoleForm::Expression).or_else(|_| parse(ConsoleForm::Statements))?;

    let mut linker = Linker::new(Some(engine));
    let place = FilePosition { file: linker.file(file), position: Position::default() };
    scope.declare(&mut linker, place).map_err(|problem| input.error(problem))?;
    let mut source = SourceInput { resolver: FileResolver::new(tree, place.file, false) };
    let mut errors = Diagnostics::new(file, text);
    with_stack(|| linker.link(&mut [(&mut source, &mut errors)]));
    without_errors(errors)?;

    let (program, _) = linker.finish();
    verify(&program).map_err(|problem| input.error(format!("the linked program is invalid: {problem}")))?;
    let entry = program.function_named(CONSOLE_FUNCTION).expect("the tree declares it") as usize;
    Ok(CompiledConsole { program, entry, has_value })
}

fn without_errors(errors: Diagnostics) -> Result<(), Vec<Diagnostic>> {
    let errors = errors.into_sorted();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

impl ConsoleScope<'_> {
    fn declare(&self, linker: &mut Linker, place: FilePosition) -> Result<(), String> {
        for &(name, shape) in &self.functions {
            let declared = linker.declare_function(name, Some(shape), place, false)?;
            let mut code = CodeBuilder::default();
            code.emit(Opcode::Ret, &[], place.position);

            let function = &mut linker.program.functions[declared.index as usize];
            function.locals = (0..shape.parameters).map(|local| format!("{GENERATED_MARK}{local}")).collect();
            function.code = code.finish(place.position);
        }
        for global in &self.globals {
            let stand_in = Global {
                name: global.name.clone(),
                initial: Initial::Literal(Literal::Constant(Constant::Null)),
                annotations: Default::default(),
                file: place.file,
                ..**global
            };
            linker.declare_global(stand_in, false)?;
        }
        for (name, value) in self.constants {
            linker.declare_constant(name, value.clone(), place, false)?;
        }
        Ok(())
    }
}
