//! The defaults of top-level variables: giving them, and telling whether one has been edited or is still held.

use crate::runtime::Result;
use crate::snake::bytecode::{Atom, Constant, Function, Initial, Literal, Operand, Program};
use crate::snake::vm::Vm;
use crate::snake::vm::array::Array;
use crate::snake::vm::fault::Outcome;
use crate::snake::vm::instance::{Instance, Origin};
use crate::snake::vm::map::Map;
use crate::snake::vm::script::{Variable, Version};
use crate::snake::vm::table::Key;
use crate::snake::vm::value::{Value, Vector, View, tag};
use foldhash::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Gives these variables their defaults: first the literals, then the computed ones in order.
pub fn assign<'a>(
    vm: &Vm,
    instance: &Instance,
    version: &Version,
    variables: impl Iterator<Item = &'a Variable> + Clone,
) -> Result<()> {
    let heap = &vm.memory.heap;
    for variable in variables.clone() {
        let value = match &variable.global.initial {
            // SAFETY: each value goes into the instance before the next is made.
            Initial::Literal(literal) => unsafe { vm.with_room(instance.owner, || build(vm, literal)) }
                .map_err(|fault| vm.located_error(*fault, |error| variable.locate(error)))?,
            Initial::Computed(_) => Value::NULL,
        };
        instance.set(heap, variable.index, value);
        instance.set_origin(variable.index, None);
    }
    for variable in variables {
        if let Initial::Computed(function) = variable.global.initial {
            let function = &version.module.functions[function as usize];
            // SAFETY: each value goes into the instance before the next is made.
            let value = unsafe { vm.call(instance, function, || Ok(Default::default())) }?;
            instance.set(heap, variable.index, value);
            instance.set_origin(variable.index, fingerprint(vm, value).map(Origin::Computed));
        }
    }
    Ok(())
}

/// Gives their defaults back to the variables that were cleared to free memory. An attached instance gets them
/// from the reload that revives it; the shared one is never disabled, and gets them when it is next needed.
#[cold]
pub fn restore_lost(vm: &Vm, instance: &Instance) -> Result<()> {
    let version = instance.script.current();
    let is_lost = |variable: &&Variable| instance.origin(variable.index) == Some(Origin::Lost);
    let lost: Vec<&Variable> = version.variables.iter().filter(is_lost).collect();
    instance.was_emptied.set(false);
    assign(vm, instance, &version, lost.iter().copied()).inspect_err(|_| {
        instance.was_emptied.set(true);
        for variable in &lost {
            instance.set_origin(variable.index, Some(Origin::Lost));
        }
    })
}

/// A new value that spells the literal.
pub fn build(vm: &Vm, literal: &Literal) -> Outcome<Value> {
    let (memory, heap) = (&*vm.memory, &vm.memory.heap);
    Ok(match literal {
        Literal::Constant(value) => constant(vm, value)?,
        Literal::Vec2(lanes) => Value::vec2(*lanes),
        Literal::Vec3(lanes) => Value::vec3(*lanes),
        Literal::Vec4(lanes) => heap.vector(Vector { tag: tag::VEC4, lanes: *lanes })?,
        Literal::Quat(lanes) => heap.vector(Vector { tag: tag::QUAT, lanes: *lanes })?,
        Literal::Zeros(length) => vm.filled_array((*length).into(), Value::int(0))?,
        Literal::Array(items) => {
            let items = items.iter().map(|item| build(vm, item)).collect::<Outcome<Vec<_>>>()?;
            heap.admit(size_of_val(&items[..]))?;
            Array::from_slice(heap, &items)?.into()
        }
        Literal::Map(entries) => {
            let map = Map::empty(heap)?;
            for (key, value) in entries {
                if let Some(key) = Key::of(constant(vm, key)?) {
                    map.add_field(memory, key, build(vm, value)?)?;
                }
            }
            map.into()
        }
    })
}

fn constant(vm: &Vm, constant: &Constant) -> Outcome<Value> {
    Ok(match constant {
        Constant::Null => Value::NULL,
        Constant::Bool(truth) => Value::bool(*truth),
        Constant::Int(int) => Value::int(*int),
        Constant::Float(float) => Value::float(*float),
        Constant::String(text) => {
            vm.memory.find_constant(text).map_or_else(|| vm.memory.string(text), |known| Ok(known.into()))?
        }
    })
}

