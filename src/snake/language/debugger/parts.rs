//! The parts of a value: its items, and its entries, fields, lanes or components. Only reading its properties calls the
//! engine's functions, so a preview leaves those out.

use super::preview::key_text;
use crate::runtime::{FieldType, Layout, Property, Type};
use crate::snake::lanes::lane_named;
use crate::snake::names::GENERATED_MARK;
use crate::snake::vm::base::{Fault, Owner, VmResult};
use crate::snake::vm::boundary::component::{field_place, is_present};
use crate::snake::vm::boundary::parts::Place;
use crate::snake::vm::code::{EnumMembers, FieldSchema, SourceVariable};
use crate::snake::vm::library::{QueuedItems, access, sequences};
use crate::snake::vm::machine::Vm;
use crate::snake::vm::state::Instance;
use crate::snake::vm::values::{ClassObject, EnumUse, View, VmValue};
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

/// A variable of a scope, or a part of a value. Its values are good until the collector next runs.
pub struct Part {
    pub name: String,
    pub value: Reading,
    pub style: Style,
    pub target: Target,
}

pub type Reading = Result<VmValue, Absence>;

/// Why there is no value to show.
#[derive(Clone)]
pub enum Absence {
    OptimizedOut,
    HalfAssigned,
    Compiled,
    /// A module's variable gets its default when it is first needed.
    NotComputed,
    Failed(String),
}

impl fmt::Display for Absence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Absence::OptimizedOut => "optimized out",
            Absence::HalfAssigned => "being assigned",
            Absence::Compiled => "in machine code",
            Absence::NotComputed => "not computed yet",
            Absence::Failed(cause) => cause,
        })
    }
}

/// What is known of a value besides its type.
#[derive(Clone, Default)]
pub enum Style {
    #[default]
    Plain,
    /// It is a float that is kept in 32 bits.
    Single,
    Members(EnumMembers),
}

/// What setting a part sets.
pub enum Target {
    Local(Rc<SourceVariable>),
    /// With its place in the instance.
    Variable(Rc<Instance>, u32),
    /// The index or the key in the value that it is a part of.
    Key(VmValue),
    /// The same for one whose key is its name.
    Member,
    /// The same for a property, which gives a copy of its value.
    Property,
    /// With what it is, since that cannot be set.
    Fixed(&'static str),
}

impl Style {
    /// For a top-level variable, or a field of a class.
    pub fn of_variable(own_enum: Option<&EnumUse>, schema: Option<&FieldSchema>) -> Style {
        if let Some(EnumUse { enumeration, depth, .. }) = own_enum {
            return Style::Members(EnumMembers { enumeration: enumeration.clone(), depth: *depth });
        }
        schema.map_or(Style::Plain, |schema| Style::of_type(&schema.ty))
    }

    fn of_type(ty: &Type) -> Style {
        match ty {
            Type::Enum(enumeration) => {
                Style::Members(EnumMembers { enumeration: enumeration.clone(), depth: 0 })
            }
            _ => Style::Plain,
        }
    }

    fn of_layout(layout: &Layout) -> Style {
        match layout {
            Layout::Scalar(FieldType::F32) => Style::Single,
            Layout::Enum(enumeration, _) => {
                Style::Members(EnumMembers { enumeration: enumeration.clone(), depth: 0 })
            }
            _ => Style::Plain,
        }
    }

    fn of_items(&self) -> Style {
        match self {
            Style::Members(members) if members.depth > 0 => {
                Style::Members(EnumMembers { depth: members.depth - 1, ..members.clone() })
            }
            _ => Style::Plain,
        }
    }
}

impl Part {
    pub fn new(name: impl Into<String>, value: VmValue, target: Target) -> Part {
        Part { name: name.into(), value: Ok(value), style: Style::Plain, target }
    }
}

/// Reads for one instance.
#[derive(Clone, Copy)]
pub struct PartReader<'a> {
    pub vm: &'a Vm,
    pub owner: Owner,
}

