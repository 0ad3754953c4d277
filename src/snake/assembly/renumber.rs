//! Puts each pool in order of first use and drops what is unused, so that equal programs have equal bytes.

use crate::snake::bytecode::{Atom, Operand, Program};

pub(super) fn renumber(program: &mut Program) {
    let mut files = Reordered::take(&mut program.files);
    let mut constants = Reordered::take(&mut program.constants);
    let mut shapes = Reordered::take(&mut program.shapes);
    let mut imports = Reordered::take(&mut program.imports);
    let mut host_constants = Reordered::take(&mut program.host_constants);

    program.globals.iter_mut().for_each(|global| files.visit(&mut global.file));
    for function in &mut program.functions {
        files.visit(&mut function.file);
        for operand in function.code.iter_mut().flat_map(|instruction| &mut instruction.operands) {
            operand.for_each_atom(|atom| match atom {
                Atom::Constant(index) => constants.visit(index),
                Atom::HostConstant(index) => host_constants.visit(index),
                _ => {}
            });
            match operand {
                Operand::Member(_, name) => constants.visit(name),
                Operand::Import(index) => imports.visit(index),
                Operand::Shape(index) => shapes.visit(index),
                _ => {}
            }
        }
    }
    shapes.new.iter_mut().flatten().for_each(|key| constants.visit(key));

    (program.files, program.constants, program.shapes) = (files.new, constants.new, shapes.new);
    (program.imports, program.host_constants) = (imports.new, host_constants.new);
}

struct Reordered<T> {
    old: Vec<T>,
    new: Vec<T>,
    moved_to: Vec<Option<u32>>,
}

impl<T: Clone> Reordered<T> {
    fn take(pool: &mut Vec<T>) -> Self {
        Self { moved_to: vec![None; pool.len()], old: std::mem::take(pool), new: Vec::new() }
    }

    fn visit(&mut self, index: &mut u32) {
        let old = *index as usize;
        *index = *self.moved_to[old].get_or_insert_with(|| {
            self.new.push(self.old[old].clone());
            self.new.len() as u32 - 1
        });
    }
}
