//! Writes an `.sbc` file.

use super::format::{flag, form, leb128, operand, seal, value};
use super::{
    Annotations, Atom, Class, Constant, Function, FunctionForm, FunctionKind, Global, Initial, Instruction,
    Literal, Operand, Position, Program,
};

/// The bytes of a program's `.sbc` file.
pub fn encode(program: &Program) -> Vec<u8> {
    let mut out = BodyWriter { bytes: Vec::new() };
    out.number(program.stack_size.unwrap_or(0));
    out.number(program.priority.unwrap_or(0));
    out.list(&program.files, |out, file| out.string(file));
    out.list(&program.constants, BodyWriter::constant);
    out.list(&program.shapes, |out, keys| out.list(keys, |out, &key| out.number(key)));
    out.list(&program.imports, |out, import| {
        out.string(&import.name);
        out.number(import.arguments);
    });
    out.list(&program.host_constants, |out, name| out.string(name));
    out.list(&program.globals, BodyWriter::global);
    out.list(&program.functions, BodyWriter::function);

    let has_other_annotations = program.globals.iter().any(|global| !global.annotations.others.is_empty());
    let has_declarations = program.has_declarations();
    if program.order.is_none() && !has_other_annotations && !has_declarations {
        return seal(1, &out.bytes);
    }
    out.parts_of_version_2(program);
    if has_declarations {
        out.declarations(program);
    }
    seal(2, &out.bytes)
}

/// Appends a function's instructions and their line table, as such a file has them.
pub fn encode_code(code: &[Instruction], bytes: &mut Vec<u8>) {
    let mut out = BodyWriter { bytes: std::mem::take(bytes) };
    out.code(code);
    out.line_table(code);
    *bytes = out.bytes;
}

struct BodyWriter {
    bytes: Vec<u8>,
}

impl BodyWriter {
    fn parts_of_version_2(&mut self, program: &Program) {
        self.constant(&program.order.map_or(Constant::Null, |order| Constant::Int(order.into())));
        for global in &program.globals {
            self.other_annotations(global);
        }
    }

    fn other_annotations(&mut self, global: &Global) {
        self.list(&global.annotations.others, |out, annotation| {
            out.string(&annotation.name);
            out.list(&annotation.arguments, Self::literal);
        });
    }

    fn declarations(&mut self, program: &Program) {
        for function in &program.functions {
            self.form(function.form);
        }
        self.list(&program.classes, Self::class);
        self.list(&program.enums, |out, enumeration| {
            out.string(&enumeration.name);
            out.list(&enumeration.members, |out, (name, number)| {
                out.string(name);
                out.bytes.extend(number.to_le_bytes());
            });
        });
        self.list(&program.modules, |out, module| {
            out.string(&module.path);
            out.number(module.file);
            out.position(module.position);
        });
        self.list(&program.externs, |out, external| {
            out.string(&external.module);
            out.string(&external.name);
        });
        self.list(&program.embedded, |out, module| {
            let file = encode(&module.program);
            out.string(&module.path);
            out.number(file.len() as u32);
            out.bytes.extend(file);
        });
    }

    fn form(&mut self, FunctionForm { optional, has_rest, kind }: FunctionForm) {
        self.number(optional);
        let rest = if has_rest { form::HAS_REST } else { 0 };
        match kind {
            FunctionKind::Plain => self.bytes.push(rest),
            FunctionKind::Method => self.bytes.push(rest | form::METHOD),
            FunctionKind::Closure(captures) => self.tagged(rest | form::CLOSURE, captures),
        }
    }

    fn class(&mut self, class: &Class) {
        self.string(&class.name);
        self.string(class.base.as_deref().unwrap_or_default());
        self.number(class.file);
        self.position(class.position);
        self.list(&class.fields, |out, field| {
            out.global(field);
            out.other_annotations(field);
        });
        self.list(&class.methods, |out, (name, function)| {
            out.string(name);
            out.number(*function);
        });
    }

