//! Turns optimized code into a version of a script: constants become values, and names get their places.

use super::instances::functions_that_need_one;
use super::literals::constant_value;
use super::plan::{Definitions, ForEachVariable, LinkPlan};
use crate::runtime::{DeclaredValue, ScriptId};
use crate::snake::bytecode::limits::DEFAULT_STACK_SIZE;
use crate::snake::bytecode::{
    Constant, Function, FunctionKind, PROPERTY_MEMBER, Position, Program, ValueType,
};
use crate::snake::names::GENERATED_MARK;
use crate::snake::optimizer::{IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, PathRole, StoreRoot};
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::boundary::{EngineValue, import_value};
use crate::snake::vm::code::{FieldSchema, FunctionCell, HostImport, Module, SharedVariable, VmFunction};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{
    CellKey, ClosureOutline, DefaultDefinition, GlobalVariable, SELF_VARIABLE, Script, ScriptVersion,
};
use crate::snake::vm::values::{EMPTY_SHAPE, MAX_FIELDS, ShapeId, Str, VmValue, tag};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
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
    imports: &'a [(String, ScriptId)],
    /// The place in an instance of each of the script's top-level variables.
    places: &'a [u32],
    plan: &'a LinkPlan,
    pub is_of_module: bool,
}

impl<'a> LinkTarget<'a> {
    fn link(self, prepared: &'a PreparedScript) -> VmResult<Rc<Module>> {
        let stack_size = prepared.script.program.stack_size.unwrap_or(DEFAULT_STACK_SIZE) as usize;
        let mut builder = ModuleBuilder {
            target: self,
            module: Module::new(
                self.vm.memory.clone(),
                self.script.runs.clone(),
                prepared.hosts.clone(),
                stack_size,
            ),
            functions: Vec::new(),
            host_constants: Vec::new(),
            getters: HashMap::default(),
        };
        for constant in &prepared.host_constants {
            builder.add_host_constant(constant)?;
        }

        builder.add_program(&prepared.script, Some(prepared))?;
        let own_functions = builder.functions.len();
        if let Some(prelude) = &prepared.prelude {
            builder.add_program(prelude, None)?;
        }
        let prelude = own_functions..builder.functions.len();
        for closure in &self.plan.closures {
            for key in &closure.adopted {
                builder.add_copy_of_closure(&closure.outline, key);
            }
        }
        Ok(builder.finish(prelude))
    }

    /// The cell that a closure's key stands for in this form of the code.
    fn closure_cell(self, key: &CellKey) -> Rc<FunctionCell> {
        self.script.cell(CellKey { is_of_module: self.is_of_module, ..key.clone() })
    }

    fn linker_of(self, program: &'a Program, is_prelude: bool) -> ProgramLinker<'a> {
        ProgramLinker {
            target: self,
            program,
            is_prelude,
            constants: Vec::new(),
            functions: Vec::new(),
            first_function: 0,
            entries: HashMap::default(),
        }
    }

    /// The script that one of the program's imports stands for.
    pub fn imported(&self, path: &str) -> Rc<Script> {
        let (_, id) =
            self.imports.iter().find(|(import, _)| import == path).expect("each import has been found");
        self.vm.modules.script(*id).expect("it has been made a module")
    }
}

struct ModuleBuilder<'a> {
    target: LinkTarget<'a>,
    module: Module,
    functions: Vec<LinkedFunction>,
    host_constants: Vec<VmValue>,
    /// By the payload of a static property's value: the index of its getter among the hosts.
    getters: HashMap<u64, u32>,
}

struct LinkedFunction {
    cell: Rc<FunctionCell>,
    file: Option<Arc<str>>,
    position: Position,
    ir: IrFunction<VmValue>,
}

