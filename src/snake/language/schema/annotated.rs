//! Adds what a variable's annotations say to the schema of its default, and checks them against the engine.

use super::conform::{conform, literal_as_value};
use super::samples::{of_declared, of_literal};
use super::written::WrittenTypes;
use crate::runtime::{Api, Attribute, Type, Values};
use crate::snake::bytecode::{Annotation, AnnotationMeaning, Constant, Global, Literal};
use crate::snake::vm::code::FieldSchema;
use crate::support::suggestion;
use bumpalo::Bump;
use smallvec::SmallVec;

/// `of_default` is `None` if only running the script would tell the default.
pub fn annotate(
    types: WrittenTypes,
    global: &Global,
    of_default: Option<FieldSchema>,
) -> Result<FieldSchema, String> {
    let (api, annotations) = (types.api, &global.annotations);
    let mut schema = of_default.unwrap_or_else(|| FieldSchema::new(Type::Any));
    let written = annotations.checked_type();
    match (annotations.declared_type(), annotations.entity) {
        (Some(_), _) if written.is_some() => return Err("it has a type, so it needs no `@type`".to_owned()),
        (_, true) if written.as_ref().is_some_and(|ty| ty.basic() != Some("entity")) => {
            return Err("`@entity` gives it another type than the one that it has".to_owned());
        }
        (Some(_), true) => return Err("`@entity` and `@type` both give its type".to_owned()),
        (Some(text), false) => declare(&mut schema, parse_type(api, text)?),
        (None, true) => schema = of_declared(Type::Entity),
        (None, false) => {
            if let Some(enumeration) = annotations.enum_of_default() {
                types.apply(&mut schema, &enumeration, false);
            }
        }
    }
    if let Some(written) = &written {
        types.apply(&mut schema, written, true);
    }

    // The members that the others name may be those of the items.
    for meaning in annotations.meanings() {
        if let AnnotationMeaning::Items(sample) = meaning {
            set_items(&mut schema, of_literal(api, sample)?)?;
        }
    }
    for annotation in &annotations.others {
        match annotation.meaning()? {
            AnnotationMeaning::Type { member: Some(member), text } => {
                declare(member_of(&mut schema, member)?, parse_type(api, text)?);
            }
            AnnotationMeaning::MemberRange { member, low, high } => {
                member_of(&mut schema, member)?.range = Some((low, high));
            }
            AnnotationMeaning::MemberTooltip { member, text } => {
                member_of(&mut schema, member)?.tooltip = text.to_owned();
            }
            AnnotationMeaning::Attribute => drop(attribute(api, annotation)?),
            _ => {}
        }
    }

    if annotations.give_types() {
        gather_samples(&mut schema);
        check_samples(&schema)?;
    }
    Ok(schema)
}

/// One use of an attribute of the engine's, with its arguments as the engine gets them.
pub fn attribute(api: &Api, annotation: &Annotation) -> Result<Attribute, String> {
    let name = &annotation.name;
    let Some(declared) = api.attribute(name) else {
        let hint = suggestion(name, api.attributes.iter().map(|attribute| attribute.name.as_str()));
        return Err(format!("the engine declares no attribute '{name}'{hint}"));
    };

    let arena = Bump::new();
    let value_of = |argument| Ok(literal_as_value(&of_literal(api, argument)?.sample, &arena));
    let given: Vec<_> = annotation.arguments.iter().map(value_of).collect::<Result<_, String>>()?;
    let mut exact = SmallVec::new();
    declared.conform_arguments(&given, &arena, &mut exact).map_err(|error| error.message.clone())?;

    let mut args = Values::default();
    args.extend(&exact);
    Ok(Attribute { name: name.clone(), args })
}

fn parse_type(api: &Api, text: &str) -> Result<Type, String> {
    api.parse_type(text).map_err(|error| error.message.clone())
}

/// Gives the schema a type. It keeps what the default has told, as far as the type does not say otherwise.
fn declare(schema: &mut FieldSchema, ty: Type) {
    let declared = of_declared(ty);
    if schema.sample == Literal::Constant(Constant::Null) {
        schema.sample = declared.sample;
    }
    if !matches!(declared.ty.name(), "map" | "list" | "any") {
        schema.members.clear();
        schema.element = None;
    }
    match (&mut schema.element, declared.element) {
        (Some(element), Some(declared)) => declare(element, declared.ty),
        (unknown, declared @ Some(_)) => *unknown = declared,
        (_, None) => {}
    }
    schema.ty = declared.ty;
    schema.is_declared = true;
    (schema.written, schema.is_class) = (None, false);
}

/// A map that has items is no record.
fn set_items(schema: &mut FieldSchema, mut item: FieldSchema) -> Result<(), String> {
    match schema.ty.name() {
        _ if schema.is_class => return Err("`@items` is for a list or a map, not for an object".to_owned()),
        "list" => {}
        "map" => schema.key = schema.key.take().or(Some(Type::String)),
        "any" => {
            return Err(
                "`@items` needs the default to be a list or a map, or a `@type` that says so".to_owned()
            );
        }
        other => return Err(format!("`@items` is for a list or a map, not for {other}")),
    }
    if schema.written.as_ref().is_some_and(|written| written.item.is_some()) && schema.is_declared {
        return Err("its type says what its items are, so it needs no `@items`".to_owned());
    }
    if let Some(declared) = schema.element.take().filter(|element| element.is_declared) {
        declare(&mut item, declared.ty);
    }
    schema.members.clear();
    schema.element = Some(Box::new(item));
    Ok(())
}

/// The member of the record, or of the items, that a name such as `count` or `stats.health` stands for.
fn member_of<'a>(mut schema: &'a mut FieldSchema, path: &str) -> Result<&'a mut FieldSchema, String> {
    for name in path.split('.') {
        while schema.members.is_empty() && schema.element.is_some() {
            schema = schema.element.as_mut().expect("it has just been seen");
        }
        if schema.members.is_empty() {
            return Err(format!("'{path}' must be a member of the default's record, or of that in `@items`"));
        }
        let Some(position) = schema.members.iter().position(|(member, _)| member == name) else {
            let hint = suggestion(name, schema.members.iter().map(|(member, _)| member.as_str()));
            return Err(format!("the record has no member '{name}'{hint}"));
        };
        schema = &mut schema.members[position].1;
    }
    Ok(schema)
}

/// A member that was null may have been given a type, and so a zero, which its record's sample must have too.
fn gather_samples(schema: &mut FieldSchema) {
    if let Some(element) = &mut schema.element {
        gather_samples(element);
    }
    if let Literal::Map(entries) = &mut schema.sample {
        for ((_, sample), (_, member)) in entries.iter_mut().zip(&mut schema.members) {
            gather_samples(member);
            *sample = member.sample.clone();
        }
    }
}

/// The default and each sample of an item must have the types that have been declared.
fn check_samples(schema: &FieldSchema) -> Result<(), String> {
    let arena = Bump::new();
    conform(schema, literal_as_value(&schema.sample, &arena), &arena)?;
    let members = schema.members.iter().map(|(_, member)| member);
    members.chain(schema.element.as_deref()).try_for_each(check_samples)
}
