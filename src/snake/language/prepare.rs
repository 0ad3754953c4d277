//! The part of a load that needs no runtime: compiling, binding names and optimizing.

use super::definitions::define_defaults;
use super::schema;
use crate::runtime::{Api, DeclaredValue, Error, HostFunction, Item, Result, Source};
use crate::snake::bytecode::{Builtin, Constant, Import, Program};
use crate::snake::driver::{self, CompiledScript, Input, LiveConstants, ProgramUse};
use crate::snake::optimizer::{ImportTarget, optimize};
use crate::snake::vm::code::HostImport;
use crate::snake::vm::loader::{HostConstant, OptimizedProgram, PreparedScript};
use crate::support::plural::counted;
use bumpalo::Bump;
use foldhash::HashMap;
use std::sync::Arc;

const PRELUDE: &str = include_str!("prelude.snk");

/// One file, ready to be linked.
pub struct PreparedSource {
    pub script: PreparedScript,
    pub constants: LiveConstants,
    /// The entries of `constants` that the code refers to, each with its place among the script's host constants.
    used_constants: HashMap<usize, usize>,
    pub warnings: Vec<String>,
}

impl PreparedSource {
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

/// Gives one result for each source.
pub fn prepare_all(api: &Api, sources: &[Arc<Source>]) -> Vec<Result<PreparedSource>> {
    let names = driver::EngineNames::from(api);
    let prepare = |source: &Arc<Source>| {
        let compiled = driver::compile_for(ProgramUse::Runtime, &[Input::from(&**source)], Some(&names))?;
        bind(api, compiled, &source.path)
    };
    sources.iter().map(prepare).collect()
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
    let mut binder = ImportBinder { api, program: &program, hosts: Vec::new(), prelude: None };
    let mut targets = Vec::with_capacity(program.imports.len());
    for import in &program.imports {
        targets.push(binder.target_of(import)?);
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
    let named_constants =
        constants.by_name().into_iter().map(|(name, value)| (name.to_owned(), value.clone()));

    let script = PreparedScript {
        host_constants,
        definitions: define_defaults(api, &program, &constants),
        schemas: schema::prepare(api, &program, &constants)?,
        constants: named_constants.collect(),
        script: OptimizedProgram { functions: optimize(&program, &targets), program },
        prelude,
        hosts,
    };
    let warnings = warnings.iter().map(ToString::to_string).collect();
    Ok(PreparedSource { script, constants, used_constants, warnings })
}

fn live_constant(constant: &Constant) -> HostConstant {
    let arena = Bump::new();
    HostConstant::Value(
        DeclaredValue::new(schema::constant_value(constant, &arena)).expect("a constant is a scalar"),
    )
}

/// Gathers what a program's imports need.
struct ImportBinder<'a> {
    api: &'a Api,
    program: &'a Program,
    hosts: Vec<Arc<HostImport>>,
    prelude: Option<OptimizedProgram>,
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
        let builtin = builtin(import)?;
        match builtin.prelude_function(import.arguments) {
            Some(name) => self.prelude_function(name),
            None => Ok(ImportTarget::Builtin(builtin)),
        }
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

    /// The prelude is compiled only for a program that uses it.
    fn prelude_function(&mut self, name: &str) -> Result<ImportTarget> {
        let prelude = match &mut self.prelude {
            Some(prelude) => prelude,
            none => none.insert(compile_prelude()?),
        };
        let function = prelude.program.function_named(name).expect("the prelude has it");
        Ok(ImportTarget::Function(self.program.functions.len() as u32 + function))
    }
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
    match Builtin::named(&import.name) {
        Some(builtin) if builtin.accepts(import.arguments) => Ok(builtin),
        Some(builtin) => {
            Err(Error::compile(format!("{} cannot take {} arguments", builtin.usage(), import.arguments)))
        }
        None => Err(Error::compile(format!("the engine has not declared the function '{}'", import.name))),
    }
}

/// The engine's declarations do not hide the built-ins that the prelude uses.
fn compile_prelude() -> Result<OptimizedProgram> {
    let program = driver::compile(&[Input::text("prelude.snk", PRELUDE)], None)?;
    let targets = program
        .imports
        .iter()
        .map(|import| builtin(import).map(ImportTarget::Builtin))
        .collect::<Result<Vec<_>>>()?;
    Ok(OptimizedProgram { functions: optimize(&program, &targets), program })
}
