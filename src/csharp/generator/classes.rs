//! Which classes the declarations make, and what is in each.

use crate::runtime::{Api, Class, Component, DeclaredConstant, Enum, HostFunction, Property, StructType};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The class of what has no prefix.
const DEFAULT_CLASS: &str = "Host";
/// Ends the name of a class that holds another's members.
const MEMBERS_SUFFIX: &str = "_Members";

/// The classes by their dotted names. A class sorts before those that are nested in it.
pub type BindingClasses = BTreeMap<String, BindingClass>;

#[derive(Default)]
pub struct BindingClass {
    pub component: Option<Arc<Component>>,
    pub engine_class: Option<Arc<Class>>,
    pub structure: Option<&'static StructType>,
    /// If this is set, nothing else is.
    pub enumeration: Option<Arc<Enum>>,
    /// If this is set, nothing else is.
    pub attribute: Option<Arc<HostFunction>>,
    pub functions: Vec<Arc<HostFunction>>,
    /// The static ones.
    pub properties: Vec<Property>,
    pub events: Vec<Arc<HostFunction>>,
    pub constants: Vec<Arc<DeclaredConstant>>,
    /// C# source cannot give a member the name of its class, as in `Tag.Tag`. Such a class inherits its members
    /// from this one.
    base: Option<String>,
    is_base: bool,
}

/// How a class is declared.
pub enum BindingClassKind<'a> {
    Enum,
    Struct,
    Attribute,
    /// It inherits all its members from the class of this dotted name.
    Derived(&'a str),
    Component,
    /// With the name of the class that it extends, if that is not `EngineObject`.
    EngineClass(Option<&'a str>),
    /// It holds the members of a derived class that would otherwise be static.
    Base,
    Static,
}

impl BindingClass {
    pub fn kind(&self) -> BindingClassKind<'_> {
        match self {
            Self { enumeration: Some(_), .. } => BindingClassKind::Enum,
            Self { structure: Some(_), .. } => BindingClassKind::Struct,
            Self { attribute: Some(_), .. } => BindingClassKind::Attribute,
            Self { base: Some(base), .. } => BindingClassKind::Derived(base),
            Self { component: Some(_), .. } => BindingClassKind::Component,
            Self { engine_class: Some(class), .. } => {
                BindingClassKind::EngineClass(class.ty.lineage().nth(1).map(|base| base.name.as_str()))
            }
            Self { is_base: true, .. } => BindingClassKind::Base,
            _ => BindingClassKind::Static,
        }
    }

    /// The component, if its members are in this class.
    pub fn own_component(&self) -> Option<&Component> {
        self.component.as_deref().filter(|_| self.base.is_none())
    }

    /// The same for a class of engine objects.
    pub fn own_engine_class(&self) -> Option<&Class> {
        self.engine_class.as_deref().filter(|_| self.base.is_none())
    }

    /// The C# name of a member. A struct cannot inherit one that has the struct's own name, so that gets an underscore.
    pub fn member_name(&self, declared: &str) -> String {
        let name = last_part(declared);
        let is_taken = self.structure.is_some_and(|structure| {
            name.strip_prefix(&structure.name).is_some_and(|rest| rest.bytes().all(|byte| byte == b'_'))
        });
        if is_taken { format!("{name}_") } else { name.into() }
    }

    fn has_member(&self, name: &str) -> bool {
        self.component.as_ref().is_some_and(|component| component.member(name).is_some())
            || self.engine_class.as_ref().is_some_and(|class| class.member(name).is_some())
            || self.functions.iter().chain(&self.events).any(|function| function.short_name() == name)
            || self.properties.iter().any(|property| last_part(&property.name) == name)
            || self.constants.iter().any(|constant| last_part(&constant.name) == name)
    }
}

pub fn classes_of(api: &Api) -> BindingClasses {
    let mut classes = BindingClasses::new();
    for component in &api.components {
        class_named(&mut classes, &component.name).component = Some(component.clone());
    }
    for class in &api.classes {
        class_named(&mut classes, &class.ty.name).engine_class = Some(class.clone());
    }
    for structure in &api.structs {
        class_named(&mut classes, &structure.name).structure = Some(structure);
    }
    for enumeration in &api.enums {
        class_named(&mut classes, &enumeration.name).enumeration = Some(enumeration.clone());
    }
    for function in &api.functions {
        let class = function.prefix().unwrap_or(DEFAULT_CLASS);
        class_named(&mut classes, class).functions.push(function.clone());
    }
    for constant in &api.constants {
        let class = prefix(&constant.name).unwrap_or(DEFAULT_CLASS);
        class_named(&mut classes, class).constants.push(constant.clone());
    }
    for property in &api.properties {
        let class = prefix(&property.name).unwrap_or(DEFAULT_CLASS);
        class_named(&mut classes, class).properties.push(property.clone());
    }
    for event in &api.events {
        class_named(&mut classes, event.prefix().unwrap_or(DEFAULT_CLASS)).events.push(event.clone());
    }
    for attribute in &api.attributes {
        let name = unused_name(&classes, format!("{}Attribute", attribute.name));
        class_named(&mut classes, &name).attribute = Some(attribute.clone());
    }

    let clashing =
        classes.iter().filter(|(name, class)| class.structure.is_none() && class.has_member(last_part(name)));
    let clashing_names: Vec<_> = clashing.map(|(name, _)| name.clone()).collect();
    for name in clashing_names {
        move_members_to_base(&mut classes, name);
    }
    classes
}

/// Finds a class, or adds it together with those that it is nested in.
fn class_named<'a>(classes: &'a mut BindingClasses, name: &str) -> &'a mut BindingClass {
    for (dot, _) in name.match_indices('.') {
        classes.entry(name[..dot].into()).or_default();
    }
    classes.entry(name.into()).or_default()
}

fn unused_name(classes: &BindingClasses, mut name: String) -> String {
    while classes.contains_key(&name) {
        name.push('_');
    }
    name
}

fn move_members_to_base(classes: &mut BindingClasses, name: String) {
    let base_name = unused_name(classes, format!("{name}{MEMBERS_SUFFIX}"));
    let members = classes.remove(&name).unwrap_or_default();
    let (component, engine_class) = (members.component.clone(), members.engine_class.clone());
    classes.insert(
        name,
        BindingClass { component, engine_class, base: Some(base_name.clone()), ..BindingClass::default() },
    );
    classes.insert(base_name, BindingClass { is_base: true, ..members });
}

/// All of a dotted name but its last part.
pub fn prefix(name: &str) -> Option<&str> {
    name.rsplit_once('.').map(|(prefix, _)| prefix)
}

pub fn last_part(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, last)| last)
}
