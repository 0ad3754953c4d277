//! Prints a program as assembly that is meant to be read, and that assembles to the same program.

mod declarations;

use std::collections::BTreeSet;
use std::fmt::Display;

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use crate::snake::bytecode::{
    Atom, Constant, Function, FunctionKind, Global, Import, Initial, Literal, Operand, Position, Program,
};
use crate::snake::linker::{ProgramPart, ScriptSetting};
use crate::snake::names::{RETURN_VALUE, is_name};
use crate::snake::syntax::Span;

/// The column at which positions line up.
const POSITION_COLUMN: usize = 44;
/// The most characters of a source line shown in a comment, so that a minified file's one line is not repeated whole.
const MAX_QUOTED: usize = 160;
const INDENT: &str = "    ";

/// A verified program as assembly.
pub fn disassemble(program: &Program) -> String {
    print_with_sources(program, |_| None)
}

/// The same, with each source line as a comment over its instructions. `source` gives a file's text by its name.
pub fn print_with_sources<'a>(program: &'a Program, source: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut printer = ListingPrinter::new(program, &source);
    printer.program();
    let mut out = printer.out;
    for module in &program.embedded {
        let mut printer = ListingPrinter::new(&module.program, &source);
        printer.program();
        out += &format!("\nModule {:?}\n\n{}", module.path, printer.out);
    }
    out
}

/// What [`disassemble`] gives, and where in that text each part of the program is.
pub fn disassemble_with_spans(program: &Program) -> (String, HashMap<ProgramPart, Span>) {
    let mut printer = ListingPrinter::new(program, |_| None);
    printer.spans = Some(HashMap::default());
    printer.program();
    (printer.out, printer.spans.unwrap_or_default())
}

struct ListingPrinter<'a> {
    program: &'a Program,
    /// The lines of each of the program's files. There are none for a file whose text is not at hand.
    source_lines: Vec<Vec<&'a str>>,
    /// What the listing calls each of the program's externs.
    extern_names: Vec<String>,
    out: String,
    /// Where the line that is being written starts in `out`.
    line_start: usize,
    /// What an assembler that has read this far takes the source's file and position to be.
    file: Option<u32>,
    position: Option<Position>,
    /// It is `None` unless they are wanted.
    spans: Option<HashMap<ProgramPart, Span>>,
}

impl<'a> ListingPrinter<'a> {
    fn new(program: &'a Program, source: impl Fn(&str) -> Option<&'a str>) -> Self {
        let source_lines =
            program.files.iter().map(|file| source(file).unwrap_or("").lines().collect()).collect();
        Self {
            program,
            source_lines,
            extern_names: declarations::extern_names(program),
            out: String::new(),
            line_start: 0,
            file: None,
            position: None,
            spans: None,
        }
    }

    fn write(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Writes the text that stands for a part of the program.
    fn write_part(&mut self, part: ProgramPart, text: &str) {
        if let Some(spans) = &mut self.spans {
            spans.insert(part, Span::new(self.out.len(), self.out.len() + text.len()));
        }
        self.write(text);
    }

    fn end_line(&mut self) {
        self.write("\n");
        self.line_start = self.out.len();
    }

    /// Ends the line with a position, unless an assembler would assume that one.
    fn end_line_at(&mut self, position: Position) {
        if self.position != Some(position) {
            self.position = Some(position);
            let Position { line, column, length } = position;
            let gap = POSITION_COLUMN.saturating_sub(self.out[self.line_start..].width());
            self.write(&format!("{:gap$} @{line}:{column}+{length}", ""));
        }
        self.end_line();
    }

    fn line(&mut self, text: &str) {
        self.write(text);
        self.end_line();
    }

    fn blank_line(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with("\n\n") {
            self.end_line();
        }
    }

    /// Writes a line of source as a comment, if the source is at hand.
    fn quote(&mut self, indent: &str, file: u32, line: u32) {
        let Some(index) = line.checked_sub(1) else { return };
        let Some(text) = self.source_lines[file as usize].get(index as usize) else { return };

        let printable = |character: char| if character.is_control() { ' ' } else { character };
        let shown: String = text.trim().chars().take(MAX_QUOTED).map(printable).collect();
        self.line(&format!("{indent}; {line}: {shown}"));
    }

    fn enter_file(&mut self, file: u32) {
        if self.file == Some(file) {
            return;
        }
        self.file = Some(file);
        self.position = None;

        self.blank_line();
        self.line(&format!("File {:?}", self.program.files[file as usize]));
        self.blank_line();
    }

    fn program(&mut self) {
        let program = self.program;
        self.setting(ScriptSetting::StackSize, "SetStackSize", program.stack_size);
        self.setting(ScriptSetting::Priority, "SetPriority", program.priority);
        self.setting(ScriptSetting::Order, "SetOrder", program.order);
        self.host_names();
        self.imports();
        self.enums();
        for (index, global) in program.globals.iter().enumerate() {
            self.enter_file(global.file);
            self.variable("", Some(ProgramPart::Global(index)), global);
        }
        for (index, class) in program.classes.iter().enumerate() {
            self.class(index, class);
        }
        for (index, function) in program.functions.iter().enumerate() {
            self.function(index, function);
        }
    }

    fn setting(&mut self, setting: ScriptSetting, directive: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.write_part(ProgramPart::Setting(setting), directive);
            self.line(&format!(" {value}"));
        }
    }

