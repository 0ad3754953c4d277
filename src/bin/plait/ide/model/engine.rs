//! The engine's declarations as symbols.

use super::Ty;
use plait::runtime::{
    Api, Class, Component, DeclaredConstant, Enum, Field, HostFunction, Item, Property, StructType, Type,
};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum EngineSymbol<'a> {
    /// A function or a method.
    Function(&'a HostFunction),
    Event(&'a HostFunction),
    Attribute(&'a HostFunction),
    Constant(&'a DeclaredConstant),
    /// With the name of its component or class, unless it is static.
    Property(Option<&'a str>, &'a Property),
    /// With the name of its component or struct.
    Field(&'a str, &'a Field),
    Enum(&'a Enum),
    EnumMember(&'a Enum, usize),
    Struct(&'static StructType),
    Class(&'a Class),
    Component(&'a Component),
    /// `Game`, when `Game.Add` is declared.
    Prefix(&'a str),
}

impl<'a> EngineSymbol<'a> {
    /// The one with this whole name, such as `Game.Add` or `Key.Space`.
    pub fn named(api: &'a Api, name: &str) -> Option<Self> {
        let Some(item) = api.item(name) else {
            let (whole, member) = name.rsplit_once('.')?;
            let declared = api.enumeration(whole)?;
            let index = declared.members.iter().position(|(known, _)| known == member)?;
            return Some(Self::EnumMember(declared, index));
        };
        Some(match item {
            Item::Function(index) => Self::Function(&api.functions[index]),
            Item::Component(index) => Self::Component(&api.components[index]),
            Item::Enum(index) => Self::Enum(&api.enums[index]),
            Item::Constant(index) => Self::Constant(&api.constants[index]),
            Item::Struct(index) => Self::Struct(api.structs[index]),
            Item::Class(index) => Self::Class(&api.classes[index]),
            Item::Property(index) => Self::Property(None, &api.properties[index]),
            Item::Event(index) => Self::Event(&api.events[index]),
            Item::Prefix => Self::Prefix(api.names().find(|known| *known == name)?),
        })
    }

    /// Those whose names are one word longer than the prefix, which is empty or else ends in a dot. Each has that word.
    pub fn after(api: &'a Api, prefix: &str) -> Vec<(&'a str, Self)> {
        let mut found = Vec::new();
        if let Some(declared) = prefix.strip_suffix('.').and_then(|name| api.enumeration(name)) {
            let members = declared.members.iter().enumerate();
            found
                .extend(members.map(|(index, (name, _))| (name.as_str(), Self::EnumMember(declared, index))));
        }
        let with_word = |name: &'a str| {
            let word = name.strip_prefix(prefix).filter(|rest| !rest.contains('.'))?;
            Some((word, Self::named(api, name)?))
        };
        let mut declared: Vec<_> = api.names().filter_map(with_word).collect();
        declared.sort_by_key(|&(word, _)| word);
        found.append(&mut declared);
        found
    }

    /// The members of a component, a struct or an object.
    pub fn members_of(api: &'a Api, ty: &Ty<'a>) -> Vec<(&'a str, Self)> {
        let fields = |owner: &'a str, fields: &'a [Field]| {
            fields.iter().map(move |field| (field.name.as_str(), Self::Field(owner, field)))
        };
        let others = |owner: &'a str, properties: &'a [Property], methods: &'a [Arc<HostFunction>]| {
            let properties = properties
                .iter()
                .map(move |property| (&*property.name, Self::Property(Some(owner), property)));
            properties.chain(methods.iter().map(|method| (method.short_name(), Self::Function(method))))
        };
        match *ty {
            Ty::Component(Component { name, fields: own, properties, methods, .. }) => {
                fields(name, own).chain(others(name, properties, methods)).collect()
            }
            Ty::Struct(declared) => fields(&declared.name, &declared.fields).collect(),
            Ty::EngineObject(declared) => {
                let classes = api.lineage(declared);
                classes.flat_map(|class| others(&class.ty.name, &class.properties, &class.methods)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether any component, struct or class has a member of this name.
    pub fn is_member_name(api: &Api, name: &str) -> bool {
        api.components.iter().any(|component| component.member(name).is_some())
            || api.classes.iter().any(|class| class.member(name).is_some())
            || api.structs.iter().flat_map(|declared| &declared.fields).any(|field| field.name == name)
    }

    /// As `Api::doc` takes it.
    pub fn full_name(self) -> String {
        match self {
            Self::Function(function) | Self::Event(function) => function.name.clone(),
            Self::Attribute(attribute) => attribute.name.clone(),
            Self::Constant(constant) => constant.name.clone(),
            Self::Property(None, property) => property.name.clone(),
            Self::Property(Some(owner), property) => format!("{owner}.{}", property.name),
            Self::Field(owner, field) => format!("{owner}.{}", field.name),
            Self::Enum(declared) => declared.name.clone(),
            Self::EnumMember(declared, index) => format!("{}.{}", declared.name, declared.members[index].0),
            Self::Struct(declared) => declared.name.clone(),
            Self::Class(class) => class.ty.name.clone(),
            Self::Component(component) => component.name.clone(),
            Self::Prefix(name) => name.to_owned(),
        }
    }

    /// That of a constant, a property or a field.
    pub fn value_type(self) -> Option<Type> {
        match self {
            Self::Constant(constant) => Some(Type::of(&constant.value.value())),
            Self::Property(_, property) => Some(property.ty.clone()),
            Self::Field(_, field) => Some(Type::of_layout(&field.layout)),
            Self::EnumMember(..) => Some(Type::Int),
            Self::Event(_) => Some(Type::String),
            _ => None,
        }
    }

    /// What a variable holds whose type this is.
    pub fn as_type(self) -> Option<Ty<'a>> {
        match self {
            Self::Enum(_) => Some(Ty::Basic("int")),
            Self::Struct(declared) => Some(Ty::Struct(declared)),
            Self::Class(class) => Some(Ty::EngineObject(class.ty)),
            Self::Component(component) => Some(Ty::Component(component)),
            _ => None,
        }
    }
}
