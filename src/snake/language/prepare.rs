//! The part of a load that needs no runtime: compiling, binding names and optimizing.

use super::definitions::define_defaults;
use super::prelude::PreludePart;
use super::schema;
use crate::runtime::{Api, DeclaredValue, Error, HostFunction, Item, Result};
use crate::snake::bytecode::{Atom, Builtin, Constant, Import, Instruction, Opcode, Operand, Program};
use crate::snake::driver::{CompiledScript, Diagnostic, LiveConstants};
use crate::snake::optimizer::{CallTargets, ImportTarget, optimize};
use crate::snake::vm::code::HostImport;
use crate::snake::vm::loader::{HostConstant, OptimizedProgram, PreparedScript};
use crate::support::plural::counted;
use bumpalo::Bump;
use foldhash::HashMap;
use std::sync::Arc;

/// One file, ready to be linked.
pub struct PreparedSource {
    pub script: PreparedScript,
    pub constants: LiveConstants,
    /// The entries of `constants` that the code refers to, each with its place among the script's host constants.
    used_constants: HashMap<usize, usize>,
    pub warnings: Vec<Diagnostic>,
    prelude: PreludePart,
    /// What it was optimized with.
    pub targets: CallTargets,
}

impl PreparedSource {
    /// A queue or a heap has its methods in the script that made it, and may outlive the code that did.
    pub fn keep_prelude_of(&mut self, earlier: &PreparedSource) {
        if self.prelude.add_classes_of(&earlier.prelude) {
            self.script.prelude = self.prelude.to_program();
        }
    }

    pub fn uses_live_constants(&self) -> bool {
        !self.used_constants.is_empty()
    }

    pub fn uses_live_constant(&self, entry: usize) -> bool {
        self.used_constants.contains_key(&entry)
    }

    /// Makes the next link use these values, which are for the same formulas.
    pub fn set_constants(&mut self, constants: LiveConstants) {
        for (&entry, &place) in &self.used_constants {
            self.script.host_constants[place] = live_constant(&constants.entries[entry].1);
        }
        self.constants = constants;
    }
}

/// Finds what the program's imports and host constants stand for, and optimizes it. `path` is for an error that has no
/// other place.
pub fn bind(api: &Api, compiled: CompiledScript, path: &str) -> Result<PreparedSource> {
    bind_names(api, compiled)
        .map_err(|error| if error.file.is_empty() { error.at(path, 0, 0) } else { error })
}

fn bind_names(
    api: &Api,
    CompiledScript { program, constants, warnings }: CompiledScript,
) -> Result<PreparedSource> {
    let mut binder =
        ImportBinder { api, program: &program, hosts: Vec::new(), prelude: PreludePart::default() };
    let mut targets = CallTargets::default();
    for import in &program.imports {
        targets.imports.push(binder.target_of(import)?);
    }
    for (call, builtin) in builtin_methods(&program) {
        targets.methods.insert(call, binder.builtin_target(builtin, call.1 + 1));
    }

    let mut host_constants = Vec::with_capacity(program.host_constants.len());
    let mut used_constants = HashMap::default();
    for (place, name) in program.host_constants.iter().enumerate() {
        if let Some((entry, value)) = constants.find(name) {
            used_constants.insert(entry, place);
            host_constants.push(live_constant(value));
        } else {
            host_constants.push(binder.host_constant(name)?);
        }
    }

    let ImportBinder { hosts, prelude, .. } = binder;

    let script = PreparedScript {
        host_constants,
        definitions: define_defaults(api, &program, &constants),
        schemas: schema::prepare(api, &program, &constants)?,
        script: OptimizedProgram { functions: optimize(&program, &targets), program },
        prelude: prelude.to_program(),
        hosts,
    };
    Ok(PreparedSource { script, constants, used_constants, warnings, prelude, targets })
}

fn live_constant(constant: &Constant) -> HostConstant {
    HostConstant::Value(declared_value(constant))
}

pub fn declared_value(constant: &Constant) -> DeclaredValue {
    DeclaredValue::new(schema::constant_value(constant, &Bump::new())).expect("a constant is a scalar")
}

/// Gathers what a program's imports need.
struct ImportBinder<'a> {
    api: &'a Api,
    program: &'a Program,
    hosts: Vec<Arc<HostImport>>,
    prelude: PreludePart,
}

impl ImportBinder<'_> {
    /// The engine's declarations hide the built-ins.
    fn target_of(&mut self, import: &Import) -> Result<ImportTarget> {
        let arguments = import.arguments as usize;
        if let Some(function) = self.api.function(&import.name) {
            if !function.with_overloads().any(|overload| overload.takes_count(arguments)) {
                return Err(wrong_count(function, arguments));
            }
            return Ok(ImportTarget::Host(self.add_host(function, arguments)));
        }
        if let Some(declared) = self.api.structure(&import.name) {
            return Ok(ImportTarget::Struct(declared.number.0));
        }
        Ok(self.builtin_target(builtin(import)?, import.arguments))
    }

    fn builtin_target(&mut self, builtin: Builtin, arguments: u32) -> ImportTarget {
        let Some(name) = builtin.prelude_function(arguments) else { return ImportTarget::Builtin(builtin) };
        ImportTarget::Function(self.program.functions.len() as u32 + self.prelude.add(name))
    }

    fn add_host(&mut self, function: &Arc<HostFunction>, arguments: usize) -> u32 {
        self.hosts.push(Arc::new(HostImport::new(function, arguments)));
        self.hosts.len() as u32 - 1
    }

    fn host_constant(&mut self, name: &str) -> Result<HostConstant> {
        if let Some(Item::Property(index)) = self.api.item(name) {
            return Ok(HostConstant::Property {
                index,
                getter: self.add_host(&self.api.properties[index].get, 0),
            });
        }
        match schema::engine_constant(self.api, name) {
            Some((value, _)) => Ok(HostConstant::Value(value)),
            None => Err(Error::compile(format!("the engine has not declared the constant '{name}'"))),
        }
    }
}

/// The built-in that each `CallMethod` may be, by the constant that is its name and by its count.
fn builtin_methods(program: &Program) -> Vec<((u32, u32), Builtin)> {
    let calls = program.functions.iter().flat_map(|function| &function.code);
    let builtin_of = |call: &Instruction| {
        let (Opcode::CallMethod, &[_, Operand::Atom(Atom::Constant(name)), Operand::Count(count)]) =
            (call.opcode, &call.operands[..])
        else {
            return None;
        };
        let Constant::String(text) = &program.constants[name as usize] else { return None };
        Some(((name, count), Builtin::method_named(text, count)?))
    };
    calls.filter_map(builtin_of).collect()
}

fn wrong_count(function: &HostFunction, arguments: usize) -> Error {
    if function.overloads.is_empty() {
        return Error::compile(function.wrong_count(arguments).message.clone());
    }
    let choices: Vec<_> = function.with_overloads().map(ToString::to_string).collect();
    let given = counted(arguments, "argument");
    Error::compile(format!(
        "no overload of {} takes {given}; there are {}",
        function.name,
        choices.join("; ")
    ))
}

fn builtin(import: &Import) -> Result<Builtin> {
    match import.builtin() {
        Some(builtin) if builtin.accepts(import.arguments) => Ok(builtin),
        Some(builtin) => {
            Err(Error::compile(format!("{} cannot take {} arguments", builtin.usage(), import.arguments)))
        }
        None => Err(Error::compile(format!("the engine has not declared the function '{}'", import.name))),
    }
}
