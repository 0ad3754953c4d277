//! Gives a function's variables and temporaries their numbers, and records their names and scopes for debuggers.

use std::ops::Range;

use foldhash::HashMap;

use crate::snake::bytecode::{Atom, DebugLocal, Function, LocalStorage};
use crate::snake::names::{GENERATED_MARK, generated};
use crate::snake::resolver::Shadowing;

/// Until [`LocalAllocator::finish`], locals are numbered in the order in which they were asked for.
#[derive(Default)]
pub(super) struct LocalAllocator {
    /// Each local's name in assembly, or `None` for a temporary.
    names: Vec<Option<String>>,
    /// Declarations that are alike in their shadowing share a local, as successive loops over `i` do.
    variables: HashMap<(Shadowing, bool), u32>,
    temporaries: Vec<u32>,
    temporaries_in_use: usize,
    debug_locals: Vec<DebugLocal>,
    /// The indices in `debug_locals` of the entries whose scopes have not ended.
    open_entries: Vec<usize>,
}

impl LocalAllocator {
    /// The local for a declaration. Assembly has one scope for each function, so there a local that hides another name
    /// is called `name%1`, `name%2` and so on. One that holds a box ends in `%box`.
    pub(super) fn variable(&mut self, name: &str, shadowing: Shadowing, is_box: bool) -> u32 {
        if let Some(&local) = self.variables.get(&(shadowing, is_box)) {
            return local;
        }

        let hidden_count = shadowing.hidden_locals + u32::from(shadowing.hides_outer_name);
        let unique_name =
            if hidden_count == 0 { name.to_owned() } else { format!("{name}{GENERATED_MARK}{hidden_count}") };
        let local = self.add(Some(if is_box { generated::box_of(&unique_name) } else { unique_name }));
        self.variables.insert((shadowing, is_box), local);
        local
    }

    /// A local of a function that the compiler writes itself.
    pub(super) fn given(&mut self, name: &str) -> Atom {
        Atom::Local(self.add(Some(name.to_owned())))
    }

    /// A temporary that is the caller's until the enclosing [`Self::release_temporaries`].
    pub(super) fn temporary(&mut self) -> Atom {
        if self.temporaries_in_use == self.temporaries.len() {
            let local = self.add(None);
            self.temporaries.push(local);
        }

        let local = self.temporaries[self.temporaries_in_use];
        self.temporaries_in_use += 1;
        Atom::Local(local)
    }

    pub(super) fn temporaries_in_use(&self) -> usize {
        self.temporaries_in_use
    }

    /// Frees all but the first `kept` temporaries.
    pub(super) fn release_temporaries(&mut self, kept: usize) {
        self.temporaries_in_use = kept;
    }

    fn add(&mut self, name: Option<String>) -> u32 {
        self.names.push(name);
        self.names.len() as u32 - 1
    }

    /// Records a declaration, whose scope lasts until [`Self::end_scopes`].
    pub(super) fn begin_scope_of(&mut self, entry: DebugLocal) {
        self.open_entries.push(self.debug_locals.len());
        self.debug_locals.push(entry);
    }

    /// Records that the variable in `local` does not have a value of the source's at these instructions.
    pub(super) fn note_half_assigned(&mut self, local: u32, instructions: Range<u32>) {
        let mut open = self.open_entries.iter().rev().copied();
        if let Some(entry) = open.find(|&entry| self.debug_locals[entry].local() == Some(local)) {
            self.debug_locals[entry].half_assigned.push(instructions);
        }
    }

    pub(super) fn names_in_scope(&self) -> usize {
        self.open_entries.len()
    }

    /// Ends the scopes of all but the first `kept` names, before the instruction at `end`.
    pub(super) fn end_scopes(&mut self, kept: usize, end: u32) {
        for entry in self.open_entries.drain(kept..) {
            self.debug_locals[entry].scope.end = end;
        }
    }

    /// Gives a function that has its code its locals: first the variables, then the temporaries that the code uses.
    pub(super) fn finish(mut self, function: &mut Function) {
        self.end_scopes(0, function.code.len() as u32);

        let mut names = Vec::new();
        let mut final_numbers = vec![None; self.names.len()];
        for (local, name) in self.names.into_iter().enumerate() {
            if let Some(name) = name {
                final_numbers[local] = Some(names.len() as u32);
                names.push(name);
            }
        }
        let variable_count = names.len();

        for operand in function.code.iter_mut().flat_map(|instruction| &mut instruction.operands) {
            for atom in operand.atoms_mut() {
                let Atom::Local(local) = atom else { continue };
                let next_number = names.len() as u32;
                *local = *final_numbers[*local as usize].get_or_insert(next_number);
                if *local == next_number {
                    names.push(format!("{GENERATED_MARK}{}", names.len() - variable_count));
                }
            }
        }

        for entry in &mut self.debug_locals {
            if let LocalStorage::Local(local) | LocalStorage::Box(local) = &mut entry.storage {
                *local = final_numbers[*local as usize].expect("every variable was given a number");
            }
        }
        function.locals = names;
        function.debug_locals = self.debug_locals;
    }
}