    /// Declares the engine's names, so that the listing assembles without the engine's declarations.
    fn host_names(&mut self) {
        let program = self.program;
        let host_imports = program.imports.iter().filter(|import| !import.is_builtin());
        let host_functions: BTreeSet<_> = host_imports.map(|import| &import.name).collect();

        for name in host_functions {
            self.line(&format!("Host {name}()"));
        }
        for name in &program.host_constants {
            self.line(&format!("Host {name}"));
        }
    }

    /// A top-level variable, which is a `part`, or a field.
    fn variable(&mut self, indent: &str, part: Option<ProgramPart>, global: &Global) {
        if self.position.is_none_or(|last| last.line != global.position.line) {
            self.quote(indent, global.file, global.position.line);
        }

        self.write(indent);
        self.write(if global.constant { "Const " } else { "Var " });
        match part {
            Some(part) => self.write_part(part, &global.name),
            None => self.write(&global.name),
        }
        let default = match &global.initial {
            Initial::Literal(Literal::Zeros(length)) => format!("[{length}]"),
            Initial::Literal(value) => format!(" = {}", literal_text(value)),
            Initial::Computed(function) => {
                format!(" = Call {}", self.program.functions[*function as usize].name)
            }
        };
        self.write(&default);

        if let Some((low, high)) = global.annotations.range {
            self.write(&format!(" @range({low:?}, {high:?})"));
        }
        if let Some(tooltip) = &global.annotations.tooltip {
            self.write(&format!(" @tooltip({tooltip:?})"));
        }
        if global.annotations.entity {
            self.write(" @entity");
        }
        for annotation in &global.annotations.others {
            self.write(&format!(" @{}", annotation.name));
            if !annotation.arguments.is_empty() {
                self.write(&format!("({})", comma_separated(annotation.arguments.iter().map(literal_text))));
            }
        }
        self.end_line_at(global.position);
    }

    fn function(&mut self, index: usize, function: &Function) {
        self.enter_file(function.file);
        self.blank_line();
        self.quote("", function.file, function.position.line);
        self.write("Func ");
        self.write_part(ProgramPart::Function(index), &function.name);
        self.end_line_at(function.position);

        self.line("{");
        let (parameters, variables) = function.locals.split_at(function.parameters as usize);
        let counts = function.form.argument_counts(function.parameters);
        for (index, name) in parameters.iter().enumerate().rev() {
            let spelling = match index as u32 {
                last if function.form.has_rest && last + 1 == function.parameters => format!("...{name}"),
                optional if optional >= *counts.start() => format!("{name}?"),
                _ => name.clone(),
            };
            self.line(&format!("{INDENT}Param {spelling}"));
        }
        for (index, name) in (0..).zip(variables) {
            let directive = match function.form.kind {
                FunctionKind::Method if index == 0 => "This",
                FunctionKind::Closure(captures) if index < captures => "Capture",
                _ => "Var",
            };
            self.line(&format!("{INDENT}{directive} {name}"));
        }
        self.code(index, function);
        self.line("}");
    }

