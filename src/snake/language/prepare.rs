//! The part of a load that needs no runtime: compiling, binding names and optimizing.

use super::definitions::hash_definitions;
use crate::runtime::{self, Api, DeclaredValue, Error, Item, Result, Source};
use crate::snake::bytecode::{Builtin, Import, Program};
use crate::snake::driver::{self, Input, InputContent};
use crate::snake::optimizer::{ImportTarget, optimize};
use crate::snake::vm::code::HostImport;
use crate::snake::vm::loader::{OptimizedProgram, PreparedScript};
use std::sync::Arc;

const PRELUDE: &str = include_str!("prelude.snk");

/// Gives one result for each source.
pub fn prepare_all(api: &Api, sources: &[Arc<Source>]) -> Vec<Result<PreparedScript>> {
    let names = driver::EngineNames::from(api);
    let prepare = |source: &Arc<Source>| {
        let content = match &source.content {
            runtime::Content::Text(text) => InputContent::Text(text),
            runtime::Content::Binary(bytes) => InputContent::Bytecode(bytes),
        };
        let program = compile(Input { name: &source.path, content }, Some(&names))?;
        bind(api, program)
            .map_err(|error| if error.file.is_empty() { error.at(&source.path, 0, 0) } else { error })
    };
    sources.iter().map(prepare).collect()
}

fn compile(input: Input, names: Option<&driver::EngineNames>) -> Result<Program> {
    driver::compile(&[input], names).map_err(|diagnostics| {
        Error::collect(diagnostics.into_iter().map(Error::from)).expect_err("a failed compile says why")
    })
}

/// Finds what the program's imports and host constants stand for, and optimizes it.
fn bind(api: &Api, program: Program) -> Result<PreparedScript> {
    let mut binder = ImportBinder { api, program: &program, hosts: Vec::new(), prelude: None };
    let mut targets = Vec::with_capacity(program.imports.len());
    for import in &program.imports {
        targets.push(binder.target_of(import)?);
    }

    let ImportBinder { hosts, prelude, .. } = binder;
    let host_constants = program.host_constants.iter().map(|name| host_constant(api, name));
    Ok(PreparedScript {
        host_constants: host_constants.collect::<Result<_>>()?,
        definitions: hash_definitions(&program),
        script: OptimizedProgram { functions: optimize(&program, &targets), program },
        prelude,
        hosts,
    })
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
    let program = compile(Input { name: "prelude.snk", content: InputContent::Text(PRELUDE) }, None)?;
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
