//! The types that a script may write after `:`, `->` and `is`. Bytecode holds them as text.

use std::fmt;

use super::limits::MAX_LITERAL_DEPTH;
use super::{Constant, Literal, is_module_path};
use crate::snake::names::is_name;
use crate::support::plural::with_article;

/// The names of the types that every script has.
pub const BASIC_TYPES: [&str; 14] = [
    "any", "bool", "int", "float", "string", "array", "map", "vec2", "vec3", "vec4", "quat", "entity",
    "handle", "function",
];

/// The classes of what `queue` and `heap` make. A script's own types and the engine's hide them.
pub const LIBRARY_CLASSES: [&str; 2] = ["Queue", "Heap"];

/// `int`, `Creep`, `string?`, `array<lib/units:Creep>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueType {
    /// The path of the module, for a class or an enum that is imported.
    pub module: Option<String>,
    /// One of [`BASIC_TYPES`], or else a class or an enum of the script, or else a type of the engine's.
    pub name: String,
    /// What an array's items are. An inspector goes by it, and running code does not check it.
    pub item: Option<Box<ValueType>>,
    pub is_nullable: bool,
}

impl ValueType {
    pub fn named(name: &str) -> Self {
        Self { module: None, name: name.to_owned(), item: None, is_nullable: false }
    }

    /// Reads what `to_string` writes.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_nested(text, 1)
    }

    fn parse_nested(text: &str, depth: usize) -> Option<Self> {
        let (text, is_nullable) = text.strip_suffix('?').map_or((text, false), |rest| (rest, true));
        if let Some(inner) = text.strip_prefix("array<") {
            let inner = inner.strip_suffix('>').filter(|_| depth < MAX_LITERAL_DEPTH)?;
            let item = Some(Box::new(Self::parse_nested(inner, depth + 1)?));
            return Some(Self { item, is_nullable, ..Self::named("array") });
        }

        let (module, name) = text.split_once(':').map_or((None, text), |(module, name)| (Some(module), name));
        let is_well_formed = module.is_none_or(is_module_path) && name.split('.').all(is_name);
        is_well_formed.then(|| Self { module: module.map(str::to_owned), is_nullable, ..Self::named(name) })
    }

    /// Its name, if that is one of [`BASIC_TYPES`].
    pub fn basic(&self) -> Option<&'static str> {
        BASIC_TYPES.into_iter().find(|basic| self.module.is_none() && *basic == self.name)
    }

    /// The name with its module, as a program lists a class's base or an enum.
    pub fn qualified_name(&self) -> String {
        match &self.module {
            Some(module) => format!("{module}:{}", self.name),
            None => self.name.clone(),
        }
    }

    /// What a variable of a basic type starts as if it is given no value. It is `None` where that is `null`.
    pub fn zero(&self) -> Option<Literal> {
        Some(match self.basic().filter(|_| !self.is_nullable)? {
            "bool" => Literal::Constant(Constant::Bool(false)),
            "int" => Literal::Constant(Constant::Int(0)),
            "float" => Literal::Constant(Constant::Float(0.0)),
            "string" => Literal::Constant(Constant::String("".into())),
            "array" => Literal::Array(Vec::new()),
            "map" => Literal::Map(Vec::new()),
            "vec2" => Literal::Vec2([0.0; 2]),
            "vec3" => Literal::Vec3([0.0; 3]),
            "vec4" => Literal::Vec4([0.0; 4]),
            "quat" => Literal::Quat([0.0, 0.0, 0.0, 1.0]),
            _ => return None,
        })
    }

    /// As the subject of a message: `an int`, `a Creep or null`.
    pub fn described(&self) -> String {
        let name = with_article(self.short_name().trim_end_matches('?'));
        if self.is_nullable { format!("{name} or null") } else { name }
    }

    /// As messages quote it, with no module's path.
    pub fn short_name(&self) -> String {
        let item = self.item.as_ref().map_or(String::new(), |item| format!("<{}>", item.short_name()));
        format!("{}{item}{}", self.name, if self.is_nullable { "?" } else { "" })
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.qualified_name())?;
        if let Some(item) = &self.item {
            write!(out, "<{item}>")?;
        }
        out.write_str(if self.is_nullable { "?" } else { "" })
    }
}
