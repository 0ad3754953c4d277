//! What a value that is written as data says of its type, and what a new value of a type is.

use crate::runtime::{Api, DeclaredValue, Item, Type, Value};
use crate::snake::bytecode::{Constant, Literal};
use crate::snake::vm::code::FieldSchema;
use bumpalo::Bump;

/// The value of one of the engine's constants, enum members or events, with its type.
pub fn engine_constant(api: &Api, name: &str) -> Option<(DeclaredValue, Type)> {
    match api.item(name) {
        Some(Item::Constant(index)) => {
            let value = &api.constants[index].value;
            Some((value.clone(), Type::of(&value.value())))
        }
        Some(Item::Event(_)) => Some((DeclaredValue::new(Value::string(name, &Bump::new()))?, Type::String)),
        _ => {
            let (enumeration, member) = name.rsplit_once('.')?;
            let enumeration = api.enumeration(enumeration)?;
            let value = DeclaredValue::new(Value::Int(enumeration.value_of(member)?))?;
            Some((value, Type::Enum(enumeration.clone())))
        }
    }
}

pub fn of_engine_constant(api: &Api, name: &str) -> Result<FieldSchema, String> {
    let (value, ty) =
        engine_constant(api, name).ok_or_else(|| format!("the engine declares no constant `{name}`"))?;
    let sample = match value.value() {
        Value::Bool(truth) => Literal::Constant(Constant::Bool(truth)),
        Value::Int(int) => Literal::Constant(Constant::Int(int)),
        Value::Float(float) => Literal::Constant(Constant::Float(float)),
        Value::String(text) => Literal::Constant(Constant::String(text.as_str().into())),
        Value::Vec2(parts) => Literal::Vec2(parts),
        Value::Vec3(parts) => Literal::Vec3(parts),
        Value::Vec4(parts) => Literal::Vec4(parts),
        Value::Quat(parts) => Literal::Quat(parts),
        _ => return Err(format!("`{name}` cannot be written as data")),
    };
    Ok(FieldSchema { sample, ..FieldSchema::new(ty) })
}

pub fn of_constant(constant: &Constant) -> FieldSchema {
    let ty = match constant {
        Constant::Null => Type::Any,
        Constant::Bool(_) => Type::Bool,
        Constant::Int(_) => Type::Int,
        Constant::Float(_) => Type::Float,
        Constant::String(_) => Type::String,
    };
    FieldSchema { sample: Literal::Constant(constant.clone()), ..FieldSchema::new(ty) }
}

/// It fails only for a constant of the engine's.
pub fn of_literal(api: &Api, literal: &Literal) -> Result<FieldSchema, String> {
    let of_type = |ty| FieldSchema { sample: literal.clone(), ..FieldSchema::new(ty) };
    Ok(match literal {
        Literal::Constant(constant) => of_constant(constant),
        Literal::EngineConstant(name) => of_engine_constant(api, name)?,
        Literal::Vec2(_) => of_type(Type::Vec2),
        Literal::Vec3(_) => of_type(Type::Vec3),
        Literal::Vec4(_) => of_type(Type::Vec4),
        Literal::Quat(_) => of_type(Type::Quat),
        Literal::Zeros(_) => {
            FieldSchema { element: Some(Box::new(of_constant(&Constant::Int(0)))), ..of_type(Type::List) }
        }
        Literal::Array(items) => {
            of_list(items.iter().map(|item| of_literal(api, item)).collect::<Result<_, _>>()?)
        }
        Literal::Map(entries) => {
            let entry = |(key, item): &(Constant, Literal)| Ok((key.clone(), of_literal(api, item)?));
            of_map(entries.iter().map(entry).collect::<Result<_, String>>()?)
        }
    })
}

pub fn of_list(items: Vec<FieldSchema>) -> FieldSchema {
    let sample = Literal::Array(items.iter().map(|item| item.sample.clone()).collect());
    FieldSchema { sample, element: common_schema(items), ..FieldSchema::new(Type::List) }
}

/// A map whose keys are all strings is a record.
pub fn of_map(entries: Vec<(Constant, FieldSchema)>) -> FieldSchema {
    let sample = Literal::Map(entries.iter().map(|(key, item)| (key.clone(), item.sample.clone())).collect());
    let mut schema = FieldSchema { sample, ..FieldSchema::new(Type::Map) };
    if entries.iter().all(|(key, _)| matches!(key, Constant::String(_))) {
        let name = |key| if let Constant::String(name) = key { name.to_string() } else { String::new() };
        schema.members = entries.into_iter().map(|(key, item)| (name(key), item)).collect();
    } else {
        schema.key = entries.iter().all(|(key, _)| matches!(key, Constant::Int(_))).then_some(Type::Int);
        schema.element = common_schema(entries.into_iter().map(|(_, item)| item).collect());
    }
    schema
}

/// That of the first item, if the others are of its type. Floats will do for ints.
fn common_schema(mut items: Vec<FieldSchema>) -> Option<Box<FieldSchema>> {
    let are_numbers = items.iter().all(|item| matches!(item.ty, Type::Int | Type::Float));
    if are_numbers && let Some(float) = items.iter().position(|item| item.ty == Type::Float) {
        return Some(Box::new(items.swap_remove(float)));
    }
    let first = items.first()?;
    let is_common = first.ty != Type::Any && items.iter().all(|item| item.ty == first.ty);
    is_common.then(|| Box::new(items.swap_remove(0)))
}

/// For a type that an annotation gives. Its sample is zero, empty or null.
pub fn of_declared(ty: Type) -> FieldSchema {
    let element = match &ty {
        Type::ListOf(element) => Some(Box::new(of_declared((**element).clone()))),
        Type::Optional(inner) => of_declared((**inner).clone()).element,
        _ => None,
    };
    FieldSchema { is_declared: true, sample: zero_of(&ty), element, ..FieldSchema::new(ty) }
}

pub fn zero_of(ty: &Type) -> Literal {
    Literal::Constant(match ty {
        Type::Bool => Constant::Bool(false),
        Type::Int | Type::Int32 | Type::Handle => Constant::Int(0),
        Type::Enum(declared) if declared.check(0).is_ok() => Constant::Int(0),
        Type::Enum(declared) => Constant::Int(declared.members.first().map_or(0, |(_, value)| *value)),
        Type::Float | Type::Float32 => Constant::Float(0.0),
        Type::String => Constant::String("".into()),
        Type::Vec2 => return Literal::Vec2([0.0; 2]),
        Type::Vec3 => return Literal::Vec3([0.0; 3]),
        Type::Vec4 => return Literal::Vec4([0.0; 4]),
        Type::Quat => return Literal::Quat([0.0, 0.0, 0.0, 1.0]),
        Type::List | Type::ListOf(_) => return Literal::Array(Vec::new()),
        Type::Map | Type::Struct(_) => return Literal::Map(Vec::new()),
        _ => Constant::Null,
    })
}
