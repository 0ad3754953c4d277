//! Links one form of a script's code: constants become values, and names get their places.

use super::instances::functions_that_need_one;
use super::link::{HostConstant, LinkTarget, OptimizedProgram, PreparedScript};
use super::literals::constant_value;
use super::program::{ProgramLinker, TableEntry};
use crate::runtime::DeclaredValue;
use crate::snake::bytecode::limits::DEFAULT_STACK_SIZE;
use crate::snake::bytecode::{FunctionKind, PROPERTY_MEMBER, Position};
use crate::snake::optimizer::{IrConstant, IrFunction, IrInstruction, IrOp, IrOperand, PathRole, StoreRoot};
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::boundary::{EngineValue, import_value};
use crate::snake::vm::code::{FunctionCell, Module, VmFunction};
use crate::snake::vm::state::{CellKey, ClosureOutline, SELF_VARIABLE};
use crate::snake::vm::values::{EMPTY_SHAPE, MAX_FIELDS, ShapeId, Str, VmValue, tag};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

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

impl<'a> LinkTarget<'a> {
    pub(super) fn link(self, prepared: &'a PreparedScript) -> VmResult<Rc<Module>> {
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