/// What one program's indices stand for.
pub(super) struct ProgramLinker<'a> {
    target: LinkTarget<'a>,
    pub program: &'a Program,
    pub is_prelude: bool,
    constants: Vec<VmValue>,
    pub functions: Vec<Rc<FunctionCell>>,
    /// The index of its first function in the module.
    first_function: u32,
    /// The index in one of the module's tables of what has been put there.
    entries: HashMap<TableEntry, u32>,
}

/// Each has the number that the optimizer gave it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TableEntry {
    Type(u32),
    Class(u32),
    Shared(u32),
}

impl<'a> std::ops::Deref for ProgramLinker<'a> {
    type Target = LinkTarget<'a>;

    fn deref(&self) -> &LinkTarget<'a> {
        &self.target
    }
}

impl ProgramLinker<'_> {
    fn cell_of(&self, function: &Function) -> Rc<FunctionCell> {
        // No script can spell a name that starts this way.
        let name = if self.is_prelude {
            format!("{GENERATED_MARK}{}", function.name)
        } else {
            function.name.clone()
        };
        let kind = function.form.kind;
        let captures =
            if let FunctionKind::Closure(_) = kind { function.given_locals().to_vec() } else { Vec::new() };
        self.script.cell(CellKey {
            name: name.into(),
            kind,
            captures,
            generation: 0,
            is_of_module: self.is_of_module,
        })
    }

    /// Whether the code runs in an instance of its script, which then has its variables and what it makes.
    fn has_instance(&self) -> bool {
        !self.is_of_module && !self.is_prelude
    }

    /// Adds the constants of modules that a default reads. Any other variable of a module may change at any time.
    fn with_externs(&self, definition: &DefaultDefinition) -> DefaultDefinition {
        let mut linked = definition.clone();
        let mut hasher = DefaultHasher::new();
        definition.full_hash.hash(&mut hasher);
        for external in definition.externs.iter().map(|&index| &self.program.externs[index as usize]) {
            let module = self.imported(&external.module);
            let version = module.has_code().then(|| module.current());
            match version.as_ref().and_then(|version| version.variable(&external.name)) {
                Some(variable) if variable.global.constant => variable.definition.full_hash.hash(&mut hasher),
                _ => linked.asks_the_game = true,
            }
        }
        linked.full_hash = hasher.finish();
        linked
    }

    fn type_at(&self, constant: u32) -> ValueType {
        let Constant::String(text) = &self.program.constants[constant as usize] else {
            unreachable!("a type is text")
        };
        ValueType::parse(text).expect("the verifier has read it")
    }

    /// `global` is the number of one of the program's variables, or after those of one of its externs.
    fn shared_variable(&self, global: u32) -> SharedVariable {
        let Some(external) = (global as usize).checked_sub(self.places.len()) else {
            let name = self.program.globals[global as usize].name.clone();
            return SharedVariable {
                storage: self.script.storage.clone(),
                index: self.places[global as usize],
                name,
                is_imported: self.plan.checks_stores,
            };
        };

        let external = &self.program.externs[external];
        let module = self.imported(&external.module);
        let index = module.pin_variable(&external.name);
        self.vm.instances.fit_variables(
            &self.vm.instances.get(Owner::Shared(module.id)).expect("a module has its instance"),
        );
        SharedVariable {
            storage: module.storage.clone(),
            index,
            name: external.name.clone(),
            is_imported: true,
        }
    }
}

