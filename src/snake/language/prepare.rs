//! The part of a load that needs no runtime: compiling, binding names and optimizing.

use super::defaults;
use crate::runtime::{self, Api, Error, Item, Literal, Result, Source};
use crate::snake::bytecode::{Builtin, Import, Program};
use crate::snake::driver::{self, Input, InputContent};
use crate::snake::optimizer::{Binding, optimize};
use crate::snake::vm::host::HostImport;
use crate::snake::vm::link::{Part, Unit};
use std::sync::Arc;

const PRELUDE: &str = include_str!("prelude.snk");

/// One for each source.
pub type Units = Vec<Result<Unit>>;

pub fn prepare_all(api: &Api, sources: &[Arc<Source>]) -> Units {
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

fn bind(api: &Api, program: Program) -> Result<Unit> {
    let (mut hosts, mut prelude) = (Vec::new(), None);
    let mut binding = |import: &Import| -> Result<Binding> {
        if let Some(function) = api.function(&import.name) {
            let (fewest, most) = function.arity();
            if !(fewest..=most.unwrap_or(usize::MAX)).contains(&(import.arguments as usize)) {
                return Err(Error::compile(function.wrong_count(import.arguments as usize).message.clone()));
            }
            hosts.push(Arc::new(HostImport::new(function.clone(), import.arguments as usize)));
            return Ok(Binding::Host(hosts.len() as u32 - 1));
        }
        let builtin = builtin(import)?;
        if builtin != Builtin::Sort {
            return Ok(Binding::Builtin(builtin));
        }
        let prelude: &Part = match &mut prelude {
            Some(prelude) => prelude,
            none => none.insert(compile_prelude()?),
        };
        let function =
            prelude.program.function_named(if import.arguments == 1 { "sort_values" } else { "sort_by" });
        Ok(Binding::Function(program.functions.len() as u32 + function.expect("the prelude has it")))
    };
    let bindings = program.imports.iter().map(&mut binding).collect::<Result<Vec<_>>>()?;
    Ok(Unit {
        host_constants: program
            .host_constants
            .iter()
            .map(|name| host_constant(api, name))
            .collect::<Result<_>>()?,
        definitions: defaults::definitions(&program),
        script: Part { routines: optimize(&program, &bindings), program },
        prelude,
        hosts,
    })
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
fn compile_prelude() -> Result<Part> {
    let program = compile(Input { name: "prelude.snk", content: InputContent::Text(PRELUDE) }, None)?;
    let bindings = program
        .imports
        .iter()
        .map(|import| builtin(import).map(Binding::Builtin))
        .collect::<Result<Vec<_>>>()?;
    Ok(Part { routines: optimize(&program, &bindings), program })
}

fn host_constant(api: &Api, name: &str) -> Result<Literal> {
    if let Some(Item::Constant(index)) = api.item(name) {
        return Ok(api.constants[index].value.clone());
    }
    let member = name
        .rsplit_once('.')
        .and_then(|(enumeration, member)| api.enumeration(enumeration)?.value_of(member));
    member
        .and_then(|value| Literal::new(runtime::Value::Int(value)))
        .ok_or_else(|| Error::compile(format!("the engine has not declared the constant '{name}'")))
}
