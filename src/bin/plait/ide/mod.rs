//! What an editor asks about Snake, answered in files and byte offsets. It knows nothing of the protocol, and is part
//! of the command so that no game links it.
//!
//! | | |
//! |---|---|
//! | `project` | the files of a project as they are edited, and what `plait check` says of them |
//! | `model` | what each name stands for, and what it holds. One is made for each question, and parses only what that needs |
//! | `describe`, `library` | how a symbol is shown, and the descriptions of the built-ins |
//! | `tokens` | what is around the caret, even where the parser has given up |
//! | `completion`, `signatures`, `references`, `rename`, `symbols` | the answers |

mod completion;
mod describe;
mod library;
mod model;
mod project;
mod references;
mod rename;
mod signatures;
mod symbols;
mod tokens;

pub use completion::complete;
pub use describe::{Description, Kind, hover};
pub use project::{Engine, Problem, Project, Scripts};
pub use references::{Destination, definitions, find_declared, highlights, references, shared_declaration};
pub use rename::{prepare_rename, rename};
pub use signatures::{SignatureHelp, signature_help};
pub use symbols::{Heading, file_symbols, project_symbols};

use plait::snake::syntax::Span;

/// An index into a project's files. It is good until the project next changes.
pub type FileId = usize;

/// A stretch of a file's text, as `Source::text` has it.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub file: FileId,
    pub span: Span,
}
