//! Functions, and the modules that own them.

use super::sightings::Sightings;
use super::{
    CallEntry, ClassCell, ClassDefinition, HostImport, SharedVariable, SourceMap, VmInstruction, flag,
    select_instructions,
};
use crate::runtime::ScriptId;
use crate::snake::bytecode::{FunctionKind, Position};
use crate::snake::names::generated;
use crate::snake::optimizer::IrFunction;
use crate::snake::vm::base::VmResult;
use crate::snake::vm::values::{Memory, TypeCheck, VmValue, tag};
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;

/// One version of one function.
pub struct VmFunction {
    pub name: Arc<str>,
    /// `None` for a built-in that is written in Snake, which tracebacks leave out.
    pub file: Option<Arc<str>>,
    pub position: Position,
    pub ir: Arc<IrFunction<VmValue>>,
    /// Whether it, or a function that it calls by name, uses the instance that it runs in. Any other can run on the stack
    /// of any instance, of any script.
    pub needs_instance: bool,
    /// How many arguments a call passes if it leaves none out and there is no rest to gather. Otherwise `usize::MAX`.
    pub exact_arguments: usize,
    pub tier: TierData,
    /// See `Vm::source_map`.
    pub source_map: OnceCell<Box<SourceMap>>,
    pub(super) sightings: Sightings,
    code: OnceCell<Box<[VmInstruction]>>,
    cell: Rc<FunctionCell>,
    module: *const Module,
}

/// What the higher tier keeps with each function. The VM only drops it.
#[derive(Default)]
pub struct TierData {
    /// The address of the machine code for a call, or 0.
    pub entry: Rc<Cell<usize>>,
    /// Whatever else the tier needs.
    pub private: OnceCell<Box<dyn Any>>,
}

impl VmFunction {
    /// A function for `Module::finish`.
    ///
    /// # Safety
    /// It is used for nothing else. Its register code is the optimizer's, linked for that module.
    pub unsafe fn new(
        cell: Rc<FunctionCell>,
        file: Option<Arc<str>>,
        position: Position,
        ir: IrFunction<VmValue>,
        needs_instance: bool,
    ) -> VmFunction {
        VmFunction {
            name: cell.name.clone(),
            file,
            position,
            needs_instance,
            exact_arguments: if ir.form.has_rest { usize::MAX } else { ir.declared_parameters() as usize },
            ir: Arc::new(ir),
            tier: TierData::default(),
            source_map: OnceCell::new(),
            sightings: Sightings::default(),
            code: OnceCell::new(),
            cell,
            module: std::ptr::null(),
        }
    }

    #[inline(always)]
    pub fn code(&self) -> &[VmInstruction] {
        self.code.get().map_or(&[], |code| code)
    }

    #[inline(always)]
    pub fn module(&self) -> &Module {
        // SAFETY: the module owns the function.
        unsafe { &*self.module }
    }

    #[inline(always)]
    pub fn parameters(&self) -> usize {
        self.ir.parameters as usize
    }

    #[inline(always)]
    pub fn registers(&self) -> usize {
        self.ir.registers as usize
    }

    /// Whether its parameters are just its arguments.
    #[inline(always)]
    pub fn takes_plain_arguments(&self) -> bool {
        self.exact_arguments == self.parameters()
    }

    /// Whether a `Call` in this function, with this many arguments, can enter the callee with no more ado.
    pub fn can_enter(&self, callee: &VmFunction, arguments: usize) -> bool {
        callee.exact_arguments == arguments && (self.needs_instance || !callee.needs_instance)
    }

    pub fn cell(&self) -> &Rc<FunctionCell> {
        &self.cell
    }

    /// What `Call(index)` in this function calls: the newest version, or the old one if a reload removed it.
    /// It is good until the script is reloaded.
    pub fn callee(&self, index: u32) -> NonNull<VmFunction> {
        let original = &self.module().functions[index as usize];
        original.cell.current().unwrap_or(original.into())
    }

    /// Its breakpoints have changed, so none of its instructions is known to be free of them.
    pub fn forget_breakpoints(&self) {
        self.code().iter().for_each(|instruction| instruction.lower(flag::MAY_HURRY));
        if let Some(map) = self.source_map.get() {
            map.is_marked.set(false);
        }
    }

    /// Whether calls by its name reach some version.
    pub fn has_current_version(&self) -> bool {
        self.cell.current().is_some()
    }

    /// Whether its values go on running it after a reload that has no such function. A script has no name for it.
    pub fn outlasts_its_version(&self) -> bool {
        self.cell.is_closure() || generated::is_wrapper(&self.name) || self.file.is_none()
    }

    /// Makes this the version that calls by its name reach.
    ///
    /// # Safety
    /// Its cell is cleared or changed before its module is dropped, or else is never read again.
    pub unsafe fn make_current(&self) {
        self.cell.function.set(Some(self.into()));
        self.cell.entry.set(CallEntry::of(self));
    }
}

/// What the numbers in a module's instructions stand for, besides its functions and those of the engine.
#[derive(Default)]
pub struct ModuleTables {
    pub types: Vec<TypeCheck>,
    pub classes: Vec<Rc<ClassCell>>,
    pub shared: Vec<SharedVariable>,
}

