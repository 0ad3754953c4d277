//! Writes an `.sbc` file.

use super::format::{flag, operand, seal, value};
use super::{Annotations, Atom, Constant, Function, Global, Initial, Literal, Operand, Position, Program};

/// The bytes of a program's `.sbc` file.
pub fn encode(program: &Program) -> Vec<u8> {
    let mut out = Writer(Vec::new());
    out.number(program.stack_size.unwrap_or(0));
    out.number(program.priority.unwrap_or(0));
    out.list(&program.files, |out, file| out.string(file));
    out.list(&program.constants, Writer::constant);
    out.list(&program.shapes, |out, keys| out.list(keys, |out, &key| out.number(key)));
    out.list(&program.imports, |out, import| {
        out.string(&import.name);
        out.number(import.arguments);
    });
    out.list(&program.host_constants, |out, name| out.string(name));
    out.list(&program.globals, Writer::global);
    out.list(&program.functions, Writer::function);
    seal(&out.0)
}

struct Writer(Vec<u8>);

impl Writer {
    /// LEB128.
    fn number(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn tagged(&mut self, tag: u8, number: u32) {
        self.0.push(tag);
        self.number(number);
    }

    fn tagged_bytes(&mut self, tag: u8, bytes: impl IntoIterator<Item = u8>) {
        self.0.push(tag);
        self.0.extend(bytes);
    }

    fn string(&mut self, text: &str) {
        self.number(text.len() as u32);
        self.0.extend(text.as_bytes());
    }

    fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u32);
        items.iter().for_each(|item| write(self, item));
    }

    fn position(&mut self, position: Position) {
        [position.line, position.column, position.length].into_iter().for_each(|part| self.number(part));
    }

    fn constant(&mut self, constant: &Constant) {
        match constant {
            Constant::Null => self.0.push(value::NULL),
            Constant::Bool(false) => self.0.push(value::FALSE),
            Constant::Bool(true) => self.0.push(value::TRUE),
            Constant::Int(number) => self.tagged_bytes(value::INT, number.to_le_bytes()),
            Constant::Float(number) => self.tagged_bytes(value::FLOAT, number.to_le_bytes()),
            Constant::String(text) => {
                self.0.push(value::STRING);
                self.string(text);
            }
        }
    }

    fn vector(&mut self, tag: u8, parts: &[f32]) {
        self.tagged_bytes(tag, parts.iter().flat_map(|part| part.to_le_bytes()));
    }

    fn literal(&mut self, literal: &Literal) {
        match literal {
            Literal::Constant(constant) => self.constant(constant),
            Literal::Vec2(parts) => self.vector(value::VEC2, parts),
            Literal::Vec3(parts) => self.vector(value::VEC3, parts),
            Literal::Vec4(parts) => self.vector(value::VEC4, parts),
            Literal::Quat(parts) => self.vector(value::QUAT, parts),
            Literal::Zeros(length) => self.tagged(value::ZEROS, *length),
            Literal::Array(items) => {
                self.0.push(value::ARRAY);
                self.list(items, Self::literal);
            }
            Literal::Map(entries) => {
                self.0.push(value::MAP);
                self.list(entries, |out, (key, item)| {
                    out.constant(key);
                    out.literal(item);
                });
            }
        }
    }

    fn global(&mut self, global: &Global) {
        let Annotations { range, tooltip, entity } = &global.annotations;
        self.string(&global.name);
        self.number(global.file);
        self.position(global.position);
        let flags = [
            (global.constant, flag::CONSTANT),
            (matches!(global.initial, Initial::Computed(_)), flag::COMPUTED),
            (*entity, flag::ENTITY),
            (range.is_some(), flag::RANGE),
            (tooltip.is_some(), flag::TOOLTIP),
        ];
        self.0.push(flags.into_iter().filter(|&(set, _)| set).map(|(_, bit)| bit).sum());
        match &global.initial {
            Initial::Literal(literal) => self.literal(literal),
            Initial::Computed(function) => self.number(*function),
        }
        if let Some((low, high)) = range {
            self.0.extend([low.to_le_bytes(), high.to_le_bytes()].as_flattened());
        }
        if let Some(text) = tooltip {
            self.string(text);
        }
    }

    fn function(&mut self, function: &Function) {
        self.string(&function.name);
        self.number(function.file);
        self.position(function.position);
        self.number(function.parameters);
        self.list(&function.locals, |out, name| out.string(name));
        self.list(&function.code, |out, instruction| {
            out.0.push(instruction.opcode as u8);
            instruction.operands.iter().for_each(|&operand| out.operand(operand));
        });
        let runs: Vec<_> = function.code.chunk_by(|a, b| a.position == b.position).collect();
        self.list(&runs, |out, run| {
            out.number(run.len() as u32);
            out.position(run[0].position);
        });
    }

    fn atom(&mut self, atom: Atom) {
        match atom {
            Atom::Local(index) => self.tagged(operand::LOCAL, index),
            Atom::Global(index) => self.tagged(operand::GLOBAL, index),
            Atom::RetVal => self.0.push(operand::RET_VAL),
            Atom::Constant(index) => self.tagged(operand::CONSTANT, index),
            Atom::HostConstant(index) => self.tagged(operand::HOST_CONSTANT, index),
            Atom::Function(index) => self.tagged(operand::FUNCTION, index),
            Atom::SelfEntity => self.0.push(operand::SELF),
        }
    }

    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Atom(atom) => self.atom(atom),
            Operand::Element(base, index) => {
                self.0.push(operand::ELEMENT);
                self.atom(base);
                self.atom(index);
            }
            Operand::Member(base, name) => {
                self.0.push(operand::MEMBER);
                self.atom(base);
                self.number(name);
            }
            Operand::Label(target) => self.tagged(operand::LABEL, target),
            Operand::Import(index) => self.tagged(operand::IMPORT, index),
            Operand::Shape(index) => self.tagged(operand::SHAPE, index),
            Operand::Count(count) => self.tagged(operand::COUNT, count),
        }
    }
}
