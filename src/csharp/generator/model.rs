//! Which classes the declarations make, and the C# type of each declared one.

use crate::runtime::{Api, Component, Constant, Enum, FieldType, HostFunction, Param, Type, Value};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The class of what has no prefix.
const DEFAULT_CLASS: &str = "Host";
/// Ends the name of a class that holds another's members.
const MEMBERS_SUFFIX: &str = "_Members";

#[derive(Default)]
pub struct Class {
    pub component: Option<Arc<Component>>,
    /// If this is set, nothing else is.
    pub enumeration: Option<Arc<Enum>>,
    pub functions: Vec<Arc<HostFunction>>,
    pub constants: Vec<Arc<Constant>>,
    /// C# source cannot give a member the name of its class, as in `Tag.Tag`. Such a class inherits its members
    /// from this one.
    pub base: Option<String>,
    pub is_base: bool,
}

impl Class {
    /// The component, if its members are in this class.
    pub fn own_component(&self) -> Option<&Component> {
        self.component.as_deref().filter(|_| self.base.is_none())
    }

    fn has_member(&self, name: &str) -> bool {
        self.component.as_ref().is_some_and(|component| component.member(name).is_some())
            || self.functions.iter().any(|function| function.short_name() == name)
            || self.constants.iter().any(|constant| split(&constant.name).1 == name)
    }
}

/// The classes by their dotted names. A class sorts before those that are nested in it.
pub fn classes(api: &Api) -> BTreeMap<String, Class> {
    fn class<'a>(all: &'a mut BTreeMap<String, Class>, name: &str) -> &'a mut Class {
        for (dot, _) in name.match_indices('.') {
            all.entry(name[..dot].into()).or_default();
        }
        all.entry(name.into()).or_default()
    }
    let mut all = BTreeMap::new();
    for component in &api.components {
        class(&mut all, &component.name).component = Some(component.clone());
    }
    for enumeration in &api.enums {
        class(&mut all, &enumeration.name).enumeration = Some(enumeration.clone());
    }
    for function in &api.functions {
        class(&mut all, function.prefix().unwrap_or(DEFAULT_CLASS)).functions.push(function.clone());
    }
    for constant in &api.constants {
        class(&mut all, split(&constant.name).0.unwrap_or(DEFAULT_CLASS)).constants.push(constant.clone());
    }
    let clashing = all.iter().filter(|(name, class)| class.has_member(split(name).1));
    for name in clashing.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
        let mut base = format!("{name}{MEMBERS_SUFFIX}");
        while all.contains_key(&base) {
            base.push('_');
        }
        let heir =
            Class { component: all[&name].component.clone(), base: Some(base.clone()), ..Class::default() };
        let members = all.insert(name, heir).unwrap_or_default();
        all.insert(base, Class { is_base: true, ..members });
    }
    all
}

/// A dotted name's prefix and last part.
pub fn split(name: &str) -> (Option<&str>, &str) {
    name.rsplit_once('.').map_or((None, name), |(prefix, last)| (Some(prefix), last))
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cs {
    Void,
    /// A number, `bool`, `string` or `object`, by its keyword.
    Keyword(&'static str),
    /// One of ScriptCore's vectors, by its name.
    Vector(&'static str),
    Entity,
    Enum(String),
    Enumerable,
    Dictionary,
    ObjectList,
    ObjectMap,
    Delegate,
    Action,
    Function,
    Nullable(Box<Cs>),
    Array(Box<Cs>),
    Tuple(Vec<Cs>),
}

impl Cs {
    /// The type of a result, a property or a constant.
    pub fn given(ty: &Type) -> Self {
        match ty {
            Type::Bool => Self::Keyword("bool"),
            Type::Int => Self::Keyword("long"),
            Type::Float => Self::Keyword("double"),
            Type::String => Self::Keyword("string"),
            Type::Handle => Self::Keyword("ulong"),
            Type::Any => Self::Keyword("object"),
            Type::Vec2 => Self::Vector("Vector2"),
            Type::Vec3 => Self::Vector("Vector3"),
            Type::Vec4 => Self::Vector("Vector4"),
            Type::Quat => Self::Vector("Quaternion"),
            Type::Entity => Self::Entity,
            Type::List => Self::ObjectList,
            Type::Map => Self::ObjectMap,
            Type::Function => Self::Function,
            Type::Enum(declared) => Self::Enum(declared.name.clone()),
        }
    }

    pub fn results(function: &HostFunction) -> Self {
        match function.results.as_slice() {
            [] => Self::Void,
            [only] => Self::given(only),
            several => Self::Tuple(several.iter().map(Self::given).collect()),
        }
    }

    pub fn field(ty: FieldType) -> Self {
        Self::Keyword(match ty {
            FieldType::I8 => "sbyte",
            FieldType::U8 => "byte",
            FieldType::I16 => "short",
            FieldType::U16 => "ushort",
            FieldType::I32 => "int",
            FieldType::U32 => "uint",
            FieldType::U64 => "ulong",
            FieldType::F32 => "float",
            _ => return Self::given(&ty.value_type()),
        })
    }
}

/// A parameter as C# has it.
pub struct Argument<'a> {
    pub declared: &'a Param,
    pub ty: Cs,
    /// Nil stands for `null`, which the runtime replaces with a default that C# has no constant for.
    pub default: Option<Value<'a>>,
    pub is_params: bool,
}

/// The ways to call a function, without a method's entity. A function parameter is a `Delegate` in the first and an
/// `Action` in the second, since before C# 10 a lambda converts only to the latter.
pub fn overloads(function: &HostFunction) -> Vec<Vec<Argument<'_>>> {
    let overload = |callback: Cs| {
        let params = function.params.iter().enumerate().skip(function.is_method().into());
        params
            .map(|(i, param)| argument(param, &callback, function.variadic && i + 1 == function.params.len()))
            .collect()
    };
    let fixed = &function.params[..function.params.len() - usize::from(function.variadic)];
    let takes_callback = fixed.iter().any(|param| param.ty == Type::Function);
    let mut all: Vec<Vec<_>> = vec![overload(Cs::Delegate)];
    if takes_callback {
        // The second needs its callbacks given, or a call that leaves them out would fit both.
        let mut second: Vec<Argument> = overload(Cs::Action);
        let last = second.iter().position(|argument| argument.ty == Cs::Action).unwrap_or_default();
        second[..=last].iter_mut().for_each(|argument| argument.default = None);
        all.push(second);
    }
    all
}

fn argument<'a>(declared: &'a Param, callback: &Cs, is_params: bool) -> Argument<'a> {
    let default = declared.default.as_ref().map(|default| default.value());
    let ty = match &declared.ty {
        Type::Entity => Cs::Keyword("ulong"),
        Type::List => Cs::Enumerable,
        Type::Map => Cs::Dictionary,
        Type::Function => callback.clone(),
        other => Cs::given(other),
    };
    let (ty, default) = match (ty, default) {
        (ty, _) if is_params => (Cs::Array(Box::new(ty)), None),
        (ty @ Cs::Vector(_), Some(_)) => (Cs::Nullable(Box::new(ty)), Some(Value::Nil)),
        (ty @ Cs::Keyword("object"), Some(_)) => (ty, Some(Value::Nil)),
        other => other,
    };
    Argument { declared, ty, default, is_params }
}

/// An entity that is a constant is its id, which a `const` can hold.
pub fn constant_type(value: Value) -> Cs {
    if let Value::Entity(_) = value { Cs::Keyword("ulong") } else { Cs::given(&Type::of(&value)) }
}
