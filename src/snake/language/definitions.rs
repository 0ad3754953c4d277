//! Works out what the default of each top-level variable and field is made from, so that a reload can tell whether it was edited.

use super::closures::outline_closures;
use crate::runtime::{Api, Item};
use crate::snake::bytecode::limits::MAX_CLASS_DEPTH;
use crate::snake::bytecode::{
    Atom, Builtin, Class, Constant, DEFAULTS_METHOD, Function, Global, INIT_METHOD, Initial, Instruction,
    Opcode, Operand, Program,
};
use crate::snake::driver::LiveConstants;
use crate::snake::names::generated;
use crate::snake::vm::base::StableHasher;
use crate::snake::vm::loader::{Definitions, ForEachVariable};
use crate::snake::vm::state::DefaultDefinition;
use foldhash::{HashMap, HashSet};
use std::hash::{Hash, Hasher};

/// Past this many functions and variables, an edit to a further one goes unnoticed. It keeps the time linear.
const MOST_DEPENDENCIES: usize = 256;

/// Line numbers do not count, nor do the numbers of closures.
pub fn define_defaults(api: &Api, program: &Program, constants: &LiveConstants) -> Definitions {
    let closures = outline_closures(program);
    let closure_hashes =
        closures.iter().map(|closure| (closure.function as u32, closure.code_hash)).collect();
    let mut tracer =
        DependencyTracer { api, program, constants, closure_hashes, summaries: HashMap::default() };

    let globals = (0..program.globals.len() as u32).map(|global| tracer.of_global(global)).collect();
    let fields_of = |class: &Class| class.fields.iter().map(|field| tracer.of_field(field)).collect();
    let fields = program.classes.iter().map(fields_of).collect();
    Definitions { defaults: ForEachVariable { globals, fields }, closures }
}

struct DependencyTracer<'a> {
    api: &'a Api,
    program: &'a Program,
    constants: &'a LiveConstants,
    /// By the index of each closure's function.
    closure_hashes: HashMap<u32, u64>,
    summaries: HashMap<Atom, CodeSummary>,
}

/// What can be reached from one default.
#[derive(Default)]
struct Dependencies {
    hasher: StableHasher,
    globals: Vec<u32>,
    externs: Vec<u32>,
    makes_indirect_calls: bool,
    asks_the_game: bool,
}

impl DependencyTracer<'_> {
    fn of_global(&mut self, global: u32) -> DefaultDefinition {
        let own = match self.program.globals[global as usize].initial {
            Initial::Computed(function) => Atom::Function(function),
            Initial::Literal(_) => Atom::Global(global),
        };
        let mut definition = self.definition_of(own);
        definition.inputs.retain(|other| *other != global);
        definition
    }

    /// A field's literal is compared as it is, and needs no definition.
    fn of_field(&mut self, field: &Global) -> DefaultDefinition {
        match field.initial {
            Initial::Computed(function) => self.definition_of(Atom::Function(function)),
            Initial::Literal(_) => DefaultDefinition::default(),
        }
    }

    fn definition_of(&mut self, own: Atom) -> DefaultDefinition {
        // A function that is only stored, as in a table of actions, is not part of the value.
        let mut all = self.trace(own, false, true);
        let follows_values = all.makes_indirect_calls;
        if follows_values {
            all = self.trace(own, true, true);
        }
        // Another variable is only read, so what it took to compute that one does not count here.
        let run = self.trace(own, follows_values, false);

        DefaultDefinition {
            own_hash: self.summary(own).hasher.finish(),
            full_hash: all.hasher.finish(),
            asks_the_game: run.asks_the_game,
            inputs: all.globals,
            externs: all.externs,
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
            found.externs.extend(summary.externs.iter().take(MOST_DEPENDENCIES));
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
        let Self { api, program, constants, closure_hashes, summaries } = self;
        summaries.entry(atom).or_insert_with(|| {
            let mut summarizer = Summarizer {
                api,
                program,
                constants,
                closure_hashes,
                is_default: false,
                summary: CodeSummary::default(),
            };
            summarizer.add_definition_of(atom);
            summarizer.summary
        })
    }
}