    fn code(&mut self, function_index: usize, function: &Function) {
        // The instructions that are jumped to. Each one's label is `L` and its place in this list.
        let mut targets: Vec<u32> =
            function.code.iter().filter_map(|instruction| instruction.target()).collect();
        targets.sort_unstable();
        targets.dedup();

        let mut quoted_line = function.position.line;
        for (index, instruction) in function.code.iter().enumerate() {
            if let Ok(label) = targets.binary_search(&(index as u32)) {
                self.line(&format!("L{label}:"));
            }
            if instruction.position.line != quoted_line {
                quoted_line = instruction.position.line;
                self.quote(INDENT, function.file, quoted_line);
            }

            self.write(INDENT);
            self.write(instruction.opcode.mnemonic());
            for (operand_index, &operand) in instruction.operands.iter().enumerate() {
                self.write(if operand_index == 0 { " " } else { ", " });
                let part = ProgramPart::HostName {
                    function: function_index,
                    instruction: index,
                    operand: operand_index,
                };
                self.operand(operand, part, function, &targets);
            }
            self.end_line_at(instruction.position);
        }
    }

    /// `host_name` is the part that any name of the engine's in the operand is recorded as.
    fn operand(&mut self, operand: Operand, host_name: ProgramPart, function: &Function, targets: &[u32]) {
        let program = self.program;
        let key_at = |index: u32| key_text(&program.constants[index as usize]);

        match operand {
            Operand::Atom(atom) => self.atom(atom, host_name, function),
            Operand::Element(base, index) => {
                self.atom(base, host_name, function);
                self.write("[");
                self.atom(index, host_name, function);
                self.write("]");
            }
            Operand::Member(base, name) => {
                self.atom(base, host_name, function);
                self.write(&format!(".{}", key_at(name)));
            }
            Operand::Label(target) => {
                let label = targets.partition_point(|&earlier| earlier < target);
                self.write(&format!("L{label}"));
            }
            Operand::Import(index) => {
                let Import { name, arguments } = &program.imports[index as usize];
                self.write_part(host_name, name);
                self.write(&format!(", {arguments}"));
            }
            Operand::Shape(index) => {
                let keys = program.shapes[index as usize].iter().copied().map(key_at);
                self.write(&format!("{{{}}}", comma_separated(keys)));
            }
            Operand::Count(count) => self.write(&count.to_string()),
        }
    }

    fn atom(&mut self, atom: Atom, host_name: ProgramPart, function: &Function) {
        let program = self.program;
        match atom {
            Atom::Local(index) => self.write(&function.locals[index as usize]),
            Atom::Global(index) => self.write(&program.globals[index as usize].name),
            Atom::RetVal => self.write(RETURN_VALUE),
            Atom::Constant(index) => self.write(&program.constants[index as usize].to_string()),
            Atom::HostConstant(index) => self.write_part(host_name, &program.host_constants[index as usize]),
            Atom::Function(index) => self.write(&program.functions[index as usize].name),
            Atom::SelfEntity => self.write("self"),
            Atom::ExternVariable(_) | Atom::ExternFunction(_) => self.write(&self.extern_name(atom)),
        }
    }
}

fn comma_separated(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// A key is written bare if it is a name.
fn key_text(key: &Constant) -> String {
    match key {
        Constant::String(text) if is_name(text) => text.to_string(),
        _ => key.to_string(),
    }
}

fn literal_text(value: &Literal) -> String {
    match value {
        Literal::Constant(constant) => constant.to_string(),
        Literal::EngineConstant(name) => name.clone(),
        Literal::Array(items) => format!("[{}]", comma_separated(items.iter().map(literal_text))),
        Literal::Map(entries) => {
            let entries =
                entries.iter().map(|(key, item)| format!("{}: {}", key_text(key), literal_text(item)));
            format!("{{{}}}", comma_separated(entries))
        }
        vector => {
            let (constructor, parts) = vector.as_vector().unwrap_or_default();
            format!("{constructor}({})", comma_separated(parts.iter().copied().map(vector_part_text)))
        }
    }
}

/// The shortest spelling, unless the assembler, which reads a double first, would round that to a neighbour.
fn vector_part_text(part: f32) -> String {
    let short = format!("{part:?}");
    let reads_back = short.parse::<f64>().is_ok_and(|wide| wide as f32 == part);
    if reads_back { short } else { format!("{:?}", f64::from(part)) }
}