/// A hash of a value and all that it holds. `None` for one that is cyclic or huge, which counts as changed.
pub fn fingerprint(vm: &Vm, value: Value) -> Option<u64> {
    const MOST_VALUES: usize = 1 << 20;
    const MOST_DEPTH: usize = 32;
    fn feed(vm: &Vm, value: Value, hasher: &mut DefaultHasher, left: &mut usize, depth: usize) -> Option<()> {
        *left = left.checked_sub(1).filter(|_| depth < MOST_DEPTH)?;
        value.tag().hash(hasher);
        match value.view() {
            View::Str(text) => (text.len(), text.hash()).hash(hasher),
            View::Vector(vector) => vector.lanes.map(f32::to_bits).hash(hasher),
            View::Array(array) => {
                array.len().hash(hasher);
                array.iter().try_for_each(|item| feed(vm, item, hasher, left, depth + 1))?;
            }
            View::Map(map) => {
                map.len().hash(hasher);
                let mut items = map.entries(&vm.memory).flat_map(|(key, value)| [key, value]);
                items.try_for_each(|item| feed(vm, item, hasher, left, depth + 1))?;
            }
            _ => (value.aux(), value.bits()).hash(hasher),
        }
        Some(())
    }
    let mut hasher = DefaultHasher::new();
    feed(vm, value, &mut hasher, &mut { MOST_VALUES }, 0).map(|()| hasher.finish())
}

/// For each top-level variable, a hash of what its default is made from: its literal, or the code that
/// computes it, with the functions that this calls and the defaults that it reads. Line numbers do not count.
pub fn definitions(program: &Program) -> Vec<u64> {
    /// Past this many functions and variables, an edit to a further one goes unnoticed. It keeps the time linear.
    const MOST_DEPENDENCIES: usize = 256;
    let hash_of = |feed: &dyn Fn(&mut DefaultHasher)| {
        let mut hasher = DefaultHasher::new();
        feed(&mut hasher);
        hasher.finish()
    };
    let mut summaries = foldhash::HashMap::<Atom, (u64, Vec<Atom>)>::default();
    let summarize = |atom: Atom| match atom {
        Atom::Global(global) => match &program.globals[global as usize].initial {
            Initial::Literal(literal) => (hash_of(&|hasher| format!("{literal:?}").hash(hasher)), Vec::new()),
            Initial::Computed(function) => (0, vec![Atom::Function(*function)]),
        },
        Atom::Function(function) => summarize_code(program, &program.functions[function as usize]),
        _ => (0, Vec::new()),
    };
    let definition = |global: usize| {
        let (mut hasher, mut seen, mut pending) =
            (DefaultHasher::new(), HashSet::default(), vec![Atom::Global(global as u32)]);
        while let Some(atom) = pending.pop().filter(|_| seen.len() < MOST_DEPENDENCIES) {
            if seen.insert(atom) {
                let (hash, uses) = summaries.entry(atom).or_insert_with(|| summarize(atom));
                hash.hash(&mut hasher);
                pending.extend(uses.iter().take(MOST_DEPENDENCIES));
            }
        }
        hasher.finish()
    };
    (0..program.globals.len()).map(definition).collect()
}

/// A hash of a function's code with every index replaced by what it stands for, and what the code refers to.
fn summarize_code(program: &Program, function: &Function) -> (u64, Vec<Atom>) {
    let (mut hasher, mut uses) = (DefaultHasher::new(), Vec::new());
    let mut atom = |atom: Atom, hasher: &mut DefaultHasher| {
        match atom {
            Atom::Constant(index) => program.constants[index as usize].hash(hasher),
            Atom::HostConstant(index) => program.host_constants[index as usize].hash(hasher),
            Atom::Global(index) => program.globals[index as usize].name.hash(hasher),
            Atom::Function(index) => program.functions[index as usize].name.hash(hasher),
            other => other.hash(hasher),
        }
        uses.extend(matches!(atom, Atom::Global(_) | Atom::Function(_)).then_some(atom));
    };
    for instruction in &function.code {
        instruction.opcode.hash(&mut hasher);
        for operand in &instruction.operands {
            match *operand {
                Operand::Atom(only) => atom(only, &mut hasher),
                Operand::Element(base, index) => {
                    [base, index].into_iter().for_each(|part| atom(part, &mut hasher))
                }
                Operand::Member(base, name) => {
                    [base, Atom::Constant(name)].into_iter().for_each(|part| atom(part, &mut hasher))
                }
                Operand::Import(index) => program.imports[index as usize].hash(&mut hasher),
                Operand::Shape(index) => {
                    program.shapes[index as usize]
                        .iter()
                        .for_each(|&key| atom(Atom::Constant(key), &mut hasher));
                }
                other => other.hash(&mut hasher),
            }
        }
    }
    (hasher.finish(), uses)
}
