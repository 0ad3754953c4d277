//! The types that annotations give to a script's fields, and to their parts.

use crate::lua::scripts::annotations::{Annotation, FieldAnnotations, Node, NodeId, TypeName};
use crate::lua::scripts::files::FileId;
use crate::lua::state::Lua;
use crate::runtime::{Api, Type};
use std::rc::Rc;
use std::sync::Arc;

/// A class that derives from itself has no more bases than this.
const MOST_BASES: usize = 16;

/// The base of a script's own class. An instance is no data.
const SCRIPT_CLASS: &str = "plait.Script";

/// The language server's names for the types that are not the engine's.
pub const BUILT_IN_TYPES: [(&str, Type); 10] = [
    ("boolean", Type::Bool),
    ("integer", Type::Int),
    ("number", Type::Float),
    ("string", Type::String),
    ("vec2", Type::Vec2),
    ("vec3", Type::Vec3),
    ("vec4", Type::Vec4),
    ("quat", Type::Quat),
    ("plait.Entity", Type::Entity),
    ("plait.Handle", Type::Handle),
];

/// A node of some file's annotations.
#[derive(Clone)]
pub struct Place {
    annotations: Rc<FieldAnnotations>,
    id: NodeId,
}

impl Place {
    pub fn node(&self) -> &Node {
        &self.annotations.nodes[self.id]
    }

    fn at(&self, id: NodeId) -> Self {
        Self { annotations: self.annotations.clone(), id }
    }

    fn member(&self, name: &str) -> Option<Self> {
        let Node { members, defaults, .. } = self.node();
        members.get(name).or(defaults.get(name)).map(|id| self.at(*id))
    }

    /// In the order in which they are written.
    pub fn member_names(&self) -> Vec<&str> {
        let mut members = Vec::from_iter(&self.node().members);
        members.sort_by_key(|(_, id)| **id);
        members.into_iter().map(|(name, _)| name.as_str()).collect()
    }
}

#[derive(Clone, Default)]
pub enum Shape {
    #[default]
    Unknown,
    /// What is no table.
    Value(Type),
    List(Rc<Declared>),
    /// With its keys and its values.
    Map(Rc<Declared>, Rc<Declared>),
    Class(Place),
}

/// What annotations say of a field, or of a part of one.
#[derive(Clone, Default)]
pub struct Declared {
    pub shape: Shape,
    pub is_optional: bool,
    /// Where it is written.
    pub place: Option<Place>,
}

impl Declared {
    pub fn annotation(&self) -> Option<&Annotation> {
        self.place.as_ref().map(|place| &place.node().annotation)
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.shape, Shape::Unknown)
    }

    /// Whether it is a field even if neither the instance nor its class has a value for it.
    pub fn exists_while_nil(&self) -> bool {
        let is_written = |place: &Place| place.node().is_nil || place.node().annotation.is_entity;
        self.is_known() && self.place.as_ref().is_some_and(is_written)
    }

    pub fn is_entity(&self) -> bool {
        matches!(self.shape, Shape::Value(Type::Entity))
    }

    /// Whether anything may be known of a table's parts.
    pub fn describes_parts(&self) -> bool {
        let has_parts = |place: &Place| !place.node().members.is_empty() || place.node().items.is_some();
        match self.shape {
            Shape::Unknown => self.place.as_ref().is_some_and(has_parts),
            Shape::Value(_) => false,
            Shape::List(_) | Shape::Map(..) | Shape::Class(_) => true,
        }
    }

    /// Whether it is listed or saved although its name may say that it is private.
    pub fn is_public(&self, name: &str) -> bool {
        !name.starts_with('_') || self.annotation().is_some_and(|annotation| annotation.is_serialized)
    }

    /// The items of a list, or the values of a map.
    pub fn item(&self) -> Self {
        let place = self.place.as_ref().and_then(|place| Some(place.at(place.node().items?)));
        match &self.shape {
            Shape::List(item) | Shape::Map(_, item) => Self { place, ..Self::clone(item) },
            _ => Self { place, ..Self::default() },
        }
    }

    pub fn key(&self) -> Self {
        if let Shape::Map(key, _) = &self.shape { Self::clone(key) } else { Self::default() }
    }

    /// A `---@type` that a default of this type contradicts was written for something else, and is not heeded.
    pub fn unless_contradicted(self, default: &Type) -> Self {
        let agrees = match (&self.shape, default) {
            (Shape::Unknown, _) | (_, Type::Any) => true,
            _ if self.annotation().is_some_and(|annotation| annotation.is_entity) => true,
            (Shape::Value(Type::Float | Type::Entity | Type::Enum(_)), Type::Int) => true,
            (Shape::Value(Type::Object(declared)), Type::Object(given)) => given.is_a(declared),
            (Shape::Value(declared), _) => declared == default,
            (_, default) => matches!(default, Type::List | Type::Map),
        };
        if agrees { self } else { Self { shape: Shape::Unknown, ..self } }
    }
}

