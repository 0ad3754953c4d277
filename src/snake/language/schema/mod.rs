//! The types of top-level variables and fields, from their declarations and their defaults. No code of a script runs for this.
//!
//! | | |
//! |---|---|
//! | `samples` | what a value that is written as data says of its type |
//! | `computed` | the same for a computed default that is only data, the engine's constants and its structs |
//! | `written` | what a type after the name adds |
//! | `annotated` | what annotations add, and their errors |
//! | `conform` | making a value from outside fit a schema |
//! | `import` | bringing such a value in, with its objects |
//! | `describe` | the schema as an inspector gets it |

mod annotated;
mod computed;
mod conform;
mod describe;
mod import;
mod samples;
mod written;

pub use conform::{conform, conform_in_vm, constant_value};
pub use describe::describe;
pub use import::{TypedImporter, admit};
pub use samples::engine_constant;

use crate::runtime::{Api, Error, Result, Type};
use crate::snake::bytecode::{Class, Constant, Global, Initial, Literal, Program};
use crate::snake::driver::LiveConstants;
use crate::snake::vm::code::FieldSchema;
use crate::snake::vm::loader::ForEachVariable;
use crate::snake::vm::state::GlobalVariable;
use std::borrow::Cow;
use std::sync::Arc;
use written::WrittenTypes;

/// The schema of each of the program's variables and fields, or every error in their annotations.
pub fn prepare(
    api: &Api,
    program: &Program,
    constants: &LiveConstants,
) -> Result<ForEachVariable<Option<Arc<FieldSchema>>>> {
    let mut errors = Vec::new();
    let mut schema_of = |variable: &Global| match prepare_one(api, program, constants, variable) {
        Ok(schema) => schema.map(Arc::new),
        Err(cause) => {
            let mut error = Error::compile(format!("the annotations of `{}`: {cause}", variable.name));
            error.length = variable.position.length;
            let file = &program.files[variable.file as usize];
            errors.push(error.at(file, variable.position.line, variable.position.column));
            None
        }
    };

    // A literal may be huge, so one that says all there is gets its schema only when that is asked for.
    let needs_one = |global: &Global| {
        !global.constant
            && (matches!(global.initial, Initial::Computed(_)) || !global.annotations.others.is_empty())
    };
    let globals =
        program.globals.iter().map(|global| needs_one(global).then(|| schema_of(global)).flatten()).collect();
    let fields = program
        .classes
        .iter()
        .map(|class: &Class| class.fields.iter().map(&mut schema_of).collect())
        .collect();
    Error::collect(errors).map(|()| ForEachVariable { globals, fields })
}

fn prepare_one(
    api: &Api,
    program: &Program,
    constants: &LiveConstants,
    variable: &Global,
) -> Result<Option<FieldSchema>, String> {
    let of_default = match &variable.initial {
        Initial::Literal(literal) => Some(samples::of_literal(api, literal)?),
        Initial::Computed(function) => {
            computed::of_function(api, program, constants, &program.functions[*function as usize])
        }
    };
    if of_default.is_none() && variable.annotations.others.is_empty() && !variable.annotations.entity {
        return Ok(None);
    }
    annotated::annotate(WrittenTypes { api, program }, variable, of_default).map(Some)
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
