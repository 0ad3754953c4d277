//! Outlines the functions that are written inside others, so that a reload can tell which is which. It goes by the
//! bytecode alone, and so serves compiled files too.

use crate::snake::bytecode::{Atom, Constant, Function, FunctionKind, Instruction, Opcode, Operand, Program};
use crate::snake::names::{GENERATED_MARK, generated};
use crate::snake::optimizer::pops;
use crate::snake::vm::base::StableHasher;
use crate::snake::vm::state::ClosureOutline;
use foldhash::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// In the order in which they were written.
pub fn outline_closures(program: &Program) -> Vec<Arc<ClosureOutline>> {
    let mut outliner = Outliner { program, code_hashes: HashMap::default(), labels: HashMap::default() };
    let closures: Vec<_> =
        (0..).zip(&program.functions).filter(|(_, function)| is_closure(function)).collect();
    if !closures.is_empty() {
        for function in &program.functions {
            outliner.label_closures_in(function);
        }
    }

    // Each comes after the one that it is written in, whose hash includes its own.
    let mut outlines: Vec<_> = closures
        .into_iter()
        .rev()
        .map(|(index, function)| Arc::new(outliner.outline(index, function)))
        .collect();
    outlines.reverse();
    outlines
}

fn is_closure(function: &Function) -> bool {
    match function.form.kind {
        FunctionKind::Plain => generated::parent_of(&function.name).is_some(),
        FunctionKind::Method => false,
        FunctionKind::Closure(_) => true,
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = StableHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

struct Outliner<'a> {
    program: &'a Program,
    /// Both by the index of a closure's function.
    code_hashes: HashMap<u32, u64>,
    labels: HashMap<u32, String>,
}

/// A value that a function is working on, as far as a label depends on it.
#[derive(Clone, Default)]
struct Traced {
    /// The closures that it is or holds, and that have yet to reach something with a name.
    closures: Vec<u32>,
    /// Its text, if it is a constant.
    text: String,
}

impl Outliner<'_> {
    fn outline(&mut self, index: u32, function: &Function) -> ClosureOutline {
        let parameters = &function.locals[..function.parameters as usize];
        let captures = function.given_locals().to_vec();
        let code: Vec<_> = function.code.iter().map(|instruction| self.hash(function, instruction)).collect();
        let targets: Vec<_> = function.code.iter().map(Instruction::target).collect();
        let code_hash = hash_of((parameters, &code, targets));
        self.code_hashes.insert(index, code_hash);

        let telling =
            function.code.iter().zip(code).filter(|(instruction, _)| instruction.opcode != Opcode::Ret);
        let names = parameters.iter().chain(&captures).map(hash_of);
        ClosureOutline {
            function: index as usize,
            name: function.name.as_str().into(),
            parent: generated::parent_of(&function.name).unwrap_or(&function.name).to_owned(),
            label: self.labels.remove(&index).unwrap_or_default(),
            parameters: function.parameters,
            kind: function.form.kind,
            traits: telling.map(|(_, hash)| hash).chain(names).collect(),
            captures,
            code_hash,
        }
    }

    /// It does not depend on what is around the function, nor on where the instruction jumps to.
    fn hash(&self, function: &Function, instruction: &Instruction) -> u64 {
        let operands: Vec<_> =
            instruction.operands.iter().map(|&operand| self.spell(function, operand)).collect();
        hash_of((instruction.opcode, operands))
    }

    fn spell(&self, function: &Function, operand: Operand) -> String {
        let program = self.program;
        let spell_atom = |atom| self.spell(function, Operand::Atom(atom));
        match operand {
            Operand::Atom(Atom::Local(index)) => function.locals[index as usize].clone(),
            Operand::Atom(Atom::Global(index)) => program.globals[index as usize].name.clone(),
            Operand::Atom(Atom::Constant(index)) => program.constants[index as usize].to_string(),
            Operand::Atom(Atom::HostConstant(index)) => program.host_constants[index as usize].clone(),
            Operand::Atom(Atom::Function(index)) => match self.code_hashes.get(&index) {
                Some(hash) => hash.to_string(),
                None => program.functions[index as usize].name.clone(),
            },
            Operand::Atom(Atom::ExternVariable(index) | Atom::ExternFunction(index)) => {
                program.externs[index as usize].name.clone()
            }
            Operand::Element(base, index) => format!("{}[{}]", spell_atom(base), spell_atom(index)),
            Operand::Member(base, name) => {
                format!("{}.{}", spell_atom(base), spell_atom(Atom::Constant(name)))
            }
            Operand::Import(index) => program.imports[index as usize].name.clone(),
            Operand::Shape(index) => {
                program.shapes[index as usize].iter().map(|&key| spell_atom(Atom::Constant(key))).collect()
            }
            Operand::Label(_) => String::new(),
            Operand::Atom(Atom::RetVal | Atom::SelfEntity) | Operand::Count(_) => format!("{operand:?}"),
        }
    }

    /// Follows each closure from where it is made to the variable, the key or the call that gets it. Jumps are ignored,
    /// since a label only has to be the same in two versions.
    fn label_closures_in(&mut self, function: &Function) {
        let mut temporaries: HashMap<Atom, Traced> = HashMap::default();
        let mut stack: Vec<Traced> = Vec::new();
        for instruction in &function.code {
            let count = pops(self.program, instruction) as usize;
            let popped = stack.split_off(stack.len().saturating_sub(count));
            let (place, value) = match (instruction.opcode, &instruction.operands[..]) {
                (Opcode::Push | Opcode::PushAll, &[source]) => {
                    stack.push(self.take(function, source, &mut temporaries));
                    continue;
                }
                (Opcode::Mov | Opcode::NewClosure, &[place, source]) => {
                    (place, self.take(function, source, &mut temporaries))
                }
                (Opcode::Ret, _) => {
                    self.label(&temporaries.remove(&Atom::RetVal).unwrap_or_default(), "return");
                    continue;
                }
                (Opcode::NewArray, &[place, _]) => {
                    let closures = popped.into_iter().flat_map(|item| item.closures).collect();
                    (place, Traced { closures, ..Traced::default() })
                }
                (Opcode::NewMap, &[_, Operand::Shape(shape)]) => {
                    self.label_entries(shape, &popped);
                    continue;
                }
                _ => {
                    self.label_arguments(function, instruction, &popped);
                    continue;
                }
            };
            match place {
                Operand::Atom(atom) if is_temporary(function, atom) => drop(temporaries.insert(atom, value)),
                _ if value.closures.is_empty() => {}
                _ => self.label(&value, &self.spell(function, place)),
            }
        }
    }

    fn take(&self, function: &Function, source: Operand, temporaries: &mut HashMap<Atom, Traced>) -> Traced {
        match source {
            Operand::Atom(Atom::Function(index)) => Traced { closures: vec![index], ..Traced::default() },
            Operand::Atom(Atom::Constant(index))
                if let Constant::String(text) = &self.program.constants[index as usize] =>
            {
                Traced { text: text.to_string(), ..Traced::default() }
            }
            Operand::Atom(Atom::HostConstant(_)) => {
                Traced { text: self.spell(function, source), ..Traced::default() }
            }
            Operand::Atom(atom) => temporaries.remove(&atom).unwrap_or_default(),
            _ => Traced::default(),
        }
    }

    fn label(&mut self, value: &Traced, label: &str) {
        for &closure in &value.closures {
            self.labels.insert(closure, label.to_owned());
        }
    }

    /// The texts beside a key tell it from the same key in another record: `{id: "bow", use: ...}`.
    fn label_entries(&mut self, shape: u32, values: &[Traced]) {
        let program = self.program;
        for (&key, value) in program.shapes[shape as usize].iter().zip(values) {
            self.label(value, &format!("{}: {}", program.constants[key as usize], first_text(values)));
        }
    }

    /// The same goes for a call: `subscribe("hit", ...)`.
    fn label_arguments(&mut self, function: &Function, call: &Instruction, arguments: &[Traced]) {
        if arguments.iter().all(|argument| argument.closures.is_empty()) {
            return;
        }
        let is_name = |operand: &&Operand| match **operand {
            Operand::Atom(atom) => !is_temporary(function, atom),
            other => matches!(other, Operand::Import(_)),
        };
        let callee: String =
            call.operands.iter().filter(is_name).map(|&name| self.spell(function, name)).collect();
        for (position, argument) in arguments.iter().enumerate() {
            self.label(argument, &format!("{callee}({}, {position})", first_text(arguments)));
        }
    }
}

fn first_text(values: &[Traced]) -> &str {
    values.iter().map(|value| value.text.as_str()).find(|text| !text.is_empty()).unwrap_or_default()
}

fn is_temporary(function: &Function, atom: Atom) -> bool {
    match atom {
        Atom::Local(index) => function.locals[index as usize].starts_with(GENERATED_MARK),
        other => other == Atom::RetVal,
    }
}