/// One variable or function, apart from those that it refers to.
#[derive(Default)]
struct CodeSummary {
    /// Has been given its literal, or its code with every index replaced by what that stands for.
    hasher: StableHasher,
    callees: Vec<Atom>,
    function_values: Vec<Atom>,
    globals: Vec<Atom>,
    externs: Vec<u32>,
    makes_indirect_calls: bool,
    asks_the_game: bool,
}

struct Summarizer<'a> {
    api: &'a Api,
    program: &'a Program,
    constants: &'a LiveConstants,
    closure_hashes: &'a HashMap<u32, u64>,
    /// Whether the code is a default's own expression.
    is_default: bool,
    summary: CodeSummary,
}

impl Summarizer<'_> {
    fn add_definition_of(&mut self, atom: Atom) {
        match atom {
            Atom::Global(global) => self.add_default_of(&self.program.globals[global as usize]),
            Atom::Function(function) => self.add_code(&self.program.functions[function as usize]),
            _ => {}
        }
    }

    fn add_default_of(&mut self, variable: &Global) {
        variable.annotations.declared_type().hash(&mut self.summary.hasher);
        match &variable.initial {
            Initial::Literal(literal) => format!("{literal:?}").hash(&mut self.summary.hasher),
            Initial::Computed(function) => self.summary.callees.push(Atom::Function(*function)),
        }
    }

    fn add_code(&mut self, function: &Function) {
        self.is_default = generated::is_default(&function.name);
        // A class's function calls only its own `init` and defaults, which `add_class` follows.
        self.summary.makes_indirect_calls =
            self.program.makes_indirect_calls(function) && self.program.class_named(&function.name).is_none();
        for instruction in &function.code {
            instruction.opcode.hash(&mut self.summary.hasher);
            for &operand in &instruction.operands {
                self.add_operand(operand);
            }
            if instruction.opcode == Opcode::Call {
                self.summary.callees.extend(self.summary.function_values.pop());
            }
            self.add_classes_of(instruction);
        }
    }

    /// Adds the class whose object the instruction makes, or each method that it may call.
    fn add_classes_of(&mut self, instruction: &Instruction) {
        let program = self.program;
        let text_at = |position: usize| match instruction.operands[position] {
            Operand::Atom(Atom::Constant(index))
                if let Constant::String(text) = &program.constants[index as usize] =>
            {
                text
            }
            _ => "",
        };
        let method = match instruction.opcode {
            Opcode::NewObject => return self.add_class(text_at(1)),
            Opcode::CallMethod => text_at(1),
            Opcode::CallSuper => text_at(2),
            _ => return,
        };
        if method != INIT_METHOD && method != DEFAULTS_METHOD {
            for class in &program.classes {
                self.add_method(class, method);
            }
        }
    }

    /// Adds what a new object is made from: the fields and the `init` of the class and of its bases.
    fn add_class(&mut self, name: &str) {
        let mut next = Some(name);
        for _ in 0..MAX_CLASS_DEPTH {
            let Some(name) = next else { return };
            name.hash(&mut self.summary.hasher);
            let Some(class) = self.program.class_named(name) else {
                // It is a module's, and what that does is not known here.
                self.summary.asks_the_game = true;
                return;
            };
            for field in &class.fields {
                field.name.hash(&mut self.summary.hasher);
                self.add_default_of(field);
            }
            self.add_method(class, INIT_METHOD);
            next = class.base.as_deref();
        }
    }

    fn add_method(&mut self, class: &Class, name: &str) {
        let method = class.methods.iter().find(|(method, _)| method == name);
        self.summary.callees.extend(method.map(|&(_, function)| Atom::Function(function)));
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
        let Self { api, program, constants, closure_hashes, is_default, summary } = self;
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
                match closure_hashes.get(&index) {
                    // One that is written in the default is part of its text. Any other gets its new code by itself.
                    Some(code) => is_default.then_some(code).hash(&mut summary.hasher),
                    None => program.functions[index as usize].name.hash(&mut summary.hasher),
                }
                summary.function_values.push(atom);
            }
            Atom::ExternVariable(index) => {
                program.externs[index as usize].hash(&mut summary.hasher);
                summary.externs.push(index);
            }
            // What a module does is not known here.
            Atom::ExternFunction(index) => {
                program.externs[index as usize].hash(&mut summary.hasher);
                summary.asks_the_game = true;
            }
            other => other.hash(&mut summary.hasher),
        }
    }
}
