//! Works out what the default of each top-level variable is made from, so that a reload can tell whether it was edited.

use crate::runtime::{Api, Item};
use crate::snake::bytecode::{Atom, Builtin, Function, Initial, Opcode, Operand, Program};
use crate::snake::driver::LiveConstants;
use crate::snake::vm::state::DefaultDefinition;
use foldhash::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Past this many functions and variables, an edit to a further one goes unnoticed. It keeps the time linear.
const MOST_DEPENDENCIES: usize = 256;

/// One for each top-level variable. Line numbers do not count.
pub fn define_defaults(api: &Api, program: &Program, constants: &LiveConstants) -> Vec<DefaultDefinition> {
    let mut tracer = DependencyTracer { api, program, constants, summaries: HashMap::default() };
    (0..program.globals.len() as u32).map(|global| tracer.definition_of(global)).collect()
}

struct DependencyTracer<'a> {
    api: &'a Api,
    program: &'a Program,
    constants: &'a LiveConstants,
    summaries: HashMap<Atom, CodeSummary>,
}

/// What can be reached from one default.
#[derive(Default)]
struct Dependencies {
    hasher: DefaultHasher,
    globals: Vec<u32>,
    makes_indirect_calls: bool,
    asks_the_game: bool,
}

impl DependencyTracer<'_> {
    fn definition_of(&mut self, global: u32) -> DefaultDefinition {
        let own = match self.program.globals[global as usize].initial {
            Initial::Computed(function) => Atom::Function(function),
            Initial::Literal(_) => Atom::Global(global),
        };
        // A function that is only stored, as in a table of actions, is not part of the value.
        let mut all = self.trace(own, false, true);
        let follows_values = all.makes_indirect_calls;
        if follows_values {
            all = self.trace(own, true, true);
        }
        // Another variable is only read, so what it took to compute that one does not count here.
        let run = self.trace(own, follows_values, false);

        all.globals.retain(|other| *other != global);
        DefaultDefinition {
            own_hash: self.summary(own).hasher.finish(),
            full_hash: all.hasher.finish(),
            asks_the_game: run.asks_the_game,
            inputs: all.globals,
        }
    }

    fn trace(&mut self, root: Atom, follows_values: bool, follows_globals: bool) -> Dependencies {
        let mut found = Dependencies::default();
        let mut seen = HashSet::default();
        let mut pending = vec![root];
        while seen.len() < MOST_DEPENDENCIES
            && let Some(atom) = pending.pop()
        {
            if !seen.insert(atom) {
                continue;
            }
            if let Atom::Global(global) = atom {
                found.globals.push(global);
            }
            let summary = self.summary(atom);
            summary.hasher.finish().hash(&mut found.hasher);
            found.makes_indirect_calls |= summary.makes_indirect_calls;
            found.asks_the_game |= summary.asks_the_game;

            pending.extend(summary.callees.iter().take(MOST_DEPENDENCIES));
            if follows_globals {
                pending.extend(summary.globals.iter().take(MOST_DEPENDENCIES));
            }
            if follows_values {
                pending.extend(summary.function_values.iter().take(MOST_DEPENDENCIES));
            }
        }
        found
    }

    fn summary(&mut self, atom: Atom) -> &CodeSummary {
        let Self { api, program, constants, summaries } = self;
        summaries.entry(atom).or_insert_with(|| {
            let mut summarizer = Summarizer { api, program, constants, summary: CodeSummary::default() };
            summarizer.add_definition_of(atom);
            summarizer.summary
        })
    }
}

/// One variable or function, apart from those that it refers to.
#[derive(Default)]
struct CodeSummary {
    /// Has been given its literal, or its code with every index replaced by what that stands for.
    hasher: DefaultHasher,
    callees: Vec<Atom>,
    function_values: Vec<Atom>,
    globals: Vec<Atom>,
    makes_indirect_calls: bool,
    asks_the_game: bool,
}

struct Summarizer<'a> {
    api: &'a Api,
    program: &'a Program,
    constants: &'a LiveConstants,
    summary: CodeSummary,
}

impl Summarizer<'_> {
    fn add_definition_of(&mut self, atom: Atom) {
        match atom {
            Atom::Global(global) => {
                let global = &self.program.globals[global as usize];
                global.annotations.declared_type().hash(&mut self.summary.hasher);
                match &global.initial {
                    Initial::Literal(literal) => format!("{literal:?}").hash(&mut self.summary.hasher),
                    Initial::Computed(function) => self.summary.callees.push(Atom::Function(*function)),
                }
            }
            Atom::Function(function) => self.add_code(&self.program.functions[function as usize]),
            _ => {}
        }
    }

    fn add_code(&mut self, function: &Function) {
        self.summary.makes_indirect_calls = self.program.makes_indirect_calls(function);
        for instruction in &function.code {
            instruction.opcode.hash(&mut self.summary.hasher);
            for &operand in &instruction.operands {
                self.add_operand(operand);
            }
            if instruction.opcode == Opcode::Call {
                self.summary.callees.extend(self.summary.function_values.pop());
            }
        }
    }

    fn add_operand(&mut self, operand: Operand) {
        match operand {
            Operand::Atom(atom) => self.add_atom(atom),
            Operand::Element(base, index) => {
                self.add_atom(base);
                self.add_atom(index);
            }
            Operand::Member(base, name) => {
                self.add_atom(base);
                self.add_atom(Atom::Constant(name));
            }
            Operand::Import(index) => {
                let import = &self.program.imports[index as usize];
                import.hash(&mut self.summary.hasher);
                let builtin = import.builtin().filter(|_| self.api.function(&import.name).is_none());
                let is_repeatable =
                    self.api.structure(&import.name).is_some() || builtin.is_some_and(Builtin::is_repeatable);
                self.summary.asks_the_game |= !is_repeatable;
            }
            Operand::Shape(index) => {
                for &key in &self.program.shapes[index as usize] {
                    self.add_atom(Atom::Constant(key));
                }
            }
            other => other.hash(&mut self.summary.hasher),
        }
    }

    fn add_atom(&mut self, atom: Atom) {
        let Self { api, program, constants, summary } = self;
        match atom {
            Atom::Constant(index) => program.constants[index as usize].hash(&mut summary.hasher),
            Atom::HostConstant(index) => {
                let name = &program.host_constants[index as usize];
                summary.asks_the_game |= matches!(api.item(name), Some(Item::Property(_)));
                match constants.find(name) {
                    Some((_, value)) => value.hash(&mut summary.hasher),
                    None => name.hash(&mut summary.hasher),
                }
            }
            Atom::Global(index) => {
                program.globals[index as usize].name.hash(&mut summary.hasher);
                summary.globals.push(atom);
            }
            Atom::Function(index) => {
                program.functions[index as usize].name.hash(&mut summary.hasher);
                summary.function_values.push(atom);
            }
            // What a module does is not known here, and its variables may change.
            Atom::ExternVariable(index) | Atom::ExternFunction(index) => {
                program.externs[index as usize].hash(&mut summary.hasher);
                summary.asks_the_game = true;
            }
            other => other.hash(&mut summary.hasher),
        }
    }
}
