//! The built-ins that are written in Snake. Each script gets its own copy of those that it uses, so that the JIT fits
//! them to that script's values.

use crate::snake::bytecode::{Class, Function, Import, Initial, Program};
use crate::snake::driver::{self, Input};
use crate::snake::optimizer::{CallTargets, ImportTarget, IrConstant, IrFunction, IrOp, IrOperand, optimize};
use crate::snake::vm::loader::OptimizedProgram;
use std::sync::LazyLock;

static PRELUDE: LazyLock<OptimizedProgram> = LazyLock::new(compile);
static TARGETS: LazyLock<CallTargets> = LazyLock::new(|| targets_of(&PRELUDE.program));

fn compile() -> OptimizedProgram {
    let source = Input::text("prelude.snk", include_str!("prelude.snk"));
    let program = driver::compile(&[source], None).expect("the prelude compiles");
    OptimizedProgram { functions: optimize(&program, &targets_of(&program)), program }
}

/// The engine's declarations do not hide the built-ins that the prelude uses.
fn targets_of(program: &Program) -> CallTargets {
    let target_of =
        |import: &Import| ImportTarget::Builtin(import.builtin().expect("it calls only built-ins"));
    CallTargets { imports: program.imports.iter().map(target_of).collect(), ..Default::default() }
}

/// All of its bytecode, and what that was optimized with.
pub fn whole_prelude() -> (&'static Program, &'static CallTargets) {
    (&PRELUDE.program, &TARGETS)
}

/// Some of the prelude's functions, with all that those need. Each is given by its index in the prelude.
#[derive(Default)]
pub struct PreludePart(Vec<u32>);

impl PreludePart {
    /// Adds a function, and gives its index in this part.
    pub fn add(&mut self, name: &str) -> u32 {
        self.add_with_needs(PRELUDE.program.function_named(name).expect("the prelude has it"))
    }

    /// Adds the classes that another part has. Gives whether any was missing.
    pub fn add_classes_of(&mut self, other: &PreludePart) -> bool {
        let count = self.0.len();
        for &function in other.0.iter().filter(|&&function| class_made_by(function).is_some()) {
            self.add_with_needs(function);
        }
        self.0.len() > count
    }

    fn add_with_needs(&mut self, root: u32) -> u32 {
        let mut pending = vec![root];
        while let Some(function) = pending.pop() {
            if !self.0.contains(&function) {
                self.0.push(function);
                let mut note = |needed: &mut u32| pending.push(*needed);
                visit_references(&mut PRELUDE.functions[function as usize].clone(), &mut note);
                if let Some(class) = class_made_by(function) {
                    visit_members(&mut class.clone(), note);
                }
            }
        }
        self.index_of(root)
    }

    fn index_of(&self, function: u32) -> u32 {
        self.0.iter().position(|&other| other == function).expect("it has been added") as u32
    }

    /// The part as a program of its own, unless it is empty.
    pub fn to_program(&self) -> Option<OptimizedProgram> {
        if self.0.is_empty() {
            return None;
        }
        let whole = &PRELUDE.program;
        let mut program =
            Program { files: whole.files.clone(), constants: whole.constants.clone(), ..Default::default() };
        let mut functions = Vec::with_capacity(self.0.len());
        let renumber = |function: &mut u32| *function = self.index_of(*function);
        for &index in &self.0 {
            // Linking needs only the register code.
            program.functions.push(Function { code: Vec::new(), ..whole.functions[index as usize].clone() });
            visit_references(functions.push_mut(PRELUDE.functions[index as usize].clone()), renumber);
            if let Some(class) = class_made_by(index) {
                visit_members(program.classes.push_mut(class.clone()), renumber);
            }
        }
        Some(OptimizedProgram { program, functions })
    }
}

fn class_made_by(function: u32) -> Option<&'static Class> {
    let name = &PRELUDE.program.functions[function as usize].name;
    PRELUDE.program.classes.iter().find(|class| class.name == *name)
}

/// Visits the index of each function that the code calls, or has as a value.
fn visit_references(function: &mut IrFunction<IrConstant>, mut visit: impl FnMut(&mut u32)) {
    for instruction in &mut function.instructions {
        if let IrOp::Call(callee) = &mut instruction.op {
            visit(callee);
        }
        for operand in &mut instruction.operands {
            if let IrOperand::Constant(IrConstant::Function(index)) = operand {
                visit(index);
            }
        }
    }
}

/// The same for a class's methods, and the functions that compute its defaults.
fn visit_members(class: &mut Class, mut visit: impl FnMut(&mut u32)) {
    for (_, method) in &mut class.methods {
        visit(method);
    }
    for field in &mut class.fields {
        if let Initial::Computed(function) = &mut field.initial {
            visit(function);
        }
    }
}
