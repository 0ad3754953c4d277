//! Describes a script's fields: by their annotations, and where those say nothing, by their defaults.

use crate::lua::scripts::annotations::Node;
use crate::lua::scripts::files::FileId;
use crate::lua::scripts::inspector::attributes::{Strictness, attribute_of};
use crate::lua::scripts::inspector::types::{Declared, FieldTypes, Place, Shape};
use crate::lua::state::Lua;
use crate::lua::state::registry::RegistryTable;
use crate::runtime::{
    ClassInfo, FieldInfo, MapEntry, NO_ENTITY, Result, Schema, ScriptId, Type, Value, Values,
};
use bumpalo::Bump;
use foldhash::HashMap;

fn holds_function(value: Value) -> bool {
    let mut found = false;
    value.for_each_reference(&mut |reference| found |= matches!(reference, Value::Function(_)));
    found
}

/// One of some values that may stand for them all, if they have one type.
fn sample_of<'a>(mut values: impl Iterator<Item = Value<'a>> + Clone) -> Option<Value<'a>> {
    let is_number = |value: &Value| matches!(value, Value::Int(_) | Value::Float(_));
    let first = values.clone().next()?;
    if values.clone().all(|value| is_number(&value)) {
        return Some(values.find(|value| matches!(value, Value::Float(_))).unwrap_or(first));
    }
    values.all(|value| value.type_name() == first.type_name()).then_some(first)
}

struct SchemaBuilder<'a> {
    types: FieldTypes<'a>,
    arena: &'a Bump,
    classes: Vec<ClassInfo>,
    /// The index of each `---@class` that has been met.
    indices: HashMap<*const Node, usize>,
    /// Those whose members have yet to be described.
    undescribed: Vec<(usize, Place)>,
}

impl<'a> SchemaBuilder<'a> {
    /// A field or a member, unless it is not listed.
    fn member(&mut self, name: &str, declared: Declared, default: Value<'a>) -> Option<FieldInfo> {
        let is_hidden = declared.annotation().is_some_and(|annotation| annotation.is_hidden);
        if is_hidden || !declared.is_public(name) {
            return None;
        }
        let implied = if default == Value::Bool(false) { Type::Any } else { Type::of(&default) };
        Some(self.describe(name, &declared.unless_contradicted(&implied), default))
    }

    /// This recurses no deeper than a default and a type nest.
    fn describe(&mut self, name: &str, declared: &Declared, default: Value<'a>) -> FieldInfo {
        let default = match (&declared.shape, self.types.for_engine(declared, default, self.arena)) {
            (Shape::Value(Type::Float), Value::Int(number)) => Value::Float(number as f64),
            (Shape::Value(Type::Entity), other) if !matches!(other, Value::Entity(_)) => {
                Value::Entity(NO_ENTITY)
            }
            (_, default) => default,
        };
        let mut info =
            FieldInfo { default: Values::one(default), ..FieldInfo::new(name, Type::of(&default)) };
        if let Some(annotation) = declared.annotation() {
            info.range = annotation.range;
            info.tooltip = annotation.tooltip.clone();
            info.header = annotation.header.clone();
            let uses = annotation.attributes.iter();
            info.attributes = uses.filter_map(|used| attribute_of(&self.types.api, used)?.ok()).collect();
        }

        match (&declared.shape, default) {
            (Shape::Value(ty), _) => info.ty = ty.clone(),
            (Shape::List(_), _) => {
                info.ty = Type::List;
                info.element = self.part(&declared.item(), None);
            }
            (Shape::Map(..), _) => {
                info.ty = Type::Map;
                info.key = self.part(&declared.key(), None);
                info.element = self.part(&declared.item(), None);
            }
            // A class with no `---@field` says less than the default does.
            (Shape::Class(class), Value::Map(entries)) if self.types.member_names(class).is_empty() => {
                self.describe_table(&mut info, declared, entries.get());
            }
            (Shape::Class(class), _) => {
                info.ty = Type::Map;
                info.class = Some(self.index_of(class));
            }
            (Shape::Unknown, Value::List(items)) => {
                info.element = self.part(&declared.item(), sample_of(items.get().iter().copied()));
            }
            (Shape::Unknown, Value::Map(entries)) => self.describe_table(&mut info, declared, entries.get()),
            (Shape::Unknown, _) => {}
        }
        info
    }