impl<'a> ModuleBuilder<'a> {
    /// `prelude` is where the prelude's functions are among all.
    fn finish(self, prelude: Range<usize>) -> Rc<Module> {
        let mut needs_instance =
            functions_that_need_one(&Vec::from_iter(self.functions.iter().map(|function| &function.ir)));
        needs_instance[if self.target.is_of_module { 0..self.functions.len() } else { prelude }].fill(false);

        let finish = |(LinkedFunction { cell, file, position, ir }, needs_instance)| {
            // SAFETY: the function goes into this module, for which its code has been linked.
            unsafe { VmFunction::new(cell, file, position, ir, needs_instance) }
        };
        self.module.finish(self.functions.into_iter().zip(needs_instance).map(finish).collect())
    }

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
        let value = import_value(self.target.vm, Owner::Shared(self.target.script.id), declared.value())?;
        self.module.hold_plain(value);
        Ok(value)
    }

    /// If these are the operands that read a static property, the index of its getter among the hosts.
    fn getter_for(&self, operands: &[IrOperand<VmValue>]) -> Option<u32> {
        let [IrOperand::Constant(property), IrOperand::Constant(name)] = operands else { return None };
        let reads_it = property.is(tag::PROPERTY) && name.as_text() == Some(PROPERTY_MEMBER);
        reads_it.then(|| self.getters[&property.bits()])
    }

    /// Adds a closure's code again, for values that have its captures where `key` says.
    fn add_copy_of_closure(&mut self, outline: &ClosureOutline, key: &CellKey) {
        let LinkedFunction { file, position, ir, .. } = &self.functions[outline.function];
        let mut ir = ir.clone();
        if ir.form.kind != FunctionKind::Plain {
            ir.form.kind = key.kind;
        }
        for instruction in &mut ir.instructions {
            if let IrOp::GetCapture(index) = &mut instruction.op {
                let name = &outline.captures[*index as usize];
                *index = key.captures.iter().position(|other| other == name).expect("it has each") as u32;
            }
        }
        let cell = self.target.closure_cell(key);
        self.functions.push(LinkedFunction { cell, file: file.clone(), position: *position, ir });
    }

    /// `prepared` is `None` for the prelude.
    fn add_program(
        &mut self,
        OptimizedProgram { program, functions }: &'a OptimizedProgram,
        prepared: Option<&PreparedScript>,
    ) -> VmResult<()> {
        let (is_prelude, plan) = (prepared.is_none(), self.target.plan);
        let mut linker = self.target.linker_of(program, is_prelude);
        linker.first_function = self.functions.len() as u32;
        linker.functions = program.functions.iter().map(|function| linker.cell_of(function)).collect();
        for closure in plan.closures.iter().filter(|_| !is_prelude) {
            linker.functions[closure.outline.function] = self.target.closure_cell(&closure.key);
        }
        for constant in &program.constants {
            linker.constants.push(constant_value(constant, |text| self.module.hold_string(text))?);
        }
        for class in (0..program.classes.len()).filter(|_| is_prelude || !plan.borrows_classes) {
            self.module.classes.push(linker.definition_of(class, prepared)?);
        }

        let files: Vec<Arc<str>> = program.files.iter().map(|file| file.as_str().into()).collect();
        for (index, (bytecode, ir)) in program.functions.iter().zip(functions).enumerate() {
            let instructions = ir.instructions.iter().map(|ir| self.link_instruction(&mut linker, ir));
            let ir = IrFunction {
                parameters: ir.parameters,
                form: ir.form,
                registers: ir.registers,
                instructions: instructions.collect::<VmResult<_>>()?,
                variables: ir.variables.clone(),
            };
            let file = (!is_prelude).then(|| files[bytecode.file as usize].clone());
            self.functions.push(LinkedFunction {
                cell: linker.functions[index].clone(),
                file,
                position: bytecode.position,
                ir,
            });
        }
        Ok(())
    }

    /// The index of something in its table of the module, to which it is added at its first use.
    fn entry(&mut self, linker: &mut ProgramLinker, entry: TableEntry) -> VmResult<u32> {
        if let Some(&known) = linker.entries.get(&entry) {
            return Ok(known);
        }
        let tables = &mut self.module.tables;
        let length = match entry {
            TableEntry::Type(constant) => {
                tables.types.push(linker.type_check(&linker.type_at(constant))?);
                tables.types.len()
            }
            TableEntry::Class(constant) => {
                tables.classes.push(linker.class_cell(&linker.type_at(constant)));
                tables.classes.len()
            }
            TableEntry::Shared(global) => {
                tables.shared.push(linker.shared_variable(global));
                tables.shared.len()
            }
        };
        linker.entries.insert(entry, length as u32 - 1);
        Ok(length as u32 - 1)
    }

    /// Where the code finds a top-level variable: in its instance, or by way of the module's table.
    fn place_of(&mut self, linker: &mut ProgramLinker, global: u32) -> VmResult<StoreRoot> {
        match linker.places.get(global as usize) {
            Some(&place) if linker.has_instance() => Ok(StoreRoot::Global(place)),
            _ => self.entry(linker, TableEntry::Shared(global)).map(StoreRoot::Shared),
        }
    }

    fn link_instruction(
        &mut self,
        linker: &mut ProgramLinker,
        ir: &IrInstruction<IrConstant>,
    ) -> VmResult<IrInstruction<VmValue>> {
        let mut operands: SmallVec<_> =
            ir.operands.iter().map(|&operand| self.link_operand(linker, operand)).collect();
        let keys = operands.len() / 2;
        let op = match ir.op {
            IrOp::GetSelf => IrOp::GetGlobal(SELF_VARIABLE),
            IrOp::GetGlobal(global) | IrOp::SetGlobal(global) => {
                match (self.place_of(linker, global)?, ir.op) {
                    (StoreRoot::Global(place), IrOp::GetGlobal(_)) => IrOp::GetGlobal(place),
                    (StoreRoot::Global(place), _) if linker.plan.checks_stores => {
                        IrOp::SetCheckedGlobal(place)
                    }
                    (StoreRoot::Global(place), _) => IrOp::SetGlobal(place),
                    (StoreRoot::Shared(entry), IrOp::GetGlobal(_)) => IrOp::GetShared(entry),
                    (StoreRoot::Shared(entry), _) => IrOp::SetShared(entry),
                    (StoreRoot::Local | StoreRoot::Temporary, _) => unreachable!("it is top-level"),
                }
            }
            IrOp::Call(function) => IrOp::Call(linker.first_function + function),
            IrOp::BindFunction if !linker.has_instance() => IrOp::Move,
            IrOp::NewObject(class) => IrOp::NewObject(self.entry(linker, TableEntry::Class(class))?),
            IrOp::CallSuper(class) => IrOp::CallSuper(self.entry(linker, TableEntry::Class(class))?),
            IrOp::Check(ty) => IrOp::Check(self.entry(linker, TableEntry::Type(ty))?),
            IrOp::Is(ty, expected) => IrOp::Is(self.entry(linker, TableEntry::Type(ty))?, expected),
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
            PathRole::Store(StoreRoot::Global(global)) => PathRole::Store(self.place_of(linker, global)?),
            other => other,
        };
        let IrInstruction { result, spreads, handler, target, fuel, position, .. } = *ir;
        let arguments = ir.arguments.clone();
        Ok(IrInstruction { op, result, operands, arguments, spreads, handler, target, fuel, path, position })
    }

    fn link_operand(&self, linker: &ProgramLinker, operand: IrOperand<IrConstant>) -> IrOperand<VmValue> {
        let constant = match operand {
            IrOperand::Register(register) => return IrOperand::Register(register),
            IrOperand::Constant(constant) => constant,
        };
        IrOperand::Constant(match constant {
            IrConstant::Null => VmValue::NULL,
            IrConstant::Int(int) => VmValue::int(int),
            IrConstant::Pooled(index) => linker.constants[index as usize],
            IrConstant::HostConstant(index) => self.host_constants[index as usize],
            // SAFETY: the cell is the script's, and the value becomes a constant of its code.
            IrConstant::Function(index) => unsafe { linker.functions[index as usize].value() },
            IrConstant::Extern(index) => {
                let external = &linker.program.externs[index as usize];
                // SAFETY: a module is kept for good, and its cells with it.
                unsafe {
                    linker.imported(&external.module).cell(CellKey::plain(&external.name, true)).value()
                }
            }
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
            shape = self.target.vm.memory.extend_shape(shape, name)?;
        }
        Some(shape)
    }
}
