//! Links a function's lowered code as far as a debugger needs it.

use super::link::{HostConstant, LinkTarget, PreparedScript};
use super::literals::constant_value;
use super::plan::LinkPlan;
use super::program::ProgramLinker;
use crate::runtime::DeclaredValue;
use crate::snake::bytecode::{DebugLocal, Function, LocalRole, LocalStorage};
use crate::snake::names::generated;
use crate::snake::optimizer::{
    CallTargets, Derivation, IrConstant, IrInstruction, IrOp, IrOperand, register_of_local,
};
use crate::snake::vm::boundary::{EngineValue, import_plain};
use crate::snake::vm::code::{
    OmittedWork, SourceMap, SourceStep, SourceVariable, VariableStorage, VmFunction,
};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{CellKey, Script, ScriptVersion};
use crate::snake::vm::values::VmValue;
use std::ops::Range;
use std::rc::Rc;

/// What one version of a script was linked from.
#[derive(Clone, Copy)]
pub struct VersionSource<'a> {
    pub script: &'a Script,
    pub version: &'a ScriptVersion,
    pub prepared: &'a PreparedScript,
    pub targets: &'a CallTargets,
    /// Gives the function with this index in the program.
    pub bytecode: &'a dyn Fn(usize) -> Function,
    /// Gives the value of a local constant that has no register.
    pub folded_value: &'a dyn Fn(&LocalStorage) -> Option<DeclaredValue>,
}

/// The function is one of the version's, in either form. `None` if it is the prelude's.
pub fn map_to_source(vm: &Vm, source: VersionSource, function: &VmFunction) -> Option<SourceMap> {
    let program = &source.prepared.script.program;
    // Any after the program's own is a copy of a closure, which finds its captures elsewhere.
    let originals = &function.module().functions[..program.functions.len()];
    let own_index = originals.iter().position(|other| std::ptr::eq(other, function));
    let is_its_original =
        |other: &VmFunction| other.position == function.position && other.file == function.file;
    let bytecode = (source.bytecode)(own_index.or_else(|| originals.iter().position(is_its_original))?);

    let places: Vec<_> = source.version.variables.iter().map(|variable| variable.index).collect();
    let plan = LinkPlan::with_closures(Vec::new());
    let target = LinkTarget {
        vm,
        script: source.script,
        imports: &source.version.imports,
        places: &places,
        plan: &plan,
        is_of_module: function.cell().is_of_module,
    };
    let mapper =
        Mapper { linker: target.linker_of(program, false), source, function, is_copy: own_index.is_none() };

    let mut map = SourceMap {
        derivation: Derivation::of(program, source.targets, &bytecode, &function.ir),
        steps: Vec::new(),
        variables: Vec::new(),
        constants: Default::default(),
        breakpoints: vm.tracer.breakpoints_of(function.file.as_deref()?),
        is_marked: false.into(),
        availability: Default::default(),
    };
    for operand in map.derivation.lowered.instructions.iter().flat_map(|instruction| &instruction.operands) {
        if let IrOperand::Constant(constant) = *operand {
            map.constants.extend(mapper.value_of(constant).map(|value| (constant, value)));
        }
    }
    map.variables = bytecode
        .debug_locals
        .iter()
        .map(|local| mapper.variable(&map.derivation, &bytecode, local))
        .collect();
    map.steps = mapper.steps(&map);
    Some(map)
}

struct Mapper<'a> {
    linker: ProgramLinker<'a>,
    source: VersionSource<'a>,
    function: &'a VmFunction,
    is_copy: bool,
}

