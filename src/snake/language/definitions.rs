//! Telling whether a reload has edited the default of a top-level variable.

use crate::snake::bytecode::{Atom, Function, Initial, Operand, Program};
use foldhash::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Past this many functions and variables, an edit to a further one goes unnoticed. It keeps the time linear.
const MOST_DEPENDENCIES: usize = 256;

/// For each top-level variable, a hash of what its default is made from: its literal, or the code that
/// computes it, with the functions that this calls and the defaults that it reads. Line numbers do not count.
pub fn hash_definitions(program: &Program) -> Vec<u64> {
    let mut summaries = HashMap::default();
    let mut definitions = Vec::with_capacity(program.globals.len());
    for global in 0..program.globals.len() as u32 {
        definitions.push(hash_with_dependencies(program, Atom::Global(global), &mut summaries));
    }
    definitions
}

fn hash_with_dependencies(
    program: &Program,
    root: Atom,
    summaries: &mut HashMap<Atom, DefinitionSummary>,
) -> u64 {
    let mut hasher = DefaultHasher::new();
    let mut seen = HashSet::default();
    let mut pending = vec![root];
    while seen.len() < MOST_DEPENDENCIES
        && let Some(atom) = pending.pop()
    {
        let is_new = seen.insert(atom);
        if is_new {
            let summary = summaries.entry(atom).or_insert_with(|| DefinitionSummary::of(program, atom));
            summary.hasher.finish().hash(&mut hasher);
            pending.extend(summary.uses.iter().take(MOST_DEPENDENCIES));
        }
    }
    hasher.finish()
}

/// One variable or function, apart from those that it refers to.
#[derive(Default)]
struct DefinitionSummary {
    /// Has been given its literal, or its code with every index replaced by what that stands for.
    hasher: DefaultHasher,
    uses: Vec<Atom>,
}

impl DefinitionSummary {
    fn of(program: &Program, atom: Atom) -> Self {
        let mut summary = Self::default();
        match atom {
            Atom::Global(global) => match &program.globals[global as usize].initial {
                Initial::Literal(literal) => format!("{literal:?}").hash(&mut summary.hasher),
                Initial::Computed(function) => summary.uses.push(Atom::Function(*function)),
            },
            Atom::Function(function) => summary.add_code(program, &program.functions[function as usize]),
            _ => {}
        }
        summary
    }

    fn add_code(&mut self, program: &Program, function: &Function) {
        for instruction in &function.code {
            instruction.opcode.hash(&mut self.hasher);
            for &operand in &instruction.operands {
                self.add_operand(program, operand);
            }
        }
    }

    fn add_operand(&mut self, program: &Program, operand: Operand) {
        match operand {
            Operand::Atom(atom) => self.add_atom(program, atom),
            Operand::Element(base, index) => {
                self.add_atom(program, base);
                self.add_atom(program, index);
            }
            Operand::Member(base, name) => {
                self.add_atom(program, base);
                self.add_atom(program, Atom::Constant(name));
            }
            Operand::Import(index) => program.imports[index as usize].hash(&mut self.hasher),
            Operand::Shape(index) => {
                for &key in &program.shapes[index as usize] {
                    self.add_atom(program, Atom::Constant(key));
                }
            }
            other => other.hash(&mut self.hasher),
        }
    }

    fn add_atom(&mut self, program: &Program, atom: Atom) {
        let hasher = &mut self.hasher;
        match atom {
            Atom::Constant(index) => program.constants[index as usize].hash(hasher),
            Atom::HostConstant(index) => program.host_constants[index as usize].hash(hasher),
            Atom::Global(index) => program.globals[index as usize].name.hash(hasher),
            Atom::Function(index) => program.functions[index as usize].name.hash(hasher),
            other => other.hash(hasher),
        }
        if matches!(atom, Atom::Global(_) | Atom::Function(_)) {
            self.uses.push(atom);
        }
    }
}
