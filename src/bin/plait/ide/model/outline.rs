//! The declarations of one file, and every place where it has a name.

use crate::ide::Kind;
use foldhash::HashMap;
use plait::snake::syntax::Span;
use plait::snake::syntax::ast::{
    AnnotationNode, ClassDeclaration, Expression, FunctionDeclaration, MapLiteralEntry, Name, NameId,
    TypeNode,
};

pub struct Declaration<'a> {
    pub name: Name<'a>,
    pub kind: Kind,
    pub form: Form<'a>,
    /// All of it, with its keyword and its annotations.
    pub span: Span,
    pub annotations: &'a [AnnotationNode<'a>],
    /// Whether it is inside a function.
    pub is_local: bool,
    /// The class or the enum that it is a member of.
    pub parent: Option<usize>,
    pub children: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Form<'a> {
    Function(&'a FunctionDeclaration<'a>),
    Class(&'a ClassDeclaration<'a>),
    Enum,
    /// What an `as` declares, with the path as it is written.
    Alias(&'a str),
    /// A method's `this`, with its class.
    This(usize),
    Variable(Option<&'a TypeNode<'a>>, Origin<'a>),
}

/// Where a variable gets its first value.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Unknown,
    Value(&'a Expression<'a>),
    /// The variable of a `for` over this, or one that `var [a, b]` takes from it.
    ItemOf(&'a Expression<'a>),
    /// The second variable of a `for` that has two.
    ValueOf(&'a Expression<'a>),
    /// The first parameter of a closure that is an argument of this call.
    GivenBy(&'a Expression<'a>),
    /// The parameter that takes the other arguments.
    Rest,
}

/// A word, or a string that names something.
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    pub text: &'a str,
    pub span: Span,
    pub site: Site<'a>,
    pub is_written_to: bool,
}

#[derive(Clone, Copy)]
pub enum Site<'a> {
    Declaration(usize),
    /// A name, or a member.
    Expression(&'a Expression<'a>),
    /// A word of a type or of a class's base, with the words up to and including it.
    Type(&'a str),
    /// The same after `host`.
    Host(&'a str),
    Import,
    Annotation,
    Key(&'a MapLiteralEntry<'a>),
    /// The string of `whole["name"]`, with the whole.
    Index(&'a Expression<'a>),
    /// A string that a built-in takes as the name of a component.
    Component,
    /// A string that a built-in takes as the name of a function.
    Message,
}

impl Site<'_> {
    /// What a string is to the built-in that has it as this argument.
    pub fn of_argument(function: &str, index: usize) -> Option<Self> {
        match (function, index) {
            ("get_component", 1) | ("entities_with", _) => Some(Self::Component),
            ("send" | "call", 1) | ("broadcast", 0) => Some(Self::Message),
            _ => None,
        }
    }
}

/// `target = value`, or `target.push(value)`.
pub struct Store<'a> {
    pub target: &'a Expression<'a>,
    pub value: &'a Expression<'a>,
    pub is_push: bool,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub declarations: Vec<Declaration<'a>>,
    /// In the order of the text.
    pub occurrences: Vec<Occurrence<'a>>,
    /// By the last word of the target.
    pub stores: HashMap<&'a str, Vec<Store<'a>>>,
    /// The values that each function returns, by the id of its name.
    pub returns: HashMap<NameId, Vec<&'a Expression<'a>>>,
    pub(super) by_name_id: HashMap<NameId, usize>,
    pub(super) top_level: HashMap<&'a str, usize>,
}

impl<'a> Outline<'a> {
    pub fn declared_by(&self, name: Name) -> Option<usize> {
        self.by_name_id.get(&name.id).copied()
    }

    pub fn top_level_named(&self, name: &str) -> Option<usize> {
        self.top_level.get(name).copied()
    }

    /// The one that a caret is in, or at an end of.
    pub fn occurrence_at(&self, offset: u32) -> Option<&Occurrence<'a>> {
        let begun = self.occurrences.partition_point(|occurrence| occurrence.span.start <= offset);
        self.occurrences[..begun].last().filter(|occurrence| occurrence.span.touches(offset))
    }
}

impl<'a> Declaration<'a> {
    pub(super) fn new(name: Name<'a>, kind: Kind, form: Form<'a>, span: Span) -> Self {
        Self { name, kind, form, span, annotations: &[], is_local: false, parent: None, children: Vec::new() }
    }

    pub fn is_top_level(&self) -> bool {
        !self.is_local && self.parent.is_none()
    }
}
