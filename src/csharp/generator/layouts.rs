//! The kinds of memory that the bindings need a type for, beyond the declared structs.

use crate::csharp::interop::layout_name;
use crate::runtime::{Api, FieldType, HostFunction, Layout, ObjectKind, Type};
use std::collections::BTreeMap;

/// Where the structs are that stand for arrays. Each is named for its layout, and so keeps its name in any later build.
pub const ARRAYS_NAMESPACE: &str = "Plait.FixedArrays";

/// By their names.
pub type Layouts = BTreeMap<String, Layout>;

/// The arrays that are copied as values: those in structs and in buffers.
pub fn fixed_arrays(api: &Api) -> Layouts {
    let in_structs = api.structs.iter().flat_map(|declared| &declared.fields).map(|field| &field.layout);
    let in_buffers = declared_types(api).filter_map(|ty| match ty {
        Type::Object(declared) if let ObjectKind::Buffer(element) = &declared.kind => Some(element),
        _ => None,
    });

    let mut arrays = Layouts::new();
    for mut layout in in_structs.chain(in_buffers) {
        while let Layout::Array(element, _) = layout {
            arrays.insert(layout_name(layout), layout.clone());
            layout = element;
        }
    }
    arrays
}

/// All that a buffer or a component's array may have as its elements. The engine may hand a script a buffer that no
/// declaration names.
pub fn element_layouts(api: &Api) -> Layouts {
    let scalars = || FieldType::ALL.into_iter().map(|(ty, _)| ty);
    let enums = api.enums.iter().flat_map(|declared| {
        let holds_all = |ty: &FieldType| {
            ty.integer_range()
                .is_some_and(|range| declared.members.iter().all(|(_, number)| range.contains(number)))
        };
        scalars().filter(holds_all).map(|ty| Layout::Enum(declared.clone(), ty))
    });
    let structs = api.structs.iter().map(|declared| Layout::Struct(declared));

    let mut layouts = fixed_arrays(api);
    let others = scalars().map(Layout::Scalar).chain(enums).chain(structs);
    layouts.extend(others.map(|layout| (layout_name(&layout), layout)));
    layouts
}

/// Every function, method and overload.
pub fn declared_functions(api: &Api) -> impl Iterator<Item = &HostFunction> {
    let of_components = api.components.iter().flat_map(|component| &component.methods);
    let of_classes = api.classes.iter().flat_map(|class| &class.methods);
    api.functions.iter().chain(of_components).chain(of_classes).map(|function| &**function)
}

/// The type of every parameter, result and property, without the lists and the like around it.
pub fn declared_types(api: &Api) -> impl Iterator<Item = &Type> {
    let of_components = api.components.iter().flat_map(|component| &component.properties);
    let of_classes = api.classes.iter().flat_map(|class| &class.properties);
    let of_properties =
        api.properties.iter().chain(of_components).chain(of_classes).map(|property| &property.ty);

    let events = api.events.iter().map(|event| &**event);
    let signatures = declared_functions(api).flat_map(HostFunction::with_overloads).chain(events);
    let of_signatures = signatures
        .flat_map(|function| function.params.iter().map(|param| &param.ty).chain(&function.results));
    of_properties.chain(of_signatures).map(innermost)
}

fn innermost(ty: &Type) -> &Type {
    match ty {
        Type::ListOf(inner) | Type::Optional(inner) | Type::Pending(Some(inner)) => innermost(inner),
        _ => ty,
    }
}

/// Whether C# can hold it in a field. An enum is a `long` there, and an entity a `ulong`, so a narrower one is a
/// property.
pub fn is_plain_field(layout: &Layout) -> bool {
    !matches!(layout, Layout::Enum(..) | Layout::Scalar(FieldType::Entity32))
}

pub fn holds_entity(layout: &Layout) -> bool {
    matches!(layout, Layout::Scalar(FieldType::Entity | FieldType::Entity32))
}
