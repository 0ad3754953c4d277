//! The defaults of top-level variables: giving them, and telling whether a variable still holds its own.

use super::objects::is_object;
use super::schema::conform_in_vm;
use crate::runtime::ScriptId;
use crate::runtime::{Result, Type};
use crate::snake::bytecode::{Initial, Literal};
use crate::snake::vm::base::StableHasher;
use crate::snake::vm::base::{Owner, VmResult};
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::code::VmFunction;

use crate::snake::vm::interpreter::call_to_end;
use crate::snake::vm::loader::literal_value;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::{DefaultOrigin, GlobalVariable, Instance, ScriptVersion};
use crate::snake::vm::values::{Memory, View, VmValue};
use foldhash::HashMap;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};

/// A new value for the variable's literal default. If an annotation gives it a type, it has that.
fn literal_default(vm: &Vm, owner: Owner, variable: &GlobalVariable, literal: &Literal) -> VmResult<VmValue> {
    match variable.schema.as_deref().filter(|_| variable.global.annotations.give_types()) {
        Some(schema) => conform_in_vm(vm, owner, schema, literal_value(&vm.memory, &schema.sample)?),
        None => literal_value(&vm.memory, literal),
    }
}

/// The same for what its default has just computed. An array or a map that stays one stays the same object.
fn computed_default(vm: &Vm, owner: Owner, variable: &GlobalVariable, value: VmValue) -> VmResult<VmValue> {
    let schema = variable.schema.as_deref().filter(|_| variable.global.annotations.declared_type().is_some());
    match schema {
        Some(schema) if !is_object(value) || matches!(schema.ty, Type::Struct(_)) => {
            conform_in_vm(vm, owner, schema, value)
        }
        _ => Ok(value),
    }
}

/// Gives these variables their defaults: first the literals, then the computed ones in order.
pub fn assign<'a>(
    vm: &Vm,
    instance: &Instance,
    version: &ScriptVersion,
    variables: impl Iterator<Item = &'a GlobalVariable> + Clone,
) -> Result<()> {
    assign_then(vm, instance, version, variables, |_| Ok(()))
}

/// The same, with more to do as soon as each has its default. If `then` fails for want of room, it is called again.
pub fn assign_then<'a>(
    vm: &Vm,
    instance: &Instance,
    version: &ScriptVersion,
    variables: impl Iterator<Item = &'a GlobalVariable> + Clone,
    mut then: impl FnMut(&GlobalVariable) -> VmResult<()>,
) -> Result<()> {
    let heap = &vm.memory.heap;
    let mut finish = |variable: &GlobalVariable| {
        // SAFETY: every value that has been made is in the instance.
        let outcome = unsafe { vm.with_room(instance.owner, || then(variable)) };
        outcome.map_err(|fault| vm.located_error(*fault, |error| variable.locate(error)))
    };
    for variable in variables.clone() {
        let value = match &variable.global.initial {
            Initial::Literal(literal) => {
                // SAFETY: each value goes into the instance before the next is made.
                let value = unsafe {
                    vm.with_room(instance.owner, || literal_default(vm, instance.owner, variable, literal))
                };
                value.map_err(|fault| vm.located_error(*fault, |error| variable.locate(error)))?
            }
            Initial::Computed(_) => instance.unset_value(),
        };
        instance.set(heap, variable.index, value);
        instance.set_origin(variable.index, None);
        finish(variable)?;
    }
    for variable in variables {
        if let Initial::Computed(function) = variable.global.initial {
            // A module's variable has its default already if an earlier one has needed it.
            if !instance.is_module() || instance.get(variable.index).is_none() {
                compute(
                    vm,
                    instance,
                    variable,
                    &version.code_for(instance.owner).functions[function as usize],
                )?;
            }
            finish(variable)?;
        }
    }
    Ok(())
}

/// Gives a variable the default that this function computes.
fn compute(vm: &Vm, instance: &Instance, variable: &GlobalVariable, function: &VmFunction) -> Result<()> {
    let heap = &vm.memory.heap;
    // SAFETY: each value goes into the instance before the next is made.
    let run = || unsafe { call_to_end(vm, instance, function.into(), &[]) };
    let value = if instance.is_module() {
        vm.modules.initializing(instance.script.id, variable.index, run)
    } else {
        run()
    }?;
    instance.set(heap, variable.index, value);

    // SAFETY: the value is in the instance.
    let typed =
        unsafe { vm.with_room(instance.owner, || computed_default(vm, instance.owner, variable, value)) };
    let value = typed.map_err(|fault| vm.located_error(*fault, |error| variable.locate(error)))?;
    instance.set(heap, variable.index, value);
    instance.set_origin(variable.index, fingerprint(vm, value).map(DefaultOrigin::Computed));
    Ok(())
}

/// Gives their defaults back to the variables that were cleared to free memory. An attached instance gets them
/// from the reload that revives it; the shared one is never disabled, and gets them when it is next needed.
#[cold]
pub fn restore_lost(vm: &Vm, instance: &Instance) -> Result<()> {
    let version = instance.script.current();
    let is_lost = |variable: &&GlobalVariable| instance.origin(variable.index) == Some(DefaultOrigin::Lost);
    let lost: Vec<&GlobalVariable> = version.variables.iter().filter(is_lost).collect();
    instance.was_emptied.set(false);
    let outcome = assign(vm, instance, &version, lost.iter().copied());
    if outcome.is_err() {
        instance.was_emptied.set(true);
        for variable in &lost {
            instance.set_origin(variable.index, Some(DefaultOrigin::Lost));
        }
    }
    outcome
}

