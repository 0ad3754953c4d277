//! Finds the live objects and function values that a reload of one script concerns.

use crate::snake::language::objects::{ObjectSet, parts_of};
use crate::snake::vm::code::FunctionCell;
use crate::snake::vm::machine::{HeldFunction, Vm};
use crate::snake::vm::state::{Instance, Script};
use crate::snake::vm::values::{ClassObject, VmValue, tag};
use foldhash::HashSet;
use std::cell::Cell;

/// Whether the instance may have the script's objects and functions. Only a module leads from one script to another.
pub fn is_concerned(script: &Script, instance: &Instance) -> bool {
    std::ptr::eq(&*instance.script, script) || (script.shares_code() && instance.script.shares_code())
}

pub struct Reach {
    /// They are good until the collector next runs.
    pub objects: Vec<ClassObject>,
    /// The addresses of the cells of function values, and of the objects' methods.
    cells: HashSet<usize>,
}

impl Reach {
    /// None of the script's code may be running.
    pub fn of(vm: &Vm, script: &Script) -> Self {
        let mut reach = Self { objects: Vec::new(), cells: HashSet::default() };
        let mut seen = ObjectSet::default();
        let mut shapes = HashSet::default();
        for root in roots_of(vm, script) {
            reach.note_function(root);
            for whole in seen.add_reachable(&vm.memory, root) {
                parts_of(&vm.memory, whole, |part| reach.note_function(part));
                let Some(object) = whole.as_class_object() else { continue };
                reach.objects.push(object);
                if shapes.insert(object.shape()) {
                    reach.cells.extend(&object.layout().methods);
                }
            }
        }
        reach
    }

    fn note_function(&mut self, value: VmValue) {
        if value.is(tag::FUNCTION) {
            self.cells.insert(value.bits() as usize);
        }
    }

    pub fn has_function(&self, cell: &FunctionCell) -> bool {
        self.cells.contains(&std::ptr::from_ref(cell).addr())
    }
}

fn roots_of(vm: &Vm, script: &Script) -> Vec<VmValue> {
    let mut roots = Vec::new();
    for instance in vm.instances.matching(|instance| is_concerned(script, instance)) {
        roots.extend((0..instance.variable_count() as u32).map(|variable| instance.get(variable)));
    }
    for (_, task) in vm.tasks.borrow().iter() {
        if task.can_resume() && is_concerned(script, &task.instance) {
            // What it will not read again is garbage.
            task.stack.clear_dead_registers();
            roots.extend(task.stack.used().iter().map(Cell::get).map(VmValue::unmarked));
        }
    }
    let functions = vm.functions.borrow();
    let held = functions.values().filter(|held| is_concerned(script, &held.instance));
    roots.extend(held.filter_map(HeldFunction::function));
    roots
}
