//! Converts between the front end's types and the runtime's files, declarations and errors.

use super::{Diagnostic, EngineNames, Input};
use crate::runtime::{Api, Content, Error, Source};

impl From<&Api> for EngineNames {
    fn from(api: &Api) -> Self {
        let mut names = Self::default();
        for function in &api.functions {
            let (fewest, most) = function.arity();
            let most = most.map(|most| most as u32);
            names.add_function(&function.name, fewest as u32, most, &function.to_string());
        }

        for constant in &api.constants {
            names.add_constant(&constant.name);
        }
        for enumeration in &api.enums {
            for (member, _) in &enumeration.members {
                names.add_constant(&format!("{}.{member}", enumeration.name));
            }
        }
        names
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
