//! Finds the way that leads to each store into a part of something.
//!
//! The compiler writes `a.b[i] = v` as a read of `a.b` into a temporary, a store into that, and a `PutBack`. Nearly
//! always the temporary is an array or a map, and there is nothing to put back. So the `PutBack`s become no
//! instructions. They become further operands of the store, which only its slow path looks at.

use crate::snake::bytecode::{Atom, Function, Instruction, Opcode, Operand};
use crate::snake::names::GENERATED_MARK;
use foldhash::{HashMap, HashSet};

pub struct StorePaths<'a> {
    function: &'a Function,
    jump_targets: HashSet<u32>,
    /// The instructions that read a value which is later put back.
    reads_for_stores: HashSet<u32>,
}

impl<'a> StorePaths<'a> {
    pub fn of(function: &'a Function) -> Self {
        let mut paths =
            Self { function, jump_targets: HashSet::default(), reads_for_stores: HashSet::default() };

        // Where each temporary was last given a value, and from what.
        let mut last_reads = HashMap::default();
        for (index, instruction) in (0..).zip(&function.code) {
            if let Some(target) = instruction.target() {
                paths.jump_targets.insert(target);
            }
            match (instruction.opcode, &instruction.operands[..]) {
                (Opcode::Mov, &[Operand::Atom(copy), holder]) if paths.is_temporary(copy) => {
                    last_reads.insert(copy, (index, holder));
                }
                (Opcode::PutBack, &[holder, Operand::Atom(copy)]) => {
                    let read = last_reads.get(&copy).filter(|(_, source)| *source == holder);
                    if let Some(&(read, _)) = read {
                        paths.reads_for_stores.insert(read);
                    }
                }
                _ => {}
            }
        }
        paths
    }

    /// Whether the atom is one of the compiler's own variables, which nothing reads after its `PutBack`.
    pub fn is_temporary(&self, atom: Atom) -> bool {
        matches!(atom, Atom::Local(local) if self.function.locals[local as usize].starts_with(GENERATED_MARK))
    }

    pub fn is_read_for_store(&self, index: usize) -> bool {
        self.reads_for_stores.contains(&(index as u32))
    }

    /// For the instruction at `index`, which stores into a part of `base`: the holders that the `PutBack`s after it
    /// name, the innermost first.
    pub fn holders_after(&self, index: usize, base: Atom) -> Vec<Operand> {
        let mut holders = Vec::new();
        let mut copy = Some(base);
        for (next, instruction) in self.function.code.iter().enumerate().skip(index + 1) {
            let holder = copy.and_then(|copy| self.holder_of(copy, instruction));
            let Some(holder) = holder.filter(|_| !self.jump_targets.contains(&(next as u32))) else { break };
            holders.push(holder);
            copy = match holder {
                Operand::Member(base, _) | Operand::Element(base, _) => Some(base),
                _ => None,
            };
        }
        holders
    }

    /// Where the instruction puts this temporary back, if it does.
    fn holder_of(&self, copy: Atom, instruction: &Instruction) -> Option<Operand> {
        let puts_it_back = instruction.opcode == Opcode::PutBack && instruction.operands[1] == copy.into();
        (puts_it_back && self.is_temporary(copy)).then(|| instruction.operands[0])
    }
}
