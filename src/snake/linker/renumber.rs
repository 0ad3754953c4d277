//! Puts each pool in order of first use and drops what is unused, so that equal programs have equal bytes.

use crate::snake::bytecode::{Atom, Operand, Program};

pub(super) fn renumber(program: &mut Program) {
    let mut files = ReorderedPool::take(&mut program.files);
    let mut constants = ReorderedPool::take(&mut program.constants);
    let mut shapes = ReorderedPool::take(&mut program.shapes);
    let mut imports = ReorderedPool::take(&mut program.imports);
    let mut host_constants = ReorderedPool::take(&mut program.host_constants);

    for global in &mut program.globals {
        files.renumber(&mut global.file);
    }

    for function in &mut program.functions {
        files.renumber(&mut function.file);
        for operand in function.code.iter_mut().flat_map(|instruction| &mut instruction.operands) {
            for atom in operand.atoms_mut() {
                match atom {
                    Atom::Constant(index) => constants.renumber(index),
                    Atom::HostConstant(index) => host_constants.renumber(index),
                    _ => {}
                }
            }
            match operand {
                Operand::Member(_, name) => constants.renumber(name),
                Operand::Import(index) => imports.renumber(index),
                Operand::Shape(index) => shapes.renumber(index),
                _ => {}
            }
        }
    }

    for key in shapes.new.iter_mut().flatten() {
        constants.renumber(key);
    }

    program.files = files.new;
    program.constants = constants.new;
    program.shapes = shapes.new;
    program.imports = imports.new;
    program.host_constants = host_constants.new;
}

struct ReorderedPool<T> {
    old: Vec<T>,
    new: Vec<T>,
    /// For each old item that has been used, its new index.
    moved_to: Vec<Option<u32>>,
}

impl<T: Clone> ReorderedPool<T> {
    fn take(pool: &mut Vec<T>) -> Self {
        let old = std::mem::take(pool);
        Self { moved_to: vec![None; old.len()], old, new: Vec::new() }
    }

    /// Changes an index into the old pool to one into the new, where the item is added at its first use.
    fn renumber(&mut self, index: &mut u32) {
        let old_index = *index as usize;
        if let Some(new_index) = self.moved_to[old_index] {
            *index = new_index;
            return;
        }

        *index = self.new.len() as u32;
        self.moved_to[old_index] = Some(*index);
        self.new.push(self.old[old_index].clone());
    }
}