/// One version of one script's code.
pub struct Module {
    pub functions: Box<[VmFunction]>,
    pub tables: ModuleTables,
    /// What it makes of each of its classes.
    pub classes: Vec<(Rc<ClassCell>, Rc<ClassDefinition>)>,
    /// What `CallHost` refers to.
    pub hosts: Box<[Arc<HostImport>]>,
    /// The most values that a stack may hold.
    pub stack_size: usize,
    /// Its script's, which also tells whose code this is.
    pub runs: Rc<RunCounter>,
    /// The pinned objects that the code refers to.
    constants: Vec<VmValue>,
    memory: Rc<Memory>,
}

impl Module {
    /// A module with no functions or constants yet.
    pub fn new(
        memory: Rc<Memory>,
        runs: Rc<RunCounter>,
        hosts: Vec<Arc<HostImport>>,
        stack_size: usize,
    ) -> Module {
        Module {
            functions: Box::default(),
            tables: ModuleTables::default(),
            classes: Vec::new(),
            hosts: hosts.into(),
            stack_size,
            runs,
            constants: Vec::new(),
            memory,
        }
    }

    /// The string constant with this text, which lives as long as the module.
    pub fn hold_string(&mut self, text: &str) -> VmResult<VmValue> {
        let constant = self.memory.hold_constant(text)?.into();
        self.constants.push(constant);
        Ok(constant)
    }

    /// Keeps a new value, which is not a string and refers to no other, alive for as long as the module.
    pub fn hold_plain(&mut self, value: VmValue) {
        assert!(!value.is(tag::HEAP & !tag::VECTOR));
        self.memory.heap.pin(value);
        self.constants.push(value);
    }

    /// Gives the module its functions, and them their instructions.
    pub fn finish(mut self, mut functions: Vec<VmFunction>) -> Rc<Module> {
        let module = Rc::new_cyclic(|own| {
            for function in &mut functions {
                function.module = own.as_ptr();
            }
            self.functions = functions.into();
            self
        });
        for function in &module.functions {
            // SAFETY: the function is in its module, where it stays.
            function
                .code
                .get_or_init(|| unsafe { select_instructions(function, module.memory.heap.is_stressed()) });
        }
        module
    }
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

/// Counts the runs of a script's code that are under way. While there is one, none of its code is freed or
/// replaced, and its instances' variables do not move.
#[derive(Default)]
pub struct RunCounter(Cell<usize>);

impl RunCounter {
    /// Counts one more, until the guard is dropped.
    #[inline(always)]
    pub fn enter(&self) -> impl Drop {
        self.0.set(self.0.get() + 1);
        scopeguard::guard((), |()| self.0.set(self.0.get() - 1))
    }

    pub fn is_idle(&self) -> bool {
        self.0.get() == 0
    }
}

/// What a function value points to. It lasts as long as its script, and a reload gives it the new code.
pub struct FunctionCell {
    pub name: Arc<str>,
    /// That of every version, but that a closure's newer code may capture nothing, and so be `Plain`.
    pub kind: FunctionKind,
    pub script: ScriptId,
    /// Whether it is of the script's code as a module.
    pub is_of_module: bool,
    function: Cell<Option<NonNull<VmFunction>>>,
    entry: Cell<CallEntry>,
}

impl FunctionCell {
    /// Where compiled code finds the `CallEntry`.
    pub const ENTRY_OFFSET: usize = std::mem::offset_of!(FunctionCell, entry);

    pub fn new(name: Arc<str>, kind: FunctionKind, script: ScriptId, is_of_module: bool) -> FunctionCell {
        FunctionCell {
            name,
            kind,
            script,
            is_of_module,
            function: Cell::new(None),
            entry: Cell::new(CallEntry::CLOSED),
        }
    }

    /// Whether it is written inside another function, whether or not it captures anything.
    pub fn is_closure(&self) -> bool {
        matches!(self.kind, FunctionKind::Closure(_)) || generated::parent_of(&self.name).is_some()
    }

    /// What messages call it.
    pub fn described(&self) -> String {
        generated::describe(&self.name)
    }

    /// The error for a call of it while it has no code.
    #[cold]
    pub fn absence(&self) -> String {
        let article = if generated::parent_of(&self.name).is_some() { "" } else { "the function " };
        format!("{article}{} was removed by a reload", self.described())
    }

    /// The function, which is good until the script is reloaded. `None` once a reload has removed it.
    #[inline(always)]
    pub fn current(&self) -> Option<NonNull<VmFunction>> {
        self.function.get()
    }

    /// That of the current function. It is good for as long as that is.
    #[inline(always)]
    pub fn entry(&self) -> CallEntry {
        self.entry.get()
    }

    pub fn clear(&self) {
        self.function.set(None);
        self.entry.set(CallEntry::CLOSED);
    }

    /// # Safety
    /// The cell is a script's. Only that script's code and instances get the value, unless the script is kept for good.
    /// One that is not `FunctionKind::Plain` goes only into a `Closure`.
    pub unsafe fn value(&self) -> VmValue {
        // SAFETY: the script keeps the cell, and its instances keep the script.
        unsafe { VmValue::raw(tag::FUNCTION, std::ptr::from_ref(self) as u64) }
    }

    /// `None` unless the value is a `tag::FUNCTION`.
    #[inline(always)]
    pub fn of<'a>(value: &VmValue) -> Option<&'a FunctionCell> {
        // SAFETY: see `value`. A script's instances keep it alive.
        value.is(tag::FUNCTION).then(|| unsafe { &*(value.bits() as *const FunctionCell) })
    }

    /// The same for a closure too.
    pub fn of_callable<'a>(value: VmValue) -> Option<&'a FunctionCell> {
        FunctionCell::of(&value.as_closure().map_or(value, |closure| closure.function()))
    }
}
