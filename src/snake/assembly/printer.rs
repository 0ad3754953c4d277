//! Prints a program as assembly that is meant to be read, and that assembles to the same program.

use std::collections::BTreeSet;
use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

use crate::snake::bytecode::names::is_name;
use crate::snake::bytecode::{
    Atom, Builtin, Constant, Function, Global, Import, Initial, Literal, Operand, Position, Program,
};

/// The column at which positions line up.
const POSITION_COLUMN: usize = 44;
/// Characters of a source line shown in a comment, so that a minified file's one line is not repeated whole.
const MAX_QUOTED: usize = 160;

/// A verified program as assembly.
pub fn disassemble(program: &Program) -> String {
    print_with_sources(program, |_| None)
}

/// The same, with each source line as a comment over its instructions. `source` gives a file's text by its name.
pub fn print_with_sources<'a>(program: &'a Program, source: impl Fn(&str) -> Option<&'a str>) -> String {
    let sources = program.files.iter().map(|file| source(file).unwrap_or("").lines().collect()).collect();
    let mut printer = Printer { program, sources, out: String::new(), file: None, position: None };
    printer.heading();
    for global in &program.globals {
        printer.global(global);
    }
    for function in &program.functions {
        printer.function(function);
    }
    printer.out
}

struct Printer<'a> {
    program: &'a Program,
    sources: Vec<Vec<&'a str>>,
    out: String,
    /// What an assembler that has read this far takes the source's file and position to be.
    file: Option<u32>,
    position: Option<Position>,
}

