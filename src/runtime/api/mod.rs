//! What the engine declares: functions, components, structs, classes, enums, constants, events and attributes.
//! `host_call` calls those functions, `storage` reads and writes that memory, and `object` is one object of a class.

mod declare;
mod declare_types;
mod declared_value;
mod file;
mod function;
#[allow(unsafe_code)]
mod host_call;
#[allow(unsafe_code)]
mod lister;
#[allow(unsafe_code)]
mod object;
mod parser;
mod pending;
#[allow(unsafe_code)]
mod storage;
mod type_parser;
mod types;

pub use declare_types::FieldDeclaration;
pub use declared_value::DeclaredValue;
pub use function::{HostFunction, Param};
pub use host_call::{HostClosure, HostContext, HostFn};
pub use lister::{ListFn, Lister};
pub use object::{EngineObject, Ownership, ReleaseFn, withdrawn};
pub use parser::check_namespace;
pub use pending::{Answer, Inbox, PendingResult, Promise, PromiseCell};
pub use storage::{LocateFn, Locator, NO_ENTITY32};
pub use types::Type;

use crate::runtime::layout::{Enum, Field, ObjectType, StructType, TypeNumber};
use foldhash::HashMap;
use std::sync::Arc;

/// A snapshot of all declarations. Later snapshots only append, so an index stays good for ever. A function
/// may gain overloads, and a component or a class may gain members.
#[derive(Clone, Debug, Default)]
pub struct Api {
    /// Free functions; methods are with their component.
    pub functions: Vec<Arc<HostFunction>>,
    pub components: Vec<Arc<Component>>,
    pub enums: Vec<Arc<Enum>>,
    pub constants: Vec<Arc<DeclaredConstant>>,
    /// Each comes after those that it is made of.
    pub structs: Vec<&'static StructType>,
    /// Each comes after its base.
    pub classes: Vec<Arc<Class>>,
    /// Those that belong to no component or object. Their names are whole, as `Time.DeltaTime`.
    pub properties: Vec<Property>,
    /// Only the name and the parameters count. To Lua and Snake, a declared event is a constant with its name as text.
    pub events: Vec<Arc<HostFunction>>,
    /// What scripts may put on their fields. Only the name and the parameters count. The names are apart from all others.
    pub attributes: Vec<Arc<HostFunction>>,
    names: HashMap<String, Item>,
    /// By `TypeNumber`: the structs and classes that are declared here.
    types: Vec<Option<Item>>,
    docs: HashMap<String, String>,
}

/// What a declared name stands for, with its index in the [`Api`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Function(usize),
    Component(usize),
    Enum(usize),
    Constant(usize),
    Struct(usize),
    Class(usize),
    Property(usize),
    Event(usize),
    /// `Game`, when `Game.Add` is declared. The name of a component, a struct or a class may be a prefix too.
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
    /// Set if the engine can say which entities have it.
    pub lister: Option<Lister>,
}

/// A type of engine object, with the members that it adds to those of its base.
#[derive(Clone, Debug)]
pub struct Class {
    pub ty: &'static ObjectType,
    pub properties: Vec<Property>,
    pub methods: Vec<Arc<HostFunction>>,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub ty: Type,
    /// `(self) -> ty`, where `self` is an entity or an object. A static property has none.
    pub get: Arc<HostFunction>,
    /// `(self, ty)`; `None` for a read-only property.
    pub set: Option<Arc<HostFunction>>,
}

/// A member of a component or a class, with its index among its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member {
    Field(usize),
    Property(usize),
    Method(usize),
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

    pub fn structure(&self, name: &str) -> Option<&'static StructType> {
        if let Item::Struct(i) = self.item(name)? { Some(self.structs[i]) } else { None }
    }

    pub fn class(&self, name: &str) -> Option<&Arc<Class>> {
        if let Item::Class(i) = self.item(name)? { Some(&self.classes[i]) } else { None }
    }

    pub fn event(&self, name: &str) -> Option<&Arc<HostFunction>> {
        if let Item::Event(i) = self.item(name)? { Some(&self.events[i]) } else { None }
    }

    pub fn attribute(&self, name: &str) -> Option<&Arc<HostFunction>> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// The struct or the class with this number, if it is declared here. Another runtime may have made the number.
    #[inline]
    pub fn type_item(&self, number: TypeNumber) -> Option<Item> {
        self.types.get(number.index()).copied().flatten()
    }

    /// The class of this type, and then each of its bases.
    pub fn lineage(&self, ty: &'static ObjectType) -> impl Iterator<Item = &Class> {
        ty.lineage().filter_map(|ty| match self.type_item(ty.number)? {
            Item::Class(i) => Some(&*self.classes[i]),
            _ => None,
        })
    }

    /// An object's member, with the class that declares it.
    pub fn object_member(&self, ty: &'static ObjectType, name: &str) -> Option<(&Class, Member)> {
        self.lineage(ty).find_map(|class| Some((class, class.member(name)?)))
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
        find_member(&self.properties, &self.methods, name)
    }

    pub fn member_names(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.iter().map(|field| field.name.as_str());
        fields.chain(member_names(&self.properties, &self.methods))
    }
}

impl Class {
    /// One of its own members, which is never a field.
    pub fn member(&self, name: &str) -> Option<Member> {
        find_member(&self.properties, &self.methods, name)
    }

    pub fn member_names(&self) -> impl Iterator<Item = &str> {
        member_names(&self.properties, &self.methods)
    }
}

fn find_member(properties: &[Property], methods: &[Arc<HostFunction>], name: &str) -> Option<Member> {
    if let Some(index) = properties.iter().position(|property| property.name == name) {
        return Some(Member::Property(index));
    }
    methods.iter().position(|method| method.short_name() == name).map(Member::Method)
}

fn member_names<'a>(
    properties: &'a [Property],
    methods: &'a [Arc<HostFunction>],
) -> impl Iterator<Item = &'a str> {
    let properties = properties.iter().map(|property| property.name.as_str());
    properties.chain(methods.iter().map(|method| method.short_name()))
}
