//! Refuses the few declarations that the other languages can use, and C# cannot.

use super::layouts::{declared_functions, declared_types};
use super::types::overloads;
use crate::runtime::{Api, Error, HostFunction, Result};
use std::collections::HashMap;

/// Nothing else of the generator may be given declarations that fail this.
pub fn check(api: &Api) -> Result<()> {
    declared_functions(api).try_for_each(check_overloads)?;

    // One of Plait's own structs is left out if the declaration that first uses it takes its name.
    let in_signatures = declared_types(api).filter_map(|ty| ty.innermost_struct());
    let fields = api.components.iter().flat_map(|component| &component.fields);
    let mut used = in_signatures.chain(fields.filter_map(|field| field.layout.innermost_struct()));
    match used.find(|declared| api.type_item(declared.number).is_none()) {
        Some(missing) => Err(Error::compile(format!(
            "C# needs the name {} for '{}', and the engine has declared something else by it",
            missing.name,
            missing.spelling()
        ))),
        None => Ok(()),
    }
}

fn check_overloads(function: &HostFunction) -> Result<()> {
    let mut by_signature = HashMap::new();
    for overload in function.with_overloads() {
        for parameters in overloads(overload) {
            let signature: Vec<_> = parameters.into_iter().map(|parameter| parameter.ty).collect();
            if let Some(other) = by_signature.insert(signature, overload) {
                return Err(Error::compile(format!(
                    "C# cannot tell '{other}' from '{overload}', since their parameters have the same types there; \
                     declare one of them by another name"
                )));
            }
        }
    }
    Ok(())
}
