//! Turns optimized code into a version of a script: constants become values, and names get their places.

use super::Vm;
use super::border;
use super::code::{Function, Module};
use super::fault::Outcome;
use super::host::HostImport;
use super::instance::{Owner, SELF_VARIABLE};
use super::script::{Script, Variable, Version};
use super::select::select;
use super::shape::{self, ShapeId};
use super::string::Str;
use super::value::Value;
use crate::runtime::Literal;
use crate::snake::bytecode::limits::DEFAULT_STACK_SIZE;
use crate::snake::bytecode::{Constant, Program};
use crate::snake::optimizer::{Known, Operation, Routine, Source, Step};
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

/// One program and its register code.
pub struct Part {
    pub program: Program,
    pub routines: Vec<Routine<Known>>,
}

/// All of a script that can be worked out away from the game's thread.
pub struct Unit {
    pub script: Part,
    /// The built-ins that are written in Snake, if the script uses one. Their functions follow the script's.
    pub prelude: Option<Part>,
    pub hosts: Vec<Arc<HostImport>>,
    /// The value of each of the program's host constants.
    pub host_constants: Vec<Literal>,
    /// See `Variable::definition`.
    pub definitions: Vec<u64>,
}

/// What one part's indices stand for.
struct Scope<'a> {
    constants: Vec<Value>,
    host_constants: &'a [Value],
    functions: Vec<Value>,
    first_function: u32,
    variables: &'a [u32],
}

impl Vm {
    pub fn link(&self, script: &Script, unit: Unit) -> Outcome<Version> {
        let mut module = Module {
            functions: Box::default(),
            hosts: unit.hosts.into(),
            stack_size: unit.script.program.stack_size.unwrap_or(DEFAULT_STACK_SIZE) as usize,
            constants: Vec::new(),
            memory: self.memory.clone(),
            runs: script.runs.clone(),
        };
        let variables = script.place_variables(&unit.script.program.globals);
        let host_constants =
            unit.host_constants.iter().map(|literal| self.host_constant(script, &mut module, literal));
        let host_constants = host_constants.collect::<Outcome<Vec<_>>>()?;

        let mut functions = Vec::new();
        for (part, is_prelude) in
            [(&unit.script, false)].into_iter().chain(unit.prelude.iter().map(|part| (part, true)))
        {
            let program = &part.program;
            let cell =
                |name: &str| if is_prelude { script.cell(&format!("%{name}")) } else { script.cell(name) };
            // SAFETY: the cells are the script's, and the values become constants of its code.
            let function_value = |name: &str| unsafe { cell(name).value() };
            let scope = Scope {
                constants: program
                    .constants
                    .iter()
                    .map(|constant| hold(&mut module, constant))
                    .collect::<Outcome<_>>()?,
                host_constants: &host_constants,
                functions: program.functions.iter().map(|function| function_value(&function.name)).collect(),
                first_function: functions.len() as u32,
                variables: &variables,
            };
            let files: Vec<Arc<str>> = program.files.iter().map(|file| file.as_str().into()).collect();
            for (source, routine) in program.functions.iter().zip(&part.routines) {
                let steps = routine.steps.iter().map(|step| self.link_step(&scope, step)).collect();
                let cell = cell(&source.name);
                functions.push(Function {
                    name: cell.name.clone(),
                    file: (!is_prelude).then(|| files[source.file as usize].clone()),
                    position: source.position,
                    routine: Arc::new(Routine {
                        parameters: routine.parameters,
                        registers: routine.registers,
                        steps,
                    }),
                    code: OnceCell::new(),
                    cell,
                    module: std::ptr::null(),
                    #[cfg(feature = "jit")]
                    tier: Default::default(),
                });
            }
        }
        let module = Rc::new_cyclic(|own| {
            functions.iter_mut().for_each(|function| function.module = own.as_ptr());
            module.functions = functions.into();
            module
        });
        for function in &module.functions {
            // SAFETY: the function is in its module, where it stays.
            function.code.get_or_init(|| unsafe { select(function, self.memory.heap.is_stressed()) });
        }

        let program = unit.script.program;
        let callable = program.functions.iter().enumerate().filter(|(_, function)| !function.is_generated());
        let placed = program.globals.iter().zip(variables).zip(unit.definitions);
        Ok(Version {
            module,
            methods: callable.map(|(index, function)| (self.rt().symbol(&function.name), index)).collect(),
            by_name: program
                .globals
                .iter()
                .enumerate()
                .map(|(position, global)| (global.name.clone(), position))
                .collect(),
            variables: placed
                .map(|((global, index), definition)| Variable {
                    global: global.clone(),
                    file: program.files[global.file as usize].as_str().into(),
                    index,
                    definition,
                })
                .collect(),
            priority: program.priority.unwrap_or(0),
        })
    }

