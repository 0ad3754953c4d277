//! Where the front end meets the runtime's files, declarations and errors.

use super::{Api, Diagnostic, Input};
use crate::runtime::{self, Content, Error, Source};

impl From<&runtime::Api> for Api {
    fn from(declared: &runtime::Api) -> Self {
        let mut api = Self::default();
        for function in &declared.functions {
            let (fewest, most) = function.arity();
            api.add_function(
                &function.name,
                fewest as u32,
                most.map(|most| most as u32),
                &function.to_string(),
            );
        }
        for constant in &declared.constants {
            api.add_constant(&constant.name);
        }
        for enumeration in &declared.enums {
            for (member, _) in &enumeration.members {
                api.add_constant(&format!("{}.{member}", enumeration.name));
            }
        }
        api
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
    fn from(Diagnostic { file, position, message }: Diagnostic) -> Self {
        let mut error = Error::compile(message).at(file, position.line, position.column);
        error.length = position.length;
        error
    }
}

/// The first error, with the others in its `more`.
impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        let collected = Error::collect(diagnostics.into_iter().map(Error::from));
        collected.err().unwrap_or_else(|| Error::compile("the script does not compile"))
    }
}
