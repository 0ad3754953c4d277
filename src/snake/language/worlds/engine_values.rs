//! The values whose types the engine declares. They go by names, since another build may number or lay them out anew.
//!
//! A reader's error that has `Status::Script` says that the engine no longer has such a thing.

use super::kind;
use crate::runtime::graph::{Item, Node, NodeId, damaged};
use crate::runtime::{self, Api, Entity, Error, Layout, ObjectKind, Result, WorldReader, WorldWriter, kinds};
use crate::snake::vm::boundary::component;
use crate::snake::vm::boundary::parts::Place;
use crate::snake::vm::machine::Vm;
use crate::snake::vm::values::{Query, Struct, VmValue};
use bumpalo::Bump;

pub fn write_component(vm: &Vm, writer: &mut WorldWriter, kind: u32, entity: Entity) -> Item {
    let name = writer.text(component::name_of_kind(vm, kind));
    writer.record(kind::COMPONENT, &[("$name", name), ("$entity", Item::Entity(entity))])
}

pub fn read_component(vm: &Vm, node: Node) -> Result<VmValue> {
    let Item::Entity(entity) = node.get("$entity") else { return Err(node.bad_field("$entity")) };
    Ok(VmValue::component(component_named(vm, node.str("$name")?)? as u32, entity))
}

fn component_named(vm: &Vm, name: &str) -> Result<usize> {
    component::kind_named(vm, name).map_err(|fault| fault.into_error(&vm.services))
}

pub fn write_property(vm: &Vm, writer: &mut WorldWriter, property: VmValue) -> Item {
    let name = writer.text(&vm.api.borrow().properties[property.bits() as usize].name);
    writer.record(kind::PROPERTY, &[("$name", name)])
}

pub fn read_property(vm: &Vm, node: Node) -> Result<VmValue> {
    let name = node.str("$name")?;
    match vm.api.borrow().item(name) {
        Some(runtime::Item::Property(index)) => Ok(VmValue::property(index)),
        _ => Err(Error::script(format!("the engine has no property named '{name}'"))),
    }
}

pub fn fill_query(vm: &Vm, writer: &mut WorldWriter, query: Query, node: NodeId) {
    let names = query.components().map(|kind| writer.text(component::name_of_kind(vm, kind as u32)));
    let names: Vec<_> = names.collect();
    let components = writer.list(kinds::LIST, &names);
    let entities: Vec<_> = query.entities().iter().map(|&entity| Item::Entity(entity)).collect();
    writer.fill_record(node, kind::QUERY, &entities, &[("$components", components)]);
}

pub fn read_query(vm: &Vm, reader: &WorldReader, node: Node) -> Result<VmValue> {
    let components = node.list("$components")?.iter().map(|&name| component_named(vm, reader.str_at(name)?));
    let entity = |item: &Item| match *item {
        Item::Entity(entity) => Ok(entity),
        _ => Err(damaged("a query has something that is no entity")),
    };
    let entities: Vec<_> = node.items.iter().map(entity).collect::<Result<_>>()?;
    let query = Query::new(&vm.memory.heap, &components.collect::<Result<Vec<_>>>()?, &entities);
    query.map(VmValue::from).map_err(|fault| fault.into_error(&vm.services))
}

/// A struct or a fixed array.
pub fn write_struct(writer: &mut WorldWriter, whole: Struct) -> Item {
    let contents = write_place(writer, Place::of(whole));
    if whole.declared().is_some() {
        return contents;
    }
    let layout = writer.text(whole.layout().to_string());
    writer.record(kind::FIXED_ARRAY, &[("$layout", layout), ("$items", contents)])
}

/// It goes only as deep as the layout.
fn write_place(writer: &mut WorldWriter, place: Place) -> Item {
    if let Some(value) = place.scalar().or(place.as_struct()) {
        return writer.value(value);
    }
    let items: Vec<_> = place.parts().map(|(_, part)| write_place(writer, part)).collect();
    writer.list(kinds::LIST, &items)
}

pub fn read_fixed_array(vm: &Vm, reader: &WorldReader, node: Node) -> Result<VmValue> {
    let (api, spelling) = (vm.services.api(), node.str("$layout")?);
    let Some(layout) = array_layout(&api, spelling) else {
        return Err(Error::script(format!("the engine has declared no {spelling}")));
    };
    let arena = Bump::new();
    let items = reader.value(node.get("$items"), &arena)?;
    let array =
        Struct::zeroed_array(&vm.memory.heap, layout).map_err(|fault| fault.into_error(&vm.services))?;
    Place::of(array).store(items).map_err(Error::script)?;
    Ok(array.into())
}

/// One that a script can have got from a field, or from the element of a buffer.
fn array_layout<'a>(api: &'a Api, spelling: &str) -> Option<&'a Layout> {
    let of_structs = api.structs.iter().flat_map(|declared| &declared.fields);
    let of_components = api.components.iter().flat_map(|component| &component.fields);
    let of_buffers = api.classes.iter().filter_map(|class| match &class.ty.kind {
        ObjectKind::Buffer(element) => Some(element),
        _ => None,
    });
    let element_of = |layout: &&'a Layout| match layout {
        Layout::Array(element, _) => Some(&**element),
        _ => None,
    };
    let outermost = of_structs.chain(of_components).map(|field| &field.layout).chain(of_buffers);
    let mut all = outermost.flat_map(|layout| std::iter::successors(Some(layout), element_of));
    all.find(|layout| matches!(layout, Layout::Array(..)) && layout.to_string() == spelling)
}
