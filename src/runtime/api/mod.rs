//! What the engine declares: functions, components, enums and constants. `host_call` calls those functions, and
//! `storage` reads and writes those components.

mod declare;
mod declared_value;
mod file;
mod function;
#[allow(unsafe_code)]
mod host_call;
mod parser;
#[allow(unsafe_code)]
mod storage;
mod types;

pub use declared_value::DeclaredValue;
pub use function::{HostFunction, Param};
pub use host_call::{HostClosure, HostContext, HostFn};
pub use parser::check_namespace;
pub use storage::{FieldType, LocateFn, Locator};
pub use types::Type;

use foldhash::HashMap;
use std::sync::Arc;

/// A snapshot of all declarations. Later snapshots only append, so an index stays good for ever.
#[derive(Clone, Debug, Default)]
pub struct Api {
    /// Free functions; methods are with their component.
    pub functions: Vec<Arc<HostFunction>>,
    pub components: Vec<Arc<Component>>,
    pub enums: Vec<Arc<Enum>>,
    pub constants: Vec<Arc<DeclaredConstant>>,
    names: HashMap<String, Item>,
    docs: HashMap<String, String>,
}

/// What a declared name stands for, with its index in the [`Api`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Function(usize),
    Component(usize),
    Enum(usize),
    Constant(usize),
    /// `Game`, when `Game.Add` is declared. A component's name may be a prefix too.
    Prefix,
}

#[derive(Clone, Debug)]
pub struct Component {
    /// One identifier, with no dots.
    pub name: String,
    pub fields: Vec<Field>,
    pub properties: Vec<Property>,
    pub methods: Vec<Arc<HostFunction>>,
    pub locator: Locator,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: FieldType,
    pub offset: usize,
    pub read_only: bool,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub ty: Type,
    /// `(entity) -> ty`.
    pub get: Arc<HostFunction>,
    /// `(entity, ty)`; `None` for a read-only property.
    pub set: Option<Arc<HostFunction>>,
}

/// A component's member, with its index among its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member {
    Field(usize),
    Property(usize),
    Method(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Enum {
    /// May have a prefix, as a function's name may.
    pub name: String,
    pub members: Vec<(String, i64)>,
}

#[derive(Clone, Debug)]
pub struct DeclaredConstant {
    /// May have a prefix, as a function's name may.
    pub name: String,
    pub value: DeclaredValue,
}

impl Api {
    pub fn item(&self, name: &str) -> Option<Item> {
        self.names.get(name).copied()
    }

    /// Every declared name and prefix, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    pub fn function(&self, name: &str) -> Option<&Arc<HostFunction>> {
        if let Item::Function(i) = self.item(name)? { Some(&self.functions[i]) } else { None }
    }

    pub fn component(&self, name: &str) -> Option<&Arc<Component>> {
        if let Item::Component(i) = self.item(name)? { Some(&self.components[i]) } else { None }
    }

    pub fn enumeration(&self, name: &str) -> Option<&Arc<Enum>> {
        if let Item::Enum(i) = self.item(name)? { Some(&self.enums[i]) } else { None }
    }

    /// The engine's description of `Game.Add`, `Transform`, `Transform.Position`, `Body:Push`, `Key` or
    /// `Key.Space`; empty if there is none.
    pub fn doc(&self, name: &str) -> &str {
        self.docs.get(name).map_or("", String::as_str)
    }
}

impl Component {
    pub fn member(&self, name: &str) -> Option<Member> {
        if let Some(index) = self.fields.iter().position(|field| field.name == name) {
            return Some(Member::Field(index));
        }
        if let Some(index) = self.properties.iter().position(|property| property.name == name) {
            return Some(Member::Property(index));
        }
        self.methods.iter().position(|method| method.short_name() == name).map(Member::Method)
    }

    pub fn member_names(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.iter().map(|field| field.name.as_str());
        let properties = self.properties.iter().map(|property| property.name.as_str());
        fields.chain(properties).chain(self.methods.iter().map(|method| method.short_name()))
    }
}

impl Enum {
    pub fn value_of(&self, member: &str) -> Option<i64> {
        self.members.iter().find(|(name, _)| name == member).map(|(_, value)| *value)
    }

    pub fn name_of(&self, member: i64) -> Option<&str> {
        self.members.iter().find(|(_, value)| *value == member).map(|(name, _)| name.as_str())
    }
}
