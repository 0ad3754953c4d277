//! The functions that are written inside others. They have no names of their own, so a reload goes by what they are like.

use super::CellKey;
use crate::snake::bytecode::FunctionKind;
use foldhash::HashSet;
use std::sync::Arc;

/// One such function of one version.
pub struct ClosureOutline {
    /// Its index in the program.
    pub function: usize,
    /// It holds a number, which means nothing in another version.
    pub name: Arc<str>,
    /// The name of the function that it is written in.
    pub parent: String,
    /// What it is assigned or passed to, or nothing if that is not plain.
    pub label: String,
    pub parameters: u32,
    pub kind: FunctionKind,
    pub captures: Vec<String>,
    /// A hash of its code, and of the functions inside it.
    pub code_hash: u64,
    /// A hash of each of its names and instructions.
    pub traits: HashSet<u64>,
}

/// The cells that such a function is the code of.
#[derive(Clone)]
pub struct LinkedClosure {
    pub outline: Arc<ClosureOutline>,
    /// That of the values which this version makes.
    pub key: CellKey,
    /// Those of older values, which have all its captures, but in another order or among others. Each gets a copy of the
    /// code that finds them there.
    pub adopted: Vec<CellKey>,
}

impl LinkedClosure {
    /// One that no earlier value gets. `generation` is from `Script::new_generation`.
    pub fn new(outline: &Arc<ClosureOutline>, generation: u32) -> Self {
        let key = CellKey {
            name: outline.name.clone(),
            kind: outline.kind,
            captures: outline.captures.clone(),
            generation,
            is_of_module: false,
        };
        Self { outline: outline.clone(), key, adopted: Vec::new() }
    }

    pub fn keys(&self) -> impl Iterator<Item = &CellKey> {
        [&self.key].into_iter().chain(&self.adopted)
    }
}
