//! Compiles what is typed into a console, among the names of a script that is already running.

use bumpalo::Bump;

use super::link::declare_file;
use super::{Diagnostic, EngineNames, Input, ModuleGraph};
use crate::snake::bytecode::{
    Atom, Constant, FunctionKind, Initial, Literal, Opcode, Operand, Position, Program, verify,
};
use crate::snake::compiler::SourceInput;
use crate::snake::linker::{CodeBuilder, ImportScope, Linkable, Linker};
use crate::snake::names::GENERATED_MARK;
use crate::snake::resolver::FileResolver;
use crate::snake::syntax::{CONSOLE_FUNCTION, ConsoleForm, Diagnostics, parse_console, with_stack};

pub struct CompiledConsole {
    /// It has the script's declarations, and begins with a stand-in for each of the script's functions.
    pub program: Program,
    /// The index of the function that is the code.
    pub entry: usize,
    /// Whether the code ends in an expression, whose value that function returns.
    pub has_value: bool,
}

/// The script is the first file of the graph, whose interfaces have been read. The code also sees variables with the
/// names in `locals`, and its function takes a box for each.
pub fn compile_console(
    file: &str,
    text: &str,
    locals: &[&str],
    graph: &ModuleGraph,
    engine: &EngineNames,
) -> Result<CompiledConsole, Vec<Diagnostic>> {
    let input = Input::text(file, text);
    input.check_size()?;

    let arena = Bump::new();
    let parse = |form| {
        let mut errors = Diagnostics::new(file, text);
        let parsed = with_stack(|| parse_console(text, locals, form, &arena, &mut errors));
        without_errors(errors).map(|()| parsed)
    };
    let (tree, has_value) = parse(ConsoleForm::Expression).or_else(|_| parse(ConsoleForm::Statements))?;

    let mut linker = Linker::new(Some(engine));
    linker.set_import_scope(ImportScope { graph: &graph.nodes, imports: &graph.nodes[0].imports });
    with_stack(|| declare_file(&Input::from(&*graph.sources[0]), &mut linker));
    add_stand_ins(&mut linker.program);

    let mut source = SourceInput { resolver: FileResolver::new(tree, linker.file(file), false) };
    let mut errors = Diagnostics::new(file, text);
    with_stack(|| {
        // The code is one function, so it needs no other pass.
        source.declare_functions(&mut linker, &mut errors);
        source.define_code(&mut linker, &mut errors);
    });
    without_errors(errors)?;

    let (mut program, _) = linker.finish();
    for global in &mut program.globals {
        global.initial = Initial::Literal(Literal::Constant(Constant::Null));
        global.annotations = Default::default();
    }
    verify(&program).map_err(|problem| input.error(format!("the linked program is invalid: {problem}")))?;
    let entry = program.function_named(CONSOLE_FUNCTION).expect("the tree declares it") as usize;
    Ok(CompiledConsole { program, entry, has_value })
}

fn without_errors(errors: Diagnostics) -> Result<(), Vec<Diagnostic>> {
    let errors = errors.into_sorted();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Gives code to the functions that have only been declared. A call reaches the script's own function, unless a reload
/// has removed that since. The stand-in then calls it as a value, which gives the error for that.
fn add_stand_ins(program: &mut Program) {
    for (index, function) in (0..).zip(&mut program.functions) {
        let mut code = CodeBuilder::default();
        if function.form.kind == FunctionKind::Plain {
            code.emit(Opcode::Mov, &[Atom::RetVal.into(), Atom::Function(index).into()], function.position);
            code.emit(Opcode::CallValue, &[Atom::RetVal.into(), Operand::Count(0)], function.position);
        }
        code.emit(Opcode::Ret, &[], function.position);

        let locals = function.parameters + function.form.kind.given_locals();
        function.locals = (0..locals).map(|local| format!("{GENERATED_MARK}{local}")).collect();
        function.code = code.finish(Position::default());
    }
}
