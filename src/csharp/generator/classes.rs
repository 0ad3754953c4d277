//! Which classes the declarations make, and what is in each.

use crate::runtime::{Api, Component, DeclaredConstant, Enum, HostFunction};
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
    /// If this is set, nothing else is.
    pub enumeration: Option<Arc<Enum>>,
    pub functions: Vec<Arc<HostFunction>>,
    pub constants: Vec<Arc<DeclaredConstant>>,
    /// C# source cannot give a member the name of its class, as in `Tag.Tag`. Such a class inherits its members
    /// from this one.
    base: Option<String>,
    is_base: bool,
}

/// How a class is declared.
pub enum BindingClassKind<'a> {
    Enum,
    /// It inherits all its members from the class of this dotted name.
    Derived(&'a str),
    Component,
    /// It holds the members of a derived class that is no component.
    Base,
    Static,
}

impl BindingClass {
    pub fn kind(&self) -> BindingClassKind<'_> {
        match self {
            Self { enumeration: Some(_), .. } => BindingClassKind::Enum,
            Self { base: Some(base), .. } => BindingClassKind::Derived(base),
            Self { component: Some(_), .. } => BindingClassKind::Component,
            Self { is_base: true, .. } => BindingClassKind::Base,
            _ => BindingClassKind::Static,
        }
    }

    /// The component, if its members are in this class.
    pub fn own_component(&self) -> Option<&Component> {
        self.component.as_deref().filter(|_| self.base.is_none())
    }

    fn has_member(&self, name: &str) -> bool {
        self.component.as_ref().is_some_and(|component| component.member(name).is_some())
            || self.functions.iter().any(|function| function.short_name() == name)
            || self.constants.iter().any(|constant| last_part(&constant.name) == name)
    }
}

pub fn classes_of(api: &Api) -> BindingClasses {
    let mut classes = BindingClasses::new();
    for component in &api.components {
        class_named(&mut classes, &component.name).component = Some(component.clone());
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

    let clashing = classes.iter().filter(|(name, class)| class.has_member(last_part(name)));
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

fn move_members_to_base(classes: &mut BindingClasses, name: String) {
    let mut base_name = format!("{name}{MEMBERS_SUFFIX}");
    while classes.contains_key(&base_name) {
        base_name.push('_');
    }

    let members = classes.remove(&name).unwrap_or_default();
    let component = members.component.clone();
    classes
        .insert(name, BindingClass { component, base: Some(base_name.clone()), ..BindingClass::default() });
    classes.insert(base_name, BindingClass { is_base: true, ..members });
}

/// All of a dotted name but its last part.
pub fn prefix(name: &str) -> Option<&str> {
    name.rsplit_once('.').map(|(prefix, _)| prefix)
}

pub fn last_part(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, last)| last)
}