/// Looks up the types that a script's annotations name.
pub struct FieldTypes<'lua> {
    lua: &'lua Lua,
    pub api: Arc<Api>,
    file: FileId,
}

impl<'lua> FieldTypes<'lua> {
    pub fn new(lua: &'lua Lua, file: FileId) -> Self {
        Self { lua, api: lua.api(), file }
    }

    /// By the comments of the script's file, or of one that it requires for a base class.
    pub fn field(&self, name: &str) -> Declared {
        let files = self.lua.files.borrow();
        let place = std::iter::once(self.file).chain(files.required_by(self.file)).find_map(|file| {
            let annotations = files[file].annotations();
            Some(Place { id: annotations.field(name)?, annotations: annotations.clone() })
        });
        place.map(|place| self.declared_at(place)).unwrap_or_default()
    }

    /// The fields that the script has even if its class table does not show them.
    pub fn typed_fields(&self) -> Vec<String> {
        let annotations = self.lua.files.borrow()[self.file].annotations().clone();
        annotations.typed_fields().filter(|name| self.field(name).is_known()).map(str::to_owned).collect()
    }

    /// What a table has under a name.
    pub fn member(&self, table: &Declared, name: &str) -> Declared {
        let in_class = match &table.shape {
            Shape::Map(..) => return table.item(),
            Shape::Class(class) => self.lineage(class).find_map(|class| class.member(name)),
            _ => None,
        };
        let place = in_class.or_else(|| table.place.as_ref()?.member(name));
        place.map(|place| self.declared_at(place)).unwrap_or_default()
    }

    /// The names of a class's members, those of its bases first.
    pub fn member_names(&self, class: &Place) -> Vec<String> {
        let mut seen = foldhash::HashSet::default();
        let mut names = Vec::new();
        for class in Vec::from_iter(self.lineage(class)).iter().rev() {
            names.extend(
                class.member_names().into_iter().map(str::to_owned).filter(|name| seen.insert(name.clone())),
            );
        }
        names
    }

    fn lineage(&self, class: &Place) -> impl Iterator<Item = Place> {
        let base_of = |class: &Place| self.class_named(&class.node().base_name, &class.annotations);
        std::iter::successors(Some(class.clone()), base_of).take(MOST_BASES)
    }

    /// As for the language server, a class is known to every file. That of the file which names it comes first.
    fn class_named(&self, name: &str, asker: &Rc<FieldAnnotations>) -> Option<Place> {
        let find_in = |annotations: &Rc<FieldAnnotations>| {
            Some(Place { id: *annotations.classes.get(name)?, annotations: annotations.clone() })
        };
        if name.is_empty() {
            return None;
        }
        let files = self.lua.files.borrow();
        let mut others = files.ids().map(|file| &files[file]).filter(|file| file.is_loaded());
        find_in(asker).or_else(|| others.find_map(|file| find_in(file.annotations())))
    }

    fn declared_at(&self, place: Place) -> Declared {
        let annotation = &place.node().annotation;
        let declared = match &annotation.ty {
            _ if annotation.is_entity => {
                Declared { shape: Shape::Value(Type::Entity), ..Declared::default() }
            }
            Some(ty) => self.resolve(ty, &place.annotations),
            None => Declared::default(),
        };
        Declared { place: Some(place), ..declared }
    }

    fn resolve(&self, ty: &TypeName, asker: &Rc<FieldAnnotations>) -> Declared {
        let inner = |ty| Rc::new(self.resolve(ty, asker));
        let shape = match ty {
            TypeName::Optional(ty) => return Declared { is_optional: true, ..self.resolve(ty, asker) },
            TypeName::List(item) => Shape::List(inner(item)),
            TypeName::Map(key, value) => Shape::Map(inner(key), inner(value)),
            TypeName::Named(name) => self.shape_named(name, asker),
        };
        Declared { shape, ..Declared::default() }
    }

    fn shape_named(&self, name: &str, asker: &Rc<FieldAnnotations>) -> Shape {
        let api = &self.api;
        let built_in = BUILT_IN_TYPES.into_iter().find(|(known, _)| *known == name).map(|(_, ty)| ty);
        let engines = || {
            let enumeration = api.enumeration(name).cloned().map(Type::Enum);
            let class = || api.class(name).map(|class| Type::Object(class.ty));
            enumeration.or_else(|| api.structure(name).map(Type::Struct)).or_else(class)
        };
        if let Some(ty) = built_in.or_else(|| engines().filter(|_| !asker.classes.contains_key(name))) {
            return Shape::Value(ty);
        }

        let is_data = |class: &Place| self.lineage(class).all(|class| class.node().base_name != SCRIPT_CLASS);
        self.class_named(name, asker).filter(is_data).map_or(Shape::Unknown, Shape::Class)
    }
}
