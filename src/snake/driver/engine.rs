//! Converts between the front end's types and the runtime's files, declarations and errors.

use std::sync::Arc;

use super::{Diagnostic, EngineNames, Input};
use crate::runtime::{Api, Content, Error, HostFunction, Source, StructType, Type};
use crate::snake::linker::EngineType;

impl From<&Api> for EngineNames {
    fn from(api: &Api) -> Self {
        let mut names = Self::default();
        names.declarations = Some(Arc::new(api.clone()));
        let mut results = api.functions.iter().flat_map(|function| results_of(function));
        names.has_objects = !api.classes.is_empty() || results.any(|ty| holds_object(ty, false));

        for function in &api.functions {
            add_function(&mut names, function);
        }
        for declared in &api.structs {
            add_constructor(&mut names, declared);
            names.add_type(&declared.name, EngineType::Struct);
        }
        for class in &api.classes {
            names.add_type(&class.ty.name, EngineType::Class);
        }
        for component in &api.components {
            names.add_type(&component.name, EngineType::Component);
        }
        for property in &api.properties {
            names.add_property(&property.name, property.set.is_some());
        }
        for event in &api.events {
            names.add_constant(&event.name);
        }
        for attribute in &api.attributes {
            names.add_attribute(&attribute.name);
        }
        for constant in &api.constants {
            names.add_constant(&constant.name);
        }
        for enumeration in &api.enums {
            names.add_type(&enumeration.name, EngineType::Enum);
            for (member, _) in &enumeration.members {
                names.add_constant(&format!("{}.{member}", enumeration.name));
            }
        }
        names
    }
}

/// One name stands for all the overloads.
fn add_function(names: &mut EngineNames, function: &HostFunction) {
    let arities = || function.with_overloads().map(HostFunction::arity);
    let fewest = arities().map(|(fewest, _)| fewest).min().unwrap_or_default();
    let most = arities().try_fold(0, |highest, (_, most)| Some(most?.max(highest)));
    let declarations: Vec<_> = function.with_overloads().map(ToString::to_string).collect();
    names.add_function(&function.name, fewest as u32, most.map(|most| most as u32), &declarations.join("; "));

    if results_of(function).any(|ty| holds_object(ty, names.has_objects)) {
        names.let_last_function_give_objects();
    }
}

fn add_constructor(names: &mut EngineNames, declared: &StructType) {
    let fields: Vec<_> = declared.fields.iter().map(|field| field.name.as_str()).collect();
    let usage = format!("{}({})", declared.name, fields.join(", "));
    names.add_function(&declared.name, 0, Some(fields.len() as u32), &usage);
}

fn results_of(function: &HostFunction) -> impl Iterator<Item = &Type> {
    function.with_overloads().flat_map(|overload| &overload.results)
}

/// `if_untyped` is the answer for a type that says nothing of what it holds.
fn holds_object(ty: &Type, if_untyped: bool) -> bool {
    match ty {
        Type::Object(_) => true,
        Type::ListOf(inner) | Type::Optional(inner) => holds_object(inner, if_untyped),
        Type::Any | Type::List | Type::Map => if_untyped,
        _ => false,
    }
}

impl<'a> From<&'a Source> for Input<'a> {
    fn from(source: &'a Source) -> Self {
        match source.content {
            Content::Text(_) => Self::text(&source.path, source.text()),
            _ => Self::bytecode(&source.path, source.bytes()),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(Diagnostic { file, underline, message, .. }: Diagnostic) -> Self {
        let mut error = Error::compile(message).at(file, underline.line, underline.column);
        error.length = underline.length;
        error
    }
}

/// Gives the first error, with the others in its `more`.
impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        let collected = Error::collect(diagnostics.into_iter().map(Error::from));
        collected.err().unwrap_or_else(|| Error::compile("the script does not compile"))
    }
}
