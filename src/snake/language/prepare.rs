//! The part of a load that needs no runtime: compiling, binding names and optimizing.

use super::definitions::define_defaults;
use crate::runtime::{self, Api, DeclaredValue, Error, Item, Result, Source};
use crate::snake::bytecode::{Builtin, Constant, Import, Program};
use crate::snake::driver::{self, CompiledScript, Input, LiveConstants, ProgramUse};
use crate::snake::optimizer::{ImportTarget, optimize};
use crate::snake::vm::code::HostImport;
use crate::snake::vm::loader::{OptimizedProgram, PreparedScript};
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
            self.script.host_constants[place] = declared_value(&constants.entries[entry].1);
        }
        self.constants = constants;
    }
}

/// Gives one result for each source.
pub fn prepare_all(api: &Api, sources: &[Arc<Source>]) -> Vec<Result<PreparedSource>> {
    let names = driver::EngineNames::from(api);
    let prepare = |source: &Arc<Source>| {
        let compiled = driver::compile_for(ProgramUse::Runtime, &[Input::from(&**source)], Some(&names))?;
        bind(api, compiled)
            .map_err(|error| if error.file.is_empty() { error.at(&source.path, 0, 0) } else { error })
    };
    sources.iter().map(prepare).collect()
}

/// Finds what the program's imports and host constants stand for, and optimizes it.
fn bind(
    api: &Api,
    CompiledScript { program, constants, warnings }: CompiledScript,
) -> Result<PreparedSource> {
    let mut binder = ImportBinder { api, program: &program, hosts: Vec::new(), prelude: None };
    let mut targets = Vec::with_capacity(program.imports.len());
    for import in &program.imports {
        targets.push(binder.target_of(import)?);
    }
    let ImportBinder { hosts, prelude, .. } = binder;

    let mut host_constants = Vec::with_capacity(program.host_constants.len());
    let mut used_constants = HashMap::default();
    for (place, name) in program.host_constants.iter().enumerate() {
        if let Some((entry, value)) = constants.find(name) {
            used_constants.insert(entry, place);
            host_constants.push(declared_value(value));
        } else {
            host_constants.push(host_constant(api, name)?);
        }
    }

    let script = PreparedScript {
        host_constants,
        definitions: define_defaults(&program, &constants),
        script: OptimizedProgram { functions: optimize(&program, &targets), program },
        prelude,
        hosts,
    };
    let warnings = warnings.iter().map(ToString::to_string).collect();
    Ok(PreparedSource { script, constants, used_constants, warnings })
}

fn declared_value(constant: &Constant) -> DeclaredValue {
    let arena = Bump::new();
    let value = match *constant {
        Constant::Null => runtime::Value::Nil,
        Constant::Bool(truth) => runtime::Value::Bool(truth),
        Constant::Int(int) => runtime::Value::Int(int),
        Constant::Float(float) => runtime::Value::Float(float),
        Constant::String(ref text) => runtime::Value::string(text, &arena),
    };
    DeclaredValue::new(value).expect("a constant is a scalar")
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
            let (fewest, most) = function.arity();
            if !(fewest..=most.unwrap_or(usize::MAX)).contains(&arguments) {
                return Err(Error::compile(function.wrong_count(arguments).message.clone()));
            }
            self.hosts.push(Arc::new(HostImport::new(function.clone(), arguments)));
            return Ok(ImportTarget::Host(self.hosts.len() as u32 - 1));
        }
        match builtin(import)? {
            Builtin::Sort if arguments == 1 => self.prelude_function("sort_values"),
            Builtin::Sort => self.prelude_function("sort_by"),
            builtin => Ok(ImportTarget::Builtin(builtin)),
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

fn host_constant(api: &Api, name: &str) -> Result<DeclaredValue> {
    if let Some(Item::Constant(index)) = api.item(name) {
        return Ok(api.constants[index].value.clone());
    }
    let member = name
        .rsplit_once('.')
        .and_then(|(enumeration, member)| api.enumeration(enumeration)?.value_of(member));
    member
        .and_then(|value| DeclaredValue::new(runtime::Value::Int(value)))
        .ok_or_else(|| Error::compile(format!("the engine has not declared the constant '{name}'")))
}
