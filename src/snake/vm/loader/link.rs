//! Turns optimized code into a version of a script: constants become values, and names get their places.

use super::literals::constant_value;
use crate::runtime::DeclaredValue;
use crate::snake::bytecode::limits::DEFAULT_STACK_SIZE;
use crate::snake::bytecode::{Constant, PROPERTY_MEMBER, Program};
use crate::snake::names::GENERATED_MARK;
use crate::snake::optimizer::{IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, PathRole, StoreRoot};
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::boundary::{EngineValue, import_value};
use crate::snake::vm::code::{FunctionCell, HostImport, Module, VmFunction};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{
    DefaultDefinition, FieldSchema, GlobalVariable, SELF_VARIABLE, Script, ScriptVersion,
};
use crate::snake::vm::values::{EMPTY_SHAPE, MAX_FIELDS, ShapeId, Str, VmValue, tag};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::Arc;

/// One program and its register code.
pub struct OptimizedProgram {
    pub program: Program,
    pub functions: Vec<IrFunction<IrConstant>>,
}

/// What one of a program's host constants stands for.
pub enum HostConstant {
    Value(DeclaredValue),
    /// The static property with this index in `Api::properties`, and the index of its getter among the hosts.
    Property {
        index: usize,
        getter: u32,
    },
}

/// All of a script that can be worked out away from the game's thread.
pub struct PreparedScript {
    pub script: OptimizedProgram,
    /// The built-ins that are written in Snake, if the script uses one. Their functions follow the script's.
    pub prelude: Option<OptimizedProgram>,
    pub hosts: Vec<Arc<HostImport>>,
    /// One for each of the program's.
    pub host_constants: Vec<HostConstant>,
    /// One of each for each top-level variable.
    pub definitions: Vec<DefaultDefinition>,
    pub schemas: Vec<Option<Arc<FieldSchema>>>,
    /// See `ScriptVersion::constants`.
    pub constants: Vec<(String, Constant)>,
}

pub fn link_script(vm: &Vm, script: &Script, prepared: &PreparedScript) -> VmResult<ScriptVersion> {
    let program = &prepared.script.program;
    let stack_size = program.stack_size.unwrap_or(DEFAULT_STACK_SIZE) as usize;
    let mut builder = ModuleBuilder {
        vm,
        script,
        module: Module::new(vm.memory.clone(), script.runs.clone(), prepared.hosts.clone(), stack_size),
        functions: Vec::new(),
        variables: script.place_variables(&program.globals),
        host_constants: Vec::new(),
        getters: HashMap::default(),
    };

    for constant in &prepared.host_constants {
        builder.add_host_constant(constant)?;
    }
    builder.add_program(program, &prepared.script.functions, false)?;
    if let Some(prelude) = &prepared.prelude {
        builder.add_program(&prelude.program, &prelude.functions, true)?;
    }

    let mut methods = HashMap::default();
    for (index, function) in program.functions.iter().enumerate() {
        if !function.is_generated() {
            methods.insert(vm.services.symbol(&function.name), index);
        }
    }
    let mut variables = Vec::with_capacity(program.globals.len());
    let mut by_name = HashMap::default();
    for (position, global) in program.globals.iter().enumerate() {
        by_name.insert(global.name.clone(), position);
        variables.push(GlobalVariable {
            global: global.clone(),
            file: program.files[global.file as usize].as_str().into(),
            index: builder.variables[position],
            definition: prepared.definitions[position].clone(),
            schema: prepared.schemas[position].clone(),
        });
    }

    let module = builder.module.finish(builder.functions);
    Ok(ScriptVersion {
        module,
        variables,
        by_name,
        methods,
        priority: program.priority.unwrap_or(0),
        constants: prepared.constants.clone(),
    })
}

struct ModuleBuilder<'a> {
    vm: &'a Vm,
    script: &'a Script,
    module: Module,
    functions: Vec<VmFunction>,
    /// The place in an instance of each of the script's top-level variables.
    variables: Vec<u32>,
    host_constants: Vec<VmValue>,
    /// By the payload of a static property's value: the index of its getter among the hosts.
    getters: HashMap<u64, u32>,
}

/// What one program's indices stand for.
struct ProgramTables {
    constants: Vec<VmValue>,
    functions: Vec<Rc<FunctionCell>>,
    /// The index of its first function in the module.
    first_function: u32,
}