impl Printer<'_> {
    fn line(&mut self, text: &str) {
        self.out.push_str(text);
        self.out.push('\n');
    }

    fn blank_line(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with("\n\n") {
            self.line("");
        }
    }

    fn placed_line(&mut self, text: &str, position: Position) {
        if self.position.replace(position) == Some(position) {
            return self.line(text);
        }
        let (Position { line, column, length }, gap) =
            (position, POSITION_COLUMN.saturating_sub(text.width()));
        self.line(&format!("{text}{:gap$} @{line}:{column}+{length}", ""));
    }

    fn quote(&mut self, indent: &str, file: u32, line: u32) {
        if let Some(text) = self.sources[file as usize].get((line as usize).wrapping_sub(1)) {
            let shown = text.trim().chars().take(MAX_QUOTED).map(|c| if c.is_control() { ' ' } else { c });
            self.line(&format!("{indent}; {line}: {}", shown.collect::<String>()));
        }
    }

    fn enter_file(&mut self, file: u32) {
        if self.file.replace(file) != Some(file) {
            self.position = None;
            self.blank_line();
            self.line(&format!("File {:?}\n", self.program.files[file as usize]));
        }
    }

    fn heading(&mut self) {
        let program = self.program;
        if let Some(size) = program.stack_size {
            self.line(&format!("SetStackSize {size}"));
        }
        if let Some(priority) = program.priority {
            self.line(&format!("SetPriority {priority}"));
        }
        let from_engine = program.imports.iter().filter(|import| !is_builtin(import));
        for name in from_engine.map(|import| &import.name).collect::<BTreeSet<_>>() {
            self.line(&format!("Host {name}()"));
        }
        for name in &program.host_constants {
            self.line(&format!("Host {name}"));
        }
    }

    fn global(&mut self, global: &Global) {
        let mut text = format!("{} {}", if global.constant { "Const" } else { "Var" }, global.name);
        text += &match &global.initial {
            Initial::Literal(Literal::Zeros(length)) => format!("[{length}]"),
            Initial::Literal(value) => format!(" = {}", literal(value)),
            Initial::Computed(index) => format!(" = Call {}", self.program.functions[*index as usize].name),
        };
        if let Some((low, high)) = global.annotations.range {
            text += &format!(" @range({low:?}, {high:?})");
        }
        if let Some(tooltip) = &global.annotations.tooltip {
            text += &format!(" @tooltip({tooltip:?})");
        }
        if global.annotations.entity {
            text += " @entity";
        }
        self.enter_file(global.file);
        if self.position.is_none_or(|last| last.line != global.position.line) {
            self.quote("", global.file, global.position.line);
        }
        self.placed_line(&text, global.position);
    }

    fn function(&mut self, function: &Function) {
        self.enter_file(function.file);
        self.blank_line();
        let mut line = function.position.line;
        self.quote("", function.file, line);
        self.placed_line(&format!("Func {}", function.name), function.position);
        self.line("{");
        let (parameters, variables) = function.locals.split_at(function.parameters as usize);
        parameters.iter().rev().for_each(|name| self.line(&format!("    Param {name}")));
        variables.iter().for_each(|name| self.line(&format!("    Var {name}")));

        let mut labels: Vec<u32> =
            function.code.iter().filter_map(|instruction| instruction.target()).collect();
        labels.sort_unstable();
        labels.dedup();
        for (index, instruction) in function.code.iter().enumerate() {
            if let Ok(label) = labels.binary_search(&(index as u32)) {
                self.line(&format!("L{label}:"));
            }
            if instruction.position.line != line {
                line = instruction.position.line;
                self.quote("    ", function.file, line);
            }
            let operands =
                instruction.operands.iter().map(|&operand| self.operand(function, &labels, operand));
            let text = format!("    {} {}", instruction.opcode.mnemonic(), joined(operands));
            self.placed_line(text.trim_end(), instruction.position);
        }
        self.line("}");
    }

    fn operand(&self, function: &Function, labels: &[u32], operand: Operand) -> String {
        let program = self.program;
        let key_at = |index: u32| key(&program.constants[index as usize]);
        let atom = |atom| match atom {
            Atom::Local(index) => function.locals[index as usize].clone(),
            Atom::Global(index) => program.globals[index as usize].name.clone(),
            Atom::RetVal => "_RetVal".to_owned(),
            Atom::Constant(index) => program.constants[index as usize].to_string(),
            Atom::HostConstant(index) => program.host_constants[index as usize].clone(),
            Atom::Function(index) => program.functions[index as usize].name.clone(),
            Atom::SelfEntity => "self".to_owned(),
        };
        match operand {
            Operand::Atom(value) => atom(value),
            Operand::Element(base, index) => format!("{}[{}]", atom(base), atom(index)),
            Operand::Member(base, name) => format!("{}.{}", atom(base), key_at(name)),
            Operand::Label(target) => format!("L{}", labels.partition_point(|&label| label < target)),
            Operand::Import(index) => {
                let Import { name, arguments } = &program.imports[index as usize];
                format!("{name}, {arguments}")
            }
            Operand::Shape(index) => {
                format!("{{{}}}", joined(program.shapes[index as usize].iter().copied().map(key_at)))
            }
            Operand::Count(count) => count.to_string(),
        }
    }
}

fn is_builtin(import: &Import) -> bool {
    Builtin::named(&import.name).is_some_and(|builtin| builtin.accepts(import.arguments))
}

fn joined(items: impl Iterator<Item = impl Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn key(key: &Constant) -> String {
    match key {
        Constant::String(text) if is_name(text) => text.to_string(),
        _ => key.to_string(),
    }
}

fn literal(value: &Literal) -> String {
    match value {
        Literal::Constant(constant) => constant.to_string(),
        Literal::Array(items) => format!("[{}]", joined(items.iter().map(literal))),
        Literal::Map(entries) => {
            format!(
                "{{{}}}",
                joined(entries.iter().map(|(name, item)| format!("{}: {}", key(name), literal(item))))
            )
        }
        vector => {
            let (constructor, parts) = vector.as_vector().unwrap_or_default();
            format!("{constructor}({})", joined(parts.iter().map(|&part| vector_part(part))))
        }
    }
}

/// The short spelling, unless reading it as a double first would round it to a neighbour.
fn vector_part(part: f32) -> String {
    let short = format!("{part:?}");
    if short.parse::<f64>().is_ok_and(|wide| wide as f32 == part) {
        short
    } else {
        format!("{:?}", f64::from(part))
    }
}