    fn number(&mut self, mut number: u32) {
        while number >= u32::from(leb128::MORE) {
            self.bytes.push(number as u8 | leb128::MORE);
            number >>= leb128::BITS_PER_BYTE;
        }
        self.bytes.push(number as u8);
    }

    fn tagged(&mut self, tag: u8, number: u32) {
        self.bytes.push(tag);
        self.number(number);
    }

    fn tagged_bytes(&mut self, tag: u8, bytes: impl IntoIterator<Item = u8>) {
        self.bytes.push(tag);
        self.bytes.extend(bytes);
    }

    fn string(&mut self, text: &str) {
        self.number(text.len() as u32);
        self.bytes.extend(text.as_bytes());
    }

    fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u32);
        for item in items {
            write(self, item);
        }
    }

    fn position(&mut self, position: Position) {
        self.number(position.line);
        self.number(position.column);
        self.number(position.length);
    }

    fn constant(&mut self, constant: &Constant) {
        match constant {
            Constant::Null => self.bytes.push(value::NULL),
            Constant::Bool(false) => self.bytes.push(value::FALSE),
            Constant::Bool(true) => self.bytes.push(value::TRUE),
            Constant::Int(number) => self.tagged_bytes(value::INT, number.to_le_bytes()),
            Constant::Float(number) => self.tagged_bytes(value::FLOAT, number.to_le_bytes()),
            Constant::String(text) => {
                self.bytes.push(value::STRING);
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
            Literal::EngineConstant(name) => {
                self.bytes.push(value::ENGINE_CONSTANT);
                self.string(name);
            }
            Literal::Array(items) => {
                self.bytes.push(value::ARRAY);
                self.list(items, Self::literal);
            }
            Literal::Map(entries) => {
                self.bytes.push(value::MAP);
                self.list(entries, |out, (key, item)| {
                    out.constant(key);
                    out.literal(item);
                });
            }
        }
    }

    fn global(&mut self, global: &Global) {
        let Annotations { range, tooltip, entity, .. } = &global.annotations;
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
        let set_bits = flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, bit)| bit);
        self.bytes.push(set_bits.sum());

        match &global.initial {
            Initial::Literal(literal) => self.literal(literal),
            Initial::Computed(function) => self.number(*function),
        }
        if let Some((low, high)) = range {
            self.bytes.extend([low.to_le_bytes(), high.to_le_bytes()].as_flattened());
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
        self.code(&function.code);
        self.line_table(&function.code);
    }

    /// It has one entry for each run of instructions that share a position.
    fn line_table(&mut self, code: &[Instruction]) {
        let runs: Vec<_> = code.chunk_by(|a, b| a.position == b.position).collect();
        self.list(&runs, |out, run| {
            out.number(run.len() as u32);
            out.position(run[0].position);
        });
    }

    fn code(&mut self, code: &[Instruction]) {
        self.list(code, |out, instruction| {
            out.bytes.push(instruction.opcode as u8);
            for &operand in &instruction.operands {
                out.operand(operand);
            }
        });
    }

    fn atom(&mut self, atom: Atom) {
        match atom {
            Atom::Local(index) => self.tagged(operand::LOCAL, index),
            Atom::Global(index) => self.tagged(operand::GLOBAL, index),
            Atom::RetVal => self.bytes.push(operand::RET_VAL),
            Atom::Constant(index) => self.tagged(operand::CONSTANT, index),
            Atom::HostConstant(index) => self.tagged(operand::HOST_CONSTANT, index),
            Atom::Function(index) => self.tagged(operand::FUNCTION, index),
            Atom::SelfEntity => self.bytes.push(operand::SELF),
            Atom::ExternVariable(index) => self.tagged(operand::EXTERN_VARIABLE, index),
            Atom::ExternFunction(index) => self.tagged(operand::EXTERN_FUNCTION, index),
        }
    }

    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Atom(atom) => self.atom(atom),
            Operand::Element(base, index) => {
                self.bytes.push(operand::ELEMENT);
                self.atom(base);
                self.atom(index);
            }
            Operand::Member(base, name) => {
                self.bytes.push(operand::MEMBER);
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
