//! Puts each pool in order of first use and drops what is unused, so that equal programs have equal bytes.

use foldhash::HashSet;

use crate::snake::bytecode::{AnnotationMeaning, Atom, Constant, Operand, Program, ValueType};

pub(super) fn renumber(program: &mut Program) {
    let mut files = ReorderedPool::take(&mut program.files);
    let mut constants = ReorderedPool::take(&mut program.constants);
    let mut shapes = ReorderedPool::take(&mut program.shapes);
    let mut imports = ReorderedPool::take(&mut program.imports);
    let mut host_constants = ReorderedPool::take(&mut program.host_constants);
    let mut externs = ReorderedPool::take(&mut program.externs);

    for module in &mut program.modules {
        files.renumber(&mut module.file);
    }
    for class in &mut program.classes {
        files.renumber(&mut class.file);
        for field in &mut class.fields {
            files.renumber(&mut field.file);
        }
    }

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
                    Atom::ExternVariable(index) | Atom::ExternFunction(index) => externs.renumber(index),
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
    program.externs = externs.new;
    drop_unused_copies_of_enums(program);
}

/// A module's enum is needed only where a type names it.
fn drop_unused_copies_of_enums(program: &mut Program) {
    if program.enums.is_empty() {
        return;
    }
    let fields = program.classes.iter().flat_map(|class| &class.fields);
    let meanings = program.globals.iter().chain(fields).flat_map(|variable| variable.annotations.meanings());
    let in_annotations = meanings.filter_map(|meaning| match meaning {
        AnnotationMeaning::CheckedType(text) | AnnotationMeaning::EnumOfDefault(text) => Some(text),
        _ => None,
    });
    let in_code = program.constants.iter().filter_map(|constant| match constant {
        Constant::String(text) => Some(&**text),
        _ => None,
    });

    let mut named = HashSet::default();
    for ty in in_annotations.chain(in_code).filter_map(ValueType::parse) {
        named
            .extend(std::iter::successors(Some(&ty), |ty| ty.item.as_deref()).map(ValueType::qualified_name));
    }
    program.enums.retain(|enumeration| !enumeration.name.contains(':') || named.contains(&enumeration.name));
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