    fn host_constant(&self, script: &Script, module: &mut Module, literal: &Literal) -> Outcome<Value> {
        if let border::Outside::String(text) = literal.value() {
            return hold(module, &Constant::String(text.as_str().into()));
        }
        let value = self.import(Owner::Shared(script.id), literal.value())?;
        self.memory.heap.pin(value);
        module.constants.push(value);
        Ok(value)
    }

    fn link_step(&self, scope: &Scope, step: &Step<Known>) -> Step<Value> {
        let link = |source: &Source<Known>| match *source {
            Source::Register(register) => Source::Register(register),
            Source::Constant(Known::Null) => Source::Constant(Value::NULL),
            Source::Constant(Known::Int(int)) => Source::Constant(Value::int(int)),
            Source::Constant(Known::Pooled(index)) => Source::Constant(scope.constants[index as usize]),
            Source::Constant(Known::HostConstant(index)) => {
                Source::Constant(scope.host_constants[index as usize])
            }
            Source::Constant(Known::Function(index)) => Source::Constant(scope.functions[index as usize]),
        };
        let mut sources: smallvec::SmallVec<_> = step.sources.iter().map(link).collect();
        let keys = sources.len() / 2;
        let operation = match step.operation {
            Operation::GetSelf => Operation::GetGlobal(SELF_VARIABLE),
            Operation::GetGlobal(global) => Operation::GetGlobal(scope.variables[global as usize]),
            Operation::SetGlobal(global) => Operation::SetGlobal(scope.variables[global as usize]),
            Operation::Call(function) => Operation::Call(scope.first_function + function),
            Operation::NewMap if let Some(shape) = self.shape_of(&sources[..keys]) => {
                sources.drain(..keys);
                Operation::NewRecord(shape)
            }
            other => other,
        };
        let (result, target, position) = (step.result, step.target, step.position);
        Step { operation, result, sources, arguments: step.arguments.clone(), target, position }
    }

    fn shape_of(&self, keys: &[Source<Value>]) -> Option<ShapeId> {
        let name = |key: &Source<Value>| if let Source::Constant(key) = key { key.as_str() } else { None };
        let names: Vec<Str> =
            keys.iter().map(name).collect::<Option<_>>().filter(|_| keys.len() <= shape::MAX_FIELDS)?;
        names.into_iter().try_fold(shape::EMPTY, |shape, name| self.memory.extend_shape(shape, name))
    }
}

/// The constant as a value that lives as long as the module.
fn hold(module: &mut Module, constant: &Constant) -> Outcome<Value> {
    Ok(match constant {
        Constant::Null => Value::NULL,
        Constant::Bool(truth) => Value::bool(*truth),
        Constant::Int(int) => Value::int(*int),
        Constant::Float(float) => Value::float(*float),
        Constant::String(text) => *module.constants.push_mut(module.memory.hold_constant(text)?.into()),
    })
}

impl Drop for Module {
    fn drop(&mut self) {
        debug_assert!(self.runs.is_idle(), "a script's code is freed while it runs");
        self.memory.shapes.forget_lookups();
        for &constant in &self.constants {
            // SAFETY: the module held or pinned each of these once, and its code is gone.
            unsafe {
                match constant.as_str() {
                    Some(text) => self.memory.release_constant(text),
                    None => self.memory.heap.unpin(constant),
                }
            }
        }
    }
}