impl Mapper<'_> {
    /// It allocates nothing, since the module holds every string that its program has.
    fn value_of(&self, constant: IrConstant) -> Option<VmValue> {
        let program = self.linker.program;
        let string = |text: &str| self.linker.vm.memory.find_constant(text).map(VmValue::from);
        match constant {
            IrConstant::Null => Some(VmValue::NULL),
            IrConstant::Int(int) => Some(VmValue::int(int)),
            IrConstant::Pooled(index) => {
                let held = |text: &str| Ok(string(text).unwrap_or(VmValue::NONE));
                constant_value(&program.constants[index as usize], held).ok()
            }
            IrConstant::HostConstant(index) => match &self.source.prepared.host_constants[index as usize] {
                HostConstant::Value(declared) => match declared.value() {
                    EngineValue::String(text) => string(text.as_str()),
                    other => import_plain(other),
                },
                HostConstant::Property { index, .. } => Some(VmValue::property(*index)),
            },
            IrConstant::Function(index) => {
                // SAFETY: the cell is the script's, and only that script's frames get the value.
                Some(unsafe { self.function.module().functions[index as usize].cell().value() })
            }
            IrConstant::Extern(index) => {
                let external = &program.externs[index as usize];
                let cell = self.linker.imported(&external.module).cell(CellKey::plain(&external.name, true));
                // SAFETY: a module is kept for good, and its cells with it.
                Some(unsafe { cell.value() })
            }
        }
    }

    fn variable(
        &self,
        derivation: &Derivation,
        bytecode: &Function,
        local: &DebugLocal,
    ) -> Rc<SourceVariable> {
        let in_steps = |range: &Range<u32>| {
            derivation.starts[range.start as usize]..derivation.starts[range.end as usize]
        };
        let mut scope = in_steps(&local.scope);
        // These have their values before the steps that come before the bytecode's.
        if local.role == LocalRole::Parameter && local.scope.start == 0 {
            scope.start = 0;
        }
        let members = local.ty.as_ref().and_then(|ty| self.linker.enum_members(ty));
        Rc::new(SourceVariable {
            name: local.name.clone(),
            role: local.role,
            storage: match local.storage {
                LocalStorage::Local(local) => VariableStorage::Register(register_of_local(local, bytecode)),
                LocalStorage::Box(local) => VariableStorage::Box(register_of_local(local, bytecode)),
                ref folded => VariableStorage::Folded((self.source.folded_value)(folded)),
            },
            is_constant: local.is_constant,
            check: local.ty.as_ref().and_then(|ty| self.linker.type_check_of_local(ty, members.as_ref())),
            members,
            scope,
            half_assigned: local.half_assigned.iter().map(in_steps).collect(),
        })
    }

    fn steps(&self, map: &SourceMap) -> Vec<SourceStep> {
        let code = &map.derivation.lowered.instructions;
        // The body begins once the parameters have their defaults, their checks and their boxes.
        let parameters = map.variables.iter().filter(|variable| variable.role == LocalRole::Parameter);
        let body =
            parameters.map(|variable| variable.scope.start).fold(map.derivation.starts[0], u32::max) as usize;
        let has_lines = !generated::is_wrapper(&self.function.name);

        let mut starts_loop = vec![false; code.len()];
        for (index, jump) in code.iter().enumerate() {
            if let Some(target) = jump.target.filter(|_| jump.jumps_back(index)) {
                starts_loop[target as usize] = true;
            }
        }

        let step_at = |(index, instruction): (usize, &IrInstruction<IrConstant>)| {
            let line = instruction.position.line;
            let has_own_position = index == body
                || starts_loop[index]
                || (index > body && code[index - 1].position != instruction.position);
            // The head of a `for`-`in` has code at both its ends, and is reached once for each round.
            let goes_on_with_head = |target: u32| {
                instruction.op == IrOp::Next
                    && code[target as usize..index].iter().any(|other| other.position.line != line)
            };
            let is_omitted = map.derivation.final_indices[index].is_none() && instruction.target.is_none();
            SourceStep {
                line,
                begins_line: has_lines && line > 0 && has_own_position && instruction.op != IrOp::Catch,
                repeats_line: instruction.jumps_back(index)
                    && !instruction.target.is_some_and(goes_on_with_head),
                omitted: is_omitted.then(|| self.omitted_work(map, instruction)),
            }
        };
        code.iter().enumerate().map(step_at).collect()
    }

    fn omitted_work(&self, map: &SourceMap, instruction: &IrInstruction<IrConstant>) -> OmittedWork {
        let operands: Vec<_> = instruction.operands.iter().map(|&operand| map.linked(operand)).collect();
        match (instruction.op, operands.first()) {
            (IrOp::BindFunction, Some(&IrOperand::Constant(function))) if self.linker.has_instance() => {
                OmittedWork::BindFunction(function)
            }
            (IrOp::Move | IrOp::BindFunction, Some(&operand)) => OmittedWork::Copy(operand),
            (IrOp::GetSelf, _) => OmittedWork::ReadSelf,
            (IrOp::GetGlobal(global), _) => self.read_of(global as usize),
            (IrOp::GetCapture(index), _) if !self.is_copy => OmittedWork::ReadCapture(index),
            (IrOp::Concat, _) => OmittedWork::Join(operands),
            (IrOp::NewMap, _) => OmittedWork::Gather(operands),
            _ => OmittedWork::Copy(IrOperand::Constant(VmValue::NONE)),
        }
    }

    /// `global` is the number of one of the program's variables, or after those of one of its externs.
    fn read_of(&self, global: usize) -> OmittedWork {
        let linker = &self.linker;
        match linker.program.globals.get(global) {
            Some(_) if linker.has_instance() => OmittedWork::ReadVariable(linker.places[global]),
            Some(own) => OmittedWork::ReadModuleVariable(linker.script.id, own.name.clone()),
            None => {
                let external = &linker.program.externs[global - linker.places.len()];
                OmittedWork::ReadModuleVariable(linker.imported(&external.module).id, external.name.clone())
            }
        }
    }
}
