//! How C# source spells names, types and literals.

use super::BindingsWriter;
use crate::csharp::generator::layouts::ARRAYS_NAMESPACE;
use crate::csharp::generator::types::CSharpType;
use crate::runtime::Value;

const KEYWORDS: &str = "abstract as base bool break byte case catch char checked class const continue decimal default \
    delegate do double else enum event explicit extern false finally fixed float for foreach goto if implicit in int \
    interface internal is lock long namespace new null object operator out override params private protected public \
    readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw true try typeof \
    uint ulong unchecked unsafe ushort using virtual void volatile while \
    await dynamic extension file partial record required scoped var";

impl BindingsWriter<'_> {
    pub(super) fn type_name(&self, ty: &CSharpType) -> String {
        let system = |name: &str| format!("global::System.{name}");
        let arguments: Vec<_> = ty.type_arguments().iter().map(|argument| self.type_name(argument)).collect();
        let arguments = arguments.join(", ");
        let generic = |name: &str| match arguments.as_str() {
            "" => format!("global::{name}"),
            _ => format!("global::{name}<{arguments}>"),
        };
        match ty {
            CSharpType::Void => "void".into(),
            CSharpType::Bool => "bool".into(),
            CSharpType::SByte => "sbyte".into(),
            CSharpType::Byte => "byte".into(),
            CSharpType::Short => "short".into(),
            CSharpType::UShort => "ushort".into(),
            CSharpType::Int => "int".into(),
            CSharpType::UInt => "uint".into(),
            CSharpType::Long => "long".into(),
            CSharpType::ULong => "ulong".into(),
            CSharpType::Float => "float".into(),
            CSharpType::Double => "double".into(),
            CSharpType::String => "string".into(),
            CSharpType::Object => "object".into(),
            CSharpType::Vector(name) => format!("global::Plait.{name}"),
            CSharpType::Entity => "global::Plait.Entity".into(),
            CSharpType::Function => "global::Plait.Function".into(),
            CSharpType::Enum(name) | CSharpType::Struct(name) | CSharpType::EngineClass(name) => {
                self.declared_name(name)
            }
            CSharpType::FixedArray(name) => format!("global::{ARRAYS_NAMESPACE}.{name}"),
            CSharpType::Enumerable => system("Collections.IEnumerable"),
            CSharpType::Dictionary => system("Collections.IDictionary"),
            CSharpType::ObjectList => system("Collections.Generic.List<object>"),
            CSharpType::ObjectMap => system("Collections.Generic.Dictionary<object, object>"),
            CSharpType::Delegate => system("Delegate"),
            CSharpType::Action => system("Action"),
            CSharpType::Nullable(_) => format!("{arguments}?"),
            CSharpType::Array(element) => self.type_name(element) + "[]",
            CSharpType::Tuple(_) => format!("({arguments})"),
            CSharpType::Sequence(_) => generic("System.Collections.Generic.IEnumerable"),
            CSharpType::Task(_) => generic("System.Threading.Tasks.Task"),
            CSharpType::EngineBuffer(_) => generic("Plait.EngineBuffer"),
            CSharpType::EngineArray(_) => generic("Plait.EngineArray"),
            CSharpType::ScriptEvent(_) => generic("Plait.ScriptEvent"),
        }
    }

    /// The full name of one of the generated classes.
    pub(super) fn declared_name(&self, name: &str) -> String {
        match self.namespace {
            "" => format!("global::{}", dotted_identifier(name)),
            namespace => format!("global::{}.{}", dotted_identifier(namespace), dotted_identifier(name)),
        }
    }
}

pub fn identifier(name: &str) -> String {
    let is_keyword = KEYWORDS.split_whitespace().any(|keyword| keyword == name);
    if is_keyword { format!("@{name}") } else { name.into() }
}

pub fn dotted_identifier(name: &str) -> String {
    let parts: Vec<_> = name.split('.').map(identifier).collect();
    parts.join(".")
}

pub fn literal(value: Value) -> String {
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => double_literal(number),
        Value::String(text) => string_literal(&text),
        Value::Entity(id) | Value::Handle(id) => id.to_string(),
        _ => "null".into(),
    }
}

fn double_literal(number: f64) -> String {
    match number {
        f64::INFINITY => "double.PositiveInfinity".into(),
        f64::NEG_INFINITY => "double.NegativeInfinity".into(),
        _ if number.is_nan() => "double.NaN".into(),
        _ => format!("{number:?}"),
    }
}

/// Quotes, backslashes and all but printable ASCII are escaped by their numbers.
fn string_literal(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(plain @ b' '..=b'~') if plain != b'"' && plain != b'\\' => char::from(plain).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let escaped: String = text.encode_utf16().map(escape).collect();
    format!("\"{escaped}\"")
}

pub fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
