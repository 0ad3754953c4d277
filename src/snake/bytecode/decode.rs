//! Reads an `.sbc` file, trusting nothing in it.

use super::format::{flag, operand, unseal, value};
use super::limits::MAX_LITERAL_DEPTH;
use super::{
    Annotations, Atom, Constant, Function, Global, Import, Initial, Instruction, Literal, Opcode, Operand,
    Position, Program, verify,
};

/// Reads and verifies a program, or says what is wrong with the file.
pub fn decode(file: &[u8]) -> Result<Program, String> {
    let mut reader = Reader(unseal(file)?);
    let program = reader.program().map_err(|problem| {
        format!("the bytecode is malformed: {problem}, before byte {}", file.len() - reader.0.len())
    })?;
    verify(&program).map_err(|problem| format!("the bytecode is invalid: {problem}"))?;
    Ok(program)
}

type Read<T> = Result<T, &'static str>;

const ENDS_EARLY: &str = "it ends too early";

/// The bytes not yet read.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn program(&mut self) -> Read<Program> {
        let program = Program {
            stack_size: Some(self.number()?).filter(|&size| size != 0),
            priority: Some(self.number()?).filter(|&priority| priority != 0),
            files: self.list(Self::string)?,
            constants: self.list(Self::constant)?,
            shapes: self.list(|reader| reader.list(Self::number))?,
            imports: self
                .list(|reader| Ok(Import { name: reader.string()?, arguments: reader.number()? }))?,
            host_constants: self.list(Self::string)?,
            globals: self.list(Self::global)?,
            functions: self.list(Self::function)?,
        };
        if self.0.is_empty() { Ok(program) } else { Err("there are bytes after the last function") }
    }

    fn bytes<const N: usize>(&mut self) -> Read<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(ENDS_EARLY)?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn byte(&mut self) -> Read<u8> {
        self.bytes().map(|[byte]| byte)
    }

    fn eat(&mut self, tag: u8) -> bool {
        self.0.first() == Some(&tag) && self.byte().is_ok()
    }

    fn number(&mut self) -> Read<u32> {
        const TOO_LARGE: &str = "a number has more than 32 bits";
        let mut number = 0u64;
        for shift in (0..32).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number.try_into().or(Err(TOO_LARGE));
            }
        }
        Err(TOO_LARGE)
    }

    fn float(&mut self) -> Read<f64> {
        self.bytes().map(f64::from_le_bytes)
    }

    fn string(&mut self) -> Read<String> {
        let length = self.number()? as usize;
        let bytes = self.0.split_off(..length).ok_or(ENDS_EARLY)?;
        str::from_utf8(bytes).map(str::to_owned).or(Err("a string is not UTF-8"))
    }

    /// Grows as items are read, so a false count cannot claim memory.
    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        (0..self.number()?).map(|_| read(self)).collect()
    }

    fn position(&mut self) -> Read<Position> {
        Ok(Position { line: self.number()?, column: self.number()?, length: self.number()? })
    }

    fn constant(&mut self) -> Read<Constant> {
        Ok(match self.byte()? {
            value::NULL => Constant::Null,
            value::FALSE => Constant::Bool(false),
            value::TRUE => Constant::Bool(true),
            value::INT => Constant::Int(i64::from_le_bytes(self.bytes()?)),
            value::FLOAT => Constant::Float(self.float()?),
            value::STRING => Constant::String(self.string()?.into()),
            _ => return Err("a value has an unknown tag"),
        })
    }

    fn vector<const N: usize>(&mut self) -> Read<[f32; N]> {
        let mut parts = [0.0; N];
        for part in &mut parts {
            *part = f32::from_le_bytes(self.bytes()?);
        }
        Ok(parts)
    }

    fn literal(&mut self, depth: usize) -> Read<Literal> {
        Ok(if depth > MAX_LITERAL_DEPTH {
            return Err("a default value is nested too deeply");
        } else if self.eat(value::VEC2) {
            Literal::Vec2(self.vector()?)
        } else if self.eat(value::VEC3) {
            Literal::Vec3(self.vector()?)
        } else if self.eat(value::VEC4) {
            Literal::Vec4(self.vector()?)
        } else if self.eat(value::QUAT) {
            Literal::Quat(self.vector()?)
        } else if self.eat(value::ZEROS) {
            Literal::Zeros(self.number()?)
        } else if self.eat(value::ARRAY) {
            Literal::Array(self.list(|reader| reader.literal(depth + 1))?)
        } else if self.eat(value::MAP) {
            Literal::Map(self.list(|reader| Ok((reader.constant()?, reader.literal(depth + 1)?)))?)
        } else {
            Literal::Constant(self.constant()?)
        })
    }

    fn global(&mut self) -> Read<Global> {
        let (name, file, position, flags) = (self.string()?, self.number()?, self.position()?, self.byte()?);
        if flags & !flag::ALL != 0 {
            return Err("a variable has unknown flags");
        }
        let has = |bit| flags & bit != 0;
        let initial = if has(flag::COMPUTED) {
            Initial::Computed(self.number()?)
        } else {
            Initial::Literal(self.literal(1)?)
        };
        let annotations = Annotations {
            range: if has(flag::RANGE) { Some((self.float()?, self.float()?)) } else { None },
            tooltip: if has(flag::TOOLTIP) { Some(self.string()?) } else { None },
            entity: has(flag::ENTITY),
        };
        Ok(Global { name, constant: has(flag::CONSTANT), initial, annotations, file, position })
    }

    fn function(&mut self) -> Read<Function> {
        const MISMATCH: &str = "a line table does not match its code";
        let (name, file, position) = (self.string()?, self.number()?, self.position()?);
        let (parameters, locals) = (self.number()?, self.list(Self::string)?);
        let mut code = self.list(Self::instruction)?;
        let mut unplaced = &mut code[..];
        for _ in 0..self.number()? {
            let (count, position) = (self.number()? as usize, self.position()?);
            for instruction in unplaced.split_off_mut(..count).ok_or(MISMATCH)? {
                instruction.position = position;
            }
        }
        if !unplaced.is_empty() {
            return Err(MISMATCH);
        }
        Ok(Function { name, parameters, locals, code, file, position })
    }

    fn instruction(&mut self) -> Read<Instruction> {
        let opcode = *Opcode::ALL.get(usize::from(self.byte()?)).ok_or("an opcode is unknown")?;
        let operands = opcode.roles().iter().map(|_| self.operand()).collect::<Read<_>>()?;
        Ok(Instruction { opcode, operands, position: Position::default() })
    }

    fn atom(&mut self) -> Read<Atom> {
        Ok(match self.byte()? {
            operand::LOCAL => Atom::Local(self.number()?),
            operand::GLOBAL => Atom::Global(self.number()?),
            operand::RET_VAL => Atom::RetVal,
            operand::CONSTANT => Atom::Constant(self.number()?),
            operand::HOST_CONSTANT => Atom::HostConstant(self.number()?),
            operand::FUNCTION => Atom::Function(self.number()?),
            operand::SELF => Atom::SelfEntity,
            _ => return Err("an operand has an unknown tag"),
        })
    }

    fn operand(&mut self) -> Read<Operand> {
        Ok(if self.eat(operand::ELEMENT) {
            Operand::Element(self.atom()?, self.atom()?)
        } else if self.eat(operand::MEMBER) {
            Operand::Member(self.atom()?, self.number()?)
        } else if self.eat(operand::LABEL) {
            Operand::Label(self.number()?)
        } else if self.eat(operand::IMPORT) {
            Operand::Import(self.number()?)
        } else if self.eat(operand::SHAPE) {
            Operand::Shape(self.number()?)
        } else if self.eat(operand::COUNT) {
            Operand::Count(self.number()?)
        } else {
            Operand::Atom(self.atom()?)
        })
    }
}
