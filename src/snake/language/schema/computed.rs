//! Reads a computed default such as `{kind: Shape.Box, tint: Color(1, 0, 0, 1)}` without running it. The compiler
//! cannot make a literal of that, since it names things of the engine's.

use super::samples::{of_constant, of_engine_constant, of_list, of_literal, of_map};
use super::written::WrittenTypes;
use crate::runtime::{Api, StructType, Type};
use crate::snake::bytecode::limits::MAX_LITERAL_DEPTH;
use crate::snake::bytecode::{
    Atom, Constant, Function, Import, Instruction, Literal, Opcode, Operand, Program, ValueType,
};
use crate::snake::driver::LiveConstants;
use crate::snake::vm::code::FieldSchema;
use foldhash::HashMap;

/// Longer code is not read. Each instruction may copy all that came before it.
const MOST_INSTRUCTIONS: usize = 512;

/// `None` unless the function only puts data together, or ends by making a struct or an object of the script's.
pub fn of_function(
    api: &Api,
    program: &Program,
    constants: &LiveConstants,
    function: &Function,
) -> Option<FieldSchema> {
    let mut reader =
        DefaultReader { api, program, constants, variables: HashMap::default(), stack: Vec::new() };
    reader.result_of(&function.code).or_else(|| {
        let ([.., call, last], false) = (&function.code[..], jumps(function)) else { return None };
        match (call.opcode, &call.operands[..], last.opcode) {
            (_, &[Operand::Import(import)], Opcode::Ret) => api
                .structure(&program.imports[import as usize].name)
                .map(|ty| FieldSchema::new(Type::Struct(ty))),
            (Opcode::Call, &[Operand::Atom(Atom::Function(callee))], Opcode::Ret) => {
                let class = program.class_named(&program.functions[callee as usize].name)?;
                let mut schema = FieldSchema::new(Type::Any);
                WrittenTypes { api, program }.apply(&mut schema, &ValueType::named(&class.name), false);
                Some(schema)
            }
            _ => None,
        }
    })
}

fn jumps(function: &Function) -> bool {
    function.code.iter().any(|instruction| instruction.target().is_some())
}

/// It runs code on schemas in place of values, and gives up at anything else.
struct DefaultReader<'a> {
    api: &'a Api,
    program: &'a Program,
    constants: &'a LiveConstants,
    variables: HashMap<Atom, FieldSchema>,
    stack: Vec<FieldSchema>,
}

impl DefaultReader<'_> {
    fn result_of(&mut self, code: &[Instruction]) -> Option<FieldSchema> {
        for instruction in code.iter().take(MOST_INSTRUCTIONS) {
            let (variable, value) = match (instruction.opcode, &instruction.operands[..]) {
                (Opcode::Ret, _) => return self.take(Atom::RetVal),
                (Opcode::Check, _) => continue,
                (Opcode::Push, &[Operand::Atom(source)]) => {
                    let value = self.take(source)?;
                    self.stack.push(value);
                    continue;
                }
                (Opcode::CallHost, &[Operand::Import(import)]) => {
                    (Atom::RetVal, self.call(&self.program.imports[import as usize])?)
                }
                (opcode, &[Operand::Atom(variable), operand]) => {
                    (variable, self.compute(opcode, variable, operand)?)
                }
                _ => return None,
            };
            if matches!(variable, Atom::Global(_)) || depth_of(&value.sample) > MAX_LITERAL_DEPTH {
                return None;
            }
            self.variables.insert(variable, value);
        }
        None
    }

    /// A variable can be read only once, so that no value is built of two copies of another.
    fn take(&mut self, atom: Atom) -> Option<FieldSchema> {
        match atom {
            Atom::Constant(index) => Some(of_constant(&self.program.constants[index as usize])),
            Atom::HostConstant(index) => {
                let name = &self.program.host_constants[index as usize];
                let live = self.constants.find(name).map(|(_, constant)| of_constant(constant));
                live.or_else(|| of_engine_constant(self.api, name).ok())
            }
            variable => self.variables.remove(&variable),
        }
    }

    fn pop(&mut self, count: usize) -> Option<Vec<FieldSchema>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    /// What an instruction with two operands puts in `variable`, which is the first.
    fn compute(&mut self, opcode: Opcode, variable: Atom, operand: Operand) -> Option<FieldSchema> {
        match (opcode, operand) {
            (Opcode::Mov, Operand::Atom(source)) => self.take(source),
            (Opcode::NewArray, Operand::Count(count)) => self.pop(count as usize).map(of_list),
            (Opcode::NewMap, Operand::Shape(shape)) => {
                let program = self.program;
                let keys =
                    program.shapes[shape as usize].iter().map(|&key| program.constants[key as usize].clone());
                let values = self.pop(keys.len())?;
                Some(of_map(keys.zip(values).collect()))
            }
            (Opcode::Or, Operand::Atom(source)) => combine_flags(self.take(variable)?, &self.take(source)?),
            _ => None,
        }
    }

    fn call(&mut self, import: &Import) -> Option<FieldSchema> {
        let arguments = self.pop(import.arguments as usize)?;
        if let Some(ty) = self.api.structure(&import.name) {
            return of_struct(ty, arguments);
        }
        let number = |argument: &FieldSchema| match &argument.sample {
            Literal::Constant(constant) => constant.as_number(),
            _ => None,
        };
        let parts: Vec<_> = arguments.iter().map(number).collect::<Option<_>>()?;
        let vector =
            Literal::vector(&import.name, &parts).filter(|_| self.api.function(&import.name).is_none())?;
        of_literal(self.api, &vector).ok()
    }
}

fn combine_flags(left: FieldSchema, right: &FieldSchema) -> Option<FieldSchema> {
    let (Literal::Constant(Constant::Int(x)), Literal::Constant(Constant::Int(y))) =
        (&left.sample, &right.sample)
    else {
        return None;
    };
    let are_flags = left.ty == right.ty && matches!(&left.ty, Type::Enum(declared) if declared.is_flags);
    let sample = Literal::Constant(Constant::Int(x | y));
    Some(FieldSchema { sample, ..FieldSchema::new(if are_flags { left.ty } else { Type::Int }) })
}

fn of_struct(ty: &'static StructType, mut arguments: Vec<FieldSchema>) -> Option<FieldSchema> {
    let sample = match &arguments[..] {
        [only] if only.ty == Type::Map || only.ty == Type::Struct(ty) => arguments.pop()?.sample,
        _ => {
            let names = ty.fields.iter().map(|field| Constant::String(field.name.as_str().into()));
            Literal::Map(names.zip(arguments.into_iter().map(|argument| argument.sample)).collect())
        }
    };
    Some(FieldSchema { sample, ..FieldSchema::new(Type::Struct(ty)) })
}

fn depth_of(literal: &Literal) -> usize {
    1 + match literal {
        Literal::Array(items) => items.iter().map(depth_of).max().unwrap_or(0),
        Literal::Map(entries) => entries.iter().map(|(_, item)| depth_of(item)).max().unwrap_or(0),
        _ => 0,
    }
}
