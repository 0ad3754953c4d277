//! What a saved world needs to know of a function's bytecode: its fingerprint, and the places where a frame can be.
//! Both are worked out when they are first needed.

use crate::snake::bytecode::{Atom, Function, Operand, Program, decode_code, encode_code};
use crate::snake::driver::{ConstantFormula, LiveConstants};
use crate::snake::optimizer::{CallTargets, StopMap, pops};
use crate::snake::vm::base::StableHasher;
use foldhash::HashMap;
use std::cell::{OnceCell, RefCell};
use std::fmt::Display;
use std::hash::Hasher;
use std::rc::Rc;

/// The instructions of a program's functions, in a few bytes each.
#[derive(Default)]
pub struct KeptBytecode {
    bytes: Box<[u8]>,
    starts: Box<[usize]>,
}

impl KeptBytecode {
    /// Leaves the functions with no instructions.
    pub fn take_from(program: &mut Program) -> Self {
        let mut bytes = Vec::new();
        let take = |function: &mut Function| {
            let start = bytes.len();
            encode_code(&std::mem::take(&mut function.code), &mut bytes);
            start
        };
        let starts = program.functions.iter_mut().map(take).collect();
        Self { bytes: bytes.into(), starts }
    }

    fn function(&self, program: &Program, index: usize) -> Function {
        let code = decode_code(&self.bytes[self.starts[index]..]).expect("it is as it was encoded");
        Function { code, ..program.functions[index].clone() }
    }
}

/// What has been worked out for one program, by the indices of its functions.
#[derive(Default)]
pub struct CodeDescriptions {
    fingerprints: RefCell<HashMap<usize, u64>>,
    stops: RefCell<HashMap<usize, Rc<StopMap>>>,
    formulas: OnceCell<Vec<u64>>,
    /// For each variable: the fingerprint of its default, if that is a literal.
    pub literals: OnceCell<Vec<Option<u64>>>,
}

/// One version of a script, or the prelude.
#[derive(Clone, Copy)]
pub struct ProgramCode<'a> {
    pub program: &'a Program,
    pub targets: &'a CallTargets,
    pub constants: &'a LiveConstants,
    /// `None` if the program still has its instructions.
    pub bytecode: Option<&'a KeptBytecode>,
    pub descriptions: &'a CodeDescriptions,
}

impl ProgramCode<'_> {
    pub fn function(self, index: usize) -> Function {
        match self.bytecode {
            Some(bytecode) => bytecode.function(self.program, index),
            None => self.program.functions[index].clone(),
        }
    }

    pub fn stops(self, index: usize) -> Rc<StopMap> {
        let work_out = || Rc::new(StopMap::of(self.program, self.targets, &self.function(index)));
        self.descriptions.stops.borrow_mut().entry(index).or_insert_with(work_out).clone()
    }

    /// A frame of one function can go on in another that has the same. Positions do not count, nor do the numbers in
    /// the program's tables, the values of constants that a reload can change, or the code of other functions.
    ///
    /// Saved worlds have it, so what goes into it must never change.
    pub fn fingerprint(self, index: usize) -> u64 {
        let work_out = || {
            let function = &self.function(index);
            let mut fingerprint = Fingerprint { code: self, function, hasher: StableHasher::default() };
            fingerprint.add_function();
            fingerprint.hasher.finish()
        };
        *self.descriptions.fingerprints.borrow_mut().entry(index).or_insert_with(work_out)
    }

    /// A hash of how each live constant is worked out from those that have names.
    fn formula(self, entry: usize) -> u64 {
        let hash_all = || {
            let mut hashes: Vec<u64> = Vec::new();
            for (formula, value) in &self.constants.entries {
                let text = match formula {
                    ConstantFormula::Named(name) => name.clone(),
                    ConstantFormula::Fixed => value.to_string(),
                    ConstantFormula::Unary(operator, a) => format!("{operator:?} {}", hashes[*a]),
                    ConstantFormula::Arithmetic(operator, a, b) => {
                        format!("{operator:?} {} {}", hashes[*a], hashes[*b])
                    }
                };
                let mut hasher = StableHasher::default();
                hasher.write(text.as_bytes());
                hashes.push(hasher.finish());
            }
            hashes
        };
        self.descriptions.formulas.get_or_init(hash_all)[entry]
    }
}

struct Fingerprint<'a> {
    code: ProgramCode<'a>,
    function: &'a Function,
    hasher: StableHasher,
}

impl Fingerprint<'_> {
    fn add(&mut self, what: &str, detail: impl Display) {
        self.hasher.write(format!("{what} {detail}\n").as_bytes());
    }

    fn add_function(&mut self) {
        let function = self.function;
        self.add("parameters", function.parameters);
        self.add("given", function.form.kind.given_locals());
        for local in &function.locals {
            self.add("local", local);
        }
        for instruction in &function.code {
            self.add(instruction.opcode.mnemonic(), pops(self.code.program, instruction));
            for &operand in &instruction.operands {
                self.add_operand(operand);
            }
        }
    }

    fn add_operand(&mut self, operand: Operand) {
        let program = self.code.program;
        match operand {
            Operand::Atom(atom) => self.add_atom(atom),
            Operand::Element(base, index) => {
                self.add("element", "");
                self.add_atom(base);
                self.add_atom(index);
            }
            Operand::Member(base, name) => {
                self.add("member", &program.constants[name as usize]);
                self.add_atom(base);
            }
            Operand::Label(target) => self.add("label", target),
            Operand::Import(import) => self.add("import", &program.imports[import as usize].name),
            Operand::Shape(shape) => {
                for &key in &program.shapes[shape as usize] {
                    self.add("key", &program.constants[key as usize]);
                }
            }
            Operand::Count(count) => self.add("count", count),
        }
    }

    fn add_atom(&mut self, atom: Atom) {
        let program = self.code.program;
        match atom {
            Atom::Local(local) => self.add("local", local),
            Atom::Global(global) => self.add("global", &program.globals[global as usize].name),
            Atom::RetVal => self.add("result", ""),
            Atom::SelfEntity => self.add("self", ""),
            Atom::Constant(constant) => self.add("constant", &program.constants[constant as usize]),
            Atom::HostConstant(constant) => {
                let name = &program.host_constants[constant as usize];
                match self.code.constants.find(name) {
                    Some((entry, _)) => self.add("formula", self.code.formula(entry)),
                    None => self.add("host", name),
                }
            }
            Atom::Function(other) => {
                // The name of one inside this begins with this one's, which may have a number that an edit changes.
                let name = &program.functions[other as usize].name;
                self.add("function", name.strip_prefix(&self.function.name).unwrap_or(name));
            }
            Atom::ExternVariable(index) | Atom::ExternFunction(index) => {
                let external = &program.externs[index as usize];
                self.add("extern", format_args!("{}:{}", external.module, external.name));
            }
        }
    }
}