    /// The items or the keys of a table, if their type is known from an annotation or a sample.
    fn part(&mut self, declared: &Declared, sample: Option<Value<'a>>) -> Option<Box<FieldInfo>> {
        let default = if declared.is_known() { self.types.new_value(declared, self.arena) } else { sample? };
        Some(Box::new(self.describe("", declared, default)))
    }

    /// A table whose keys are all names is a record.
    fn describe_table(&mut self, info: &mut FieldInfo, declared: &Declared, entries: &'a [MapEntry<'a>]) {
        let by_name = entries.iter().map(|entry| match entry.key {
            Value::String(name) => Some((name.as_str(), entry.value)),
            _ => None,
        });
        let Some(mut members) = by_name.collect::<Option<Vec<_>>>() else {
            info.key = self.part(&Declared::default(), sample_of(entries.iter().map(|entry| entry.key)));
            info.element = self.part(&declared.item(), sample_of(entries.iter().map(|entry| entry.value)));
            return;
        };

        if let Some(place) = &declared.place {
            // The entries of a map are sorted by key.
            let lacks = |name: &&str| members.binary_search_by_key(name, |(name, _)| name).is_err();
            let mut unset = Vec::from_iter(place.member_names().into_iter().filter(lacks));
            unset.retain(|name| self.types.member(declared, name).is_known());
            members.extend(unset.into_iter().map(|name| (&*self.arena.alloc_str(name), Value::Nil)));
            members.sort_by_key(|(name, _)| place.node().members.get(*name));
        }
        let describe = |(name, default)| self.member(name, self.types.member(declared, name), default);
        let fields = members.into_iter().filter_map(describe).collect();
        info.class = Some(self.classes.len());
        self.classes.push(ClassInfo { name: String::new(), fields });
    }

    fn index_of(&mut self, class: &Place) -> usize {
        *self.indices.entry(class.node()).or_insert_with(|| {
            self.undescribed.push((self.classes.len(), class.clone()));
            self.classes.push(ClassInfo { name: class.node().class_name.clone(), fields: Vec::new() });
            self.classes.len() - 1
        })
    }

    fn describe_classes(&mut self) {
        while let Some((index, class)) = self.undescribed.pop() {
            let names = self.types.member_names(&class);
            let whole = Declared { shape: Shape::Class(class), ..Declared::default() };
            for name in names {
                let declared = self.types.member(&whole, &name);
                let default = if declared.is_optional {
                    Value::Nil
                } else {
                    self.types.new_value(&declared, self.arena)
                };
                let field = self.member(&name, declared, default);
                self.classes[index].fields.extend(field);
            }
        }
    }
}

impl Lua {
    /// The fields of a script's class, in the order of its file.
    pub(crate) fn describe_fields(&self, script: ScriptId) -> Result<Schema> {
        let file = self.find_file_of_script(script)?;
        self.warn_of_file(file, Strictness::Full);

        let arena = Bump::new();
        let types = FieldTypes::new(self, file);
        let mut defaults = self.read_defaults(file, &arena)?;
        for name in types.typed_fields() {
            if defaults.iter().all(|(known, _)| *known != name) {
                defaults.push((name, Value::Nil));
            }
        }
        let annotations = self.files.borrow()[file].annotations().clone();
        defaults
            .sort_by(|(a, _), (b, _)| annotations.position(a).cmp(&annotations.position(b)).then(a.cmp(b)));

        let mut builder = SchemaBuilder {
            types,
            arena: &arena,
            classes: Vec::new(),
            indices: HashMap::default(),
            undescribed: Vec::new(),
        };
        let describe =
            |(name, default): (String, _)| builder.member(&name, builder.types.field(&name), default);
        let fields = defaults.into_iter().filter_map(describe).collect();
        builder.describe_classes();
        Ok(Schema { fields, classes: builder.classes })
    }

    /// Leaves out what cannot leave Lua, or only as a handle. That is of no use to an inspector.
    fn read_defaults<'a>(&self, file: FileId, arena: &'a Bump) -> Result<Vec<(String, Value<'a>)>> {
        self.protected_without_limits(|stack| {
            stack.push_entry(RegistryTable::Modules, file);
            stack.call_prelude("listed_fields", 1, 1)?;
            let table = stack.top();

            let mut defaults = Vec::new();
            stack.push_nil();
            while stack.next(table)? {
                let default = self.read_value(stack, stack.top(), arena).ok();
                defaults.extend(stack.text(-2).zip(default.filter(|default| !holds_function(*default))));
                stack.pop(1);
            }
            Ok(defaults)
        })
    }
}
