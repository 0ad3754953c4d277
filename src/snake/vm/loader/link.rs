//! Turns optimized code into a version of a script, in each of its forms.

use super::plan::{Definitions, ForEachVariable, LinkPlan};
use crate::runtime::{DeclaredValue, ScriptId};
use crate::snake::bytecode::Program;
use crate::snake::optimizer::{IrConstant, IrFunction};
use crate::snake::vm::base::VmResult;
use crate::snake::vm::code::{FieldSchema, FunctionCell, HostImport, Module};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{CellKey, GlobalVariable, Script, ScriptVersion};
use foldhash::HashMap;
use std::cell::OnceCell;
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
    /// The built-ins that are written in Snake and that the script uses. Their functions follow the script's.
    pub prelude: Option<OptimizedProgram>,
    pub hosts: Vec<Arc<HostImport>>,
    /// One for each of the program's.
    pub host_constants: Vec<HostConstant>,
    pub definitions: Definitions,
    pub schemas: ForEachVariable<Option<Arc<FieldSchema>>>,
}

/// `imports` has the script that each of the program's imports stands for. Those have been made modules.
pub fn link_script(
    vm: &Vm,
    script: &Script,
    prepared: &PreparedScript,
    imports: &[(String, ScriptId)],
) -> VmResult<ScriptVersion> {
    link_by_plan(vm, script, prepared, imports, LinkPlan::new(script, prepared))
}

/// The same, for a script that has had code before.
pub fn link_by_plan(
    vm: &Vm,
    script: &Script,
    prepared: &PreparedScript,
    imports: &[(String, ScriptId)],
    plan: LinkPlan,
) -> VmResult<ScriptVersion> {
    let program = &prepared.script.program;
    let places = script.places_of(program.globals.iter().map(|global| global.name.as_str()));
    let target = LinkTarget { vm, script, imports, places: &places, plan: &plan, is_of_module: false };
    let module = target.link(prepared)?;
    let as_module = match script.is_module() {
        true => OnceCell::from(LinkTarget { is_of_module: true, ..target }.link(prepared)?),
        false => OnceCell::new(),
    };

    let mut methods = HashMap::default();
    for (index, function) in program.functions.iter().enumerate() {
        if !function.is_generated() {
            methods.insert(vm.services.symbol(&function.name), index);
        }
    }
    let mut variables = Vec::with_capacity(program.globals.len());
    let mut by_name = HashMap::default();
    let types = target.linker_of(program, false);
    for (position, global) in program.globals.iter().enumerate() {
        by_name.insert(global.name.clone(), position);
        variables.push(GlobalVariable {
            global: global.clone(),
            file: program.files[global.file as usize].as_str().into(),
            index: places[position],
            check: global.annotations.checked_type().map(|ty| types.type_check(&ty)).transpose()?,
            enumeration: types.enum_use(global),
            definition: types.with_externs(&prepared.definitions.defaults.globals[position]),
            schema: prepared.schemas.globals[position].as_ref().map(|schema| types.linked_schema(schema)),
        });
    }

    Ok(ScriptVersion {
        module,
        as_module,
        imports: imports.to_vec(),
        enums: program.enums.clone(),
        variables,
        by_name,
        methods,
        priority: program.priority.unwrap_or(0),
        closures: plan.closures,
    })
}

/// The code as a module, for a version that was linked before its script was imported.
pub fn link_as_module(
    vm: &Vm,
    script: &Script,
    prepared: &PreparedScript,
    version: &ScriptVersion,
) -> VmResult<Rc<Module>> {
    let places: Vec<_> = version.variables.iter().map(|variable| variable.index).collect();
    let plan = &LinkPlan::with_closures(version.closures.clone());
    LinkTarget { vm, script, imports: &version.imports, places: &places, plan, is_of_module: true }
        .link(prepared)
}

/// What one form of a script's code is linked for.
#[derive(Clone, Copy)]
pub(super) struct LinkTarget<'a> {
    pub vm: &'a Vm,
    pub script: &'a Script,
    pub imports: &'a [(String, ScriptId)],
    /// The place in an instance of each of the script's top-level variables.
    pub places: &'a [u32],
    pub plan: &'a LinkPlan,
    pub is_of_module: bool,
}

impl<'a> LinkTarget<'a> {
    /// The cell that a closure's key stands for in this form of the code.
    pub(super) fn closure_cell(self, key: &CellKey) -> Rc<FunctionCell> {
        self.script.cell(CellKey { is_of_module: self.is_of_module, ..key.clone() })
    }

    /// The script that one of the program's imports stands for.
    pub fn imported(&self, path: &str) -> Rc<Script> {
        let (_, id) =
            self.imports.iter().find(|(import, _)| import == path).expect("each import has been found");
        self.vm.modules.script(*id).expect("it has been made a module")
    }
}
