//! Adds to the program's pools of files, constants, shapes, imports and host constants, each of which holds an item
//! once.

use std::hash::Hash;

use foldhash::HashMap;

use super::{ExternalFunction, HostConstantId, Linker};
use crate::snake::bytecode::{Atom, Constant, Import, Operand};
use crate::snake::names::GENERATED_MARK;

/// Where each item already is in its pool.
#[derive(Default)]
pub(super) struct PoolIndices {
    files: HashMap<String, u32>,
    constants: HashMap<Constant, u32>,
    shapes: HashMap<Vec<u32>, u32>,
    imports: HashMap<(ExternalFunction, u32), u32>,
    host_constants: HashMap<HostConstantId, u32>,
}

/// The index of the item for `key`, which `make_item` supplies if the pool lacks it.
fn intern<K: Eq + Hash, T>(
    indices: &mut HashMap<K, u32>,
    pool: &mut Vec<T>,
    key: K,
    make_item: impl FnOnce(&K) -> T,
) -> u32 {
    use std::collections::hash_map::Entry;

    match indices.entry(key) {
        Entry::Occupied(known) => *known.get(),
        Entry::Vacant(new) => {
            let index = pool.len() as u32;
            pool.push(make_item(new.key()));
            new.insert(index);
            index
        }
    }
}

impl Linker<'_> {
    pub fn file(&mut self, name: &str) -> u32 {
        intern(&mut self.pools.files, &mut self.program.files, name.to_owned(), String::clone)
    }

    pub fn constant(&mut self, constant: Constant) -> u32 {
        intern(&mut self.pools.constants, &mut self.program.constants, constant, Constant::clone)
    }

    pub fn shape(&mut self, keys: impl IntoIterator<Item = Constant>) -> Operand {
        let mut key_indices = Vec::new();
        for key in keys {
            let index = self.constant(key);
            key_indices.push(index);
        }
        Operand::Shape(intern(&mut self.pools.shapes, &mut self.program.shapes, key_indices, Vec::clone))
    }

    pub fn import(&mut self, function: ExternalFunction, arguments: u32) -> Operand {
        let name = |function| match function {
            ExternalFunction::Unhidden(builtin) => format!("{GENERATED_MARK}{}", builtin.name()),
            _ => self.engine.signature(function).name.to_owned(),
        };
        let make_import = |_: &_| Import { name: name(function), arguments };
        Operand::Import(intern(
            &mut self.pools.imports,
            &mut self.program.imports,
            (function, arguments),
            make_import,
        ))
    }

    pub fn host_constant(&mut self, constant: HostConstantId) -> Atom {
        let make_name = |_: &_| self.engine.constant_name(constant).to_owned();
        let pool = &mut self.program.host_constants;
        Atom::HostConstant(intern(&mut self.pools.host_constants, pool, constant, make_name))
    }
}