impl PartReader<'_> {
    /// `None` unless the value is a list.
    pub fn item_count(self, value: VmValue) -> Option<usize> {
        match value.as_array() {
            Some(array) => Some(array.len()),
            None => QueuedItems::of(self.vm, value)
                .map(|queued| queued.count())
                .or(sequences::length(value).ok()?),
        }
    }

    /// The range may go past their end.
    pub fn items(self, list: VmValue, style: &Style, range: Range<usize>) -> Vec<Part> {
        let end = range.end.min(self.item_count(list).unwrap_or(0));
        let name_of = |index: usize| format!("[{index}]");
        if let Some(queued) = QueuedItems::of(self.vm, list) {
            let items = queued.items().enumerate().take(end).skip(range.start);
            return items
                .map(|(index, item)| Part::new(name_of(index), item, Target::Fixed("a queued item")))
                .collect();
        }

        let item_at = |index: usize| {
            let (name, key) = (name_of(index), VmValue::int(index as i64));
            match (list.view(), list.as_engine_object()) {
                (View::Array(array), _) => Some(Part {
                    style: style.of_items(),
                    ..Part::new(name, array.get(index)?, Target::Key(key))
                }),
                (View::Query(query), _) => {
                    Some(Part::new(name, VmValue::entity(query.entities()[index]), Target::Key(key)))
                }
                (View::Struct(array), _) => {
                    Some(self.in_memory(name, Place::of(array).part(key), Target::Key(key)))
                }
                (_, buffer) => {
                    Some(self.in_memory(name, Place::in_buffer(buffer?, key, false), Target::Key(key)))
                }
            }
        };
        (range.start..end).filter_map(item_at).collect()
    }

    /// The first `limit` of its other parts.
    pub fn named_parts(self, whole: VmValue, limit: usize) -> Vec<Part> {
        let vm = self.vm;
        let mut parts = match whole.view() {
            View::Map(map) => {
                let entries = map.entries(&vm.memory).take(limit);
                entries.map(|(key, value)| Part::new(key_text(self, key), value, Target::Key(key))).collect()
            }
            View::ClassObject(object) if self.item_count(whole).is_none() => self.fields(object),
            View::Vector(vector) => {
                let lanes = ["x", "y", "z", "w"].into_iter().take(vector.size());
                let lane =
                    |name| VmValue::float(vector.lanes[lane_named(name).expect("it is a lane")].into());
                lanes
                    .map(|name| Part { style: Style::Single, ..Part::new(name, lane(name), Target::Member) })
                    .collect()
            }
            View::Struct(whole) if whole.declared().is_some() => {
                let fields = Place::of(whole).parts();
                fields
                    .filter_map(|(name, place)| Some(self.in_memory(name?, Ok(place), Target::Member)))
                    .collect()
            }
            View::Component { kind, entity } => {
                let component = vm.api.borrow().components[kind as usize].clone();
                let read = |index| field_place(&component, entity, index, false);
                let fields = component.fields.iter().enumerate();
                fields
                    .map(|(index, field)| self.in_memory(&field.name, read(index), Target::Member))
                    .collect()
            }
            View::Entity(entity) => self.components(entity),
            _ => Vec::new(),
        };
        parts.truncate(limit);
        parts
    }

    /// Those of a component, or of one of the engine's objects.
    pub fn properties(self, whole: VmValue) -> Vec<(String, Type)> {
        let api = self.vm.api.borrow();
        let properties: Vec<&Property> = match (whole.view(), whole.as_engine_object()) {
            (View::Component { kind, .. }, _) => api.components[kind as usize].properties.iter().collect(),
            (_, Some(object)) => api.lineage(object.ty()).flat_map(|class| &class.properties).collect(),
            _ => Vec::new(),
        };
        properties.into_iter().map(|property| (property.name.clone(), property.ty.clone())).collect()
    }

    /// Calls a property's getter, in which the collector may run. So something must hold the whole, and the tracer holds
    /// the value.
    pub fn property(self, whole: VmValue, (name, ty): (String, Type)) -> Part {
        let (vm, kept) = (self.vm, self.vm.keep_values());
        let read =
            vm.memory.string(&name).and_then(|key| access::get_index(vm, self.owner, whole, kept.keep(key)));
        let value = read
            .inspect(|&value| vm.tracer.hold(&vm.memory.heap, value))
            .map_err(|fault| self.failure(*fault));
        Part { name, value, style: Style::of_type(&ty), target: Target::Property }
    }

    fn failure(self, fault: Fault) -> Absence {
        Absence::Failed(fault.into_error(&self.vm.services).message.clone())
    }

    fn fields(self, object: ClassObject) -> Vec<Part> {
        let layout = object.layout();
        let mut parts = Vec::new();
        for (position, field) in layout.fields.iter().enumerate() {
            let name = field.name.text();
            if !name.contains(GENERATED_MARK) {
                let definition = self.vm.classes.field_of(layout.class, name);
                let schema = definition.as_ref().and_then(|definition| definition.schema.as_deref());
                let style = Style::of_variable(field.enumeration.as_ref(), schema);
                parts.push(Part { style, ..Part::new(name, object.at(position), Target::Member) });
            }
        }
        parts
    }

    pub fn components(self, entity: u64) -> Vec<Part> {
        let api = self.vm.api.borrow().clone();
        let present =
            api.components.iter().enumerate().filter(|&(kind, _)| is_present(self.vm, kind, entity));
        present
            .map(|(kind, component)| {
                Part::new(
                    &component.name,
                    VmValue::component(kind as u32, entity),
                    Target::Fixed("a whole component"),
                )
            })
            .collect()
    }

    /// A part of a struct, or of the engine's own memory.
    fn in_memory(self, name: impl Into<String>, place: VmResult<Place>, target: Target) -> Part {
        let style = place.as_ref().map_or(Style::Plain, |place| Style::of_layout(place.layout()));
        let value =
            place.and_then(|place| place.read(self.vm, self.owner)).map_err(|fault| self.failure(*fault));
        Part { name: name.into(), value, style, target }
    }
}
