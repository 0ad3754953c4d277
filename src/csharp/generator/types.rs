//! The C# type of each declared one, and the C# parameters of each host function.

use crate::csharp::interop::layout_name;
use crate::runtime::{FieldType, HostFunction, Layout, ObjectKind, Param, Type, Value};

/// ScriptCore has a `ScriptEvent` for each number of arguments up to this.
const MOST_EVENT_ARGUMENTS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
    /// A declared struct, by its name.
    Struct(String),
    /// A declared class, by its name.
    EngineClass(String),
    /// The struct that holds an array's elements, by its name in `layouts::ARRAYS_NAMESPACE`.
    FixedArray(String),
    Enumerable,
    Dictionary,
    ObjectList,
    ObjectMap,
    Delegate,
    Action,
    Nullable(Box<CSharpType>),
    Array(Box<CSharpType>),
    Tuple(Vec<CSharpType>),
    /// `IEnumerable<T>`.
    Sequence(Box<CSharpType>),
    EngineBuffer(Box<CSharpType>),
    EngineArray(Box<CSharpType>),
    Task(Option<Box<CSharpType>>),
    ScriptEvent(Vec<CSharpType>),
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
            Type::Int32 => Self::Int,
            Type::Float32 => Self::Float,
            Type::Struct(declared) => Self::Struct(declared.name.clone()),
            Type::Object(declared) => match &declared.kind {
                ObjectKind::Buffer(element) => Self::EngineBuffer(Box::new(Self::of_part(element))),
                _ => Self::EngineClass(declared.name.clone()),
            },
            Type::ListOf(item) => Self::Array(Box::new(Self::of_result(item))),
            Type::Optional(inner) => Self::of_result(inner).or_null(),
            Type::Pending(result) => Self::Task(result.as_deref().map(Self::of_result).map(Box::new)),
        }
    }

    fn or_null(self) -> Self {
        use CSharpType::*;
        match self {
            Bool | Int | Long | ULong | Float | Double | Vector(_) | Enum(_) | Struct(_) => {
                Nullable(Box::new(self))
            }
            _ => self,
        }
    }

    /// Those of a generic type.
    pub fn type_arguments(&self) -> &[Self] {
        use CSharpType::*;
        match self {
            Nullable(only) | Sequence(only) | EngineBuffer(only) | EngineArray(only) | Task(Some(only)) => {
                std::slice::from_ref(only)
            }
            Tuple(arguments) | ScriptEvent(arguments) => arguments,
            _ => &[],
        }
    }

    /// The type that a `Nullable` holds, or else this one.
    pub fn without_null(&self) -> &Self {
        if let Self::Nullable(inner) = self { inner } else { self }
    }

    /// The type in which a script gives a value, which is as wide as it can be. `callback` is that for a function.
    fn of_argument(ty: &Type, callback: &Self) -> Self {
        match ty {
            // An `Entity` converts to its id.
            Type::Entity => Self::ULong,
            Type::List => Self::Enumerable,
            Type::Map => Self::Dictionary,
            Type::Function => callback.clone(),
            // Its items are as in a result, so that a list which the engine has given can be passed back.
            Type::ListOf(item) => Self::Sequence(Box::new(match **item {
                Type::ListOf(_) => Self::of_argument(item, callback),
                _ => Self::of_result(item),
            })),
            Type::Optional(inner) => Self::of_argument(inner, callback).or_null(),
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

    /// A listener gets the parameters that a `ScriptEvent` has room for.
    pub fn of_event(event: &HostFunction) -> Self {
        let params = event.params[..event.fixed_count()].iter().take(MOST_EVENT_ARGUMENTS);
        Self::ScriptEvent(params.map(|param| Self::of_result(&param.ty)).collect())
    }

    /// The type of a component's field.
    pub fn of_field(layout: &Layout) -> Self {
        match layout {
            Layout::Scalar(FieldType::Entity | FieldType::Entity32) => Self::Entity,
            _ => Self::in_place(layout),
        }
    }

    /// In a component, an array is a view that writes through.
    fn in_place(layout: &Layout) -> Self {
        match layout {
            Layout::Array(element, _) => Self::EngineArray(Box::new(Self::in_place(element))),
            _ => Self::of_part(layout),
        }
    }

    /// The type of a struct's field, or of an element of an array or a buffer.
    pub fn of_part(layout: &Layout) -> Self {
        match layout {
            Layout::Scalar(ty) => Self::of_scalar(*ty),
            Layout::Enum(declared, _) => Self::Enum(declared.name.clone()),
            Layout::Struct(declared) => Self::Struct(declared.name.clone()),
            Layout::Array(..) => Self::FixedArray(layout_name(layout)),
        }
    }

    pub fn of_scalar(ty: FieldType) -> Self {
        match ty {
            FieldType::I8 => Self::SByte,
            FieldType::U8 => Self::Byte,
            FieldType::I16 => Self::Short,
            FieldType::U16 => Self::UShort,
            FieldType::I32 => Self::Int,
            FieldType::U32 => Self::UInt,
            FieldType::U64 | FieldType::Entity | FieldType::Entity32 => Self::ULong,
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
        } else if default.is_some() && matches!(ty, CSharpType::Object | CSharpType::Nullable(_)) {
            default = Some(Value::Nil);
        }
        Self { declared, ty, default, is_params }
    }
}

/// The ways to call a function, without a method's entity or object. A function parameter is a `Delegate` in the first and an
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
    let fixed_count = function.fixed_count();
    let declared = function.params.iter().enumerate().skip(function.is_method().into());
    declared
        .map(|(position, param)| BindingParameter::new(param, callback, position >= fixed_count))
        .collect()
}
