//! What each name in a project stands for, and what it holds.
//!
//! The resolver decides what a name means. This adds what only an editor needs: the way from an imported name to its
//! declaration, and the members of values, which running code looks up by itself.
//!
//! | | |
//! |---|---|
//! | `outline`, `walk` | the declarations of one file, and every place where it has a name |
//! | `names` | the symbol at such a place |
//! | `members` | what may follow a dot |
//! | `ty`, `inference` | what an expression holds |
//! | `engine` | the engine's declarations as symbols |

mod engine;
mod inference;
mod members;
mod names;
mod outline;
mod ty;
mod walk;

pub use engine::EngineSymbol;
pub use outline::{Declaration, Form, Occurrence, Origin, Outline, Site};
pub use ty::Ty;

use super::{FileId, Place, Project};
use bumpalo::Bump;
use foldhash::HashMap;
use plait::runtime::{Api, Source};
use plait::snake::bytecode::Builtin;
use plait::snake::driver::{Analysis, Input, ModuleGraph, analyze_among};
use plait::snake::linker::Export;
use plait::snake::resolver::NameUse;
use plait::snake::syntax::Span;
use plait::snake::syntax::ast::{Expression, MapLiteralEntry};
use std::cell::{OnceCell, RefCell};

/// A declaration of one of the files. It stays the same if names are changed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DeclarationId {
    pub file: FileId,
    pub index: usize,
}

/// Anything that a name can stand for.
#[derive(Clone, Copy)]
pub enum Symbol<'a> {
    Declared(DeclarationId),
    Module(FileId),
    /// A name of a module that is assembly or bytecode.
    Compiled(FileId, &'a str, &'a Export),
    /// A key that a map is written with.
    Key(FileId, &'a MapLiteralEntry<'a>),
    Engine(EngineSymbol<'a>),
    Builtin(Builtin),
    BuiltinConstant(&'static str),
    /// `x`, `y`, `z` or `w`.
    Lane(&'static str),
    /// A method of a queue or a heap.
    Library(&'static super::library::Method),
}

impl PartialEq for Symbol<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Declared(one), Self::Declared(other)) => one == other,
            (Self::Module(one), Self::Module(other)) => one == other,
            (Self::Compiled(file, name, _), Self::Compiled(other_file, other, _)) => {
                (file, name) == (other_file, other)
            }
            (Self::Key(_, one), Self::Key(_, other)) => std::ptr::eq(one, other),
            (Self::Engine(one), Self::Engine(other)) => one.full_name() == other.full_name(),
            (Self::Builtin(one), Self::Builtin(other)) => one == other,
            (Self::BuiltinConstant(one), Self::BuiltinConstant(other)) => one == other,
            (Self::Lane(one), Self::Lane(other)) => one == other,
            (Self::Library(one), Self::Library(other)) => one.usage == other.usage,
            _ => false,
        }
    }
}

/// How much is assumed of a value whose type is not written.
#[derive(Clone, Copy, PartialEq)]
pub enum Inference {
    /// It is what it was first given. That is nearly always right, which is enough for a suggestion.
    Likely,
    /// Nothing that running code could prove wrong.
    Certain,
}

pub struct FileModel<'a> {
    pub text: &'a str,
    pub ignores_case: bool,
    pub analysis: Analysis<'a>,
    pub outline: Outline<'a>,
    uses: HashMap<Span, NameUse>,
}

/// What has been worked out for each expression or declaration.
type Memo<K, V> = RefCell<HashMap<K, V>>;

pub struct Model<'a> {
    pub project: &'a Project,
    pub graph: &'a ModuleGraph,
    arena: &'a Bump,
    inference: Inference,
    files: Vec<OnceCell<Box<FileModel<'a>>>>,
    symbols: Memo<*const Expression<'a>, Option<Symbol<'a>>>,
    types: Memo<*const Expression<'a>, Ty<'a>>,
    declared_types: Memo<DeclarationId, Ty<'a>>,
}

impl<'a> Model<'a> {
    pub fn new(project: &'a Project, arena: &'a Bump) -> Self {
        Self::of_graph(project, &project.graph, Inference::Likely, arena)
    }

    /// The graph is the project's, or one that has other texts for the same files.
    pub fn of_graph(
        project: &'a Project,
        graph: &'a ModuleGraph,
        inference: Inference,
        arena: &'a Bump,
    ) -> Self {
        Self {
            project,
            graph,
            arena,
            inference,
            files: graph.sources.iter().map(|_| OnceCell::new()).collect(),
            symbols: Memo::default(),
            types: Memo::default(),
            declared_types: Memo::default(),
        }
    }

    /// The same as [`Self::new`], with another text for one file.
    pub fn with_text(project: &'a Project, file: FileId, text: &'a str, arena: &'a Bump) -> Self {
        let model = Self::new(project, arena);
        model.files[file].get_or_init(|| model.analyze(file, text));
        model
    }

    pub fn api(&self) -> &'a Api {
        &self.project.engine.api
    }

    /// Assembly and bytecode count as empty.
    pub fn file(&self, file: FileId) -> &FileModel<'a> {
        let source = &self.graph.sources[file];
        self.files[file]
            .get_or_init(|| self.analyze(file, if is_source(source) { source.text() } else { "" }))
    }

    fn analyze(&self, file: FileId, text: &'a str) -> Box<FileModel<'a>> {
        let (source, engine) = (&self.graph.sources[file], &self.project.engine.names);
        let scope = Some(self.graph.scope_of(file));
        let Ok(analysis) = analyze_among(&source.path, text, Some(engine), scope, self.arena) else {
            return self.analyze(file, "");
        };
        Box::new(FileModel {
            text,
            ignores_case: Input::from(&**source).dialect().ignore_case,
            outline: walk::outline_of(&analysis.tree, text),
            uses: analysis.resolution.uses.iter().map(|name_use| (name_use.span, *name_use)).collect(),
            analysis,
        })
    }

    pub fn declaration(&self, id: DeclarationId) -> &Declaration<'a> {
        &self.file(id.file).outline.declarations[id.index]
    }

    pub fn declarations_in(&self, file: FileId) -> impl Iterator<Item = DeclarationId> {
        (0..self.file(file).outline.declarations.len()).map(move |index| DeclarationId { file, index })
    }

    /// The class or the enum that a member is of.
    pub fn parent_of(&self, id: DeclarationId) -> Option<DeclarationId> {
        Some(DeclarationId { index: self.declaration(id).parent?, ..id })
    }

    pub fn children_of(&self, id: DeclarationId) -> impl Iterator<Item = DeclarationId> {
        self.declaration(id).children.iter().map(move |&index| DeclarationId { index, ..id })
    }

    pub fn place_of(&self, id: DeclarationId) -> Place {
        Place { file: id.file, span: self.declaration(id).name.span }
    }
}

impl FileModel<'_> {
    /// Whether this file's `written` is a way to spell `name`.
    pub fn spells(&self, written: &str, name: &str) -> bool {
        written == name || self.ignores_case && written.to_lowercase() == name.to_lowercase()
    }
}

/// Whether it is neither assembly nor bytecode.
pub fn is_source(source: &Source) -> bool {
    matches!(source.extension.as_str(), "snk" | "xss")
}