impl ModuleBuilder<'_> {
    fn add_host_constant(&mut self, constant: &HostConstant) -> VmResult<()> {
        let value = match *constant {
            HostConstant::Value(ref declared) => self.hold(declared)?,
            HostConstant::Property { index, getter } => {
                let property = VmValue::property(index);
                self.getters.insert(property.bits(), getter);
                property
            }
        };
        self.host_constants.push(value);
        Ok(())
    }

    fn hold(&mut self, declared: &DeclaredValue) -> VmResult<VmValue> {
        if let EngineValue::String(text) = declared.value() {
            return self.module.hold_string(text.as_str());
        }
        let value = import_value(self.vm, Owner::Shared(self.script.id), declared.value())?;
        self.module.hold_plain(value);
        Ok(value)
    }

    /// If these are the operands that read a static property, the index of its getter among the hosts.
    fn getter_for(&self, operands: &[IrOperand<VmValue>]) -> Option<u32> {
        let [IrOperand::Constant(property), IrOperand::Constant(name)] = operands else { return None };
        let reads_it = property.is(tag::PROPERTY) && name.as_text() == Some(PROPERTY_MEMBER);
        reads_it.then(|| self.getters[&property.bits()])
    }

    fn add_program(
        &mut self,
        program: &Program,
        code: &[IrFunction<IrConstant>],
        is_prelude: bool,
    ) -> VmResult<()> {
        let mut tables = ProgramTables {
            constants: Vec::with_capacity(program.constants.len()),
            functions: Vec::with_capacity(program.functions.len()),
            first_function: self.functions.len() as u32,
        };
        for constant in &program.constants {
            tables.constants.push(constant_value(constant, |text| self.module.hold_string(text))?);
        }
        for function in &program.functions {
            // No script can spell a name that starts this way.
            let cell = if is_prelude {
                self.script.cell(&format!("{GENERATED_MARK}{}", function.name))
            } else {
                self.script.cell(&function.name)
            };
            tables.functions.push(cell);
        }

        let files: Vec<Arc<str>> = program.files.iter().map(|file| file.as_str().into()).collect();
        for ((bytecode, ir), cell) in program.functions.iter().zip(code).zip(&tables.functions) {
            let file = (!is_prelude).then(|| files[bytecode.file as usize].clone());
            let ir = IrFunction {
                parameters: ir.parameters,
                registers: ir.registers,
                instructions: ir.instructions.iter().map(|ir| self.link_instruction(&tables, ir)).collect(),
                variables: ir.variables.clone(),
            };
            // SAFETY: the function goes into this module, for which its code has just been linked.
            self.functions.push(unsafe { VmFunction::new(cell.clone(), file, bytecode.position, ir) });
        }
        Ok(())
    }

    fn link_instruction(
        &self,
        tables: &ProgramTables,
        ir: &IrInstruction<IrConstant>,
    ) -> IrInstruction<VmValue> {
        let mut operands: SmallVec<_> =
            ir.operands.iter().map(|&operand| self.link_operand(tables, operand)).collect();
        let keys = operands.len() / 2;
        let op = match ir.op {
            IrOp::GetSelf => IrOp::GetGlobal(SELF_VARIABLE),
            IrOp::GetGlobal(global) => IrOp::GetGlobal(self.variables[global as usize]),
            IrOp::SetGlobal(global) => IrOp::SetGlobal(self.variables[global as usize]),
            IrOp::Call(function) => IrOp::Call(tables.first_function + function),
            IrOp::NewMap if let Some(shape) = self.shape_of(&operands[..keys]) => {
                operands.drain(..keys);
                IrOp::NewRecord(shape)
            }
            // As a call, it has fast paths on both tiers.
            IrOp::GetField
                if ir.path == PathRole::None
                    && let Some(getter) = self.getter_for(&operands) =>
            {
                operands.clear();
                IrOp::CallHost(getter)
            }
            other => other,
        };
        let path = match ir.path {
            PathRole::Store(StoreRoot::Global(global)) => {
                PathRole::Store(StoreRoot::Global(self.variables[global as usize]))
            }
            other => other,
        };
        let IrInstruction { result, target, fuel, position, .. } = *ir;
        IrInstruction { op, result, operands, arguments: ir.arguments.clone(), target, fuel, path, position }
    }

    fn link_operand(&self, tables: &ProgramTables, operand: IrOperand<IrConstant>) -> IrOperand<VmValue> {
        let constant = match operand {
            IrOperand::Register(register) => return IrOperand::Register(register),
            IrOperand::Constant(constant) => constant,
        };
        IrOperand::Constant(match constant {
            IrConstant::Null => VmValue::NULL,
            IrConstant::Int(int) => VmValue::int(int),
            IrConstant::Pooled(index) => tables.constants[index as usize],
            IrConstant::HostConstant(index) => self.host_constants[index as usize],
            // SAFETY: the cell is the script's, and the value becomes a constant of its code.
            IrConstant::Function(index) => unsafe { tables.functions[index as usize].value() },
        })
    }

    /// The shape with these keys, if they are all constant strings and there is room for it.
    fn shape_of(&self, keys: &[IrOperand<VmValue>]) -> Option<ShapeId> {
        if keys.len() > MAX_FIELDS {
            return None;
        }
        let name_of = |key: &IrOperand<VmValue>| match key {
            IrOperand::Constant(key) => key.as_str(),
            IrOperand::Register(_) => None,
        };
        let names: Vec<Str> = keys.iter().map(name_of).collect::<Option<_>>()?;

        let mut shape = EMPTY_SHAPE;
        for name in names {
            shape = self.vm.memory.extend_shape(shape, name)?;
        }
        Some(shape)
    }
}
