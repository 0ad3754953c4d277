//! The C# type of each declared one, and the C# parameters of each host function.

use crate::runtime::{FieldType, HostFunction, Param, Type, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum CSharpType {
    Void,
    Bool,
    SByte,
    Byte,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Float,
    Double,
    String,
    Object,
    /// One of ScriptCore's vectors, by its name.
    Vector(&'static str),
    Entity,
    /// ScriptCore's delegate for any function.
    Function,
    /// A declared enum, by its dotted name.
    Enum(String),
    Enumerable,
    Dictionary,
    ObjectList,
    ObjectMap,
    Delegate,
    Action,
    Nullable(Box<CSharpType>),
    Array(Box<CSharpType>),
    Tuple(Vec<CSharpType>),
}

impl CSharpType {
    /// The type in which a script gets a value: as a result, a property or a constant.
    pub fn of_result(ty: &Type) -> Self {
        match ty {
            Type::Bool => Self::Bool,
            Type::Int => Self::Long,
            Type::Float => Self::Double,
            Type::String => Self::String,
            Type::Handle => Self::ULong,
            Type::Any => Self::Object,
            Type::Vec2 => Self::Vector("Vector2"),
            Type::Vec3 => Self::Vector("Vector3"),
            Type::Vec4 => Self::Vector("Vector4"),
            Type::Quat => Self::Vector("Quaternion"),
            Type::Entity => Self::Entity,
            Type::List => Self::ObjectList,
            Type::Map => Self::ObjectMap,
            Type::Function => Self::Function,
            Type::Enum(declared) => Self::Enum(declared.name.clone()),
            _ => Self::Object, // STAGING
        }
    }

    /// The type in which a script gives a value, which is as wide as it can be. `callback` is that for a function.
    fn of_argument(ty: &Type, callback: &Self) -> Self {
        match ty {
            // An `Entity` converts to its id.
            Type::Entity => Self::ULong,
            Type::List => Self::Enumerable,
            Type::Map => Self::Dictionary,
            Type::Function => callback.clone(),
            other => Self::of_result(other),
        }
    }

    pub fn returned_by(function: &HostFunction) -> Self {
        match function.results.as_slice() {
            [] => Self::Void,
            [only] => Self::of_result(only),
            several => Self::Tuple(several.iter().map(Self::of_result).collect()),
        }
    }

    pub fn of_field(ty: FieldType) -> Self {
        match ty {
            FieldType::I8 => Self::SByte,
            FieldType::U8 => Self::Byte,
            FieldType::I16 => Self::Short,
            FieldType::U16 => Self::UShort,
            FieldType::I32 => Self::Int,
            FieldType::U32 => Self::UInt,
            FieldType::U64 => Self::ULong,
            FieldType::F32 => Self::Float,
            _ => Self::of_result(&ty.value_type()),
        }
    }

    /// An entity that is a constant is its id, which a `const` can hold.
    pub fn of_constant(value: Value) -> Self {
        match value {
            Value::Entity(_) => Self::ULong,
            _ => Self::of_result(&Type::of(&value)),
        }
    }
}

/// A parameter as C# has it.
pub struct BindingParameter<'a> {
    pub declared: &'a Param,
    pub ty: CSharpType,
    /// Nil stands for `null`, which the runtime replaces with a default that C# has no constant for.
    pub default: Option<Value<'a>>,
    /// Whether it is a `params` array.
    pub is_params: bool,
}

impl<'a> BindingParameter<'a> {
    fn new(declared: &'a Param, callback: &CSharpType, is_params: bool) -> Self {
        let mut ty = CSharpType::of_argument(&declared.ty, callback);
        let mut default = declared.default.as_ref().map(|default| default.value());

        if is_params {
            ty = CSharpType::Array(Box::new(ty));
            default = None;
        } else if default.is_some() && matches!(ty, CSharpType::Vector(_)) {
            ty = CSharpType::Nullable(Box::new(ty));
            default = Some(Value::Nil);
        } else if default.is_some() && ty == CSharpType::Object {
            default = Some(Value::Nil);
        }
        Self { declared, ty, default, is_params }
    }
}

/// How many parameters a function has before the one that takes any number of arguments.
pub fn fixed_parameter_count(function: &HostFunction) -> usize {
    function.params.len() - usize::from(function.variadic)
}

/// The ways to call a function, without a method's entity. A function parameter is a `Delegate` in the first and an
/// `Action` in the second, since before C# 10 a lambda converts only to the latter.
pub fn overloads(function: &HostFunction) -> Vec<Vec<BindingParameter<'_>>> {
    let with_delegates = parameters(function, &CSharpType::Delegate);
    let mut with_actions = parameters(function, &CSharpType::Action);
    let Some(first_callback) = with_actions.iter().position(|parameter| parameter.ty == CSharpType::Action)
    else {
        return vec![with_delegates];
    };

    // The second needs a callback given, or a call that leaves them all out would fit both.
    for parameter in &mut with_actions[..=first_callback] {
        parameter.default = None;
    }
    vec![with_delegates, with_actions]
}

fn parameters<'a>(function: &'a HostFunction, callback: &CSharpType) -> Vec<BindingParameter<'a>> {
    let fixed_count = fixed_parameter_count(function);
    let declared = function.params.iter().enumerate().skip(function.is_method().into());
    declared
        .map(|(position, param)| BindingParameter::new(param, callback, position >= fixed_count))
        .collect()
}
