//! The types of top-level variables, from their annotations and their defaults. No code of a script runs for this.
//!
//! | | |
//! |---|---|
//! | `samples` | what a value that is written as data says of its type |
//! | `computed` | the same for a computed default that is only data, the engine's constants and its structs |
//! | `annotated` | what annotations add, and their errors |
//! | `conform` | making a value from outside fit a schema |
//! | `describe` | the schema as an inspector gets it |

mod annotated;
mod computed;
mod conform;
mod describe;
mod samples;

pub use conform::{conform, conform_in_vm, constant_value};
pub use describe::describe;
pub use samples::engine_constant;

use crate::runtime::{Api, Error, Result, Type};
use crate::snake::bytecode::{Constant, Global, Initial, Literal, Program};
use crate::snake::driver::LiveConstants;
use crate::snake::vm::state::{FieldSchema, GlobalVariable};
use std::borrow::Cow;
use std::sync::Arc;

/// `GlobalVariable::schema` for each of the program's variables, or every error in their annotations.
pub fn prepare(
    api: &Api,
    program: &Program,
    constants: &LiveConstants,
) -> Result<Vec<Option<Arc<FieldSchema>>>> {
    let mut schemas = Vec::with_capacity(program.globals.len());
    let mut errors = Vec::new();
    for global in &program.globals {
        match prepare_one(api, program, constants, global) {
            Ok(schema) => schemas.push(schema.map(Arc::new)),
            Err(cause) => {
                let mut error = Error::compile(format!("the annotations of `{}`: {cause}", global.name));
                error.length = global.position.length;
                let file = &program.files[global.file as usize];
                errors.push(error.at(file, global.position.line, global.position.column));
            }
        }
    }
    Error::collect(errors).map(|()| schemas)
}

fn prepare_one(
    api: &Api,
    program: &Program,
    constants: &LiveConstants,
    global: &Global,
) -> Result<Option<FieldSchema>, String> {
    let has_annotations = !global.annotations.others.is_empty();
    let of_default = match &global.initial {
        _ if global.constant => return Ok(None),
        Initial::Literal(_) if !has_annotations => return Ok(None),
        Initial::Literal(literal) => Some(samples::of_literal(api, literal)?),
        Initial::Computed(function) => {
            computed::of_function(api, program, constants, &program.functions[*function as usize])
        }
    };
    if of_default.is_none() && !has_annotations {
        return Ok(None);
    }
    annotated::annotate(api, global, of_default).map(Some)
}

/// What a value from outside for the whole variable must fit.
pub fn of_whole(variable: &GlobalVariable) -> Cow<'_, FieldSchema> {
    match (variable.schema.as_deref(), &variable.global.initial) {
        (Some(schema), _) => Cow::Borrowed(schema),
        _ if variable.global.annotations.entity => Cow::Owned(samples::of_declared(Type::Entity)),
        (_, Initial::Literal(Literal::Constant(Constant::Float(_)))) => {
            Cow::Owned(FieldSchema::new(Type::Float))
        }
        _ => Cow::Owned(FieldSchema::new(Type::Any)),
    }
}

/// The same, with all that is known of its default and its parts.
pub fn in_detail<'a>(api: &Api, variable: &'a GlobalVariable) -> Cow<'a, FieldSchema> {
    match &variable.global.initial {
        Initial::Literal(literal)
            if variable.schema.is_none()
                && !variable.global.annotations.entity
                && let Ok(schema) = samples::of_literal(api, literal) =>
        {
            Cow::Owned(schema)
        }
        _ => of_whole(variable),
    }
}
