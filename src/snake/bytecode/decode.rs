//! Reads an `.sbc` file, trusting nothing in it.

use super::format::{flag, form, leb128, operand, unseal, value};
use super::limits::MAX_LITERAL_DEPTH;
use super::{
    Annotation, Annotations, Atom, Class, Constant, EmbeddedModule, Enumeration, Extern, Function,
    FunctionForm, FunctionKind, Global, Import, Initial, Instruction, Literal, ModuleImport, Opcode, Operand,
    Position, Program, verify,
};

/// Reads and verifies a program, or says what is wrong with the file.
pub fn decode(file: &[u8]) -> Result<Program, String> {
    let (version, body) = unseal(file)?;
    let mut reader = BodyReader { rest: body, is_embedded: false };
    let program = match reader.program(version) {
        Ok(program) => program,
        Err(problem) => {
            let offset = file.len() - reader.rest.len();
            return Err(format!("the bytecode is malformed: {problem}, before byte {offset}"));
        }
    };

    verify(&program).map_err(|problem| format!("the bytecode is invalid: {problem}"))?;
    Ok(program)
}

/// The instructions that `encode_code` has put at the start of these bytes. They are not verified.
pub fn decode_code(bytes: &[u8]) -> Option<Vec<Instruction>> {
    let mut reader = BodyReader { rest: bytes, is_embedded: false };
    let mut code = reader.list(BodyReader::instruction).ok()?;
    reader.line_table(&mut code).ok()?;
    Some(code)
}

/// What was read, or what is wrong with the bytes.
type Read<T> = Result<T, &'static str>;

const ENDS_EARLY: &str = "it ends too early";

struct BodyReader<'a> {
    /// The bytes not yet read.
    rest: &'a [u8],
    /// Whether this is a module inside another file.
    is_embedded: bool,
}

