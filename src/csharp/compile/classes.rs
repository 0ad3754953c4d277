//! Lists the scripts of a new domain, and works out which file each came from.

use super::inputs::BuildInputs;
use crate::csharp::domain::Domain;
use crate::csharp::protocol::{ClassDescription, DiscoverClasses, UpdateMethod};
use crate::runtime::{Error, Result, Source, SourceId};
use std::collections::HashMap;

/// A concrete subclass of `Entity`, or a static class.
pub struct DiscoveredClass {
    pub name: String,
    /// The start of its name, or empty.
    pub namespace: String,
    pub source: SourceId,
    /// The position of its assembly among those that were loaded after the bindings.
    pub assembly_index: usize,
    pub has_update: bool,
    pub order: i32,
    pub is_static: bool,
}

pub fn discover(domain: &Domain, inputs: &BuildInputs) -> Result<Vec<DiscoveredClass>> {
    match domain.send_and_read(&DiscoverClasses {}, |described| read_classes(described.get(), inputs)) {
        Ok(classes) => classes,
        Err(error) => {
            let path = inputs.first_file().map_or("", |source| &source.path);
            Err(Error::compile(&error.message).at(path, 0, 0))
        }
    }
}

fn read_classes(described: &[ClassDescription], inputs: &BuildInputs) -> Result<Vec<DiscoveredClass>> {
    let sources_by_class = guess_sources(inputs);
    // Assemblies are numbered as they were loaded: the libraries, the sources, and then what those refer to.
    let own_assemblies = inputs.libraries.len() + usize::from(!inputs.sources.is_empty());

    let mut classes = Vec::new();
    for class in described {
        let name = class.name.get();
        let assembly_index = class.assembly_index as usize;
        if class.is_static && assembly_index >= own_assemblies {
            continue;
        }

        let known_source = match inputs.libraries.get(assembly_index) {
            Some(library) => Some(&*library.source),
            None => sources_by_class.get(short_name(name)).copied(),
        };
        let Some(source) = known_source.or(inputs.first_file().map(|first| &**first)) else { continue };
        if class.update == UpdateMethod::Unsuitable {
            let message = format!("{name}.OnUpdate must be an instance method that takes a float or nothing");
            return Err(Error::compile(message).at(
                &source.path,
                line_of_member(source, name, "OnUpdate").unwrap_or(0),
                0,
            ));
        }

        classes.push(DiscoveredClass {
            name: name.into(),
            namespace: class.namespace_name.get().into(),
            source: source.id,
            assembly_index,
            has_update: class.update == UpdateMethod::Present,
            order: class.order,
            is_static: class.is_static,
        });
    }
    Ok(classes)
}

/// The source in which each word after `class` is first found. It is only a guess, for listings and errors.
fn guess_sources(inputs: &BuildInputs) -> HashMap<&str, &Source> {
    let mut sources = HashMap::new();
    for source in &inputs.sources {
        for name in names_after_class(source.text()) {
            sources.entry(name).or_insert(&**source);
        }
    }
    sources
}

fn names_after_class(text: &str) -> impl Iterator<Item = &str> {
    text.split("class ")
        .skip(1)
        .chain(text.split("struct ").skip(1))
        .filter_map(|rest| rest.trim_start().split(ends_name).next())
}

pub(super) fn ends_name(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

/// A class's name without its namespace and outer classes.
fn short_name(full_name: &str) -> &str {
    full_name.rsplit('.').next().unwrap_or(full_name)
}

/// The line on which a source declares a class, if it does. Like `guess_sources`, it is only for errors.
pub fn line_of_class(source: &Source, class: &str) -> Option<u32> {
    let name = short_name(class);
    let declares = |line: &str| names_after_class(line).any(|declared| declared == name);
    (1..).zip(source.text().lines()).find(|(_, line)| declares(line)).map(|(number, _)| number)
}

/// The first line from a class's own onwards that has a member's name in it.
pub fn line_of_member(source: &Source, class: &str, member: &str) -> Option<u32> {
    let first = line_of_class(source, class)?;
    let mut from_class = (1..).zip(source.text().lines()).skip_while(|(number, _)| *number < first);
    from_class.find(|(_, line)| line.split(ends_name).any(|word| word == member)).map(|(number, _)| number)
}