/// Tells whether variables still hold their defaults, and remembers the fingerprints of the literal ones. All the
/// variables must be of one version.
pub struct Fingerprints<'a> {
    vm: &'a Vm,
    /// By the variable's place. `None` if there was no memory to make the literal's value.
    of_literals: RefCell<HashMap<u32, Option<u64>>>,
}

impl<'a> Fingerprints<'a> {
    pub fn new(vm: &'a Vm) -> Self {
        Self { vm, of_literals: RefCell::default() }
    }

    pub fn holds_default(&self, instance: &Instance, variable: &GlobalVariable) -> bool {
        let default = match (instance.origin(variable.index), &variable.global.initial) {
            (Some(DefaultOrigin::Computed(fingerprint)), _) => Some(fingerprint),
            (None, Initial::Literal(_)) => {
                let work_out = || literal_fingerprint(self.vm, instance.script.id, variable);
                *self.of_literals.borrow_mut().entry(variable.index).or_insert_with(work_out)
            }
            _ => None,
        };
        default.is_some() && default == fingerprint(self.vm, instance.get(variable.index))
    }
}

/// A larger value has no fingerprint.
const MOST_VALUES: usize = 1 << 20;
/// Set in the fingerprint of a value that has an object of the engine, or a function of another instance.
const IS_OF_THIS_PROCESS: u64 = 1;

/// That of the variable's default, if that is a literal.
pub fn literal_fingerprint(vm: &Vm, script: ScriptId, variable: &GlobalVariable) -> Option<u64> {
    match &variable.global.initial {
        Initial::Literal(Literal::Zeros(length)) if *length as usize >= MOST_VALUES => None,
        Initial::Literal(literal) => {
            fingerprint(vm, literal_default(vm, Owner::Shared(script), variable, literal).ok()?)
        }
        Initial::Computed(_) => None,
    }
}

/// A hash of a value and all that it holds. `None` for one that is cyclic or huge, which counts as changed.
pub fn fingerprint(vm: &Vm, value: VmValue) -> Option<u64> {
    let hasher = StableHasher::default();
    let mut fingerprint = ValueHasher { memory: &vm.memory, hasher, values_left: MOST_VALUES, flags: 0 };
    fingerprint.add(value, 0)?;
    Some(fingerprint.hasher.finish() & !IS_OF_THIS_PROCESS | fingerprint.flags)
}

/// Whether the value has the same fingerprint in every process, so that a saved world may have that.
pub fn is_portable(fingerprint: u64) -> bool {
    fingerprint & IS_OF_THIS_PROCESS == 0
}

struct ValueHasher<'a> {
    memory: &'a Memory,
    hasher: StableHasher,
    values_left: usize,
    flags: u64,
}

/// Processors differ in which NaN they make.
fn bits_of(float: f64) -> u64 {
    if float.is_nan() { u64::MAX } else { float.to_bits() }
}

impl ValueHasher<'_> {
    fn add(&mut self, value: VmValue, depth: usize) -> Option<()> {
        const MOST_DEPTH: usize = 32;
        if self.values_left == 0 || depth >= MOST_DEPTH {
            return None;
        }
        self.values_left -= 1;

        value.tag().hash(&mut self.hasher);
        match value.view() {
            View::Str(text) => text.text().hash(&mut self.hasher),
            View::Float(float) => bits_of(float).hash(&mut self.hasher),
            View::Vector(vector) => vector.lanes.map(|lane| bits_of(lane.into())).hash(&mut self.hasher),
            View::Array(array) => {
                array.len().hash(&mut self.hasher);
                for item in array.iter() {
                    self.add(item, depth + 1)?;
                }
            }
            View::Map(map) => {
                map.len().hash(&mut self.hasher);
                for (key, item) in map.entries(self.memory) {
                    self.add(key, depth + 1)?;
                    self.add(item, depth + 1)?;
                }
            }
            View::ClassObject(object) => {
                object.layout().name.hash(&mut self.hasher);
                for (name, field) in object.fields() {
                    self.add(name.into(), depth + 1)?;
                    self.add(field, depth + 1)?;
                }
            }
            // Each instance has its own home and its own closures, and yet the same default.
            View::Function if let Some(closure) = value.as_closure() => {
                self.add(closure.function(), depth + 1)?;
                for capture in closure.captures() {
                    self.add(capture, depth + 1)?;
                }
            }
            View::Function if let Some(cell) = FunctionCell::of(&value) => {
                (&cell.name, cell.is_of_module).hash(&mut self.hasher);
            }
            View::Function | View::EngineObject => {
                self.flags |= IS_OF_THIS_PROCESS;
                value.as_engine_object().map(|object| object.id()).ok_or(value.bits()).hash(&mut self.hasher);
            }
            View::Struct(whole) => {
                self.values_left =
                    self.values_left.checked_sub(whole.layout().size() / size_of::<VmValue>())?;
                whole.hash_fields(&mut self.hasher);
            }
            View::Query(query) => query.entities().hash(&mut self.hasher),
            _ => (value.aux(), value.bits()).hash(&mut self.hasher),
        }
        Some(())
    }
}