// Where a struct or a tuple is built from several reads, its fields are written in the order of the file.
impl BodyReader<'_> {
    fn program(&mut self, version: u32) -> Read<Program> {
        let mut program = Program {
            stack_size: self.setting()?,
            priority: self.setting()?,
            files: self.list(Self::string)?,
            constants: self.list(Self::constant)?,
            shapes: self.list(|reader| reader.list(Self::number))?,
            imports: self.list(Self::import)?,
            host_constants: self.list(Self::string)?,
            globals: self.list(Self::global)?,
            functions: self.list(Self::function)?,
            ..Program::default()
        };
        if version >= 2 {
            program.order = self.order()?;
            for global in &mut program.globals {
                global.annotations.others = self.list(Self::annotation)?;
            }
            if !self.rest.is_empty() {
                self.declarations(&mut program)?;
            }
        }
        if version < 2 && program.has_declarations() {
            return Err("an opcode is unknown");
        }
        if self.rest.is_empty() { Ok(program) } else { Err("there are bytes after its last part") }
    }

    fn declarations(&mut self, program: &mut Program) -> Read<()> {
        for function in &mut program.functions {
            function.form = self.form()?;
            // The form says which locals are `this` and the captures.
            function.debug_locals = function.debug_locals_from_names();
        }
        program.classes = self.list(Self::class)?;
        program.enums = self.list(Self::enumeration)?;
        program.modules = self.list(|reader| {
            Ok(ModuleImport { path: reader.string()?, file: reader.number()?, position: reader.position()? })
        })?;
        program.externs =
            self.list(|reader| Ok(Extern { module: reader.string()?, name: reader.string()? }))?;
        program.embedded = self.list(Self::embedded_module)?;
        Ok(())
    }

    fn form(&mut self) -> Read<FunctionForm> {
        let optional = self.number()?;
        let flags = self.byte()?;
        let kind = match flags & !form::HAS_REST {
            0 => FunctionKind::Plain,
            form::METHOD => FunctionKind::Method,
            form::CLOSURE => FunctionKind::Closure(self.number()?),
            _ => return Err("a function has unknown flags"),
        };
        Ok(FunctionForm { optional, has_rest: flags & form::HAS_REST != 0, kind })
    }

    fn class(&mut self) -> Read<Class> {
        Ok(Class {
            name: self.string()?,
            base: Some(self.string()?).filter(|base| !base.is_empty()),
            file: self.number()?,
            position: self.position()?,
            fields: self.list(|reader| {
                let mut field = reader.global()?;
                field.annotations.others = reader.list(Self::annotation)?;
                Ok(field)
            })?,
            methods: self.list(|reader| Ok((reader.string()?, reader.number()?)))?,
        })
    }

    fn enumeration(&mut self) -> Read<Enumeration> {
        Ok(Enumeration {
            name: self.string()?,
            members: self.list(|reader| Ok((reader.string()?, i64::from_le_bytes(reader.bytes()?))))?,
        })
    }

    fn embedded_module(&mut self) -> Read<EmbeddedModule> {
        if self.is_embedded {
            return Err("an embedded module embeds another");
        }
        let path = self.string()?;
        let length = self.number()? as usize;
        let file = self.rest.split_off(..length).ok_or(ENDS_EARLY)?;
        let (version, body) = unseal(file).or(Err("an embedded module is damaged"))?;
        Ok(EmbeddedModule { path, program: BodyReader { rest: body, is_embedded: true }.program(version)? })
    }

    fn order(&mut self) -> Read<Option<i32>> {
        match self.constant()? {
            Constant::Null => Ok(None),
            Constant::Int(order) if let Ok(order) = order.try_into() => Ok(Some(order)),
            _ => Err("the order is not an int of 32 bits"),
        }
    }

    fn annotation(&mut self) -> Read<Annotation> {
        Ok(Annotation { name: self.string()?, arguments: self.list(|reader| reader.literal(1))? })
    }

    /// A number that is 0 if it is not set.
    fn setting(&mut self) -> Read<Option<u32>> {
        let number = self.number()?;
        Ok((number != 0).then_some(number))
    }

    fn import(&mut self) -> Read<Import> {
        Ok(Import { name: self.string()?, arguments: self.number()? })
    }

    fn bytes<const N: usize>(&mut self) -> Read<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(ENDS_EARLY)?;
        self.rest = rest;
        Ok(*bytes)
    }

    fn byte(&mut self) -> Read<u8> {
        self.bytes().map(|[byte]| byte)
    }

    fn number(&mut self) -> Read<u32> {
        const TOO_LARGE: &str = "a number has more than 32 bits";

        let mut number = 0u64;
        for shift in (0..u32::BITS).step_by(leb128::BITS_PER_BYTE) {
            let byte = self.byte()?;
            number |= u64::from(byte & !leb128::MORE) << shift;
            if byte & leb128::MORE == 0 {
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
        let bytes = self.rest.split_off(..length).ok_or(ENDS_EARLY)?;
        str::from_utf8(bytes).map(str::to_owned).or(Err("a string is not UTF-8"))
    }

    /// The list grows as items are read, so that a false count cannot claim memory.
    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let count = self.number()?;
        let mut items = Vec::new();
        for _ in 0..count {
            let item = read(self)?;
            items.push(item);
        }
        Ok(items)
    }

    fn position(&mut self) -> Read<Position> {
        Ok(Position { line: self.number()?, column: self.number()?, length: self.number()? })
    }

    fn constant(&mut self) -> Read<Constant> {
        let tag = self.byte()?;
        self.constant_after(tag)
    }

    fn constant_after(&mut self, tag: u8) -> Read<Constant> {
        Ok(match tag {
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
        if depth > MAX_LITERAL_DEPTH {
            return Err("a default value is nested too deeply");
        }

        let tag = self.byte()?;
        Ok(match tag {
            value::VEC2 => Literal::Vec2(self.vector()?),
            value::VEC3 => Literal::Vec3(self.vector()?),
            value::VEC4 => Literal::Vec4(self.vector()?),
            value::QUAT => Literal::Quat(self.vector()?),
            value::ZEROS => Literal::Zeros(self.number()?),
            value::ENGINE_CONSTANT => Literal::EngineConstant(self.string()?),
            value::ARRAY => Literal::Array(self.list(|reader| reader.literal(depth + 1))?),
            value::MAP => {
                Literal::Map(self.list(|reader| Ok((reader.constant()?, reader.literal(depth + 1)?)))?)
            }
            _ => Literal::Constant(self.constant_after(tag)?),
        })
    }

    fn global(&mut self) -> Read<Global> {
        let name = self.string()?;
        let file = self.number()?;
        let position = self.position()?;

        let flags = self.byte()?;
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
            others: Vec::new(),
        };
        Ok(Global { name, constant: has(flag::CONSTANT), initial, annotations, file, position })
    }

    fn function(&mut self) -> Read<Function> {
        let mut function = Function {
            name: self.string()?,
            file: self.number()?,
            position: self.position()?,
            parameters: self.number()?,
            form: FunctionForm::default(),
            locals: self.list(Self::string)?,
            code: self.list(Self::instruction)?,
            debug_locals: Vec::new(),
        };
        self.line_table(&mut function.code)?;
        function.debug_locals = function.debug_locals_from_names();
        Ok(function)
    }

    /// Gives each instruction its position.
    fn line_table(&mut self, code: &mut [Instruction]) -> Read<()> {
        const MISMATCH: &str = "a line table does not match its code";

        let mut unplaced = code;
        let run_count = self.number()?;
        for _ in 0..run_count {
            let length = self.number()? as usize;
            let position = self.position()?;
            let run = unplaced.split_off_mut(..length).ok_or(MISMATCH)?;
            for instruction in run {
                instruction.position = position;
            }
        }
        if unplaced.is_empty() { Ok(()) } else { Err(MISMATCH) }
    }

    fn instruction(&mut self) -> Read<Instruction> {
        let number = self.byte()?;
        let opcode = *Opcode::ALL.get(usize::from(number)).ok_or("an opcode is unknown")?;

        let mut instruction =
            Instruction { opcode, operands: Default::default(), position: Position::default() };
        for _ in opcode.roles() {
            let operand = self.operand()?;
            instruction.operands.push(operand);
        }
        Ok(instruction)
    }

    fn atom(&mut self) -> Read<Atom> {
        let tag = self.byte()?;
        self.atom_after(tag)
    }

    fn atom_after(&mut self, tag: u8) -> Read<Atom> {
        Ok(match tag {
            operand::LOCAL => Atom::Local(self.number()?),
            operand::GLOBAL => Atom::Global(self.number()?),
            operand::RET_VAL => Atom::RetVal,
            operand::CONSTANT => Atom::Constant(self.number()?),
            operand::HOST_CONSTANT => Atom::HostConstant(self.number()?),
            operand::FUNCTION => Atom::Function(self.number()?),
            operand::SELF => Atom::SelfEntity,
            operand::EXTERN_VARIABLE => Atom::ExternVariable(self.number()?),
            operand::EXTERN_FUNCTION => Atom::ExternFunction(self.number()?),
            _ => return Err("an operand has an unknown tag"),
        })
    }

    fn operand(&mut self) -> Read<Operand> {
        let tag = self.byte()?;
        Ok(match tag {
            operand::ELEMENT => Operand::Element(self.atom()?, self.atom()?),
            operand::MEMBER => Operand::Member(self.atom()?, self.number()?),
            operand::LABEL => Operand::Label(self.number()?),
            operand::IMPORT => Operand::Import(self.number()?),
            operand::SHAPE => Operand::Shape(self.number()?),
            operand::COUNT => Operand::Count(self.number()?),
            _ => Operand::Atom(self.atom_after(tag)?),
        })
    }
}
